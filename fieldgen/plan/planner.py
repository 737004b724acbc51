"""Make the choices that the user left open, by compiling candidates and comparing exact costs."""

from dataclasses import replace
from math import inf
from typing import Literal

from fieldgen.errors import InputError
from fieldgen.listing import Cost
from fieldgen.plan.choices import Choices, Decisions
from fieldgen.plan.compiler import Compiler
from fieldgen.plan.library import Library
from fieldgen.plan.space import Space
from fieldgen.schedule.registers import OutOfRegistersError

Product = Literal["mul", "sqr"]

# Counted in operations compiled, not in time, so that every machine makes the same choices.
EFFORT = 40_000


class Planner:
    def __init__(self, space: Space, compiler: Compiler) -> None:
        self._space = space
        self._compiler = compiler
        self._costs: dict[tuple[Choices, Product], Cost | None] = {}
        self._spent = 0

    def choose(self, thrift: float) -> Choices:
        """The choices with the least cycles * bytes^thrift that a short descent finds."""
        best = min(self._space.starts(), key=lambda choices: self._score(choices, "mul", thrift))
        best = self._descend(best, "mul", thrift)
        seeds = (best, replace(best, sqr=best.mul))
        best = self._descend(
            min(seeds, key=lambda choices: self._score(choices, "sqr", thrift)), "sqr", thrift
        )
        if inf in (self._score(best, "mul", thrift), self._score(best, "sqr", thrift)):
            raise InputError("too few registers are left for a multiplication: reserve fewer")
        return best

    def _descend(self, best: Choices, product: Product, thrift: float) -> Choices:
        limit = self._spent + EFFORT
        improved = True
        while improved:
            improved = False
            for shape in self._space.neighbours(getattr(best, product)):
                candidate = replace(best, mul=shape) if product == "mul" else replace(best, sqr=shape)
                if self._spent < limit and self._space.allows(candidate, shape):
                    improved = self._score(candidate, product, thrift) < self._score(best, product, thrift)
                    if improved:
                        best = candidate
                        break
        return best

    def _score(self, choices: Choices, product: Product, thrift: float) -> float:
        key = (replace(choices, sqr=choices.mul) if product == "mul" else choices, product)
        if key not in self._costs:
            library = Library(self._space.prime, self._compiler, Decisions(choices))
            try:
                self._costs[key] = library.listing.cost(library.field_kernel(product))
            except OutOfRegistersError:
                self._costs[key] = None
            self._spent += sum(len(draft.ops) for draft in library.drafts.values())
        cost = self._costs[key]
        return cost.cycles * float(cost.code_bytes**thrift) if cost else inf
