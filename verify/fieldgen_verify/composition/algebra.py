"""SymPy's polynomials with coefficients mod p, standing for functions of field values."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import reduce
from typing import Any

from sympy import ZZ
from sympy.polys.rings import PolyRing

from fieldgen_verify.composition.calls.flow import CheckedInverse, Element, Formula

# A polynomial of the ring. Point formulas take integers in its place too.
Poly = Any
Powers = tuple[int, ...]

# No point formula comes near this, and wrong code would outgrow memory.
_MOST_PRODUCTS = 20_000


class Algebra:
    """Symbols by name. `bit` and `flag` are 0 or 1.

    A lasting symbol, like `flag`, has one meaning throughout. The others, like `bit`, change at each step.
    """

    def __init__(self, prime: int, lasting: Sequence[str], changing: Sequence[str] = ()) -> None:
        self.prime = prime
        names = ["bit", "flag", *lasting, *changing]
        self.ring = PolyRing(names, ZZ)
        self._symbols = dict(zip(names, self.ring.gens, strict=True))
        self._first_changing = 2 + len(lasting)
        self.bit, self.flag = self.ring.gens[:2]

    def symbols(self, names: str) -> list[Poly]:
        return [self._symbols[name] for name in names.split()]

    def reduced(self, poly: Poly) -> Poly:
        poly = self.ring(poly)
        return self._collected(
            (powers if max(powers[:2]) < 2 else (min(powers[0], 1), min(powers[1], 1), *powers[2:]), weight)
            for powers, weight in poly.items()
        )

    def _collected(self, terms: Iterable[tuple[Powers, int]]) -> Poly:
        sums: dict[Powers, int] = {}
        for powers, weight in terms:
            sums[powers] = (sums.get(powers, 0) + weight) % self.prime
        return self.ring.zero.new({powers: weight for powers, weight in sums.items() if weight})

    def is_lasting(self, poly: Poly) -> bool:
        return not any(powers[0] or any(powers[self._first_changing :]) for powers in poly)

    def split(self, poly: Poly) -> tuple[int, Hashable]:
        """A reduced polynomial's leading coefficient, and a key that it shares with just its multiples."""
        leading = poly[max(poly)] if poly else 1
        inverse = pow(leading, -1, self.prime)
        return leading, frozenset((powers, weight * inverse % self.prime) for powers, weight in poly.items())

    def is_multiple(self, found: Poly | None, wanted: Poly) -> bool:
        """Whether they differ by a nonzero constant factor."""
        return found is not None and self.split(found)[1] == self.split(self.reduced(wanted))[1]

    def is_equal(self, found: Poly | None, wanted: Poly, nonzero: Sequence[Poly] = ()) -> bool:
        return found is not None and not self.as_function(found - wanted, nonzero)

    def as_function(self, poly: Poly, nonzero: Sequence[Poly] = ()) -> Poly:
        """Lowers exponents by Fermat's theorem. `nonzero` are monomials that are known not to vanish."""
        units = {
            at for monomial in nonzero for powers in monomial for at, power in enumerate(powers) if power
        }
        period = self.prime - 1

        def lowered(at: int, power: int) -> int:
            return power % period if at in units else power and (power - 1) % period + 1

        return self._collected(
            (tuple(lowered(*each) for each in enumerate(powers)), weight)
            for powers, weight in self.reduced(poly).items()
        )

    def is_unit(self, poly: Poly | None, nonzero: Sequence[Poly]) -> bool:
        """Whether it cannot vanish."""
        return poly is not None and self.is_equal(self.product(poly, self.inverse(poly)), 1, nonzero)

    def product(self, one: Poly | None, other: Poly | None) -> Poly | None:
        if one is None or other is None or len(one) * len(other) > _MOST_PRODUCTS:
            return None
        return self.reduced(one * other)

    def inverse(self, poly: Poly | None) -> Poly | None:
        """The power p - 2, which is 0 for 0."""
        result = self.ring.one
        for digit in f"{self.prime - 2:b}":
            result = self.product(result, result)
            if digit == "1":
                result = self.product(result, poly)
        return result

    def evaluate(self, element: Element, values: Mapping[Element, Poly]) -> Poly | None:
        """An element from its operands, if they are all known."""
        if isinstance(element, CheckedInverse):
            return self.inverse(values.get(element.operand))
        if not isinstance(element, Formula) or not all(operand in values for operand in element.operands):
            return None
        terms: list[tuple[Powers, int]] = []
        for factors, coefficient in element.terms.items():
            term = reduce(self.product, map(values.get, factors)) if factors else self.ring.one
            if term is None:
                return None
            terms += ((powers, weight * coefficient) for powers, weight in term.items())
        return self._collected(terms)
