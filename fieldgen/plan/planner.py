"""Make the choices that the user left open, by compiling candidates and comparing exact costs."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, replace
from math import inf

from fieldgen.algorithms.shape import Shape
from fieldgen.errors import InputError
from fieldgen.listing import Cost
from fieldgen.plan.choices import Choices, Decisions, Product
from fieldgen.plan.compiler import Compiler
from fieldgen.plan.library import Library
from fieldgen.plan.space import Space
from fieldgen.schedule.registers import OutOfRegistersError

# The settings in which a shape differs from the one before, with their new values.
Change = frozenset[tuple[str, object]]

# The products that each function spends its time in. The others depend only on the reduction.
PRODUCTS: dict[str, tuple[Product, ...]] = {
    **dict.fromkeys(("mul", "int_mul"), ("mul",)),
    **dict.fromkeys(("sqr", "int_sqr"), ("sqr",)),
    **dict.fromkeys(("inv", "sqrt", "scalarmult", "scalarmult_base"), ("mul", "sqr")),
}
# For each product. Counted in operations, not in time, so that every machine makes the same choices.
EFFORT = 24_000
# A change that costs this much more is not tried again on other shapes.
HOPELESS = 1.025


class Planner:
    def __init__(self, space: Space, compiler: Compiler, effort: int = EFFORT) -> None:
        self._space = space
        self._compiler = compiler
        self._effort = effort
        self._spent = 0
        self._costs: dict[tuple[Choices, Product], Cost | None] = {}

    def choose(self, thrift: float) -> Choices:
        """The choices with the least cycles * bytes^thrift that a short descent finds."""
        functions = self._space.options.functions or PRODUCTS
        wanted = {product for function in functions for product in PRODUCTS.get(function, ())}
        best = min(self._space.starts(), key=lambda choices: self._score(choices, "mul", thrift))
        if "mul" in wanted:
            best = self._descend(best, "mul", thrift)
        if "sqr" in wanted:
            seeds = (best, replace(best, sqr=best.mul))
            best = self._descend(min(seeds, key=lambda seed: self._score(seed, "sqr", thrift)), "sqr", thrift)
        if inf in (self._score(best, "mul", thrift), self._score(best, "sqr", thrift)):
            raise InputError("too few registers are left for a multiplication: reserve fewer")
        return best

    def measured(self, product: Product) -> Iterator[tuple[Choices, Cost]]:
        """Every candidate for this product so far."""
        return ((choices, cost) for (choices, name), cost in self._costs.items() if cost and name == product)

    def _descend(self, best: Choices, product: Product, thrift: float) -> Choices:
        """Take each change that helps. Those that have been tried least go first."""
        limit = self._spent + self._effort
        tries: Counter[Change] = Counter()
        hopeless: set[Change] = set()
        seen = {best}
        while self._spent < limit:
            current: Shape = getattr(best, product)
            candidates = {
                change: candidate
                for shape in self._space.neighbours(current)
                if (change := _change(current, shape)) not in hopeless
                and (candidate := best.with_shape(product, shape)) not in seen
                and self._space.allows(candidate, shape)
            }
            if not candidates:
                break
            change = min(candidates, key=lambda change: tries[change])
            tries[change] += 1
            seen.add(candidates[change])
            score, to_beat = (self._score(c, product, thrift) for c in (candidates[change], best))
            if score < to_beat:
                best = candidates[change]
                tries[_change(getattr(best, product), current)] += 1
            elif score > to_beat * HOPELESS ** max(1, 4 * thrift):
                hopeless.add(change)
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


def _change(old: Shape, new: Shape) -> Change:
    if old.fused != new.fused:
        return frozenset({("fused", new.fused)})
    # Sharing counts by the depth that is switched, whatever else is shared.
    settings = (
        asdict(shape) | {"shared": None} | {f"shared {d}": True for d in shape.shared} for shape in (old, new)
    )
    before, after = settings
    return frozenset((key, after.get(key)) for key in before | after if before.get(key) != after.get(key))
