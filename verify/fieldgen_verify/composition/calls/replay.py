"""Running the recovered flow on numbers: far faster than the machine code, and able to leave some unknown."""

from collections.abc import Iterable, Mapping, Sequence
from math import prod

from fieldgen_verify.composition.calls.flow import CheckedInverse, Element, Flow, Formula, Integer, Lookup
from fieldgen_verify.proof.graph import MEANINGS, Node, Value

# The outputs and the returned value. None is what depends on something that is not given.
Results = tuple[list[int | None], int | None]


def replay(flow: Flow, given: Mapping[Element | Node, int]) -> Results:
    return _Run(flow, given).results()


def is_refused(flow: Flow, zeros: Iterable[Element]) -> bool:
    """Whether these elements being 0 is enough to make the outputs 0 and the returned value -1."""
    return replay(flow, dict.fromkeys(zeros, 0)) == ([0] * len(flow.outputs), flow.minus_one)


class _Run:
    def __init__(self, flow: Flow, given: Mapping[Element | Node, int]) -> None:
        self._flow = flow
        self._values: dict[Element | Node, int | None] = dict(given)

    def results(self) -> Results:
        for element in self._flow.elements:
            if element not in self._values:
                self._values[element] = self._element(element)
        return [self._values[output] for output in self._flow.outputs], self._term(self._flow.returned)

    def _element(self, element: Element) -> int | None:
        p, values = self._flow.prime, self._values
        match element:
            case Formula(terms):
                total = 0
                for product, coefficient in terms.items():
                    term = _product([values[factor] for factor in product])
                    if term is None:
                        return None
                    total += coefficient * term
                return total % p
            case Integer(term):
                value = self._term(term)
                return value and value % p
            case Lookup(entries, position):
                index = self._term(position)
                possible = {values[entry] for entry in (entries if index is None else [entries[index]])}
                return possible.pop() if len(possible) == 1 else None
            case CheckedInverse(operand):
                value = values[operand]
                return value and pow(value, -1, p)
        return None

    def _term(self, term: Value) -> int | None:
        if isinstance(term, int):
            return term
        pending = [term]
        while pending:
            node = pending[-1]
            missing = [each for each in node.operands if isinstance(each, Node) and each not in self._values]
            if missing:
                pending += missing
            elif pending.pop() not in self._values:
                self._values[node] = self._node(node)
        return self._values[term]

    def _node(self, node: Node) -> int | None:
        flow = self._flow
        if node in flow.tests:
            value = self._values[flow.tests[node]]
            return None if value is None else int(value == 0)
        if node.operator == "input":
            return self._values[flow.residues[node]] if node in flow.residues else None
        first, last = self._term(node.operands[0]), self._term(node.operands[-1])
        return None if first is None or last is None else int(MEANINGS[node.operator](first, last))


def _product(factors: Sequence[int | None]) -> int | None:
    if 0 in factors:
        return 0
    known = [factor for factor in factors if factor is not None]
    return prod(known) if len(known) == len(factors) else None
