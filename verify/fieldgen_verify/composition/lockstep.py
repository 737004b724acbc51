"""Following the code's elements alongside a reference algorithm, one step of that at a time.

Each element is a polynomial in the reference's variables. A step gives the new variables as polynomials in
the old ones, and ends when the code has computed a constant multiple of each. Those elements are then
restated in the new variables, which keeps every polynomial small. Only data flow counts, so calls may be
reordered and slots renamed.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence

from fieldgen_verify.composition.algebra import Algebra, Poly
from fieldgen_verify.composition.calls.bits import Function
from fieldgen_verify.composition.calls.flow import Element, Flow
from fieldgen_verify.composition.gap import Gap

# What some elements are known to be, from their integer terms.
Meanings = Mapping[Element, Poly]


def bit_meanings(flow: Flow, function: Function, symbol: Poly) -> dict[Element, Poly]:
    """The symbol stands for this function."""
    same, opposite = flow.holders(function)
    return {**dict.fromkeys(same, symbol), **dict.fromkeys(opposite, 1 - symbol)}


class _Renaming:
    """Polynomials in the old variables, each with an equal one in the new."""

    def __init__(self, algebra: Algebra) -> None:
        self._algebra = algebra
        self._forms: dict[Hashable, tuple[Poly, int]] = {}
        self._lengths: set[int] = set()

    def add(self, old: Poly, new: Poly) -> Hashable:
        leading, key = self._algebra.split(old)
        self._forms.setdefault(key, (new, pow(leading, -1, self._algebra.prime)))
        self._lengths.add(len(old))
        return key

    def find(self, old: Poly | None) -> tuple[Hashable, Poly] | None:
        if old is None or len(old) not in self._lengths:
            return None
        leading, key = self._algebra.split(old)
        if key not in self._forms:
            return None
        new, inverse = self._forms[key]
        return key, self._algebra.reduced(new * (leading * inverse))


class Lockstep:
    """After each step, the caller may use only the values that it returned, and lasting symbols."""

    def __init__(self, flow: Flow, algebra: Algebra, lasting: Meanings) -> None:
        self._elements = flow.elements
        self._algebra = algebra
        self._lasting = {element: algebra.reduced(value) for element, value in lasting.items()}
        self._last_use = {operand: each.index for each in flow.elements for operand in each.operands}
        self._last_use |= dict.fromkeys([*flow.tests.values(), *flow.outputs], len(flow.elements))
        # The latest step's values in the old variables, and the elements that it was the first to reach.
        self._old: dict[Element, Poly] = {}
        self._reached = range(0)
        self._renaming = _Renaming(algebra)
        # The elements that the latest step found, in the new variables.
        self.found: dict[Element, Poly] = {}

    def step(
        self,
        what: str,
        names: str,
        results: Sequence[Poly],
        meanings: Meanings | None = None,
        *,
        optional: int = 0,
        derived: Callable[..., Iterable[Poly]] = lambda *results: (),
    ) -> list[Poly]:
        """Gives each result as the symbol of that name, or as it is if it is a lasting monomial.

        The code need not compute the last `optional` results, and may keep `derived` values in their place.
        """
        algebra, renaming = self._algebra, _Renaming(self._algebra)
        old = [algebra.reduced(result) for result in results]
        new, awaited = list(old), set()
        for index, (symbol, result) in enumerate(zip(algebra.symbols(names), old, strict=True)):
            if not self._is_plain(result):
                new[index] = symbol
                key = renaming.add(result, symbol)
                if index < len(old) - optional:
                    awaited.add(key)
        for before, after in zip(map(algebra.reduced, derived(*old)), derived(*new), strict=True):
            if not self._is_plain(before):
                renaming.add(before, after)

        values: dict[Element, Poly] = {}
        found, start = {}, self._reached.stop
        stop = start
        for element in self._scan(values, meanings or {}):
            if not awaited and element.index >= start:
                break
            stop = max(stop, element.index + 1)
            if match := renaming.find(values.get(element)):
                awaited.discard(match[0])
                found[element] = match[1]
        if awaited:
            raise Gap(f"the calls from here on compute {what}", self._address(start))
        self._old, self._reached, self._renaming, self.found = values, range(start, stop), renaming, found
        return new

    def values(self, meanings: Meanings | None = None, upto: Iterable[Element] = ()) -> Meanings:
        """What is known of the elements in the present variables: to the end, or just `upto` these."""
        values: dict[Element, Poly] = {}
        last = max((element.index for element in upto), default=len(self._elements))
        for element in self._scan(values, meanings or {}):
            if element.index >= max(last, self._reached.start):
                break
        return values

    def scale(self, value: Poly) -> int:
        """The nonzero constant by which the code's latest copy of a result exceeds it."""
        copies = [each for each in self.found.values() if self._algebra.is_multiple(each, value)]
        return self._algebra.split(copies[-1])[0] if copies else 1

    def _is_plain(self, poly: Poly) -> bool:
        return len(poly) <= 1 and self._algebra.is_lasting(poly)

    def _address(self, index: int) -> int | None:
        return self._elements[min(index, len(self._elements) - 1)].address

    def _scan(self, values: dict[Element, Poly], meanings: Meanings) -> Iterator[Element]:
        """Fills in values in the present variables, going over the latest step's elements again."""
        algebra, old, floor = self._algebra, self._old, self._reached.start
        live = [each for each in old if each.index < floor <= self._last_use.get(each, -1)]
        for element in [*live, *self._elements[floor:]]:
            value = meanings.get(element, self._lasting.get(element))
            if value is None:
                value = self._renamed(old.get(element))
            if value is None:
                value = algebra.evaluate(element, values)
            if value is None:
                value = self._from_old(element)
            if value is not None:
                values[element] = value
            yield element

    def _renamed(self, old: Poly | None) -> Poly | None:
        match = self._renaming.find(old)
        return match[1] if match else None

    def _from_old(self, element: Element) -> Poly | None:
        """For an element that the code makes from values of the step before."""
        old = self._old.get(element)
        if old is None and (old := self._algebra.evaluate(element, self._old)) is not None:
            self._old[element] = old
            if (renamed := self._renamed(old)) is not None:
                return renamed
        return old if old is not None and self._algebra.is_lasting(old) else None
