"""Signed digits on a Weierstrass curve: a window, which builds its table, or a comb over one in flash."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from fieldgen_verify.composition.algebra import Algebra, Poly
from fieldgen_verify.composition.calls.bits import variable
from fieldgen_verify.composition.calls.flow import Element, Flow, Product
from fieldgen_verify.composition.curves.digits import Digit, Digits, flash_columns, read_digits
from fieldgen_verify.composition.curves.formulas import (
    Point,
    chosen,
    jacobian_double,
    jacobian_sum,
    rescaled,
    shared_z_sum,
)
from fieldgen_verify.composition.curves.weierstrass import Accepted, base_multiple
from fieldgen_verify.composition.gap import Gap, require
from fieldgen_verify.composition.integers import always
from fieldgen_verify.composition.lockstep import Lockstep, bit_meanings
from fieldgen_verify.manifest import Curve

# A recoded scalar is at most this many bits longer than the order.
_MOST_EXTRA_BITS = 16


@dataclass(frozen=True)
class _Table:
    """The entries lie on the curve with a*z^4 for a, and so share the Jacobian coordinate `z`."""

    columns: Mapping[Product, Poly]
    z: Poly
    nonzero: Sequence[Poly] = ()


def prove_signed_digits(flow: Flow, curve: Curve) -> str:
    digits = read_digits(flow, curve.order)
    stored = [f"{name}{index}" for index in range(len(digits.multipliers)) for name in "XYR"]
    is_comb = len(flow.inputs) == 1
    changing = ["X", "Y", "Z", "U", "V", "W", "ex", "ey"]
    algebra = Algebra(flow.prime, [] if is_comb else ["x", "y", *stored], changing)
    accepted = Accepted(flow, curve, algebra)
    require(digits.mask >> _MOST_EXTRA_BITS < curve.order, "the recoded scalar is about as long as the order")
    accepted.require_congruent((digits.scalar & digits.mask) + digits.offset, accepted.scalar)
    lockstep, (x, y) = Lockstep(flow, algebra, accepted.known), algebra.symbols("ex ey")
    if is_comb:
        points = [base_multiple(flow.prime, curve, multiplier) for multiplier in digits.multipliers]
        table = _Table(flash_columns(flow, digits, points, (x, y)), algebra.ring.one)
    else:
        table = _odd_multiples(algebra, lockstep, curve, digits)
    a, entry = curve.a * table.z**4, (x, (1 - 2 * algebra.bit) * y)

    def meanings(digit: Digit) -> Mapping[Element, Poly]:
        return digit.meanings(flow, algebra.bit, table.columns)

    def carried(x: Poly, y: Poly, z: Poly) -> list[Poly]:
        return [a * z**4]

    point: Point = (*entry, 1)
    pending = meanings(digits.each[0])
    for before, digit in zip(digits.each, digits.each[1:], strict=False):
        for _ in range(before.shift - digit.shift):
            point = lockstep.step("a doubling", "X Y Z", jacobian_double(point, a), pending, derived=carried)
            pending = {}
        point = lockstep.step(
            "the addition of an entry", "X Y Z", jacobian_sum(point, entry), meanings(digit)
        )

    last = digits.each[-1]
    tests = [
        test
        for test, tested in flow.tests.items()
        if algebra.is_multiple(lockstep.found.get(tested), point[2])
    ]
    if tests:
        total = rescaled(point, lockstep.scale(point[2]))
        results = [*total, *jacobian_double((*entry, 1), a)]
        both = lockstep.step("the last entry's double", "X Y Z U V W", results, meanings(last))
        result = chosen(algebra.bit, both[:3], rescaled(both[3:], lockstep.scale(both[5])))
        met = bit_meanings(flow, variable(tests[0], 0), algebra.bit)
        point = lockstep.step("the choice of that double if the sum's Z is 0", "X Y Z", result, met)
    for index, digit in enumerate(digits.each[1:], start=1):
        for sign in (1,) if tests and digit is last else (1, -1):
            never = _never_cancels(flow, accepted, digits, index, sign, curve.order)
            require(never, "this addition never meets equal or opposite points", digit.lookups[0].address)
    affine = rescaled(point[:2], algebra.inverse(algebra.reduced(point[2] * table.z)))
    accepted.require_result(lockstep, affine, [point[2], *table.nonzero])
    return "every valid input gives the right point, and every other gives zeros and -1"


def _odd_multiples(algebra: Algebra, lockstep: Lockstep, curve: Curve, digits: Digits) -> _Table:
    """Entry j is (2j + 1)P, made by adding 2P over a shared Z. No sum is exceptional below the order."""
    count, (x, y) = len(digits.multipliers), algebra.symbols("x y")
    are_odd = list(digits.multipliers) == list(range(1, 2 * count, 2)) and 2 * count + 1 < curve.order
    require(are_odd and len(digits.tables) == 2, "the digits select odd multiples of the point")
    *twice, z = lockstep.step("2P", "U V W", jacobian_double((x, y, 1), curve.a))
    points = [[*rescaled((x, y), z), z]]
    for index in range(1, count):
        *total, growth = shared_z_sum(points[-1][:2], twice)
        results = [*total, growth, *rescaled(twice, growth)]
        names = f"X{index} Y{index} R{index} U V"
        *total, growth, twice_x, twice_y = lockstep.step(f"{2 * index + 1}P", names, results, optional=2)
        twice, z = [twice_x, twice_y], z * growth
        points.append([*total, z])

    values = lockstep.values(upto=[entry for table in digits.tables for entry in table])
    for xs, ys in (digits.tables, digits.tables[::-1]):
        for y_factor in (1, 2):
            if all(entry in values for entry in xs + ys):
                half = pow(y_factor, -1, algebra.prime)
                entries = [(values[one], values[other] * half) for one, other in zip(xs, ys, strict=True)]
                if (shared := _shared_z(algebra, entries, points)) is not None:
                    entry_x, entry_y = algebra.symbols("ex ey")
                    return _Table({xs: entry_x, ys: y_factor * entry_y}, shared, [z])
    raise Gap("the table holds the odd multiples of P over one Z", digits.each[0].lookups[0].address)


def _shared_z(algebra: Algebra, entries: Sequence[Point], points: Sequence[Point]) -> Poly | None:
    """A nonzero Z over which the entries are these points. The last entry suggests it."""
    (entry_x, entry_y), (x, y, z) = entries[-1], points[-1]
    divisor = algebra.reduced(entry_x * y)
    if len(divisor) != 1:
        return None
    shared = algebra.as_function(z * entry_y * x * algebra.inverse(divisor), [divisor, z])
    if not algebra.is_lasting(shared) or not algebra.is_unit(shared, [z]):
        return None
    is_right = all(
        algebra.is_equal(found, wanted, [z])
        for entry, point in zip(entries, points, strict=True)
        for found, wanted in zip(rescaled(entry, point[2]), rescaled(point[:2], shared), strict=True)
    )
    return shared if is_right else None


def _never_cancels(flow: Flow, accepted: Accepted, digits: Digits, index: int, sign: int, order: int) -> bool:
    """Whether the digits before this one, plus `sign` times this one, are never a multiple of the order."""
    digit, earlier = digits.each[index], digits.each[:index]
    mask = digit.mask + sum(each.mask for each in earlier)
    # Subtracting bits is adding their opposites, less the mask.
    flip = digit.mask if sign < 0 else 0
    offset = sum(each.offset for each in earlier) + sign * digit.offset - flip
    solutions = [bits ^ flip for bits in range(-offset % order, mask + 1, order) if not bits & ~mask]
    return all(
        always(flow, "k & mask != bits", accepted.condition, k=digits.scalar, mask=mask, bits=bits)
        for bits in solutions
    )
