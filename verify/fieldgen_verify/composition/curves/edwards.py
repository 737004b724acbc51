"""A comb for the base point of a Montgomery curve, on a twisted Edwards curve whose law is complete."""

from collections.abc import Iterator
from dataclasses import dataclass

from sympy import isprime, legendre_symbol
from sympy.ntheory import sqrt_mod

from fieldgen_verify.composition.algebra import Algebra
from fieldgen_verify.composition.calls.flow import Flow
from fieldgen_verify.composition.curves.digits import Digits, flash_columns, read_digits
from fieldgen_verify.composition.curves.formulas import Point, edwards_double, edwards_sum
from fieldgen_verify.composition.curves.montgomery import require_quotient
from fieldgen_verify.composition.gap import Gap, require
from fieldgen_verify.composition.lockstep import Lockstep
from fieldgen_verify.manifest import Curve
from fieldgen_verify.testing.curves import cleared_bits


@dataclass(frozen=True)
class _Model:
    """a*x^2 + y^2 = 1 + d*x^2*y^2, where the Montgomery x-coordinate is sign * (1 + y) / (1 - y)."""

    p: int
    a: int
    d: int
    sign: int
    base: Point

    def multiple(self, multiplier: int) -> Point:
        point: Point = (0, 1, 1)
        for digit in f"{multiplier:b}":
            point = [value % self.p for value in edwards_double(point, self.a)]
            if digit == "1":
                point = [value % self.p for value in edwards_sum(point, self.base, self.a, self.d)]
        return [value * pow(point[2], -1, self.p) % self.p for value in point[:2]]


def prove_edwards_comb(flow: Flow, curve: Curve) -> str:
    require(len(flow.inputs) == 1, "it multiplies the point that it is given")
    p, order = flow.prime, curve.order
    model = _complete_model(p, curve)
    has_order = order > 2 and isprime(order) and model.multiple(order) == [0, 1]
    require(has_order, "the base point has the odd prime order that the spec gives")
    digits, top = read_digits(flow, order), p.bit_length() - 1
    is_clamped = digits.mask == (1 << top) - (1 << cleared_bits(p, curve))
    require(
        is_clamped and digits.scalar is flow.inputs[0], "the digits cover just the bits that clamping keeps"
    )
    start = ((1 << top) - digits.offset) * pow(2, -digits.each[0].shift, order) % order
    points = [model.multiple(multiplier) for multiplier in (start, *digits.multipliers)]
    algebra = Algebra(p, [], ["X", "Y", "Z", "T", "x", "y", "N", "D"])
    # The base point's x is known only up to its sign, which the first addition shows.
    try:
        next(_sums(flow, algebra, Lockstep(flow, algebra, {}), model, digits, points))
    except Gap:
        points = [(-x, y) for x, y in points]
    lockstep = Lockstep(flow, algebra, {})
    *_, (_, y, z) = _sums(flow, algebra, lockstep, model, digits, points)
    require_quotient(flow, algebra, lockstep, z + y, model.sign * (z - y))
    return "it gives the clamped multiple of the base point, by a complete addition law"


def _complete_model(p: int, curve: Curve) -> _Model:
    """The addition law is complete if a is a square and d is not."""
    a = -1 if p % 4 == 1 else 1
    for sign in (1, -1):
        plain_a, plain_d = (curve.b * (curve.a + 2 * each) % p for each in (sign, -sign))
        if (legendre_symbol(plain_a, p), legendre_symbol(plain_d, p)) == (1, -1) and (curve.x + sign) % p:
            d = a * plain_d * pow(plain_a, -1, p) % p
            y = (curve.x - sign) * pow(curve.x + sign, -1, p) % p
            x = sqrt_mod((1 - y * y) * pow(a - d * y * y, -1, p) % p, p)
            if x is not None:
                return _Model(p, a, d, sign, (int(x), y))
    raise Gap("the base point lies on an equivalent Edwards curve with a complete addition law")


def _sums(
    flow: Flow, algebra: Algebra, lockstep: Lockstep, model: _Model, digits: Digits, points: list[Point]
) -> Iterator[Point]:
    """The accumulator after each digit. It starts as the first point, and the others are the table."""
    x, y = algebra.symbols("x y")
    columns = flash_columns(flow, digits, points[1:], (x, y))
    (start_x, start_y), shift = points[0], digits.each[0].shift
    point: Point = (start_x, start_y, 1, start_x * start_y)
    for digit in digits.each:
        for _ in range(shift - digit.shift):
            point = lockstep.step("a doubling", "X Y Z T", edwards_double(point, model.a), optional=1)
        total = edwards_sum(point, ((1 - 2 * algebra.bit) * x, y), model.a, model.d)
        meanings = digit.meanings(flow, algebra.bit, columns)
        point, shift = lockstep.step("the addition of an entry", "X Y Z", total, meanings), digit.shift
        yield point
