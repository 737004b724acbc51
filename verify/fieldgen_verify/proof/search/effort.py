"""How hard to try. Work is counted in terms added to forms, so a verdict never depends on the clock."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from itertools import islice

import numpy as np

from fieldgen_verify.proof.algebra import polynomial as poly
from fieldgen_verify.proof.algebra.forms import Case
from fieldgen_verify.proof.algebra.system import Role, System
from fieldgen_verify.proof.search.walks import Plan

_SPLIT_CHOICES = 2
_EXPLAINING_FLAGS = 6
_SECOND_CHANCES = 16
_DEEPEST_CASE = 12


@dataclass(frozen=True)
class Stage:
    """`budget` limits each walk, and `splits` the depth of case splits."""

    budget: int
    splits: int
    # Whether the stage before has already tried this budget without splitting.
    is_repeat: bool = False


class Pass(Enum):
    """A whole proof is tried in more than one way."""

    # Without the long case splits for a lost carry. Most code needs none, and in long code they are slow.
    QUICK = auto()
    FULL = auto()


class Effort:
    def __init__(self, words: int, nodes: int, kind: Pass) -> None:
        """`words` is the length of the longest argument, and `nodes` the size of the graph."""
        self.glance = 120
        self.local = 200 + 40 * words
        self.whole = 20_000 + 100 * nodes
        self.left = (10 if kind is Pass.FULL else 1) * self.whole
        self._kind = kind

    def spend(self, work: int) -> None:
        self.left -= work

    def stages(self, thorough: bool) -> Iterator[Stage]:
        """Cheap attempts first. Long walks stop being offered once the proof has used up its allowance."""
        yield Stage(self.local, 1)
        if self.left > 0:
            yield Stage(self.whole, 0)
        if self.left > 0 and thorough:
            yield Stage(self.whole, 2, is_repeat=True)

    def stages_for(
        self, system: System, quotient: int, seen: Collection[int], thorough: bool
    ) -> Iterator[Stage]:
        """For a lost carry. The first attempts fill `seen`, which shows whether splits stand a chance."""
        stages = self.stages(thorough)
        if _cuts_a_whole_word(system, quotient) and not self.looks_constant(system, quotient, {}):
            return
        yield from islice(stages, 2)
        if self._kind is Pass.FULL and _is_function_of(system, quotient, islice(seen, _EXPLAINING_FLAGS)):
            yield from stages

    def adopts(self, system: System, value: poly.Poly) -> bool:
        """Whether to replace a high part by this. Among odd constants, a true but long value misleads."""
        lost = {(number,) for number in poly.variables(value) if system.variables[number].lost}
        return self._kind is Pass.QUICK or len(value) <= 1 or any(value.get(each) == 1 for each in lost)

    def plans(self, stage: Stage, case: Case) -> Iterator[Plan]:
        """The walks to try in one case: with none of its facts, the last or all, short ones first."""
        choices = list(dict.fromkeys([(), tuple(case)[-1:], tuple(case)]))
        if case or stage.budget == self.local:
            singly = [(flag,) for flag in tuple(case)[:-1]]
            yield from (Plan(self.local, facts) for facts in choices + singly)
        if stage.budget > self.local:
            yield from (Plan(stage.budget, facts) for facts in choices if self.left > 0)

    def split_candidates(self, system: System, seen: Iterable[int], case: Case, limit: int) -> list[int]:
        flags = (
            number for number in seen if system.is_flag(number) and number not in case and number < limit
        )
        is_open = len(case) < _DEEPEST_CASE and (self.left > 0 or not case)
        return list(islice(flags, 1 if case else _SPLIT_CHOICES)) if is_open else []

    def second_chances(self, system: System, numbers: Iterable[int]) -> list[int]:
        quotients = [number for number in sorted(numbers) if system.variables[number].role is Role.QUOTIENT]
        return quotients[-_SECOND_CHANCES:] if self.left > 0 else []

    def looks_constant(self, system: System, number: int, case: Case) -> bool:
        samples = system.variables[number].samples
        in_case = np.ones(len(samples), dtype=bool)
        for flag, bit in case.items():
            in_case &= system.variables[flag].samples == bit
        return len(set(samples[in_case])) <= 1


def _cuts_a_whole_word(system: System, quotient: int) -> bool:
    """Whether a quotient comes from one word alone, which has no lost carry for it to make up for."""
    word, *others = sorted(poly.variables(system.variables[quotient].relation))
    return len(others) == 2 and not system.variables[word + 1].lost


def _is_function_of(system: System, number: int, others: Iterable[int]) -> bool:
    """On the samples."""
    rows = set(zip(*(system.variables[each].samples for each in (number, *others)), strict=True))
    return len(rows) == len({row[1:] for row in rows})
