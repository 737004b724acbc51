"""The structural choices that are open for a prime, a target and the user's options."""

from collections.abc import Iterator
from dataclasses import replace
from typing import get_args

from fieldgen.algorithms.karatsuba import operand_sizes
from fieldgen.algorithms.numbers import signed_limbs
from fieldgen.algorithms.reduction import survey
from fieldgen.algorithms.shape import Shape
from fieldgen.errors import InputError
from fieldgen.plan.choices import Choices
from fieldgen.selection.backend import Backend
from fieldgen.selection.words import digit_words
from fieldgen.spec.files import quoted
from fieldgen.spec.options import Method

# Sub-multipliers of at least this many bits are worth their call.
SHARED_BITS = 96
# The most products of digits that are written out in a row, which bounds the time to generate.
MOST_UNROLLED = 1200


class Space:
    def __init__(self, prime: int, backend: Backend) -> None:
        self.prime = prime
        self.target, self.options, self.cpu = backend.target, backend.options, backend.builder
        self.digit = digit_words(self.target)
        self.sizes = operand_sizes(-(-prime.bit_length() // self.target.word_bits), self.digit)
        self.reductions = survey(prime, self.target.word_bits)
        wanted, depth = self.options.reduction, self.options.karatsuba
        if wanted and not self.reductions[wanted].applies:
            raise InputError(
                f"{wanted} reduction does not apply to this prime: {self.reductions[wanted].reason}"
            )
        if depth is not None and not 0 <= depth < len(self.sizes):
            raise InputError(
                f"{depth} levels of Karatsuba do not apply: an operand is {self.sizes[0]} words on "
                f"{self.target.name}, which allows 0 to {len(self.sizes) - 1}"
            )

    def starts(self) -> Iterator[Choices]:
        """Each reduction that is worth trying, with a multiplier that is likely to be good."""
        shape = self.first_shape()
        folds = self.reductions["pseudo-mersenne"].applies
        for kind, assessment in self.reductions.items():
            # Barrett's is never the cheapest, and Montgomery's is not while a short c can be folded.
            outclassed = kind == "barrett" or (folds and kind == "montgomery" and self._folds_cheaply())
            if kind == self.options.reduction or not (self.options.reduction or outclassed):
                for variant in assessment.variants:
                    choices = Choices(kind, variant, shape, shape)
                    fused = self.fused_shape(shape)
                    for start in (choices, replace(choices, mul=fused, sqr=fused)):
                        if self.allows(start, start.mul):
                            yield start

    def neighbours(self, shape: Shape) -> Iterator[Shape]:
        """Shapes that differ in one respect, the most promising first."""
        plain = replace(shape, fused=False)
        yield self.fused_shape(shape) if not shape.fused else self.first_shape()
        for depth in (shape.karatsuba + 1, shape.karatsuba - 1):
            yield replace(plain, karatsuba=depth, shared=tuple(d for d in shape.shared if d <= depth))
        for depth in (*range(1, shape.karatsuba + 1), 0):
            yield replace(plain, shared=tuple(sorted({*shape.shared} ^ {depth})))
        for method in get_args(Method):
            yield replace(plain, method=method)
        if shape.shared:
            for returned in (
                shape.returned + self.cpu.chain_block,
                shape.returned - self.cpu.chain_block // 2,
            ):
                yield replace(shape, returned=max(0, returned))
        if shape.karatsuba:
            yield replace(shape, early_differences=not shape.early_differences)
        if shape.method == "operand-caching":
            yield replace(shape, rows=not shape.rows)
            for cache in (shape.cache * 2, shape.cache + 1, shape.cache - 1):
                yield replace(shape, cache=max(1, cache))
        elif shape.method != "product-scanning":
            yield replace(shape, cache=max(1, shape.cache // 2))
        if not shape.fused:
            for block in (shape.block * 2, shape.block // 2):
                yield replace(shape, block=max(1, block))

    def objections(self, choices: Choices) -> Iterator[str]:
        """Why these choices cannot be built, or go against the options."""
        assessment = self.reductions[choices.reduction]
        if not assessment.applies:
            yield f"{choices.reduction} reduction does not apply: {assessment.reason}"
        elif choices.variant not in assessment.variants:
            yield f"its variant is {quoted(choices.variant)}, not {' or '.join(assessment.variants)}"
        elif self.options.reduction not in (None, choices.reduction):
            yield f"it has {choices.reduction} reduction, against --reduction {self.options.reduction}"
        else:
            for product, shape in (("mul", choices.mul), ("sqr", choices.sqr)):
                yield from (f"its {product} {reason}" for reason in self._faults(choices, shape))

    def _faults(self, choices: Choices, shape: Shape) -> Iterator[str]:
        options = self.options
        if options.karatsuba not in (None, shape.karatsuba):
            yield f"has {shape.karatsuba} levels of Karatsuba, against --karatsuba {options.karatsuba}"
        if options.method not in (None, shape.method):
            yield f"is by {shape.method}, against --method {options.method}"
        if not 0 <= shape.karatsuba < len(self.sizes):
            yield f"has {shape.karatsuba} levels of Karatsuba, and the most is {len(self.sizes) - 1}"
        if max(shape.shared, default=0) > shape.karatsuba:
            yield f"shares a multiplier at a depth below its {shape.karatsuba} levels of Karatsuba"
        if shape.fused and (shape.shared_reduction or shape.rolled):
            yield "is fused with its reduction, so it can neither share that nor be rolled"
        if shape.skew and (shape.shared or not shape.karatsuba):
            yield "has an uneven split, which needs Karatsuba with nothing shared"
        if choices.mul.as_product:
            yield "is left to itself"
        if shape.fused and not choices.field(self.prime, self.target).reduction.can_fuse:
            yield "is fused with a reduction that cannot be"

    def allows(self, choices: Choices, shape: Shape) -> bool:
        """Whether it can be built, and is small enough to be worth a try."""
        options = self.options
        if any(self._faults(choices, shape)):
            return False
        if choices.variant == "columns" and not self._unrolls(self._dense_digits() * self._digits(0)):
            return False
        return self.is_compact(shape) or (options.karatsuba is not None and shape == self.first_shape())

    def is_compact(self, shape: Shape) -> bool:
        if not 0 <= shape.karatsuba < len(self.sizes):
            return False
        inlined = shape.karatsuba - max(shape.shared, default=0)
        return self._unrolls(3**inlined * self._digits(shape.karatsuba) ** 2)

    def first_shape(self) -> Shape:
        depth = self.options.karatsuba
        if depth is None:
            depth = sum(
                2 * self._digits(level) > 3 * self.cpu.leaf_digits for level in range(len(self.sizes))
            )
        rows = self.cpu.prefers_rows
        return Shape(
            karatsuba=depth,
            method=self.options.method or ("operand-scanning" if rows else "product-scanning"),
            rows=rows,
            block=self.cpu.chain_block,
            shared=tuple(
                d for d in range(1, depth + 1) if self.sizes[d] * self.target.word_bits >= SHARED_BITS
            ),
        )

    def fused_shape(self, shape: Shape) -> Shape:
        return Shape(block=shape.block, fused=True)

    def _digits(self, depth: int) -> int:
        return -(-self.sizes[depth] // self.digit)

    def _unrolls(self, products: int) -> bool:
        # A product of 32-bit words takes several instructions.
        return products * max(1, self.target.word_bits // 16) <= MOST_UNROLLED

    def _dense_digits(self) -> int:
        return sum(abs(limb) > 1 for limb in signed_limbs(self.prime, self.digit * self.target.word_bits))

    def _folds_cheaply(self) -> bool:
        bits = self.prime.bit_length()
        return 6 * ((1 << bits) - self.prime).bit_length() <= bits and self._digits(0) >= 4
