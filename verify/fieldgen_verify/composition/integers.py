"""Statements about the flow's integer terms, decided by Z3."""

from fieldgen_verify.composition.calls.flow import Flow
from fieldgen_verify.proof.bitblast import find_nonzero
from fieldgen_verify.proof.expressions import Integers, parse
from fieldgen_verify.proof.graph import Value

# In Z3's own deterministic units of work.
_ALLOWANCE = 200_000_000


def term(flow: Flow, expression: str, **names: Value) -> Value:
    """The expression is in the language of exact claims."""
    return Integers(flow.graph, names).value(parse(expression))


def always(flow: Flow, statement: str, given: Value = 1, **names: Value) -> bool:
    """Whether the statement is shown for all inputs that make `given` true."""
    violated = term(flow, f"given and not ({statement})", given=given, **names)
    return find_nonzero(violated, _ALLOWANCE).never
