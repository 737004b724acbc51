"""Which argument each function gets, and what may then be said about it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from fieldgen_verify.composition.calls.flow import CheckedInverse, Flow, Lookup
from fieldgen_verify.composition.calls.recovery import Callees, recover
from fieldgen_verify.composition.calls.replay import is_refused
from fieldgen_verify.composition.curves.co_z import prove_co_z_ladder
from fieldgen_verify.composition.curves.edwards import prove_edwards_comb
from fieldgen_verify.composition.curves.montgomery import prove_ladder
from fieldgen_verify.composition.curves.window import prove_signed_digits
from fieldgen_verify.composition.gap import Gap, require
from fieldgen_verify.composition.powers import prove_inverse, prove_square_root
from fieldgen_verify.composition.trials import first_wrong_input
from fieldgen_verify.manifest import Curve, Manifest, Routine
from fieldgen_verify.program import Program

# In a smaller group, unrelated values agree too often for the steps to be told apart.
TOY_ORDER = 1 << 32

# By the curve's form, and whether the code reads tables.
_METHODS: Mapping[tuple[str, bool], Callable[[Flow, Curve], str]] = {
    ("montgomery", False): prove_ladder,
    ("montgomery", True): prove_edwards_comb,
    ("weierstrass", False): prove_co_z_ladder,
    ("weierstrass", True): prove_signed_digits,
}


@dataclass(frozen=True)
class Conclusion:
    """`statement` says what is proved, and what is not unless `is_whole`.

    A `gap` fails the function, as does a `counterexample`: the integer stored in each input.
    """

    statement: str = ""
    is_whole: bool = False
    gap: Gap | None = None
    counterexample: Mapping[str, int] | None = None


def compose(
    program: Program, manifest: Manifest, routine: Routine, callees: Callees, *, execute: bool = True
) -> Conclusion:
    """The function must have passed the safety checks. Without `execute`, no verdict rests on trial inputs."""
    try:
        flow = recover(program, manifest, routine, callees)
    except Gap as gap:
        return Conclusion(gap=gap)
    wrong = first_wrong_input(flow, manifest, routine) if execute else None
    curve = manifest.spec.curve if routine.name.startswith("scalarmult") else None
    try:
        if curve:
            statement = _prove_multiplication(flow, curve)
        else:
            statement = prove_inverse(flow) if routine.name == "inv" else prove_square_root(flow)
    except Gap as gap:
        if curve and curve.order < TOY_ORDER and wrong is None:
            return Conclusion("Proved: each kernel call is valid. Not proved in so small a group: the result.")
        return Conclusion(gap=gap, counterexample=wrong)
    if not any(isinstance(element, CheckedInverse) for element in flow.elements):
        return Conclusion(f"Proved: {statement}.", is_whole=True, counterexample=wrong)
    fallback = "zeros and -1" if curve else "0"
    return Conclusion(
        f"Proved: {statement}, provided that the GCD finds the inverse; if it does not, the result is "
        f"{fallback}. Not proved: that it always does.",
        counterexample=wrong,
    )


def _prove_multiplication(flow: Flow, curve: Curve) -> str:
    reads_tables = any(isinstance(element, Lookup) for element in flow.elements)
    statement = _METHODS[curve.form, reads_tables](flow, curve)
    for element in flow.elements:
        if isinstance(element, CheckedInverse):
            require(is_refused(flow, [element]), "a failed inversion gives zeros and -1", element.address)
    return statement
