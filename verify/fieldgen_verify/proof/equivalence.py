"""Comparing two long computations that pass through the same values, one short stretch at a time."""

from collections import defaultdict
from collections.abc import Mapping

from fieldgen_verify.proof.bitblast import find_nonzero
from fieldgen_verify.proof.graph import Graph, Node, Value, cone, structure
from fieldgen_verify.proof.intervals import intervals
from fieldgen_verify.proof.simulation import Samples, Simulation

_ALLOWANCE = 3_000_000
_MOST_TWINS = 3
# In bits: a register, and its carry or sign.
_WIDEST_TWIN = 34
_DEEPEST_CUT = 6
# Failed comparisons after which the two computations are taken to have parted.
_PATIENCE = 200


class Merger:
    """Replaces nodes by those of a reference. Trial runs suggest each pair, and Z3 proves it equal."""

    def __init__(self, graph: Graph, reference: Value, trials: Mapping[Node, Samples]) -> None:
        self._graph = graph
        self._reference = reference
        self._trials = trials
        self._bounds = intervals(cone([reference]))
        self._merged: set[Node] = set()
        self._answers: dict[str, bool] = {}
        self._failures = 0

    def merged(self, value: Value) -> Value:
        """The same value on every input."""
        count = len(next(iter(self._trials.values()), [0]))
        simulation = Simulation([value, self._reference], self._trials, count)
        twins: defaultdict[tuple[int, ...], list[Node]] = defaultdict(list)
        for node, (low, high) in self._bounds.items():
            if (high - low).bit_length() <= _WIDEST_TWIN:
                twins[tuple(simulation[node])].append(node)
        images: dict[Value, Value] = {}
        for node in cone([value]):
            if node.operator != "input" and node not in self._bounds:
                image = self._graph.apply(node.operator, *(images.get(each, each) for each in node.operands))
                samples = tuple(simulation[node])
                images[node] = self._replaced(image, twins[samples] if len(set(samples)) > 1 else [])
        return images.get(value, value)

    def _replaced(self, image: Value, twins: list[Node]) -> Value:
        for twin in sorted(twins, key=lambda twin: twin not in self._merged)[:_MOST_TWINS]:
            if self._failures < _PATIENCE and self._always_equal(image, twin):
                self._merged.add(twin)
                return twin
        return image

    def _always_equal(self, one: Value, other: Node) -> bool:
        """Nodes merged earlier stand for any value in their ranges, which keeps the question small."""
        difference, stops = one ^ other, set(self._merged)
        for _ in range(_DEEPEST_CUT):
            cut = [node for node in cone([difference], stops) if node in stops]
            (local,) = self._graph.substitute([difference], {node: self._unknown(node) for node in cut})
            if self._is_zero(local):
                return True
            stops.difference_update(cut)
        self._failures += 1
        return False

    def _is_zero(self, value: Value) -> bool:
        """Each pass of a loop asks the same questions."""
        question = structure([value])
        if question not in self._answers:
            self._answers[question] = find_nonzero(value, _ALLOWANCE).never
        return self._answers[question]

    def _unknown(self, node: Node) -> Value:
        low, high = self._bounds[node]
        return self._graph.below(high - low + 1) + low
