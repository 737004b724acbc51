"""Cutting a value at a bit position: the meaning of every carry, shift and mask."""

from collections import defaultdict

from fieldgen_verify.proof.algebra import polynomial as poly
from fieldgen_verify.proof.algebra.lemmas import Lemmas
from fieldgen_verify.proof.algebra.polynomial import Poly, PolyKey
from fieldgen_verify.proof.search.liveness import Fate

# The low part and the high part.
Parts = tuple[Poly, Poly]

# A sum of a few carries and signs spans no more than this.
_SMALL_SPAN = 128
# Only a quotient this narrow, or one that never varies, can be a carry that the code knows.
_CARRY_TOP = 3


class Splitter:
    def __init__(self, lemmas: Lemmas, word_bits: int) -> None:
        self._lemmas = lemmas
        self._word_bits = word_bits
        self._system = lemmas.system
        self._cuts: defaultdict[PolyKey, dict[int, Parts]] = defaultdict(dict)
        # Words that hold a small signed sum: variable -> (bits, sum, n), where word = sum + 2^bits * n.
        self._signed: dict[int, tuple[int, Poly, Poly]] = {}
        self._deferred: set[int] = set()
        self._signs: dict[int, Poly] = {}
        self._flags: dict[tuple[PolyKey, int], Poly | None] = {}

    def split(self, value: Poly, bits: int, fate: Fate = Fate.READ) -> Parts:
        """`value` mod 2^bits and `value` >> bits. `fate` is a hint about the second."""
        low, high = self._system.interval(value)
        if low >> bits == high >> bits:
            if fate in (Fate.LOST, Fate.SIGNED):
                # This sum was to answer for the carries that its operands lost, but it has none itself.
                self._lemmas.settle_some({number + 1 for number in poly.variables(value) & self._deferred})
            return poly.offset(value, -(low >> bits << bits)), poly.constant(low >> bits)
        if (flag := self._system.sole_flag(value)) is not None:
            clear, set_ = (divmod(poly.value_at(value, flag, bit), 1 << bits) for bit in (0, 1))
            return self._system.line(flag, clear[1], set_[1]), self._system.line(flag, clear[0], set_[0])
        cuts = self._cuts[poly.key(value)]
        if bits not in cuts:
            cuts[bits] = (
                self._complemented(value, bits, fate)
                or self._through_sign(value, bits)
                or self._beside_earlier_cut(cuts, bits, fate)
                or self._between_fields(value, bits, fate)
                or self._divide(value, bits, fate)
            )
        return cuts[bits]

    def as_flag(self, value: Poly, low: int) -> Poly | None:
        """`value` as `low` plus one flag, or as a constant, if it provably takes no other values."""
        known = poly.key(value), low
        if known not in self._flags:
            self._flags[known] = None
            samples = self._system.sample(value)
            least, most = samples.min(), samples.max()
            if low <= least and most <= low + 1:
                if least == most and self._lemmas.within(value, least, most, thorough=False):
                    self._flags[known] = self._system.define(value, least, most)
                elif self._lemmas.within(value, low, low + 1):
                    self._flags[known] = self._system.define(value, low, low + 1)
        return self._flags[known]

    def _complemented(self, value: Poly, bits: int, fate: Fate) -> Parts | None:
        """The parts of NOT x are the complements of the parts of x."""
        ones = value.get((), 0)
        if (ones + 1) % (1 << bits) or any(each > 0 for monomial, each in value.items() if monomial):
            return None
        low, high = self.split(poly.add(poly.constant(ones), value, -1), bits, fate)
        return poly.add(poly.constant((1 << bits) - 1), low, -1), poly.add(
            poly.constant(ones >> bits), high, -1
        )

    def _between_fields(self, value: Poly, bits: int, fate: Fate) -> Parts | None:
        """Leave out terms that lie wholly above the cut, or in a field of their own below it."""
        above = {monomial: each for monomial, each in value.items() if monomial and not each % (1 << bits)}
        if above:
            above = poly.offset(above, value.get((), 0) >> bits << bits)
            low, high = self.split(poly.add(value, above, -1), bits, fate)
            return low, poly.add(high, poly.divided(above, 1 << bits))
        for step in sorted({each & -each for monomial, each in value.items() if monomial}, reverse=True):
            if step == 1:
                break
            below = {monomial: each for monomial, each in value.items() if monomial and each % step}
            below = poly.offset(below, value.get((), 0) % step)
            least, most = self._system.interval(below)
            if least >= 0 and most < step:
                upper = poly.divided(poly.add(value, below, -1), step)
                low, high = self.split(upper, bits - step.bit_length() + 1, fate)
                return poly.add(below, low, step), high
        return None

    def _beside_earlier_cut(self, cuts: dict[int, Parts], bits: int, fate: Fate) -> Parts | None:
        """Cut a part of the value again, so that all its bit fields share their variables."""
        if not cuts:
            return None
        earlier = next(iter(cuts))
        low, high = cuts[earlier]
        if earlier < bits:
            middle, top = self.split(high, bits - earlier, fate)
            return poly.add(low, middle, 1 << earlier), top
        bottom, middle = self.split(low, bits, fate)
        return bottom, poly.add(middle, high, 1 << earlier - bits)

    def _through_sign(self, value: Poly, bits: int) -> Parts | None:
        """The upper bits of a word that holds a small signed sum are all copies of its sign."""
        word = poly.as_variable(value)
        if word not in self._signed:
            return None
        word_bits, total, multiple = self._signed[word]
        if bits >= word_bits or not self._lemmas.within(total, -(1 << bits), (1 << bits) - 1):
            return None
        if word not in self._signs:
            self._signs[word] = self._system.define(multiple, 0, 1)
        upper = poly.scaled(self._signs[word], (1 << word_bits - bits) - 1)
        return self._system.define(poly.add(value, upper, -(1 << bits)), 0, (1 << bits) - 1), upper

    def _signed_sum(self, value: Poly, bits: int) -> Parts:
        """`value` as sum + 2^bits * wraps, reading masks as -1 and signed words as the sums they hold."""
        half = 1 << bits - 1
        total: Poly = {}
        wraps: Poly = {}
        for monomial, coefficient in value.items():
            whole, rest = divmod(coefficient + half, 1 << bits)
            poly.accumulate(wraps, monomial, whole)
            signed = self._signed.get(monomial[0]) if len(monomial) == 1 else None
            if signed and signed[0] == bits:
                total = poly.add(total, signed[1], rest - half)
                wraps = poly.add(wraps, signed[2], rest - half)
            else:
                poly.accumulate(total, monomial, rest - half)
        return total, wraps

    def _divide(self, value: Poly, bits: int, fate: Fate) -> Parts:
        system, base = self._system, 1 << bits
        total, wraps = self._signed_sum(value, bits)
        low, high = system.interval(total)
        is_small = bits > 1 and high - low <= min(_SMALL_SPAN, base - 1)
        samples = system.sample(total)
        least, most = samples.min(), samples.max()
        is_signed = is_small and fate in (Fate.SIGNED, Fate.DEFERRED) and high > 0
        may_be_mask = least >= -1 and most <= 0 and low < 0 and not is_signed
        if may_be_mask and (sign := self.as_flag(total, -1)) is not None:
            mask, borrow = self.split(sign, bits)
            return mask, poly.add(wraps, borrow)
        may_be_natural = fate is Fate.LOST and is_small and least >= 0 and high < base
        if may_be_natural and self._lemmas.within(total, 0, high, thorough=False):
            return system.define(total, max(low, 0), high), wraps
        remainder, quotient, floor = system.divide(value, base)
        system.variables[quotient].lost = fate is not Fate.READ
        word, carry = poly.variable(remainder), poly.variable(quotient)
        if fate is Fate.DEFERRED and not is_small:
            self._deferred.add(remainder)
        if is_small:
            self._signed[remainder] = (bits, total, poly.add(wraps, poly.offset(carry, floor), -1))
        if self._is_cancelled(value, remainder, base):
            return {}, poly.offset(carry, floor)
        if fate is not Fate.READ and (
            least >= 0 if is_small else len(set(system.variables[quotient].samples)) == 1
        ):
            self._lemmas.postponed.add(quotient)
        if is_small and fate is not Fate.READ:
            return word, poly.offset(carry, floor)
        if (known := self._known_quotient(value, bits, quotient, fate)) is None:
            return word, poly.offset(carry, floor)
        system.settle(quotient, known)
        carry = poly.offset(known, floor)
        system.tighten(remainder, system.interval(poly.add(value, carry, -base))[1])
        return word, carry

    def _is_cancelled(self, value: Poly, remainder: int, base: int) -> bool:
        """Settle a word that is always zero, like those that Montgomery reduction discards."""
        if self._system.variables[remainder].samples.any() or not self._lemmas.divides(base, value):
            return False
        self._system.settle(remainder, {})
        return True

    def _known_quotient(self, value: Poly, bits: int, quotient: int, fate: Fate) -> Poly | None:
        system = self._system
        samples, top = system.variables[quotient].samples, system.tops[quotient]
        highest = samples.max()
        if fate is not Fate.READ:
            is_due = fate is not Fate.DEFERRED and (top <= _CARRY_TOP or highest == samples.min())
            return self._lemmas.explain(quotient) if is_due else None
        if bits == self._word_bits and top == 1:
            return None
        # The high half of a product can be rebuilt from its low half, and then equals that one's lost part.
        may_be_rebuilt = poly.is_linear(value) or bits != self._word_bits
        if may_be_rebuilt and (known := self._lemmas.glance(quotient)) is not None:
            return known
        if highest < min(top, 2) and self._lemmas.within(poly.variable(quotient), 0, highest, highest == 1):
            if highest == 0:
                return {}
            system.tighten(quotient, 1)
        return None
