"""An interpreter for any kind of value, provided that branches and addresses are plain numbers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from fieldgen_verify.errors import Fault
from fieldgen_verify.isa.cpu import Cpu, Instruction, Key
from fieldgen_verify.isa.flags import Word
from fieldgen_verify.isa.msp430.multiplier import UNDEFINED, Multiplier
from fieldgen_verify.program import Program

# The outermost call returns here. No code is linked this low.
EXIT = 2

# Added to an AVR flash address, to keep it apart from data addresses.
FLASH = 1 << 32

# Code that runs for longer is taken not to stop.
CYCLE_LIMIT = 1 << 33

# A value with the address and size at which it was stored. Each of its bytes holds the same cell.
Cell = tuple[Word, int, int]


@dataclass(frozen=True)
class Limb:
    """An argument of which only the lowest limb is given. The rest of the C int is unknown."""

    value: Word


class Machine(Cpu):
    """`unknown` makes the contents of registers and flags that the caller does not set."""

    def __init__(self, program: Program, unknown: Callable[[int], Word]) -> None:
        self.program = program
        self.family = family = program.family
        self._unknown = unknown
        self.r: dict[Key, Word] = {key: unknown(bits) for key, bits in family.junk.items()}
        self.r |= {**family.fixed, **family.modes, **UNDEFINED, family.sp: program.ram.stop - 16}
        self.statuses = {}
        self.cells: dict[int, Cell | None] = {}
        self.multiplier = (
            None if program.target.multiplier.kind == "instruction" else Multiplier(program.target)
        )
        self.pc = EXIT
        self.cycles = 0
        self.cycle_limit = CYCLE_LIMIT
        self._replaced: dict[int, Instruction] = {}
        self._free = {False: program.ram.start, True: 0x10000}

    def allocate(self, size: int, in_flash: bool = False) -> int:
        """The address of a new aligned buffer, for `write` and `read`, or as an argument."""
        room = (size + 15) & ~7
        if in_flash and self.family.separate_flash:
            self._free[True] -= room
            return FLASH + self._free[True]
        self._free[False] += room
        return self._free[False] - room

    def write(self, address: int, values: Sequence[Word], size: int) -> None:
        """Fill memory with values of `size` bytes each."""
        for index, value in enumerate(values):
            self._put(address + index * size, size, value)

    def read(self, address: int, count: int, size: int) -> list[Word]:
        return [self._get(address + index * size, size) for index in range(count)]

    def argument(self, index: int) -> Word:
        """An argument as a pointer or C int, when the machine is at a function's entry."""
        return self.family.read_pointer(self, self.family.arguments[index])

    @property
    def returned(self) -> Word:
        return self.family.read_pointer(self, self.family.result)

    def replace(self, symbol: str, action: Callable[[], Word | None], public: bool = False) -> None:
        """Have `action` stand in for a function, however it is reached, and give its result or None.

        Whatever the function need not preserve is unknown afterwards, and so is the stack below SP.
        """

        def stand_in(_: Cpu) -> None:
            result = action()
            family = self.family
            family.take_return(self, public)
            kept = {*family.reserved, *(family.preserved if public else ())}
            self.r.update({key: self.unknown(bits) for key, bits in family.junk.items() if key not in kept})
            self.r.update({**family.fixed, **UNDEFINED})
            if result is not None:
                family.write_pointer(self, family.result, result)

        address = self.program.address(symbol)
        self._replaced[address] = Instruction(address, address, symbol, stand_in, (), 0)

    def enter(self, symbol: str, arguments: Sequence[Word], public: bool = True, caller: Word = EXIT) -> None:
        """Make a call, and stop before its first instruction. `public` is false for a kernel."""
        for register, argument in zip(self.family.arguments, arguments, strict=False):
            if isinstance(argument, Limb):
                self.r[register] = argument.value
            else:
                in_flash = isinstance(argument, int) and argument >= FLASH
                self.family.write_pointer(self, register, argument - FLASH if in_flash else argument)
        self.family.save_return(self, caller, public)
        self.pc = self.program.address(symbol)

    def invoke(self, symbol: str, arguments: Sequence[Word], public: bool = True) -> None:
        self.enter(symbol, arguments, public)
        self.run_until(EXIT)

    def run_until(self, stop: int) -> None:
        while self.pc != stop and self.pc != EXIT:
            self.step()

    def step(self) -> None:
        address = self.pc
        try:
            self.instruction = instruction = self._replaced.get(address) or self.program.fetch(address)
            self.pc = instruction.end
            instruction.meaning(self, *instruction.operands)
        except Fault as fault:
            if fault.address is None:
                fault.address = address if fault.check != "control flow" else self._last_address(address)
            raise
        self.cycles += instruction.cycles

    def _last_address(self, otherwise: int) -> int:
        return self.instruction.address if hasattr(self, "instruction") else otherwise

    def fetch(self, address: int) -> Instruction:
        return self.program.fetch(address)

    def unknown(self, bits: int) -> Word:
        return self._unknown(bits)

    def known(self, value: Word, what: str) -> int:
        if type(value) is not int:
            raise Fault("constant time", f"{what} depends on data")
        return value

    def load(self, address: Word, size: int, delay: int = 0) -> Word:
        place = self.known(address, "an address")
        if self.multiplier and place in self.multiplier.addresses:
            return self.multiplier.read(self.r, place, size, self.cycles + delay)
        return self._get(aligned(place, size), size)

    def load_flash(self, address: Word) -> Word:
        return self._get(FLASH + self.known(address, "an address"), 1)

    def store(self, address: Word, size: int, value: Word) -> None:
        place = self.known(address, "an address")
        if self.multiplier and place in self.multiplier.addresses:
            self.multiplier.write(self.r, place, size, value, self.cycles + self.instruction.cycles)
        elif place in self.program.ram:
            self._put(aligned(place, size), size, value)
        else:
            raise Fault("memory bounds", f"a write to {place:#x}, which is not in RAM")

    def set_sp(self, value: Word) -> None:
        self.r[self.family.sp] = value

    def jump(self, target: Word) -> None:
        if self.cycles > self.cycle_limit:
            raise Fault("termination", f"the function is still running after {self.cycle_limit:,} cycles")
        self.pc = self.known(target, "a jump's target")

    def branch(self, condition: Word, target: int, extra_cycles: int) -> None:
        if self.known(condition, "a branch or skip"):
            self.cycles += extra_cycles
            self.jump(target)

    def _put(self, address: int, size: int, value: Word) -> None:
        cell = (value, address, size)
        for byte in range(address, address + size):
            self.cells[byte] = cell

    def _cell(self, address: int) -> Cell:
        if cell := self.cells.get(address):
            return cell
        in_flash = address >= FLASH or not self.family.separate_flash
        byte = self.program.image.read(address % FLASH, 1) if in_flash else None
        if byte is None:
            raise Fault("uninitialised memory", "a read of memory that holds no input, table or stored value")
        return byte, address, 1

    def _get(self, address: int, size: int) -> Word:
        """Values read as they were stored come back whole. Others are cut and joined."""
        parts = []
        position, end = address, address + size
        while position < end:
            value, start, width = cell = self._cell(position)
            count = 1
            while position + count < min(end, start + width) and self._cell(position + count) == cell:
                count += 1
            if position > start:
                value = value >> 8 * (position - start)
            if position + count < start + width:
                value = value & ((1 << 8 * count) - 1)
            if count == size:
                return value
            parts.append(value << 8 * (position - address) if position > address else value)
            position += count
        return sum(parts[1:], parts[0])


def aligned(address: int, size: int) -> int:
    if address % size:
        raise Fault(
            "misaligned access", f"a {size}-byte access to an address that is not a multiple of {size}"
        )
    return address
