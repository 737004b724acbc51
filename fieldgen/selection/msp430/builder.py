"""The MSP430's building blocks. A column is summed in the multiplier, and read out once."""

from collections.abc import Sequence

from fieldgen.schedule.ir import Buffer, Carry, Place, Value
from fieldgen.selection.builder import Builder
from fieldgen.selection.kernel import Linker, Word
from fieldgen.selection.msp430 import forms
from fieldgen.selection.words import Digit, maximum, padded
from fieldgen.spec.target import Target


class Msp430Builder(Builder):
    bits = 16
    operations = forms.FORMS
    store_form = forms.STORE
    logic_keeps_carry = False
    leaf_digits = 12
    chain_block = 4

    def __init__(self, target: Target, link: Linker) -> None:
        super().__init__(target, link)
        assert target.multiplier.base
        # One register points at SUMEXT, since a read through it is a cycle cheaper than by address.
        self._results = Buffer(0, self.value(target.multiplier.base + forms.SUMEXT))

    def sign_mask(self, x: Word, magnitude: int) -> Word:
        if magnitude <= 2:
            return self.compute(forms.RRA, x)
        if magnitude <= 256:
            return self.compute(forms.SXT, self.compute(forms.SWPB, x))
        return self.carry_mask(self.add(x, x)[1])

    def _negate(self, x: Value) -> Word:
        return self.sub(0, x)[0]

    def _halve(self, x: Word, carry: Carry | None) -> tuple[Word, Carry]:
        if carry:
            return super()._halve(x, carry)
        clear = Carry()
        self.emit(forms.CLEAR_CARRY, carry_out=clear)
        result, out = super()._halve(x, clear)
        assert isinstance(result, Value)
        result.maximum = maximum(x) >> 1
        return result, out

    def multiply(self, x: Digit, y: Digit) -> list[Word]:
        return self.dot([(x, y)], (), len(x) + len(y))

    def dot(self, pairs: Sequence[tuple[Digit, Digit]], addend: Sequence[Word], length: int) -> list[Word]:
        pairs = [(_trimmed(x), _trimmed(y)) for x, y in pairs if _trimmed(x) and _trimmed(y)]
        total = padded(addend, length)
        wide = any(len(x) + len(y) > 2 for x, y in pairs)
        width = 4 if wide else 2
        highest = 0
        # Whether SUMEXT holds a carry that has not been counted yet.
        overflows = False
        for index, (x, y) in enumerate(pairs):
            x, y = (y, x) if len(x) < len(y) else (x, y)
            # A 16 x 16 product would leave the upper result words undefined.
            x = padded(x, 2) if wide else x
            first = (forms.MAC32L if index else forms.MPY32L) if wide else forms.MAC if index else forms.MPY
            self.emit(forms.WRITE_OPERAND, x[0], immediate=first)
            # By now the last product's carry is ready, so reading it here costs no wait.
            if overflows:
                total[width] = self._add_result(total[width], forms.SUMEXT, 1, None)[0]
            if wide:
                self.emit(forms.WRITE_OPERAND, x[1], immediate=first + 2)
            for half, word in enumerate(y):
                self.emit(
                    forms.WRITE_OPERAND, word, immediate=forms.OP2L + 2 * half if len(y) > 1 else forms.OP2
                )
            highest += self._largest(x) * self._largest(y)
            overflows = highest >> 16 * width > 0 and length > width
        carry = None
        for index in range(length):
            if index < width and highest >> 16 * index:
                register = (forms.RES0 if wide else forms.RESLO) + 2 * index
                total[index], carry = self._add_result(total[index], register, highest >> 16 * index, carry)
            elif index == width and overflows:
                total[index], carry = self._add_result(total[index], forms.SUMEXT, 1, carry)
            else:
                total[index], carry = self.add(total[index], 0, carry)
        return total

    def _add_result(
        self, word: Word, register: int, top: int, carry: Carry | None
    ) -> tuple[Word, Carry | None]:
        top = min(top, self.full) + maximum(word) + (carry is not None)
        result, out = Value(min(top, self.full)), Carry() if top > self.full else None
        place = Place(self._results, register - forms.SUMEXT)
        if word == 0 and not carry:
            self.emit(forms.READ_RESULT, outs=[result], place=place)
        else:
            form = forms.ADD_RESULT_CARRY if carry else forms.ADD_RESULT
            self.emit(form, word, outs=[result], place=place, carry_in=carry, carry_out=out)
        return result, out

    def _largest(self, digit: Digit) -> int:
        return sum(maximum(word) << 16 * index for index, word in enumerate(digit))


def _trimmed(digit: Digit) -> Digit:
    return _trimmed(digit[:-1]) if digit and digit[-1] == 0 else digit
