"""Matching 16-bit opcodes against bit patterns, written as the manuals draw them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from fieldgen_verify.errors import Fault

# Gives the 16-bit word at an address.
ReadWord = Callable[[int], int]


@dataclass(frozen=True)
class Encoding:
    """In `pattern`, 0 and 1 are fixed and each letter marks the bits of one field.

    `operands` takes the fields by name. Without it they are the operands, in alphabetical order.
    """

    pattern: str
    mnemonic: str
    operands: Callable[..., tuple[object, ...]] | None = None
    timing: str = "alu"

    @cached_property
    def _bits(self) -> str:
        return self.pattern.replace(" ", "")

    @cached_property
    def _fixed(self) -> tuple[int, int]:
        mask = "".join("1" if symbol in "01" else "0" for symbol in self._bits)
        ones = "".join("1" if symbol == "1" else "0" for symbol in self._bits)
        return int(mask, 2), int(ones, 2)

    def matches(self, opcode: int) -> bool:
        mask, ones = self._fixed
        return opcode & mask == ones

    def extract(self, opcode: int) -> tuple[object, ...]:
        fields: dict[str, int] = {}
        for symbol, digit in zip(self._bits, f"{opcode:0{len(self._bits)}b}", strict=True):
            if symbol not in "01":
                fields[symbol] = 2 * fields.get(symbol, 0) + int(digit)
        return self.operands(**fields) if self.operands else tuple(fields[name] for name in sorted(fields))


class Table:
    """Encodings of one length. The first that matches wins."""

    def __init__(self, *encodings: Encoding) -> None:
        self.encodings = encodings
        self._known: dict[int, tuple[Encoding, tuple[object, ...]]] = {}

    def decode(self, opcode: int) -> tuple[Encoding, tuple[object, ...]]:
        if opcode not in self._known:
            encoding = next((e for e in self.encodings if e.matches(opcode)), None)
            if encoding is None:
                raise unmodelled(f"opcode {opcode:#06x}")
            self._known[opcode] = encoding, encoding.extract(opcode)
        return self._known[opcode]


def signed(value: int, bits: int) -> int:
    return value - ((value >> (bits - 1)) << bits)


def unmodelled(what: str) -> Fault:
    return Fault("unmodelled instruction", f"the checker has no model of {what}")
