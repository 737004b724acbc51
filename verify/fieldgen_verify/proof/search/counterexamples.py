"""Looking for an input on which an obligation fails. Whatever is found has been confirmed by running it."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from fieldgen_verify.proof.bitblast import find_nonzero, multiplies_words
from fieldgen_verify.proof.contracts import Field
from fieldgen_verify.proof.graph import Graph, Node, Value, cone
from fieldgen_verify.proof.intervals import intervals
from fieldgen_verify.proof.obligations import Obligation
from fieldgen_verify.proof.search.trials import trial_inputs
from fieldgen_verify.proof.simulation import Samples, Simulation, as_samples

_ROUNDS = 4
_TRIALS_PER_ROUND = 512
_EVENTS = 64
_QUERIES = 6
_LARGEST_QUERY = 4000
_ALLOWANCE = 10_000_000
# The questions that Z3 may leave undecided, each after some seconds, before the hunt ends.
_PATIENCE = 3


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
    graph: Graph, obligations: Sequence[Obligation], field: Field, suspects: Collection[int]
) -> Counterexample | None:
    """More trial runs, and then Z3, asked to bring about what none of those runs did.

    `suspects` are the addresses of instructions that drop a carry for no known reason.
    """
    nodes = cone(root for each in obligations for root in each.roots)
    unknowns = [node for node in nodes if node.operator == "input"]
    for seed in range(1, _ROUNDS + 1):
        trials = trial_inputs(unknowns, field, _TRIALS_PER_ROUND, seed, aimed=True)
        if found := first_failure(obligations, trials):
            return found
    undecided = 0
    for fixed, event in _questions(graph, _unseen_events(nodes, trials, suspects), trials):
        answer = find_nonzero(event, _ALLOWANCE)
        if answer.model is not None:
            # The inputs that the event leaves free keep their many trial values.
            chosen = {
                node: as_samples([value % node.constant] * _TRIALS_PER_ROUND)
                for node, value in {**answer.model, **fixed}.items()
            }
            if found := first_failure(obligations, {**trials, **chosen}):
                return found
        undecided += answer.model is None and not answer.never
        if undecided == _PATIENCE:
            break
    return None


def _unseen_events(
    nodes: Sequence[Node], trials: Mapping[Node, Samples], suspects: Collection[int]
) -> Iterator[Value]:
    """Values that are nonzero only when a flag or dropped carry does what it did on no trial."""
    dropped = [
        node.operands[0] >> mask.bit_length()
        for node in nodes
        if node.address in suspects and node.operator == "and" and isinstance(mask := node.operands[-1], int)
    ]
    flags = [node for node, (low, high) in intervals(nodes).items() if high - low == 1]
    simulation = Simulation([*dropped, *flags], trials, _TRIALS_PER_ROUND)
    for values in (flags, dropped):
        steady = [each for each in dict.fromkeys(values) if len(set(simulation[each])) == 1]
        for value in sorted(steady[-_EVENTS:], key=lambda value: len(cone([value])))[:_QUERIES]:
            yield value - simulation[value][0]


def _questions(
    graph: Graph, events: Iterable[Value], trials: Mapping[Node, Samples]
) -> Iterator[tuple[dict[Node, int], Value]]:
    """Events that Z3 may be able to bring about. Products are too hard for it until one operand is fixed."""
    for event in events:
        unknowns = [node for node in cone([event]) if node.operator == "input"]
        choices: list[dict[Node, int]] = [{}]
        if len(unknowns) > 1 and multiplies_words([event]):
            choices = [{unknowns[-1]: 1}, {unknowns[0]: 1}, {unknowns[-1]: trials[unknowns[-1]][4] | 1}]
        for fixed in choices:
            (simpler,) = graph.substitute([event], fixed)
            if len(cone([simpler])) <= _LARGEST_QUERY:
                yield fixed, simpler
