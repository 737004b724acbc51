"""Inversion and square roots."""

from fieldgen_verify.composition.algebra import Algebra
from fieldgen_verify.composition.calls.bits import variable
from fieldgen_verify.composition.calls.flow import Element, Flow
from fieldgen_verify.composition.calls.replay import replay
from fieldgen_verify.composition.gap import require
from fieldgen_verify.composition.integers import always
from fieldgen_verify.composition.lockstep import Lockstep, bit_meanings
from fieldgen_verify.composition.roots import finds_every_root


def prove_inverse(flow: Flow) -> str:
    algebra = Algebra(flow.prime, ["a"])
    (a,), (r,) = algebra.symbols("a"), flow.outputs
    values = Lockstep(flow, algebra, {_argument(flow): a}).values()
    require(algebra.is_equal(values.get(r), algebra.inverse(a)), "r = a^(p - 2)", r.address)
    return "r = a^(p - 2)"


def prove_square_root(flow: Flow) -> str:
    """The candidate is the element whose parity is taken. The rest is an identity in any candidate."""
    require(len(flow.residues) == 1, "it takes the parity of one candidate root")
    ((residue, candidate),) = flow.residues.items()
    argument, test, (r,) = _argument(flow), flow.deciding_test(), flow.outputs
    algebra = Algebra(flow.prime, ["a", "root"])
    a, root = algebra.symbols("a a" if candidate is argument else "a root")
    odd, found = algebra.bit, algebra.flag
    meanings = bit_meanings(flow, variable(residue, 0), odd) | bit_meanings(flow, variable(test, 0), found)
    values = Lockstep(flow, algebra, {argument: a, candidate: root}).values(meanings)
    square = flow.tests[test]
    verdict = algebra.is_multiple(values.get(square), root * root - a)
    verdict = verdict and always(flow, "returned == test", returned=flow.returned, test=test)
    require(verdict, "it returns whether the candidate's square is a", square.address)
    even_root = found * (1 - 2 * odd) * root
    require(algebra.is_equal(values.get(r), even_root), "r is the even root, or else 0", r.address)
    complete = replay(flow, {argument: 0}) == ([0], 1) and finds_every_root(flow, argument, candidate)
    require(complete, "the candidate is a root whenever there is one", candidate.address)
    return "it returns 1 and the even root for every square, and otherwise 0 with r = 0"


def _argument(flow: Flow) -> Element:
    (argument,) = flow.inputs
    assert isinstance(argument, Element)
    return argument
