"""MSP430 opcodes, with the MSP430X's multiple pushes, pops and shifts, CALLA and RETA."""

from fieldgen_verify.errors import Fault
from fieldgen_verify.isa.cpu import Instruction
from fieldgen_verify.isa.encoding import ReadWord, signed, unmodelled
from fieldgen_verify.isa.msp430.meaning import MEANINGS
from fieldgen_verify.isa.msp430.operands import CG, MASK, PC, SP, SR, Mode, Operand
from fieldgen_verify.target import Target

DOUBLE = dict(
    enumerate(["mov", "add", "addc", "subc", "sub", "cmp", "dadd", "bit", "bic", "bis", "xor", "and"], 4)
)
SINGLE = ["rrc", "swpb", "rra", "sxt", "push", "call"]
JUMPS = ["jne", "jeq", "jnc", "jc", "jn", "jge", "jl", "jmp"]
NOP = 0x4303
SHIFTS = ["rrcm", "rram", "rlam", "rrum"]

# A mnemonic, its operands and its cycles.
Decoded = tuple[str, tuple[object, ...], int]


def decode(target: Target, read: ReadWord, address: int) -> Instruction:
    decoder = _Decoder(target, read, address)
    mnemonic, operands, cycles = decoder.instruction()
    if mnemonic not in MEANINGS:
        raise unmodelled(mnemonic.upper())
    return Instruction(address, decoder.position, mnemonic, MEANINGS[mnemonic], operands, cycles)


class _Decoder:
    def __init__(self, target: Target, read: ReadWord, address: int) -> None:
        self.target = target
        self.read = read
        self.position = address

    def word(self) -> int:
        self.position += 2
        return self.read(self.position - 2)

    def instruction(self) -> Decoded:
        opcode = self.word()
        if opcode >= 0x4000:
            return self.double(opcode)
        if opcode >= 0x2000:
            return JUMPS[opcode >> 10 & 7], (2 * signed(opcode & 0x3FF, 10),), self.target.cost("jump")
        if 0x1000 <= opcode < 0x1300:
            return self.single(opcode)
        if self.target.cpu == "msp430x":
            return self.extended(opcode)
        raise unmodelled(f"opcode {opcode:#06x} on the classic MSP430")

    def indexed(self, register: int) -> Operand:
        if register == CG:
            raise unmodelled("x(R3) as a destination")
        offset = self.word()
        if register == PC:
            return Operand(Mode.ABSOLUTE, PC, (self.position - 2 + offset) & MASK)
        return Operand(Mode.ABSOLUTE if register == SR else Mode.INDEXED, register, offset)

    def source(self, register: int, mode: int) -> Operand:
        if register == CG:
            return Operand(Mode.CONSTANT, CG, (0, 1, 2, MASK)[mode])
        if register == SR and mode >= 2:
            return Operand(Mode.CONSTANT, SR, 1 << mode)
        if mode == 1:
            return self.indexed(register)
        if register == PC:
            if mode != 3:
                raise unmodelled("PC or @PC as a source")
            return Operand(Mode.IMMEDIATE, PC, self.word())
        return Operand((Mode.REGISTER, Mode.INDEXED, Mode.INDIRECT, Mode.INCREMENT)[mode], register)

    def cost(self, row: str, operand: Operand) -> int:
        if operand.mode is Mode.CONSTANT:
            return self.target.cost(row, Mode.REGISTER)
        symbolic = operand.mode is Mode.ABSOLUTE and operand.register == PC
        return self.target.cost(row, Mode.INDEXED if symbolic else operand.mode)

    def double(self, opcode: int) -> Decoded:
        mnemonic, size = DOUBLE[opcode >> 12], 1 if opcode & 0x40 else 2
        source = self.source(opcode >> 8 & 15, opcode >> 4 & 3)
        destination = self.indexed(opcode & 15) if opcode & 0x80 else Operand(Mode.REGISTER, opcode & 15)
        if destination.is_register(CG) and opcode != NOP:
            raise unmodelled("a write to R3 other than NOP")
        if destination.is_register(SR) and (size == 1 or mnemonic not in ("mov", "bic", "bis", "bit", "cmp")):
            raise unmodelled("arithmetic or a byte operation on SR")
        if source.mode is Mode.INCREMENT and destination.register == source.register:
            raise unmodelled("@Rn+ with Rn in the destination, on which simulators differ")
        if destination.mode is not Mode.REGISTER:
            row = "move_to_memory" if mnemonic in ("mov", "bit", "cmp") else "to_memory"
        elif destination.register == PC:
            if mnemonic != "mov" or size == 1:
                raise unmodelled("arithmetic on PC")
            row = "to_pc"
        else:
            row = "to_register"
        return mnemonic, (size, source, destination), self.cost(row, source)

    def single(self, opcode: int) -> Decoded:
        mnemonic, size = SINGLE[opcode >> 7 & 7], 1 if opcode & 0x40 else 2
        operand = self.source(opcode & 15, opcode >> 4 & 3)
        if size == 1 and mnemonic in ("swpb", "sxt", "push", "call"):
            raise unmodelled(f"{mnemonic.upper()}.B")
        if mnemonic not in ("push", "call"):
            return self.in_place(mnemonic, size, operand)
        if operand.register == SP:
            raise unmodelled(f"{mnemonic.upper()} with an operand based on SP, on which the CPUs differ")
        generated = operand.mode is Mode.CONSTANT and operand.register == SR
        if mnemonic == "push" and generated and "CPU4" in self.target.errata:
            raise Fault("erratum CPU4", "PUSH #4 and PUSH #8 in their short forms fail on this CPU")
        return mnemonic, (size, operand), self.cost(mnemonic, operand)

    def in_place(self, mnemonic: str, size: int, operand: Operand) -> Decoded:
        in_memory = operand.mode in (Mode.INDIRECT, Mode.INDEXED, Mode.ABSOLUTE)
        if operand.register <= CG and not in_memory:
            raise unmodelled(f"{mnemonic.upper()} of a constant, of @SP+ or of R0 to R3")
        extra = (self.target.cpu == "msp430x",) if mnemonic == "sxt" else ()
        return mnemonic, (size, operand, *extra), self.cost("single_operand", operand)

    def extended(self, opcode: int) -> Decoded:
        register = opcode & 15
        if opcode == 0x0110:
            return "reta", (), self.target.cost("reta")
        if opcode == 0x13B0:
            # One cycle more than CALL, for the second word of the return address.
            return "calla", (self.word(),), self.target.cost("call", Mode.IMMEDIATE) + 1
        if opcode & 0xF0F0 == 0x0050 and register > CG:
            count = (opcode >> 10 & 3) + 1
            return SHIFTS[opcode >> 8 & 3], (count, register), count
        if opcode & 0xFC00 == 0x1400:
            count, words = (opcode >> 4 & 15) + 1, 1 if opcode & 0x100 else 2
            pops = bool(opcode & 0x200)
            registers = range(register, register + count) if pops else range(register, register - count, -1)
            if min(registers) > CG and max(registers) < 16:
                cycles = self.target.cost("multiple") + count * words
                return "popm" if pops else "pushm", (words, registers), cycles
        raise unmodelled(f"opcode {opcode:#06x}")
