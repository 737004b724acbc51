"""The MSP430's source operands: how each is spelled, and what its addressing mode costs."""

from typing import NamedTuple

# Places in the rows of the cycle table.
REGISTER, INDIRECT, INCREMENT, IMMEDIATE, INDEXED = range(5)
# The constant generator gives these for the price of a register.
_GENERATED = (-1, 0, 1, 2, 4, 8)


class Source(NamedTuple):
    text: str
    mode: int

    @property
    def size(self) -> int:
        """Of an instruction that takes it into a register."""
        return 4 if self.mode >= IMMEDIATE else 2


def in_register(register: int) -> Source:
    return Source(f"r{register}", REGISTER)


def constant(value: int) -> Source:
    """Spelled so that every assembler picks the same mode."""
    value = -1 if value == 0xFFFF else value
    return Source(f"#{value if value < 256 else hex(value)}", REGISTER if value in _GENERATED else IMMEDIATE)


def in_memory(base: int, displacement: int, advances: bool = False) -> Source:
    if displacement:
        return Source(f"{displacement}(r{base})", INDEXED)
    return Source(f"@r{base}+", INCREMENT) if advances else Source(f"@r{base}", INDIRECT)
