"""A device: its registers, calling convention, multiplier, memory and cycle table."""

import os
import re
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, PlainSerializer, model_validator

from fieldgen.errors import InputError
from fieldgen.spec.files import (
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

MAX_EXTENDS_DEPTH = 8


def register_number(name: object) -> int:
    if not isinstance(name, str) or not re.fullmatch(r"[rR][0-9]{1,2}", name):
        raise ValueError(f"{quoted(str(name))} is not a register name such as r9")
    return int(name[1:])


def register_names(numbers: list[int] | tuple[int, ...]) -> str:
    return ", ".join(f"r{number}" for number in numbers)


Register = Annotated[int, BeforeValidator(register_number), PlainSerializer(lambda number: f"r{number}")]
Cycles = Annotated[int, Field(strict=True, ge=1, le=255)]
Size = Annotated[int, Field(strict=True, ge=1, le=1 << 32)]
# By source: register or generated constant, @Rn, @Rn+, #N, x(Rn), &abs.
CyclesBySource = Annotated[tuple[Cycles, ...], Field(min_length=6, max_length=6)]
# For RES0, RES1, RES2, RES3 and SUMEXT.
Waits = Annotated[
    tuple[Annotated[int, Field(strict=True, ge=0, le=64)], ...], Field(min_length=5, max_length=5)
]


class Memory(TomlTable):
    flash: Size
    ram: Size


class Registers(TomlTable):
    general: tuple[Register, ...]


class Abi(TomlTable):
    arguments: tuple[Register, ...]
    result: Register
    preserved: tuple[Register, ...]
    stack_alignment: Size


class ShortLatency(TomlTable):
    """Waits after the write of a 16-bit second operand."""

    op2: Waits


class LongLatency(TomlTable):
    """Waits after the writes of both halves of a 32-bit second operand."""

    op2l: Waits
    op2h: Waits


class Latencies(TomlTable):
    by_16x16: ShortLatency = Field(alias="16x16")
    by_32x16: ShortLatency | None = Field(None, alias="32x16")
    by_16x32: LongLatency | None = Field(None, alias="16x32")
    by_32x32: LongLatency | None = Field(None, alias="32x32")


class Multiplier(TomlTable):
    kind: Literal["instruction", "mpy", "mpy32"]
    base: Annotated[int, Field(strict=True, ge=0x100, le=0xFD0, multiple_of=2)] | None = None
    latency: Latencies | None = None

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.kind == "instruction":
            if self.base or self.latency:
                raise ValueError("a multiply instruction has no base or latency; its cost is cycles.multiply")
        elif self.base is None or self.latency is None:
            raise ValueError(f"the {self.kind} peripheral needs a base address and a latency table")
        elif self.kind == "mpy32" and None in dict(self.latency).values():
            raise ValueError("mpy32 needs the latencies of 16x16, 32x16, 16x32 and 32x32")
        return self


class AvrCycles(TomlTable):
    alu: Cycles
    multiply: Cycles
    word_immediate: Cycles
    load: Cycles
    store: Cycles
    push: Cycles
    pop: Cycles
    load_flash: Cycles
    branch_not_taken: Cycles
    branch_taken: Cycles
    rjmp: Cycles
    jmp: Cycles
    rcall: Cycles
    call: Cycles
    ret: Cycles


class Msp430Cycles(TomlTable):
    to_register: CyclesBySource
    to_memory: CyclesBySource
    move_to_memory: CyclesBySource
    to_pc: CyclesBySource
    push: CyclesBySource
    call: CyclesBySource
    single_operand: CyclesBySource
    jump: Cycles
    # MSP430X only.
    multiple: Cycles | None = None
    reta: Cycles | None = None


class ThumbCycles(TomlTable):
    alu: Cycles
    multiply: Cycles
    load: Cycles
    store: Cycles
    multiple: Cycles
    pop_pc: Cycles
    branch_not_taken: Cycles
    branch_taken: Cycles
    call: Cycles


class Target(TomlTable):
    """What every family has. Registers are numbers here, and names in files."""

    word_bits: ClassVar[int]

    name: Annotated[str, Field(min_length=1, max_length=100)]
    format: Literal[1] = 1
    description: Annotated[str, Field(max_length=200)] = ""
    family: Literal["avr", "msp430", "cortex-m0"]
    cpu: str
    errata: tuple[str, ...] = ()
    memory: Memory
    registers: Registers
    abi: Abi
    multiplier: Multiplier
    cycles: AvrCycles | Msp430Cycles | ThumbCycles

    @property
    def word_bytes(self) -> int:
        return self.word_bits // 8

    def document(self) -> Document:
        """The target file, with `extends` resolved and the name added."""
        return self.model_dump(mode="json", by_alias=True, exclude_none=True)


class AvrTarget(Target):
    word_bits = 8

    cpu: Literal["avr5", "avr51", "avr6"]
    errata: tuple[()] = ()
    cycles: AvrCycles


class Msp430Target(Target):
    word_bits = 16

    cpu: Literal["msp430", "msp430x"]
    errata: tuple[Literal["MPY2", "CPU4"], ...] = ()
    cycles: Msp430Cycles


class ThumbTarget(Target):
    word_bits = 32

    cpu: Literal["cortex-m0", "cortex-m0plus"]
    errata: tuple[()] = ()
    cycles: ThumbCycles


FAMILIES: dict[str, type[Target]] = {"avr": AvrTarget, "msp430": Msp430Target, "cortex-m0": ThumbTarget}


def load_target(source: str | os.PathLike[str]) -> Target:
    """A built-in name, or the path of a target file or of a generated manifest."""
    text = os.fspath(source)
    document = _resolved(text, Path(), depth=0)
    family = document.get("family")
    if family not in list(FAMILIES):
        raise InputError(f"{text}: give `extends`, or a known `family`. {suggestion(str(family), FAMILIES)}")
    return validated(FAMILIES[family], document, text)


def _resolved(text: str, folder: Path, depth: int) -> Document:
    path = folder / text
    if entry := find_built_in(text, built_ins("targets")):
        document = {"name": entry.name, **entry.document}
    elif os.path.isfile(path) or looks_like_path(text):
        document = {"name": path.stem, "description": "", **read_part(path, "target_description")}
    else:
        names = [entry.name for entry in built_ins("targets")]
        raise InputError(f"unknown target {quoted(text)}. {suggestion(text, names)}")
    parent = document.pop("extends", None)
    if parent is None:
        return document
    if not isinstance(parent, str):
        raise InputError(f"{path}: extends: must be the name or path of one target")
    if depth == MAX_EXTENDS_DEPTH:
        raise InputError(f"{path}: extends: goes round in a circle, or over {MAX_EXTENDS_DEPTH} files deep")
    return _merged(_resolved(parent, path.parent, depth + 1), document)


def _merged(base: Document, changes: Document) -> Document:
    def merge(old: Any, new: Any) -> Any:
        return _merged(old, new) if isinstance(old, dict) and isinstance(new, dict) else new

    return base | {key: merge(base.get(key), value) for key, value in changes.items()}
