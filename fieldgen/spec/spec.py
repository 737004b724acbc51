"""A prime field, and perhaps a curve over it."""

import os
import re
import unicodedata
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from fieldgen.errors import InputError
from fieldgen.spec.curve import Curve, CurveForm, check_curve, is_prime
from fieldgen.spec.files import (
    BuiltIn,
    Document,
    TomlTable,
    built_ins,
    find_built_in,
    looks_like_path,
    quoted,
    read_part,
    suggestion,
    validated,
)
from fieldgen.spec.numbers import format_number, parse_number

__all__ = ["MAX_PRIME_BITS", "Curve", "Spec", "built_in_specs", "load_spec"]

MAX_PRIME_BITS = 1024


@dataclass(frozen=True)
class Spec:
    """A bare prime has no name."""

    name: str | None
    prime: int
    curve: Curve | None = None

    @property
    def bytes(self) -> int:
        return (self.prime.bit_length() + 7) // 8

    @property
    def scalar_bytes(self) -> int:
        if self.curve and self.curve.form == "weierstrass":
            return (self.curve.order.bit_length() + 7) // 8
        return self.bytes

    @property
    def point_bytes(self) -> int:
        return 2 * self.bytes if self.curve and self.curve.form == "weierstrass" else self.bytes

    @property
    def default_prefix(self) -> str:
        if self.name is None:
            return "fg"
        letters = unicodedata.normalize("NFKD", self.name).encode("ascii", "ignore").decode()
        return "fg_" + re.sub(r"\W", "_", letters)

    def document(self) -> Document:
        """The spec as the manifest holds it."""
        document: Document = {"name": self.name, "prime": hex(self.prime)}
        if self.curve:
            values = {key: value for key, value in asdict(self.curve).items() if value is not None}
            document["curve"] = {key: value if key == "form" else hex(value) for key, value in values.items()}
        return document


def _number(value: object) -> int:
    if isinstance(value, bool) or not isinstance(value, int | str):
        raise ValueError(f"must be an integer, or an expression in a string; found {quoted(str(value))}")
    return parse_number(value if isinstance(value, str) else hex(value))


Number = Annotated[int, BeforeValidator(_number)]


class CurveTable(TomlTable):
    form: Annotated[CurveForm, BeforeValidator(lambda form: str(form).strip().lower())]
    a: Number
    b: Number
    order: Number
    cofactor: Number = 1
    x: Number
    y: Number | None = None


class SpecFile(TomlTable):
    format: Literal[1] = 1
    name: Annotated[str, Field(min_length=1, max_length=100)] | None
    description: str = ""
    # Only a built-in spec is found by these, but a copy of one must still load.
    aliases: tuple[str, ...] = ()
    prime: Number
    curve: CurveTable | None = None


def built_in_specs() -> tuple[BuiltIn, ...]:
    return built_ins("curves") + built_ins("fields")


def load_spec(source: str | int | os.PathLike[str]) -> Spec:
    """A built-in name, the path of a spec file or of a generated manifest, or a prime. All are checked."""
    text = hex(source) if isinstance(source, int) else os.fspath(source)
    if entry := find_built_in(text, built_in_specs()):
        return _from_document({"name": entry.name, **entry.document}, entry.name)
    if os.path.isfile(text) or looks_like_path(text):
        path = Path(text)
        return _from_document({"name": path.stem, **read_part(path, "spec")}, text)
    if os.path.isdir(text) and not text.isdigit():
        raise InputError(f"{text} is a folder, not a spec file")
    if re.fullmatch(r"[^\W\d][\w\s.-]*", text) and not re.fullmatch(r"(?i)[0-9a-f\s]{16,}", text):
        names = [entry.name for entry in built_in_specs()]
        raise InputError(f"unknown spec {quoted(text)}. {suggestion(text, names)}")
    prime = parse_number(text)
    _check_prime(prime)
    return Spec(None, prime)


def _from_document(document: Document, source: str) -> Spec:
    file = validated(SpecFile, document, source)
    try:
        _check_prime(file.prime)
        if file.curve is None:
            return Spec(file.name, file.prime)
        curve = Curve(**dict(file.curve))
        curve = replace(curve, a=curve.a % file.prime, b=curve.b % file.prime)
        check_curve(curve, file.prime)
    except InputError as error:
        raise InputError(f"{source}: {error}") from error
    return Spec(file.name, file.prime, curve)


def _check_prime(value: int) -> None:
    if value < 3:
        raise InputError("the modulus must be an odd prime, so at least 3")
    if value.bit_length() > MAX_PRIME_BITS:
        raise InputError(f"the modulus has {value.bit_length():,} bits; the limit is {MAX_PRIME_BITS} bits")
    if not is_prime(value):
        factor = next((small for small in range(2, min(value, 10_000)) if value % small == 0), None)
        reason = f"it is composite, a multiple of {factor}" if factor else "it is composite"
        raise InputError(f"the modulus {format_number(value)} is not prime: {reason}")
