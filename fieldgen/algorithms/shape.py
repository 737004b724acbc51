"""The structural choices of a multiplication or a square."""

from dataclasses import dataclass

from fieldgen.spec.options import Method


@dataclass(frozen=True)
class Shape:
    karatsuba: int = 0
    method: Method = "product-scanning"
    # Operand caching: the digits that stay in registers, and whether a band goes by rows or by columns.
    # For a square, also the digits of the diagonal that are added at a time.
    cache: int = 2
    rows: bool = False
    # The words that each carry chain of a sum runs for, before the next has its turn.
    block: int = 8
    # The depths at which the multiplier is a subroutine. At depth 0 it is the whole product.
    shared: tuple[int, ...] = ()
    # The top words of its product that such a subroutine leaves in registers.
    returned: int = 0
    # Whether the differences are formed before the high product, while the low halves are in registers.
    early_differences: bool = False
    # Whether the reduction is interleaved with the columns of the product.
    fused: bool = False
    # The digits by which the low half of the first Karatsuba split is longer than an even one.
    skew: int = 0
    # Whether the rows of the schoolbook product are a loop.
    rolled: bool = False
    # Whether the reduction is a subroutine, which multiplication and squaring can share.
    shared_reduction: bool = False
    # Whether a square is left to the multiplication. Its other choices then do not count.
    as_product: bool = False
