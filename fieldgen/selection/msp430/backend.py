"""The MSP430's registers, addressing modes and frames, and the masking of interrupts."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from fieldgen.listing import Instruction, Label, Line, Work, instructions
from fieldgen.schedule.addressing import ADJUST, with_addressing
from fieldgen.schedule.ir import ANY, BOUNDARIES, CALL, CONSTANT, LOAD, MOVE, Machine
from fieldgen.schedule.stalls import WAIT, without_stalls
from fieldgen.schedule.steps import Address, Immediate, Operand, Step
from fieldgen.selection.backend import Backend, Body, Draft
from fieldgen.selection.builder import ADDRESS
from fieldgen.selection.kernel import Compiled, Role
from fieldgen.selection.msp430 import forms
from fieldgen.selection.msp430.builder import Msp430Builder
from fieldgen.selection.msp430.calls import Msp430Calls
from fieldgen.selection.msp430.forms import GENERATED, IMMEDIATE, INCREMENT, INDEXED, INDIRECT, REGISTER, SP
from fieldgen.selection.msp430.in_place import with_memory_destinations
from fieldgen.selection.msp430.multiplier import MultiplierTiming
from fieldgen.spec.options import Options
from fieldgen.spec.target import Msp430Target


class Msp430Backend(Backend):
    builder = Msp430Builder
    frame_register = SP
    calls: Msp430Calls

    def __init__(self, target: Msp430Target, options: Options) -> None:
        super().__init__(target, options)
        self.calls = Msp430Calls(target, options)
        self.cycles = target.cycles

    def machines(self, role: Role) -> Sequence[Machine]:
        machine = Machine(
            word_bytes=2,
            registers=self.available(*range(15, 3, -1)),
            bases=ANY,
            constant_registers=ANY,
            store=forms.STORE,
            plans_evictions=False,
            save_carry=forms.FORMS["borrow_mask"],
            # XOR sets the carry if its result is not zero.
            restore_carry=forms.FORMS["not"],
        )
        return [machine]

    def arrange(self, steps: list[Step], draft: Draft) -> list[Step]:
        def cycles(step: Step) -> int:
            lines = [] if step.form.syntax in BOUNDARIES else self.print(step, draft)
            return sum(instruction.cycles for instruction in instructions(lines))

        steps = with_addressing(with_memory_destinations(steps), self)
        return without_stalls(steps, MultiplierTiming(self.target.multiplier, cycles))

    def modes(self, step: Step, address: Address, displacement: int) -> Iterable[tuple[int, int]]:
        is_source = address is not step.address or bool(step.outs)
        if step.form.syntax == ADDRESS or not is_source:
            yield 0, 0
        elif displacement:
            yield self.cycles.to_register[INDEXED], 0
        else:
            yield self.cycles.to_register[INDIRECT], 0
            shares_base = sum(other.base == address.base for other in step.addresses()) > 1
            if address.base != SP and address.base not in step.outs and not shares_base:
                yield self.cycles.to_register[INCREMENT], 1 if ".b" in step.form.syntax else 2

    def displacements(self, step: Step, address: Address) -> Iterable[int]:
        return (0,)

    def adjust_cycles(self, register: int, distance: int, keep_carry: bool) -> int | None:
        if register == SP:
            return None
        cycles = self.cycles.to_register[_source(Immediate(abs(distance)))[1]]
        return cycles + 6 * keep_carry

    def print(self, step: Step, draft: Draft) -> list[Line]:
        form = step.form
        if form is WAIT:
            return [self._nop("multiply")]
        if form.syntax == CALL:
            return self.calls.call(str(step.immediate), [])
        if form.syntax == ADJUST.syntax:
            return self._adjust(step)
        if form.syntax == ADDRESS and step.address and step.address.base is not None:
            copy = [self._to_register("mov", step.address.base, step.outs[0])] * (
                step.address.base != step.outs[0]
            )
            return [*copy, *self._add(step.outs[0], step.address.displacement)]
        if form is CONSTANT:
            return [self._to_register("mov", Immediate(int(step.immediate)), step.outs[0])]
        if form in (MOVE, LOAD):
            return [self._to_register("mov", step.address or step.ins[0], step.outs[0], form.work)]
        return [self._general(step)]

    def repeat(self, label: str, step: Step, count: int, body: list[Line]) -> list[Line]:
        assert isinstance(step.ins[0], int)
        lines = [Label(label), *body, self._to_register("sub", Immediate(1), step.ins[0], "call")]
        return self.calls.while_nonzero(label, count, lines)

    def enclose(self, body: Body) -> Compiled:
        draft, calls = body.draft, self.calls
        lines = [*calls.deepen(body.frame_bytes), *body.lines, *calls.deepen(-body.frame_bytes)]
        multiplies = any(step.form is forms.WRITE_OPERAND for step in body.steps)
        multiplies |= any(callee.uses_multiplier for callee in draft.callees)
        if draft.role == "inner":
            return replace(body.compiled(calls.subroutine(lines)), uses_multiplier=multiplies)
        if multiplies and self.options.mask_interrupts:
            lines = self._without_interrupts(lines)
        if draft.role == "kernel":
            return body.compiled(calls.subroutine(lines))
        saved = self.saved(body.clobbers)
        return body.compiled([*calls.enter(0, saved), *lines, *calls.leave(0, saved)])

    def _without_interrupts(self, lines: list[Line]) -> list[Line]:
        """A handler cannot save the multiplier. A change to the interrupt flag takes a no-op on each side."""
        return [
            Instruction("push r2", self.cycles.push[REGISTER], 2, "call", 2),
            Instruction("dint", self.cycles.to_register[REGISTER], 2, "call"),
            self._nop("call"),
            *lines,
            self._nop("call"),
            Instruction("pop r2", self.cycles.to_register[INCREMENT], 2, "call", -2),
            self._nop("call"),
        ]

    def _nop(self, work: Work) -> Instruction:
        return Instruction("nop", self.cycles.to_register[REGISTER], 2, work)

    def _to_register(self, mnemonic: str, source: Operand, register: int, work: Work = "move") -> Instruction:
        text, mode = _source(source)
        return Instruction(
            f"{mnemonic} {text}, r{register}", self.cycles.to_register[mode], _size(mode), work
        )

    def _add(self, register: int, amount: int) -> list[Line]:
        return [self._to_register("add" if amount > 0 else "sub", Immediate(abs(amount)), register)] * (
            amount != 0
        )

    def _adjust(self, step: Step) -> list[Line]:
        register = step.outs[0]
        lines = self._add(register, int(step.immediate))
        if step.form is ADJUST:
            return lines
        # Only the carry is kept, as writing all of SR would touch the interrupt flag.
        scratch = 15 - (register == 15)
        return [
            Instruction(f"push r{scratch}", self.cycles.push[REGISTER], 2, "move", 2),
            self._to_register("subc", scratch, scratch),
            *lines,
            self._to_register("xor", Immediate(-1), scratch),
            Instruction(f"pop r{scratch}", self.cycles.to_register[INCREMENT], 2, "move", -2),
        ]

    def _general(self, step: Step) -> Instruction:
        form = step.form
        to_memory = form.timing in ("move_to_memory", "to_memory")
        source = step.address if step.address and not to_memory else step.ins[-1] if step.ins else 0
        text, mode = _source(source)
        names = {"a": text, "b": text, "m": text, "d": f"r{step.outs[0]}" if step.outs else ""}
        word = 0
        if step.address and to_memory:
            names["m"] = f"{step.address.displacement}(r{step.address.base})"
            word = step.address.displacement & 0xFFFF
        elif to_memory:
            word = (self.target.multiplier.base or 0) + int(step.immediate)
            names["k"] = f"{word:#06x}"
        text = form.syntax.format(**names)
        if form.device:
            offset = step.address.offset + forms.SUMEXT if step.address else int(step.immediate)
            text += f"  // {forms.REGISTER_NAMES[offset]}"
        if to_memory and isinstance(source, Address) and source.advance and source.base is not None:
            # LLVM cannot assemble a move from @Rn+ to memory.
            destination = step.address.base if step.address and step.address.base is not None else 2
            text = f".word {0x40B0 | source.base << 8 | destination:#06x}, {word:#06x}  // {text}"
        return Instruction(
            text, getattr(self.cycles, form.timing)[mode], _size(mode) + 2 * to_memory, form.work
        )


def _source(operand: Operand) -> tuple[str, int]:
    """Spelled so that every assembler picks the same mode."""
    if isinstance(operand, Immediate):
        value = -1 if operand.value == 0xFFFF else operand.value
        return f"#{value if value < 256 else hex(value)}", REGISTER if value in GENERATED else IMMEDIATE
    if isinstance(operand, int):
        return f"r{operand}", REGISTER
    if operand.displacement:
        return f"{operand.displacement}(r{operand.base})", INDEXED
    return (f"@r{operand.base}+", INCREMENT) if operand.advance else (f"@r{operand.base}", INDIRECT)


def _size(mode: int) -> int:
    return 4 if mode >= IMMEDIATE else 2
