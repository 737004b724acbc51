"""Fixed-base multiplication on a Montgomery curve: a comb on the equivalent twisted Edwards curve.

The method is from Liu et al., and the extended coordinates (X : Y : Z : T) from Hisil, Wong, Carter and
Dawson, "Twisted Edwards Curves Revisited".
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

from fieldgen.programs.comb import Comb
from fieldgen.programs.ir import Program
from fieldgen.programs.kernels import scalars, tables
from fieldgen.programs.montgomery import cleared_bits, read_scalar, write_quotient
from fieldgen.programs.toolbox import Toolbox
from fieldgen.programs.writer import Element, Writer

Point = tuple[int, int]


@dataclass(frozen=True)
class Edwards:
    """a*x^2 + y^2 = 1 + d*x^2*y^2, with a = 1 or -1 a square and d not one.

    The Montgomery x-coordinate is `sign * (1 + y) / (1 - y)`.
    """

    p: int
    a: int
    d: int
    sign: int
    base: Point

    def add(self, first: Point, second: Point) -> Point:
        (x1, y1), (x2, y2), p = first, second, self.p
        cross = self.d * x1 * x2 * y1 * y2 % p
        inverse = pow(1 - cross * cross, -1, p)
        return (
            (x1 * y2 + y1 * x2) * (1 - cross) * inverse % p,
            (y1 * y2 - self.a * x1 * x2) * (1 + cross) * inverse % p,
        )

    def multiples(self, order: int, multipliers: Sequence[int]) -> list[Point]:
        """Of the base point, which has this order."""
        doubles = [self.base]
        while len(doubles) < order.bit_length():
            doubles.append(self.add(doubles[-1], doubles[-1]))
        return [
            reduce(self.add, (point for bit, point in enumerate(doubles) if each % order >> bit & 1), (0, 1))
            for each in multipliers
        ]


def complete_form(tools: Toolbox) -> Edwards | None:
    """None if the curve has three points of order 2, for then no addition law of this form is complete."""
    from sympy import sqrt_mod  # Slow to import.

    p, curve = tools.prime, tools.curve
    squares = [sign for sign in (1, -1) if pow(curve.b * (curve.a + 2 * sign), (p - 1) // 2, p) == 1]
    if len(squares) != 1:
        return None
    sign = squares[0]
    a = -1 if p % 4 == 1 else 1
    d = a * (curve.a - 2 * sign) * pow(curve.a + 2 * sign, -1, p) % p
    y = (curve.x - sign) * pow(curve.x + sign, -1, p) % p
    x = int(sqrt_mod((1 - y * y) * pow(a - d * y * y, -1, p) % p, p))
    return Edwards(p, a, d, sign, (x, y))


def secret_bits(tools: Toolbox) -> int:
    return tools.prime.bit_length() - 1 - cleared_bits(tools)


def edwards_comb(w: Writer, curve: Edwards, comb: Comb) -> Program:
    tools, order = w.tools, w.tools.curve.order
    top = tools.prime.bit_length() - 2
    # The comb reads bits `top` downwards as digits of +-unit. The accumulator's starting value, doubled once
    # for each column, makes up the difference to the scalar, and adds its top bit.
    unit = pow(2, top - comb.bits, order)
    start = ((2 << top) + unit * ((1 << comb.bits) - 1)) * pow(2, -comb.columns, order)
    first, *points = curve.multiples(order, [start, *(unit * m for m in comb.multipliers())])
    half = (curve.p + 1) // 2
    if curve.a == -1:
        columns = {
            "sum": [(y + x) * half for x, y in points],
            "difference": [(y - x) * half for x, y in points],
        }
    else:
        columns = {"x": [x for x, _ in points], "y": [y for _, y in points]}
    columns["product"] = [curve.d * x * y for x, y in points]
    stored = [
        tools.table(name, "Comb entries on the Edwards curve", values) for name, values in columns.items()
    ]
    lookup = tables.lookup(tools, comb.entries, in_flash=True)

    scalar = read_scalar(w, w.arguments[1])
    x, y, z = w.constant(first[0]), w.constant(first[1]), w.constant(1)
    with w.hot(), w.repeat(comb.columns):
        w.comment("Q = 2Q")
        doubled_x, doubled_y, doubled_z, t = _double(w, curve, x, y, z)
        w.comment("Q = Q + the entry for the next column")
        digit = w.ask(scalars.signed_digit(tools, tools.element_bytes, comb.positions(top)), scalar)
        w.call(scalars.shift(tools, tools.element_bytes), scalar)
        g, f = w.sum_and_difference(doubled_z, t * w.negate_if(digit, w.compute(lookup, stored[2], digit)))
        left, right = (w.compute(lookup, table, digit) for table in stored[:2])
        if curve.a == -1:
            w.call(tools.field("cswap"), left, right, digit)
            plus, minus = w.sum_and_difference(doubled_y, doubled_x)
            h, e = w.sum_and_difference(plus * left, minus * right)
        else:
            left = w.negate_if(digit, left)
            mixed = (doubled_x + doubled_y) * (left + right)
            total, h = w.sum_and_difference(doubled_y * right, doubled_x * left)
            e = w.let(mixed - total)
        x.assign(e * f)
        y.assign(g * h)
        z.assign(f * g)
    return write_quotient(w, z + y, curve.sign * (z - y))


def _double(w: Writer, curve: Edwards, x: Element, y: Element, z: Element) -> tuple[Element, ...]:
    mixed = (x + y).square()
    total, difference = w.sum_and_difference(y.square(), x.square())
    e = w.let(mixed - total)
    g, h = (total, difference) if curve.a == 1 else (difference, total)
    f = w.let(2 * z.square() - g)
    return e * f, g * h, f * g, e * h
