"""The Cortex-M0's building blocks. MULS keeps only 32 bits, so a full product is made of half-words."""

from collections.abc import Sequence
from itertools import pairwise

from fieldgen.schedule.ir import Form, Value
from fieldgen.selection.builder import Builder
from fieldgen.selection.kernel import Word
from fieldgen.selection.thumb import forms
from fieldgen.selection.words import Digit, maximum

HALF = 0xFFFF


class ThumbBuilder(Builder):
    bits = 32
    operations = forms.FORMS
    store_form = forms.STORE
    has_barrel_shifter = True
    leaf_digits = 1
    chain_block = 4
    pointer_registers = loop_registers = forms.LOW

    def with_immediate(self, operation: str, constant: int) -> Form | None:
        if constant > 0xFF:
            return None
        return (forms.WITH_TINY_IMMEDIATE if constant < 8 else forms.WITH_BYTE_IMMEDIATE).get(operation)

    def sign_mask(self, x: Word, magnitude: int) -> Word:
        return self.compute(forms.ASRS, x, immediate=31)

    def shift_left(self, words: Sequence[Word], count: int) -> list[Word]:
        return self.shift_right([0, *words], self.bits - count) if count else [*words, 0]

    def shift_right(self, words: Sequence[Word], count: int) -> list[Word]:
        if not count:
            return list(words)
        pairs = pairwise([*words, 0])
        return [
            self.add(self._right(low, count), self._left(high, self.bits - count))[0] for low, high in pairs
        ]

    def multiply_low(self, x: Digit, y: Digit) -> list[Word]:
        return [self._times(x[0], y[0])]

    def multiply(self, x: Digit, y: Digit) -> list[Word]:
        top = maximum(x[0]) * maximum(y[0])
        if top <= self.full:
            return [self._times(x[0], y[0]), 0]
        x_low, x_high = self._halves(x[0])
        if x[0] is y[0]:
            middles = [(self._times(x_low, x_high), 17)]
            low, high = self._times(x_low, x_low), self._times(x_high, x_high)
        else:
            y_low, y_high = self._halves(y[0])
            low = self._times(x_low, y_low)
            middles = [(self._times(x_low, y_high), 16), (self._times(y_low, x_high), 16)]
            high = self._times(x_high, y_high)
        for middle, shift in middles:
            low, high = self.add_words(
                [low, high], [self._left(middle, shift), self._right(middle, 32 - shift)], 2
            )
        if isinstance(high, Value):
            high.maximum = min(high.maximum, top >> 32)
        return [low, high]

    def _halves(self, x: Word) -> tuple[Word, Word]:
        if maximum(x) <= HALF:
            return x, 0
        return x & HALF if isinstance(x, int) else self.compute(forms.UXTH, x, top=HALF), self._right(x, 16)

    def _times(self, x: Word, y: Word) -> Word:
        top = maximum(x) * maximum(y)
        if top == 0 or (isinstance(x, int) and isinstance(y, int)):
            return top & self.full
        return y if x == 1 else x if y == 1 else self.compute(forms.MULS, x, y, top=top)

    def _left(self, x: Word, count: int) -> Word:
        top = min(maximum(x) << count, self.full >> count << count)
        return (
            x << count & self.full
            if isinstance(x, int)
            else self.compute(forms.LSLS, x, top=top, immediate=count)
        )

    def _right(self, x: Word, count: int) -> Word:
        top = maximum(x) >> count
        return top if isinstance(x, int) or not top else self.compute(forms.LSRS, x, top=top, immediate=count)
