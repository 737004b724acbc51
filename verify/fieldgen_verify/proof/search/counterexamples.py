"""Looking for an input on which an obligation fails. Whatever is found has been confirmed by running it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from fieldgen_verify.proof.contracts import Field
from fieldgen_verify.proof.graph import Graph, Node
from fieldgen_verify.proof.obligations import Obligation
from fieldgen_verify.proof.search.trials import trial_inputs
from fieldgen_verify.proof.simulation import Samples, Simulation

_ROUNDS = 8
_TRIALS_PER_ROUND = 512


@dataclass(frozen=True)
class Counterexample:
    obligation: Obligation
    inputs: Mapping[Node, int]


def first_failure(obligations: Sequence[Obligation], trials: Mapping[Node, Samples]) -> Counterexample | None:
    count = len(next(iter(trials.values()), [0]))
    simulation = Simulation([root for each in obligations for root in each.roots], trials, count)
    for obligation in obligations:
        for trial, holds in enumerate(obligation.holds(simulation)):
            if not holds:
                return Counterexample(obligation, {node: values[trial] for node, values in trials.items()})
    return None


def hunt(
    graph: Graph, obligations: Sequence[Obligation], field: Field, unknowns: Sequence[Node]
) -> Counterexample | None:
    for seed in range(1, _ROUNDS + 1):
        if found := first_failure(obligations, trial_inputs(unknowns, field, _TRIALS_PER_ROUND, seed)):
            return found
    return None
