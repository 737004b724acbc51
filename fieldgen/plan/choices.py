"""The decisions that fix a field's kernels: their structure, and the tuning of each routine."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal, Self

from fieldgen.algorithms.field import Field
from fieldgen.algorithms.karatsuba import Multiplier
from fieldgen.algorithms.reduction import REDUCTIONS
from fieldgen.algorithms.shape import Shape
from fieldgen.schedule.ir import Tuning
from fieldgen.selection.words import digit_words
from fieldgen.spec.options import ReductionKind
from fieldgen.spec.target import Target

Product = Literal["mul", "sqr"]


@dataclass(frozen=True)
class Choices:
    reduction: ReductionKind
    variant: str
    mul: Shape
    sqr: Shape
    # Whether additions, selections and conversions are loops.
    rolled: bool = False
    # Whether plain additions and subtractions stay written out even so. Their loops cost the most.
    unrolled_sums: bool = False

    def with_shape(self, product: Product, shape: Shape) -> Self:
        return replace(self, mul=shape) if product == "mul" else replace(self, sqr=shape)

    def field(self, prime: int, target: Target) -> Field:
        reduction = REDUCTIONS[self.reduction](prime, target.word_bits, digit_words(target), self.variant)
        multiplier = Multiplier(reduction.length, self.mul, self.sqr)
        return Field(reduction, multiplier, target.word_bits, self.rolled, self.unrolled_sums)


@dataclass(frozen=True)
class Decisions:
    choices: Choices
    tunings: Mapping[str, Tuning] = dataclasses.field(default_factory=dict)
    # Whether each tuning is to be used only where it helps.
    tentative: bool = False
