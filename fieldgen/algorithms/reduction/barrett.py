"""Barrett reduction: estimate the quotient with a precomputed reciprocal, and subtract its multiple of p."""

from fieldgen.algorithms.karatsuba import Multiplier
from fieldgen.algorithms.numbers import Number, limbs, split_words, unsigned, words_for
from fieldgen.algorithms.reduction.base import Reduction
from fieldgen.algorithms.summation import Term, total
from fieldgen.selection.builder import Builder


class Barrett(Reduction):
    kind = "barrett"

    @classmethod
    def assess(cls, prime: int, word_bits: int) -> tuple[tuple[str, ...], str]:
        return ("words",), "it suits any modulus, at the price of two more multiplications"

    def reduce(self, b: Builder, product: Number, multiplier: Multiplier) -> Number:
        dropped = self.length - 1
        top = split_words(b, product, dropped)[1]
        scale = len(top.words)
        low_bits, high_bits = dropped * b.bits, scale * b.bits
        b.note(f"q = (t div 2^{low_bits}) * (2^{low_bits + high_bits} div p) div 2^{high_bits}")
        reciprocal = (1 << low_bits + high_bits) // self.prime
        estimate = multiplier.multiply(b, top.words, limbs(reciprocal, b.bits))
        quotient = unsigned(b, estimate[scale:], product.maximum // self.prime)
        # Each of the three roundings down loses less than 1.
        highest = 3 * self.prime - 1
        b.note("t = t - q * p, which is below 3p")
        length = words_for(b, highest)
        multiple = multiplier.low_product(b, quotient.words, limbs(self.prime, b.bits), length)
        return self.tighten(b, total(b, [Term(product.words), Term(multiple, subtract=True)], highest))
