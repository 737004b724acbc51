"""Modular reductions, each derived from the shape of the prime."""

from dataclasses import dataclass

from fieldgen.algorithms.reduction.barrett import Barrett
from fieldgen.algorithms.reduction.base import Reduction
from fieldgen.algorithms.reduction.folding import PseudoMersenne, Solinas
from fieldgen.algorithms.reduction.montgomery import Montgomery
from fieldgen.spec.options import ReductionKind

REDUCTIONS: dict[ReductionKind, type[Reduction]] = {
    reduction.kind: reduction for reduction in (PseudoMersenne, Solinas, Montgomery, Barrett)
}


@dataclass(frozen=True)
class Assessment:
    variants: tuple[str, ...]
    reason: str

    @property
    def applies(self) -> bool:
        return bool(self.variants)


def survey(prime: int, word_bits: int) -> dict[ReductionKind, Assessment]:
    """For each kind of reduction, whether it applies to this prime, and why."""
    return {kind: Assessment(*reduction.assess(prime, word_bits)) for kind, reduction in REDUCTIONS.items()}
