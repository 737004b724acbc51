"""What the executors need to know about an instruction set and its calling convention."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import ClassVar

from fieldgen_verify.errors import BadInput
from fieldgen_verify.isa.cpu import Cpu, Instruction, Key
from fieldgen_verify.isa.encoding import ReadWord
from fieldgen_verify.isa.flags import Word
from fieldgen_verify.target import Options, Target


class Family(ABC):
    elf_machine: ClassVar[str]
    word_bytes: ClassVar[int]
    # Of a data pointer, and of a C int.
    pointer_bits: ClassVar[int]
    # The data addresses from which the checker may take RAM.
    data_space: ClassVar[range]
    # Whether flash has addresses of its own.
    separate_flash: ClassVar[bool] = False
    sp: ClassVar[Key]
    # The stack's lowest live byte is this far above SP.
    stack_bias: ClassVar[int] = 0
    general: ClassVar[Mapping[str, int]]
    # The C calling convention. The first argument's register also takes the result.
    arguments: ClassVar[tuple[int, ...]]
    callee_saved: ClassVar[tuple[int, ...]]
    stack_alignment: ClassVar[int]
    # The width of each register and flag that holds junk at entry.
    junk: ClassVar[Mapping[Key, int]]
    # What holds a known value at every entry and return.
    fixed: ClassVar[Mapping[Key, int]] = {}
    # Processor state that every function must leave as it found it, with its usual value.
    modes: ClassVar[Mapping[Key, int]] = {"I": 1}

    def __init__(self, target: Target, options: Options) -> None:
        self.target = target
        self.options = options
        self.preserved = list(self.callee_saved)
        self.reserved = [self.register(name) for name in options.reserve]

    def register(self, name: str) -> int:
        if name.lower() not in self.general:
            raise BadInput(f"{name} is not a general register of the {self.target.family} family")
        return self.general[name.lower()]

    def require_cpu(self, elf_flags: int) -> None:  # noqa: B027
        """Refuse a file that was linked for another member of the family, where its header tells."""

    @abstractmethod
    def assembler_flags(self) -> list[str]: ...

    @abstractmethod
    def decode(self, read: ReadWord, address: int) -> Instruction: ...

    @abstractmethod
    def code_bits(self, public: bool) -> int:
        """The width of the address to which a function returns."""

    @abstractmethod
    def save_return(self, cpu: Cpu, address: Word, public: bool) -> None:
        """Do what a caller's call instruction does with its return address."""

    @abstractmethod
    def take_return(self, cpu: Cpu, public: bool) -> None:
        """Do what a function's return instruction does."""

    def write_pointer(self, cpu: Cpu, register: int, value: Word) -> None:
        cpu.r[register] = value

    @property
    def origin(self) -> int:
        """Where the checker links code."""
        return 0x1000

    @property
    def table_bits(self) -> int:
        """The width of a pointer to a table. Bits above 16 travel in the AVR's RAMPZ."""
        return self.pointer_bits

    def write_table_pointer(self, cpu: Cpu, register: int, value: Word) -> None:
        self.write_pointer(cpu, register, value)

    def read_table_pointer(self, cpu: Cpu, register: int) -> Word:
        return self.read_pointer(cpu, register)

    def read_pointer(self, cpu: Cpu, register: int) -> Word:
        """The pointer or C int that starts in a register."""
        return cpu.r[register]
