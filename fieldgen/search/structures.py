"""The structural choices that an exploration measures."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import get_args

from fieldgen.algorithms.shape import Shape
from fieldgen.plan.choices import Choices, Decisions
from fieldgen.plan.planner import PRODUCTS
from fieldgen.plan.schedules import Schedule
from fieldgen.search.tasks import Point, Problem, builder_for
from fieldgen.spec.options import Method
from fieldgen.spec.target import register_number

EXTRA_RESERVED = (1, 2)


class Structures:
    def __init__(self, problem: Problem) -> None:
        self._request = problem.request
        self._space = builder_for(problem.request).space
        self._products = PRODUCTS.get(problem.function, ())

    def survey(self, default: Schedule) -> Iterator[Schedule]:
        """Each reduction, each depth and method, each way to share, and fewer registers."""
        base = default.decisions().choices
        yield from self._schedules(self._reductions(base))
        if self._products:
            shapes = self._shapes(getattr(base, self._products[0]))
            yield from self._schedules(
                replace(base, **dict.fromkeys(self._products, shape)) for shape in shapes
            )
        yield from self._with_fewer_registers(base)

    def refinements(self, points: Sequence[Point]) -> Iterator[Schedule]:
        """The neighbours of the fastest, and those of the smallest that may be smaller still."""
        ours = [point for point in points if point.schedule.reserve == self._request.options.reserve]
        fastest = min(ours, key=lambda point: point.costs).schedule.decisions().choices
        smallest = min(ours, key=lambda point: point.code_bytes).schedule.decisions().choices
        for product in self._products:
            for base in (fastest, smallest):
                shape = getattr(base, product)
                near = [
                    n for n in self._space.neighbours(shape) if base is fastest or n.method == shape.method
                ]
                yield from self._schedules(base.with_shape(product, other) for other in near)

    def _reductions(self, base: Choices) -> Iterator[Choices]:
        for kind, assessment in self._space.reductions.items():
            for variant in assessment.variants:
                same = replace(base, reduction=kind, variant=variant)
                first = self._space.first_shape()
                yield same if self._allowed(same) else replace(same, mul=first, sqr=first)

    def _shapes(self, best: Shape) -> Iterator[Shape]:
        first = self._space.first_shape()
        plain = first if best.fused else best
        deepest = max(first.karatsuba, best.karatsuba) + 1
        yield self._space.fused_shape(best)
        for depth in range(deepest + 1):
            inlined = replace(plain, karatsuba=depth, shared=())
            shared = replace(inlined, shared=tuple(d for d in first.shared if d <= depth))
            start = inlined if self._space.is_compact(inlined) else shared
            yield from (replace(start, method=method) for method in get_args(Method))
            yield from (replace(inlined, shared=tuple(range(1, d + 1))) for d in range(1, depth + 1))

    def _with_fewer_registers(self, base: Choices) -> Iterator[Schedule]:
        options, target = self._request.options, self._request.target
        taken = set(map(register_number, options.reserve))
        # The middle of the preserved registers has no special use on any family.
        preserved = [register for register in sorted(target.abi.preserved) if register not in taken]
        for count in EXTRA_RESERVED:
            extra = preserved[len(preserved) // 2 :][:count]
            reserve = tuple(f"r{register}" for register in sorted({*taken, *extra}))
            yield Schedule.of(self._request, Decisions(base)).model_copy(update={"reserve": reserve})

    def _schedules(self, candidates: Iterable[Choices]) -> Iterator[Schedule]:
        return (Schedule.of(self._request, Decisions(c)) for c in candidates if self._allowed(c))

    def _allowed(self, choices: Choices) -> bool:
        shapes = (choices.mul, choices.sqr)
        return not any(self._space.objections(choices)) and all(
            self._space.allows(choices, s) for s in shapes
        )
