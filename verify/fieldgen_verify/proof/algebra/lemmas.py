"""Facts about one value: its range, its residue, or what a lost carry equals.

The search chooses steps and case splits. Every conclusion is read from a form.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace

from fieldgen_verify.proof.algebra import polynomial as poly
from fieldgen_verify.proof.algebra.forms import Case, Enclosure, Residue
from fieldgen_verify.proof.algebra.polynomial import Poly
from fieldgen_verify.proof.algebra.system import System
from fieldgen_verify.proof.search.effort import Effort, Stage
from fieldgen_verify.proof.search.walks import Plan, Survey, descend, rewrite

Seen = dict[int, None]


class Lemmas:
    def __init__(self, system: System, effort: Effort) -> None:
        self.system = system
        self._effort = effort
        self._survey = Survey(system)
        self._asked: set[int] = set()

    def remainder(self, value: Poly, modulus: int) -> Poly:
        """What is left of `value` after rewriting. If nothing is, it is a multiple of `modulus`."""
        while True:
            form = Residue(self.system, value, modulus)
            for _ in rewrite(form, self._survey, self._effort.whole):
                pass
            self._effort.spend(form.work)
            if not self.settle_some(poly.variables(form.terms)):
                return form.terms

    def settle_some(self, numbers: set[int]) -> bool:
        """Give a second chance to quotients that failed to cancel and were never asked about."""
        progress = False
        for number in self._effort.second_chances(self.system, numbers - self._asked):
            if (value := self.explain(number)) is not None:
                self.system.settle(number, value)
                progress = True
        return progress

    def divides(self, modulus: int, value: Poly) -> bool:
        """Like `remainder`, but gives up at the first variable that stays."""
        form = Residue(self.system, value, modulus)
        next(rewrite(form, self._survey, self._effort.whole), None)
        return not form.terms

    def within(self, value: Poly, low: int, high: int, thorough: bool = True) -> bool:
        """Try to prove low <= value <= high."""

        def holds(case: Case, stage: Stage, splits: int) -> bool:
            seen: Seen = {}
            least, most = self._narrow(value, case, stage, seen, lambda a, b: low <= a and b <= high)
            if least > most or (low <= least and most <= high):
                return True
            return any(
                all(holds(self._assume(case, flag, bit), stage, splits - 1) for bit in (0, 1))
                for flag in self._effort.split_candidates(self.system, seen, case, splits)
            )

        least, most = self.system.interval(value)
        if low <= least and most <= high:
            return True
        samples = self.system.sample(value)
        if samples.min() < low or samples.max() > high:
            return False
        return any(holds({}, stage, stage.splits) for stage in self._effort.stages(thorough))

    def explain(self, quotient: int) -> Poly | None:
        """Try to prove that a lost carry equals a polynomial in earlier variables."""
        self._asked.add(quotient)
        seen: Seen = {}
        for stage in self._effort.stages_for(self.system, quotient, seen):
            if (value := self._explain(quotient, {}, stage, stage.splits, seen)) is not None:
                return value
        return None

    def glance(self, quotient: int) -> Poly | None:
        """Like `explain`, from the last few instructions alone."""
        return self._whole_part(quotient, {}, Plan(self._effort.glance, start=quotient), {})

    def _explain(self, quotient: int, case: Case, stage: Stage, splits: int, seen: Seen) -> Poly | None:
        if self._effort.looks_constant(self.system, quotient, case):
            least, most = self._narrow(poly.variable(quotient), case, stage, seen, lambda a, b: a == b)
            # Crossed bounds mean that no input is in this case, and then any value will do.
            if least >= most:
                return poly.constant(least if least == most else 0)
        for plan in self._effort.plans(stage, case):
            if (value := self._whole_part(quotient, case, replace(plan, start=quotient), seen)) is not None:
                return value
        earlier = [number for number in seen if number < quotient - 1]
        for flag in self._effort.split_candidates(self.system, earlier, case, splits):
            clear = self._explain(quotient, self._assume(case, flag, 0), stage, splits - 1, {})
            if clear is not None:
                set_ = self._explain(quotient, self._assume(case, flag, 1), stage, splits - 1, {})
                if set_ is not None:
                    return self.system.choice(flag, clear, set_)
        return None

    def _whole_part(self, quotient: int, case: Case, plan: Plan, seen: Seen) -> Poly | None:
        """Walk until the fractional terms can add up to only one integer."""
        form = Enclosure(self.system, poly.variable(quotient), case)
        form.eliminate(quotient)
        form.keep_fractions_only()
        aside: Poly | None = None
        for _ in self._walk(form, plan, seen):
            if form.aside != aside:
                aside = dict(form.aside)
                least, most = self.system.interval(poly.add(poly.variable(quotient), aside, -1))
            low, high = form.interval()
            least, most = max(least, low), min(most, high)
            if least == most and all(number < quotient - 1 for number in poly.variables(aside)):
                return poly.offset(aside, least)
        seen.update(dict.fromkeys(poly.variables(form.aside)))
        return None

    def _narrow(
        self, value: Poly, case: Case, stage: Stage, seen: Seen, enough: Callable[[int, int], bool]
    ) -> tuple[int, int]:
        """The best bounds met on any of the walks, which stop once they are `enough`."""
        least, most = self.system.interval(poly.assign(value, case))
        for plan in self._effort.plans(stage, case):
            form = Enclosure(self.system, value, case)
            for _ in self._walk(form, plan, seen):
                low, high = form.interval()
                least, most = max(least, low), min(most, high)
                if least > most or enough(least, most):
                    return least, most
        return least, most

    def _assume(self, case: Case, flag: int, bit: int) -> Case:
        assert self.system.is_flag(flag) and flag not in case
        return {**case, flag: bit}

    def _walk(self, form: Enclosure, plan: Plan, seen: Seen) -> Iterator[None]:
        try:
            yield
            yield from descend(form, self._survey, plan, seen)
        finally:
            self._effort.spend(form.work)
