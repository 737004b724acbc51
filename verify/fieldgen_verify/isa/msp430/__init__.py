"""The MSP430, and the parts of the MSP430X that code in the low 64 KB can use."""

from collections.abc import Mapping
from typing import ClassVar

from fieldgen_verify.isa.cpu import Cpu, Instruction, Key
from fieldgen_verify.isa.encoding import ReadWord
from fieldgen_verify.isa.family import Family
from fieldgen_verify.isa.flags import Word
from fieldgen_verify.isa.msp430 import meaning
from fieldgen_verify.isa.msp430.opcodes import decode
from fieldgen_verify.isa.msp430.operands import SP, UPPER
from fieldgen_verify.target import Options, Target


class Msp430(Family):
    elf_machine = "EM_MSP430"
    word_bytes = 2
    pointer_bits = 16
    data_space = range(0x600, 0xFF80)
    sp = SP
    general: ClassVar[Mapping[str, int]] = {f"r{n}": n for n in range(4, 16)}
    arguments = (12, 13, 14, 15)
    callee_saved = tuple(range(4, 11))
    stack_alignment = 2
    junk: ClassVar[Mapping[Key, int]] = {
        **dict.fromkeys(range(4, 16), 16),
        **{UPPER + n: 4 for n in range(4, 16)},
        **dict.fromkeys("CZNV", 1),
    }
    modes: ClassVar[Mapping[Key, int]] = {"I": 1, "POWER": 0}

    def __init__(self, target: Target, options: Options) -> None:
        super().__init__(target, options)
        if options.large_model:
            self.preserved += [UPPER + register for register in self.callee_saved]

    def assembler_flags(self) -> list[str]:
        # Clang has no MSP430X, so define what gcc would.
        extended = ["-D__MSP430X__"] if self.target.cpu == "msp430x" else []
        large = ["-D__MSP430X_LARGE__"] if self.options.large_model else []
        return ["--target=msp430", *extended, *large]

    def decode(self, read: ReadWord, address: int) -> Instruction:
        return decode(self.target, read, address)

    def code_bits(self, public: bool) -> int:
        return 20 if public and self.options.large_model else 16

    def save_return(self, cpu: Cpu, address: Word, public: bool) -> None:
        meaning.push_return(cpu, address, far=self.code_bits(public) == 20)

    def take_return(self, cpu: Cpu, public: bool) -> None:
        if self.code_bits(public) == 20:
            meaning.reta(cpu)
        else:
            cpu.jump(meaning.pop(cpu))

    def write_pointer(self, cpu: Cpu, register: int, value: Word) -> None:
        cpu.r[register], cpu.r[UPPER + register] = value, 0
