"""How hard to try. Work is counted in terms added to forms, so a verdict never depends on the clock."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from fieldgen_verify.proof.algebra.forms import Case
from fieldgen_verify.proof.algebra.system import System
from fieldgen_verify.proof.search.walks import Plan

_SPLIT_CHOICES = 2
_EXPLAINING_FLAGS = 6


@dataclass(frozen=True)
class Stage:
    """`budget` limits each walk, and `splits` the depth of case splits."""

    budget: int
    splits: int


class Effort:
    def __init__(self, words: int, nodes: int) -> None:
        """`words` is the length of the longest argument, and `nodes` the size of the graph."""
        self.glance = 60
        self.local = 200 + 40 * words
        self.whole = 20_000 + 200 * nodes
        self._left = 12 * self.whole

    def spend(self, work: int) -> None:
        self._left -= work

    def stages(self) -> Iterator[Stage]:
        """Cheap attempts first. Long walks stop being offered once the proof has used up its allowance."""
        yield Stage(self.local, 1)
        for splits in (0, 3):
            if self._left > 0:
                yield Stage(self.whole, splits)

    def plans(self, stage: Stage, case: Case) -> Iterator[Plan]:
        """The walks to try in one case: with and without each of its facts, short ones first."""
        budgets = (self.local, stage.budget) if case and stage.budget > self.local else (stage.budget,)
        for budget in budgets:
            for fact in (None, *case):
                if budget == self.local or self._left > 0:
                    yield Plan(budget, fact)

    def split_candidates(self, seen: Iterable[int], splits: int) -> list[int]:
        return list(islice(seen, _SPLIT_CHOICES)) if splits else []

    def looks_constant(self, system: System, number: int, case: Case) -> bool:
        samples = system.variables[number].samples
        in_case = np.ones(len(samples), dtype=bool)
        for flag, bit in case.items():
            in_case &= system.variables[flag].samples == bit
        return len(set(samples[in_case])) <= 1

    def is_promising(self, system: System, quotient: int, seen: Iterable[int]) -> bool:
        """Whether, on the samples, a lost carry is a function of the first flags that its walk met."""
        columns = [system.variables[number].samples for number in islice(seen, _EXPLAINING_FLAGS)]
        rows = set(zip(system.variables[quotient].samples, *columns, strict=True))
        return len(rows) == len({row[1:] for row in rows})
