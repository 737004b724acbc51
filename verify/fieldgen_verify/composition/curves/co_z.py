"""The ladder on a Weierstrass curve whose two points share their Z, and the recovery of y after it."""

from fieldgen_verify.composition.algebra import Algebra, Poly
from fieldgen_verify.composition.calls.bits import ZERO, support, variable
from fieldgen_verify.composition.calls.flow import Flow
from fieldgen_verify.composition.curves.formulas import chosen, co_z_recovery, co_z_start, co_z_step
from fieldgen_verify.composition.curves.weierstrass import Accepted
from fieldgen_verify.composition.gap import require
from fieldgen_verify.composition.integers import always, term
from fieldgen_verify.composition.lockstep import Lockstep, bit_meanings
from fieldgen_verify.manifest import Curve
from fieldgen_verify.proof.graph import Value

# The recoded scalar is at most this many times the order.
_MOST_ORDERS = 8


def prove_co_z_ladder(flow: Flow, curve: Curve) -> str:
    """After the bits of a prefix m, the points are mP and (m + 1)P. D is the second if m is odd."""
    require(len(flow.inputs) > 1, "it reads the base point's multiples from a table")
    algebra = Algebra(flow.prime, ["x", "y"], ["S", "D", "Z"])
    (x, y), a, b, order = algebra.symbols("x y"), curve.a, curve.b, curve.order
    accepted = Accepted(flow, curve, algebra)
    k, recoded = accepted.scalar, accepted.recoded()
    top = max(at for bits in flow.integers for node, at in support(*bits) if node is recoded)
    multiplier = recoded & (2 << top) - 1
    is_lower = term(flow, "2*k < n", k=k, n=order)
    accepted.require_congruent(multiplier, term(flow, "k if lower else -k", k=k, lower=is_lower))
    is_finite = _stays_finite(flow, accepted, multiplier, top, order)
    require(is_finite, "the recoded scalar has a fixed length, and never leads to the neutral point")
    lower = dict.fromkeys(accepted.equal_to(is_lower, accepted.condition), algebra.flag)
    lockstep = Lockstep(flow, algebra, accepted.known | lower)

    def carried(s: Poly, d: Poly, z: Poly) -> list[Poly]:
        return [z * z, z**3, x * z]

    state = lockstep.step("P and 2P over one Z", "S D Z", co_z_start(x, y, a, b))
    for position in reversed(range(-1, top)):
        change = variable(recoded, position + 1) ^ (variable(recoded, position) if position >= 0 else ZERO)
        results = [*chosen(algebra.bit, state[:2], state[1::-1]), state[2]]
        meanings = bit_meanings(flow, change, algebra.bit)
        state = lockstep.step(
            "a swap by the next bit", "S D Z", results, meanings, optional=1, derived=carried
        )
        if position >= 0:
            what, results = f"the ladder's step for bit {position}", [*co_z_step(state, x, a, b)]
            state = lockstep.step(what, "S D Z", results, optional=1, derived=carried)
    _, d, z = state
    result_y = (2 * algebra.flag - 1) * co_z_recovery(state, x, a, b) * algebra.inverse(2 * y * z**3)
    accepted.require_result(lockstep, (d * algebra.inverse(z), result_y), [y, z])
    return "every valid input gives the right point, and every other gives zeros and -1"


def _stays_finite(flow: Flow, accepted: Accepted, multiplier: Value, top: int, order: int) -> bool:
    """The sum of two points is the next m or m + 1, so this also keeps them from being opposite."""
    if 1 << top > _MOST_ORDERS * order:
        return False
    is_neutral: Value = 0
    for shift in range(top + 1):
        for multiple in range(order, (2 << top - shift) + 1, order):
            is_neutral |= term(flow, "n - 1 <= m <= n", m=multiplier >> shift, n=multiple)
    return always(
        flow, "first == 1 and not neutral", accepted.condition, first=multiplier >> top, neutral=is_neutral
    )
