"""The x-only ladder of RFC 7748, which defines the result for every input."""

from fieldgen_verify.composition.algebra import Algebra, Poly
from fieldgen_verify.composition.calls.bits import ONE, ZERO, variable
from fieldgen_verify.composition.calls.flow import Flow
from fieldgen_verify.composition.curves.formulas import Point, chosen, montgomery_double, montgomery_sum
from fieldgen_verify.composition.gap import require
from fieldgen_verify.composition.integers import always
from fieldgen_verify.composition.lockstep import Lockstep, bit_meanings
from fieldgen_verify.manifest import Curve
from fieldgen_verify.testing.curves import cleared_bits


def prove_ladder(flow: Flow, curve: Curve) -> str:
    """S and D are the ladder's two points: the latest sum, and the latest double."""
    p, (scalar, *point) = flow.prime, flow.integer_inputs
    top, cleared = p.bit_length() - 1, cleared_bits(p, curve)
    require(0 < cleared <= top, "clamping clears the lowest bit, and leaves the top one")
    algebra = Algebra(p, ["x"], ["SX", "SZ", "DX", "DZ", "N", "D"])
    x = algebra.symbols("x")[0] if point else algebra.ring(curve.x)
    sources = flow.integers.get(flow.bits[point[0] & (2 << top) - 1], []) if point else []
    lockstep = Lockstep(flow, algebra, dict.fromkeys(sources, x))

    def as_kept(point: Point) -> Point:
        """The code selects between its own multiples of the two points."""
        return [value * lockstep.scale(point[1]) for value in point]

    total: Point = (x, 1)
    double = as_kept(lockstep.step("2P", "DX DZ", montgomery_double((x, 1), curve.a)))
    above = ONE
    for position in reversed(range(top)):
        bit = variable(scalar, position) if position >= cleared else ZERO
        change, meanings = algebra.bit, bit_meanings(flow, bit ^ above, algebra.bit)
        if bit ^ above in (ZERO, ONE):
            change, meanings = int(bit != above), {}
        doubled = montgomery_double(chosen(change, double, total), curve.a)
        if position >= cleared:
            results = [*montgomery_sum(total, double, x), *doubled]
            state = lockstep.step(f"the ladder's step for bit {position}", "SX SZ DX DZ", results, meanings)
            total, double = as_kept(state[:2]), as_kept(state[2:])
        else:
            total = double = lockstep.step(f"the doubling for bit {position}", "DX DZ", doubled, meanings)
        above = bit
    require_quotient(flow, algebra, lockstep, *double)
    return "it is the ladder of RFC 7748 for every scalar and point"


def require_quotient(flow: Flow, algebra: Algebra, lockstep: Lockstep, top: Poly, bottom: Poly) -> None:
    """The function must end with this x-coordinate, which is 0 for the neutral point."""
    top, bottom = lockstep.step("the result's numerator and denominator", "N D", (top, bottom))
    values, (output,), test = lockstep.values(), flow.outputs, flow.deciding_test()
    quotient, tested = top * algebra.inverse(bottom), flow.tests[test]
    require(algebra.is_equal(values.get(output), quotient), "the output is the result's x", output.address)
    verdict = algebra.is_equal(values.get(tested), quotient)
    verdict = verdict and always(
        flow, "r == test*refused", r=flow.returned, test=test, refused=flow.minus_one
    )
    require(verdict, "it returns -1 if the output is zero, and otherwise 0", tested.address)
