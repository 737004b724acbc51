"""Weierstrass scalar multiplication in little RAM: an x-only ladder whose two points share their Z.

The formulas are from Hutter, Joye and Sierra, "Memory-Constrained Implementations of Elliptic Curve
Cryptography in Co-Z Coordinate Representation", in the three variants that Wieser compares. None divides
by x, so x = 0 is an ordinary point.
"""

from typing import Literal

from fieldgen.errors import InputError
from fieldgen.programs.inversion import invert
from fieldgen.programs.ir import Program
from fieldgen.programs.kernels import scalars
from fieldgen.programs.weierstrass import all_hold, read_point, read_scalar, write_point
from fieldgen.programs.writer import Element, Sum, Writer

# 1 multiplies the two X, and 2 trades that for a squaring. 3 also keeps a*Z^2, 4b*Z^3 and x*Z in place of Z.
Variant = Literal[1, 2, 3]


def variants(a: int) -> tuple[Variant, ...]:
    """The third finds Z again by dividing by a."""
    return (1, 2, 3) if a else (1, 2)


def ladder_offset(order: int) -> int:
    """A multiple of the order that gives all of 1 .. order/2 one length, and keeps the ladder finite.

    A neutral point would make the shared Z zero. The ladder holds the multiples m and m + 1 for every
    prefix m of the scalar.
    """
    for offset in (order, 3 * order):
        low, high = offset + 1, offset + order // 2
        spans = ((low >> shift, (high >> shift) + 1) for shift in range(high.bit_length()))
        if low.bit_length() == high.bit_length() and all((a - 1) // order == b // order for a, b in spans):
            return offset
    raise InputError(
        f"--scalarmult ladder cannot apply: in a group of order {order} it meets the neutral point"
    )


def co_z_ladder(w: Writer, variant: Variant) -> Program:
    tools, a, b = w.tools, w.tools.curve.a, w.tools.curve.b
    x, y, checks = read_point(w)
    w.comment("k = a multiple of the order + the smaller of k and order - k; the second negates P")
    offset = ladder_offset(tools.curve.order)
    top = (offset + 1).bit_length() - 1
    scalar, scalar_valid = read_scalar(w)
    valid = all_hold(w, [*checks, scalar_valid])
    lower = w.ask(scalars.is_below(tools, "is_lower_half", scalar.size, (tools.curve.order + 1) // 2), scalar)
    scalar = w.buffer(scalars.recode_folded(tools, scalar.size, offset), scalar, lower)
    y = w.select(lower, -y, y)

    def coefficients(z: Element) -> tuple[Sum, Element]:
        zz = z.square()
        return w.let(a * zz) if a else 0 * zz, w.let(4 * b * (zz * z))

    def order_points() -> None:
        change = w.ask(scalars.next_change(tools, scalar.size, top), scalar)
        w.call(tools.field("cswap"), total, double, change)

    w.comment("The top bit is set: S = P and D = 2P, over Z = 4y^2")
    z = (2 * y).square()
    total = x * z
    double = w.variable((x.square() - w.constant(a)).square() - 8 * b * x)
    if variant == 3:
        a_zz, b_zzz, x_z = *map(w.variable, coefficients(z)), w.variable(total)
    with w.hot(), w.repeat(top):
        w.comment("Swap if the next bit differs; then S = S + D, whose difference is P, and D = 2D")
        order_points()
        scaled_a, scaled_b = (a_zz, b_zzz) if variant == 3 else coefficients(z)
        gap, dd = (total - double).square(), double.square()
        both_x = w.let(total + double)
        cross = 2 * (total * double) if variant == 1 else w.let(total.square() + dd - gap)
        sum_x = w.let(both_x * (cross + 2 * scaled_a) + scaled_b)
        double_z = w.let(4 * (double * (dd + scaled_a)) + scaled_b)
        double.assign(gap * ((dd - scaled_a).square() - 2 * (double * scaled_b)))
        if variant == 3:
            growth = gap * double_z
            x_z.assign(x_z * growth)
            total.assign(double_z * sum_x - x_z)
            squared = growth.square()
            a_zz.assign(a_zz * squared)
            b_zzz.assign(b_zzz * growth * squared)
        else:
            z_gap = z * gap
            total.assign(double_z * (sum_x - x * z_gap))
            z.assign(z_gap * double_z)
    order_points()
    if variant == 3:
        w.comment("Z = (4b*Z^3 / (a*Z^2)) * a/(4b), with the division moved into the X")
        total, double, z = total * a_zz, double * a_zz, w.let(a * pow(4 * b, -1, tools.prime) * b_zzz)
    w.comment("Recover y from P, D = kP and S = (k + 1)P")
    x_z = x * z
    scaled_a, scaled_b = coefficients(z)
    behind = total * (x_z - double).square()
    result_y = w.let(2 * ((x_z * double + scaled_a) * (x_z + double) - behind) + scaled_b)
    scale = (4 * y) * z.square()
    result_x = double * scale
    w.comment("Invalid input makes Z zero, and with it the output")
    inverse = invert(w, w.zero_unless(valid, scale * z))
    return write_point(w, result_x * inverse, result_y * inverse, inverse)
