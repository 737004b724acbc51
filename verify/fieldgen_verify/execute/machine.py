"""An interpreter for any kind of value, provided that branches and addresses are plain numbers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from fieldgen_verify.errors import Fault
from fieldgen_verify.execute.memory import CellMemory, Memory
from fieldgen_verify.isa.cpu import Cpu, Instruction, Key
from fieldgen_verify.isa.flags import Word
from fieldgen_verify.isa.msp430.multiplier import UNDEFINED, Multiplier
from fieldgen_verify.program import Program

# Code that runs for longer is taken not to stop.
CYCLE_LIMIT = 1 << 31


@dataclass(frozen=True)
class Limb:
    """An argument of which only the lowest limb is given. The rest of the C int is unknown."""

    value: Word


@dataclass(frozen=True)
class TablePointer:
    """An argument that points into flash."""

    address: Word


class Machine(Cpu):
    """`unknown` makes the contents of registers and flags that the caller does not set."""

    def __init__(self, program: Program, unknown: Callable[[int], Word]) -> None:
        self.program = program
        self.family = family = program.family
        self._unknown = unknown
        self.r: dict[Key, Word] = {key: unknown(bits) for key, bits in family.junk.items()}
        self.r |= {**family.fixed, **family.modes, **UNDEFINED, family.sp: program.ram.stop - 16}
        self.statuses = {}
        self.memory: Memory = CellMemory()
        has_peripheral = program.target.multiplier.kind != "instruction"
        self.multiplier = Multiplier(program.target) if has_peripheral else None
        self.peripherals = self.multiplier.addresses if self.multiplier else range(0)
        # Every instruction that has run.
        self.code: dict[int, Instruction] = {}
        self.pc = self.exit = program.exit
        self.instruction = Instruction(self.exit, self.exit, "", lambda cpu: None, (), 0)
        self.cycles = 0
        self.cycle_limit = CYCLE_LIMIT
        self.lowest_sp = program.ram.stop
        self._free = program.ram.start
        # Tables given as arguments lie in an AVR's flash from here up, over whatever the program has there.
        self._tables = CellMemory()
        self._tables_start = 1 << min(family.table_bits, 18)

    def allocate(self, size: int, in_flash: bool = False) -> Word:
        """The address of a new aligned buffer, for `write` and `read`, or as an argument."""
        room = (size + 15) & ~7
        if in_flash and self.family.separate_flash:
            self._tables_start -= room
            return TablePointer(self._tables_start)
        self._free += room
        return self._free - room

    def write(self, address: Word, values: Sequence[Word], size: int) -> None:
        """Fill memory with values of `size` bytes each."""
        memory = self.memory
        if isinstance(address, TablePointer):
            memory, address = self._tables, address.address
        for index, value in enumerate(values):
            memory.put(address + index * size, size, value)

    def read(self, address: int, count: int, size: int) -> list[Word]:
        return [self.memory.get(address + index * size, size) for index in range(count)]

    def argument(self, index: int, is_table: bool = False) -> Word:
        """An argument as a pointer or C int, when the machine is at a function's entry."""
        read = self.family.read_table_pointer if is_table else self.family.read_pointer
        return read(self, self.family.arguments[index])

    @property
    def returned(self) -> Word:
        return self.argument(0)

    def replace(self, symbol: str, action: Callable[[], Word | None], public: bool = False) -> None:
        """Have `action` stand in for a function, however it is reached, and give its result or None.

        The registers that the function need not preserve are unknown afterwards.
        """
        family = self.family
        kept = {*family.reserved, *(family.preserved if public else ())}

        def stand_in(_: Cpu) -> None:
            result = action()
            family.take_return(self, public)
            self.r.update({key: self.unknown(bits) for key, bits in family.junk.items() if key not in kept})
            self.r.update({**family.fixed, **UNDEFINED})
            if result is not None:
                family.write_pointer(self, family.arguments[0], result)

        address = self.program.address(symbol)
        self.code[address] = Instruction(address, address, symbol, stand_in, (), 0)

    def enter(self, symbol: str, arguments: Sequence[Word], public: bool = True, caller: Word = None) -> None:
        """Make a call, and stop before its first instruction. `public` is false for a kernel."""
        for register, argument in zip(self.family.arguments, arguments, strict=False):
            if isinstance(argument, Limb):
                self.r[register] = argument.value
            elif isinstance(argument, TablePointer):
                self.family.write_table_pointer(self, register, argument.address)
            else:
                self.family.write_pointer(self, register, argument)
        self.family.save_return(self, self.exit if caller is None else caller, public)
        self.pc = self.program.address(symbol)

    def invoke(self, symbol: str, arguments: Sequence[Word], public: bool = True) -> None:
        self.enter(symbol, arguments, public)
        self.run()

    def run(self) -> None:
        while self.pc != self.exit:
            self.step()

    def step(self) -> None:
        try:
            self.instruction = instruction = self.code.get(self.pc) or self._first_visit(self.pc)
            self.pc = instruction.end
            instruction.meaning(self, *instruction.operands)
        except Fault as fault:
            raise self.located(fault) from None
        self.cycles += instruction.cycles

    def located(self, fault: Fault) -> Fault:
        """The fault, blamed on the latest instruction unless it already names one."""
        if fault.address is None and self.instruction.address != self.exit:
            fault.address = self.instruction.address
        return fault

    def _first_visit(self, address: int) -> Instruction:
        self.code[address] = self.program.fetch(address)
        return self.code[address]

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
        if self.multiplier and place in self.peripherals:
            return self.multiplier.read(self.r, place, size, self.cycles + delay)
        require_aligned(place, size)
        if place in self.program.ram:
            return self.memory.get(place, size)
        if self.family.separate_flash:
            raise Fault("memory bounds", f"a read of data address {place:#x}, outside arguments and stack")
        return self.constant(place, size)

    def load_flash(self, address: Word) -> Word:
        place = self.known(address, "an address")
        cell = self._tables.cells.get(place)
        return self._tables.get(place, 1) if cell else self.constant(place, 1)

    def constant(self, address: int, size: int) -> int:
        value = self.program.image.read(address, size)
        if value is None:
            raise Fault("memory bounds", f"a read of {address:#x}, outside arguments, stack and tables")
        return value

    def store(self, address: Word, size: int, value: Word) -> None:
        place = self.known(address, "an address")
        if self.multiplier and place in self.peripherals:
            self.multiplier.write(self.r, place, size, value, self.cycles + self.instruction.cycles)
        elif place in self.program.ram:
            require_aligned(place, size)
            self.memory.put(place, size, value)
        else:
            raise Fault("memory bounds", f"a write to {place:#x}, outside the outputs and the stack")

    def set_sp(self, value: Word, transient: bool = False) -> None:
        self.r[self.family.sp] = top = self.known(value, "the stack pointer")
        if top < self.lowest_sp and not transient:
            self.lowest_sp = top

    def require_near(self, upper_bits: Word) -> None:
        if upper_bits != 0:
            raise Fault("memory bounds", "an address is taken from a register that holds no 16-bit pointer")

    def jump(self, target: Word) -> None:
        self.require_progress()
        self.pc = self.known(target, "a jump's target")

    def require_progress(self) -> None:
        if self.cycles > self.cycle_limit:
            raise Fault("termination", f"the function has not returned after {self.cycles:,} cycles")

    def branch(self, condition: Word, target: int, extra_cycles: int) -> None:
        if self.known(condition, "a branch or skip"):
            self.cycles += extra_cycles
            self.jump(target)


def require_aligned(address: int, size: int) -> None:
    if address % size:
        raise Fault("misaligned access", f"a {size}-byte access at an address that is no multiple of {size}")
