"""How hard to try. Work is counted in terms added to forms, so a verdict never depends on the clock."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from fieldgen_verify.proof.algebra.forms import Case
from fieldgen_verify.proof.algebra.system import Role, System
from fieldgen_verify.proof.search.walks import Plan

_SPLIT_CHOICES = 2
_EXPLAINING_FLAGS = 6
_SECOND_CHANCES = 16


@dataclass(frozen=True)
class Stage:
    """`budget` limits each walk, and `splits` the depth of case splits."""

    budget: int
    splits: int


class Effort:
    def __init__(self, words: int, nodes: int, briefly: bool) -> None:
        """`words` is the length of the longest argument, and `nodes` the size of the graph."""
        self.glance = 60
        self.local = 200 + 40 * words
        self.whole = 20_000 + 100 * nodes
        self._left = (1 if briefly else 10) * self.whole

    def spend(self, work: int) -> None:
        self._left -= work

    def stages(self, thorough: bool = True) -> Iterator[Stage]:
        """Cheap attempts first. Long walks stop being offered once the proof has used up its allowance."""
        yield Stage(self.local, 1)
        for splits in (0, 3) if thorough else (0,):
            if self._left > 0:
                yield Stage(self.whole, splits)

    def stages_for(self, system: System, quotient: int, seen: Collection[int]) -> Iterator[Stage]:
        """For a lost carry. The first attempt fills `seen`, which shows whether the others stand a chance."""
        stages = self.stages()
        yield next(stages)
        if _is_function_of(system, quotient, islice(seen, _EXPLAINING_FLAGS)):
            yield from stages
        elif any(system.variables[number].lost for number in seen):
            yield from islice(stages, 1)

    def plans(self, stage: Stage, case: Case) -> Iterator[Plan]:
        """The walks to try in one case: with and without each of its facts, short ones first."""
        if case or stage.budget == self.local:
            yield from (Plan(self.local, fact) for fact in (None, *reversed(list(case))))
        if stage.budget > self.local:
            yield from (Plan(stage.budget, fact) for fact in (None, *list(case)[-1:]) if self._left > 0)

    def split_candidates(self, system: System, seen: Iterable[int], case: Case, splits: int) -> list[int]:
        flags = (number for number in seen if system.is_flag(number) and number not in case)
        return list(islice(flags, 1 if case else _SPLIT_CHOICES)) if splits else []

    def second_chances(self, system: System, numbers: Iterable[int]) -> list[int]:
        quotients = [number for number in sorted(numbers) if system.variables[number].role is Role.QUOTIENT]
        return quotients[-_SECOND_CHANCES:] if self._left > 0 else []

    def looks_constant(self, system: System, number: int, case: Case) -> bool:
        samples = system.variables[number].samples
        in_case = np.ones(len(samples), dtype=bool)
        for flag, bit in case.items():
            in_case &= system.variables[flag].samples == bit
        return len(set(samples[in_case])) <= 1


def _is_function_of(system: System, number: int, others: Iterable[int]) -> bool:
    """On the samples."""
    rows = set(zip(*(system.variables[each].samples for each in (number, *others)), strict=True))
    return len(rows) == len({row[1:] for row in rows})
