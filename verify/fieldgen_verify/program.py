"""Linked code together with the chip that it is for."""

from collections.abc import Mapping
from functools import cached_property
from typing import Self

from fieldgen_verify.binary.image import Image
from fieldgen_verify.binary.toolchain import assemble_and_link
from fieldgen_verify.errors import BadInput, Fault
from fieldgen_verify.isa.avr import Avr
from fieldgen_verify.isa.cpu import Instruction
from fieldgen_verify.isa.family import Family
from fieldgen_verify.isa.msp430 import Msp430
from fieldgen_verify.isa.thumb import Thumb
from fieldgen_verify.target import Options, Target, validated

FAMILIES: dict[str, type[Avr | Msp430 | Thumb]] = {"avr": Avr, "msp430": Msp430, "cortex-m0": Thumb}


class Program:
    def __init__(self, elf: bytes, target: Target, options: Options) -> None:
        self.target = target
        self.options = options
        self.family: Family = FAMILIES[target.family](target, options)
        self.image = Image(elf, self.family.elf_machine)
        self.family.require_cpu(self.image.flags)
        self.decoded: dict[int, Instruction] = {}

    def __reduce__(self) -> tuple[object, ...]:
        return Program, (self.image.elf, self.target, self.options)

    @classmethod
    def assemble(
        cls,
        source: str,
        target: Target | Mapping[str, object],
        options: Options | Mapping[str, object] | None = None,
    ) -> Self:
        """Assemble and link the text of a `.S` file. The target and options are as in the manifest."""
        if not isinstance(target, Target):
            target = validated(Target, target, "the target description")
        if not isinstance(options, Options):
            options = validated(Options, options or {}, "the options")
        family = FAMILIES[target.family](target, options)
        elf = assemble_and_link(source, family.assembler_flags(), family.origin, family.separate_flash)
        return cls(elf, target, options)

    def address(self, symbol: str) -> int:
        if symbol not in self.image.symbols:
            raise BadInput(f"the code has no symbol {symbol}")
        return self.image.symbols[symbol].address

    def fetch(self, address: int) -> Instruction:
        """An undecodable instruction is blamed on itself, and a missing one on whatever led here."""
        if address not in self.decoded:
            self._code_word(address)
            try:
                self.decoded[address] = self.family.decode(self._code_word, address)
            except Fault as fault:
                fault.address = address
                raise
        return self.decoded[address]

    @cached_property
    def ram(self) -> range:
        """The longest run of data addresses that the code leaves free, for buffers and the stack."""
        space = self.family.data_space
        taken = [] if self.family.separate_flash else sorted(self.image.sections.items())
        gaps, start = [], space.start
        for address, data in taken:
            gaps.append(range(start, min(address, space.stop) & ~7))
            start = max(start, (address + len(data) + 15) & ~7)
        return max([*gaps, range(start, space.stop)], key=len)

    @cached_property
    def exit(self) -> int:
        """An address with no code, to which the outermost call returns."""
        if self.family.separate_flash:
            return max((start + len(data) + 3) & ~1 for start, data in self.image.sections.items())
        return self.ram.stop - 8

    def _code_word(self, address: int) -> int:
        word = None if address % 2 else self.image.read(address, 2)
        if word is None:
            raise Fault("control flow", f"execution reaches {address:#x}, where there is no instruction")
        return word
