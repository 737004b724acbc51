"""What every method on a Weierstrass curve must get right: which inputs it refuses, and its output."""

from collections import Counter
from collections.abc import Sequence
from math import isqrt

from sympy import isprime

from fieldgen_verify.composition.algebra import Algebra, Poly
from fieldgen_verify.composition.calls.bits import support
from fieldgen_verify.composition.calls.flow import Element, Flow, Integer
from fieldgen_verify.composition.calls.replay import is_refused
from fieldgen_verify.composition.curves.formulas import Point
from fieldgen_verify.composition.gap import Gap, require
from fieldgen_verify.composition.integers import always, term
from fieldgen_verify.composition.lockstep import Lockstep
from fieldgen_verify.manifest import Curve
from fieldgen_verify.proof.graph import Node, Value
from fieldgen_verify.testing import curves


def base_multiple(p: int, curve: Curve, multiplier: int) -> Point:
    scalar = multiplier.to_bytes((multiplier.bit_length() + 7) // 8, "big")
    encoded = curves.scalarmult(p, curve, scalar, curves.base_point(p, curve))
    if encoded is None:
        raise Gap("the base point lies on the curve, and no table entry is the neutral point")
    return [
        int.from_bytes(half, "big") for half in (encoded[: len(encoded) // 2], encoded[len(encoded) // 2 :])
    ]


class Accepted:
    """The inputs that a function must accept. `algebra` has lasting symbols x and y for the point.

    `condition` is true for just those inputs, and `known` says what some elements then are.
    """

    def __init__(self, flow: Flow, curve: Curve, algebra: Algebra) -> None:
        _require_prime_order(flow.prime, curve)
        self._flow, self._order, self._algebra = flow, curve.order, algebra
        self.scalar, *point = flow.integer_inputs
        self.known: dict[Element, Poly] = {}
        self.condition = term(flow, "0 < k < n", k=self.scalar, n=curve.order)
        if point:
            for coordinate, symbol in zip(point, algebra.symbols("x y"), strict=True):
                self.known |= dict.fromkeys(flow.integers.get(flow.bits[coordinate], []), symbol)
                self.condition &= term(flow, "x < p", x=coordinate, p=flow.prime)
            self.condition &= self._test_of_equation(curve)
        gates = self.equal_to(self.condition, 1)
        require(is_refused(flow, gates), "every input that is not valid gives zeros and -1")
        self.known |= dict.fromkeys(gates, 1)

    def _test_of_equation(self, curve: Curve) -> Node:
        flow, (x, y) = self._flow, self._algebra.symbols("x y")
        test, tested = next(iter(flow.tests.items()), (None, None))
        if test is not None and tested is not None:
            value = Lockstep(flow, self._algebra, self.known).values(upto=[tested]).get(tested)
            if self._algebra.is_multiple(value, x**3 + curve.a * x + curve.b - y * y):
                return test
        raise Gap("its first test for zero is the curve's equation", tested.address if tested else None)

    def equal_to(self, flag: Value, given: Value) -> list[Integer]:
        """The bits that equal a flag. Those that just select by the recoded scalar are not tried."""
        flow, recoded = self._flow, self.recoded()
        return [
            element
            for bits, elements in flow.integers.items()
            if len(bits) == 2 and any(node is not recoded for node, _ in support(*bits))
            if always(flow, "bit == flag", given, bit=elements[0].term, flag=flag)
            for element in elements
        ]

    def recoded(self) -> Node:
        """The integer whose bits most selectors read."""
        readers = Counter(node for bits in self._flow.integers for node, _ in support(bits[0]))
        require(readers, "it selects by the bits of a recoded scalar")
        return readers.most_common(1)[0][0]

    def require_congruent(self, value: Value, wanted: Value) -> None:
        """Both are terms in the scalar. A few scalars show by which multiples of the order they differ."""
        flow, order = self._flow, self._order
        samples = (1, 2, order - 2, order - 1)
        differences = {flow.graph.substitute([value - wanted], {self.scalar: k})[0] for k in samples}
        multiples = sorted(each for each in differences if isinstance(each, int) and each % order == 0)
        statement = " or ".join(f"value == wanted + {multiple}" for multiple in multiples) or "0"
        is_same = always(flow, statement, self.condition, value=value, wanted=wanted)
        require(is_same, "the recoded scalar is congruent to the scalar")

    def require_result(self, lockstep: Lockstep, point: Point, nonzero: Sequence[Poly]) -> None:
        """The function must write this affine point and return 0."""
        flow, algebra, values = self._flow, self._algebra, lockstep.values()
        for output, wanted, name in zip(flow.outputs, point, "xy", strict=True):
            is_right = algebra.is_equal(values.get(output), wanted, nonzero)
            require(is_right, f"the output is the result's {name}", output.address)
        test = flow.deciding_test()
        is_clear = algebra.is_unit(values.get(flow.tests[test]), nonzero)
        returns_0 = is_clear and always(flow, "test or r == 0", self.condition, test=test, r=flow.returned)
        require(returns_0, "it returns 0 for every valid input", flow.tests[test].address)


def _require_prime_order(p: int, curve: Curve) -> None:
    """By Hasse's bound, a subgroup of more than half the most points that there can be is the whole group."""
    order, (x, y) = curve.order, base_multiple(p, curve, 1)
    is_smooth = p > 3 and (4 * curve.a**3 + 27 * curve.b**2) % p
    is_large = order > 2 and 2 * order > p + 1 + isqrt(4 * p) and isprime(order)
    is_whole = is_smooth and is_large and base_multiple(p, curve, order - 1) == [x, -y % p]
    require(is_whole, "the curve's points form a group of the prime order that the spec gives")
