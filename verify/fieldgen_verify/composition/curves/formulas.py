"""The reference point formulas, for integers or polynomials. The tests derive each from the group law."""

from collections.abc import Sequence

from fieldgen_verify.composition.algebra import Poly

Point = Sequence[Poly]


def chosen(bit: Poly, if_clear: Point, if_set: Point) -> Point:
    return [clear + bit * (set_ - clear) for clear, set_ in zip(if_clear, if_set, strict=True)]


def montgomery_double(point: Point, a: Poly) -> Point:
    """(X : Z) on b*y^2 = x^3 + a*x^2 + x"""
    x, z = point
    return (x * x - z * z) ** 2, 4 * x * z * (x * x + a * x * z + z * z)


def montgomery_sum(one: Point, other: Point, x: Poly) -> Point:
    """`x` is that of the points' difference."""
    (x1, z1), (x2, z2) = one, other
    return 4 * (x1 * x2 - z1 * z2) ** 2, 4 * x * (x1 * z2 - z1 * x2) ** 2


def edwards_double(point: Point, a: Poly) -> Point:
    """From (X : Y : Z) to (X : Y : Z : T) on a*x^2 + y^2 = 1 + d*x^2*y^2, with T = X*Y/Z."""
    x, y, z = point[:3]
    e, g, h = 2 * x * y, y * y + a * x * x, y * y - a * x * x
    f = 2 * z * z - g
    return e * f, g * h, f * g, e * h


def edwards_sum(point: Point, affine: Point, a: Poly, d: Poly) -> Point:
    """From (X : Y : Z : T) and (x, y) to (X : Y : Z)."""
    (x1, y1, z, t), (x2, y2) = point, affine
    cross = d * t * x2 * y2
    return (x1 * y2 + y1 * x2) * (z - cross), (y1 * y2 - a * x1 * x2) * (z + cross), z * z - cross * cross


def rescaled(point: Point, factor: Poly) -> Point:
    """The same Jacobian point, with its Z, if it has one, times the factor."""
    return [value * factor**weight for value, weight in zip(point, (2, 3, 1), strict=False)]


def jacobian_double(point: Point, a: Poly) -> Point:
    """(X : Y : Z) on y^2 = x^3 + a*x + b, with x = X/Z^2 and y = Y/Z^3."""
    x, y, z = point
    slope, base = 3 * x * x + a * z**4, 4 * x * y * y
    x3 = slope * slope - 2 * base
    return x3, slope * (base - x3) - 8 * y**4, 2 * y * z


def shared_z_sum(one: Point, other: Point) -> Point:
    """From two (X, Y) over one Z, to the sum's X and Y and the factor by which its Z is larger.

    That factor is 0 for equal or opposite points.
    """
    (x1, y1), (x2, y2) = one, other
    run, rise = x1 - x2, y1 - y2
    x3 = rise * rise - (x1 + x2) * run * run
    return x3, rise * (x2 * run * run - x3) - y2 * run**3, run


def jacobian_sum(point: Point, affine: Point) -> Point:
    x, y, growth = shared_z_sum(point[:2], rescaled(affine, point[2]))
    return x, y, growth * point[2]


def co_z_start(x: Poly, y: Poly, a: Poly, b: Poly) -> Point:
    """The X of P and of 2P, and their Z, with x = X/Z."""
    return 4 * y * y * x, (x * x - a) ** 2 - 8 * b * x, 4 * y * y


def co_z_step(state: Point, x: Poly, a: Poly, b: Poly) -> Point:
    """From the X of S and D and their Z, to those of S + D and 2D. `x` is that of S - D."""
    s, d, z = state
    gap = (s - d) ** 2
    double_x, double_z = (d * d - a * z * z) ** 2 - 8 * b * d * z**3, 4 * (d**3 + a * d * z * z + b * z**3)
    sum_x = 2 * (s + d) * (s * d + a * z * z) + 4 * b * z**3 - x * z * gap
    return sum_x * double_z, double_x * gap, z * gap * double_z


def co_z_recovery(state: Point, x: Poly, a: Poly, b: Poly) -> Poly:
    """2*y*Z^3 times the y of D, where S = D + (x, y)."""
    s, d, z = state
    return (x * z * d + a * z * z) * (x * z + d) + 2 * b * z**3 - s * (x * z - d) ** 2
