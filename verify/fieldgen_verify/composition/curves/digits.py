"""The signed digits with which a window or comb reads its scalar, found from the lookups' own claims."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

from fieldgen_verify.composition.algebra import Poly
from fieldgen_verify.composition.calls.bits import Function, Variable, Vector, support, truth
from fieldgen_verify.composition.calls.flow import Element, Flow, Lookup, Product, constant_of
from fieldgen_verify.composition.curves.formulas import Point
from fieldgen_verify.composition.gap import Gap, require
from fieldgen_verify.composition.lockstep import bit_meanings
from fieldgen_verify.proof.graph import Node

_MOST_DIGIT_BITS = 10

# What a table holds, from the coordinates of its points.
Column = Callable[[Poly, Poly], Poly]
_COLUMNS: tuple[Column, ...] = (
    lambda x, y: x,
    lambda x, y: y,
    lambda x, y: y + x,
    lambda x, y: y - x,
    lambda x, y: x * y,
)


@dataclass(frozen=True)
class Digit:
    """Its value times 2^`shift` is congruent to `offset` plus the scalar's bits under `mask`."""

    lookups: Sequence[Lookup]
    sign: Function
    shift: int
    mask: int
    offset: int

    def meanings(self, flow: Flow, negative: Poly, columns: Mapping[Product, Poly]) -> dict[Element, Poly]:
        entries = {each: columns[each.entries] for each in self.lookups if each.entries in columns}
        return bit_meanings(flow, self.sign, negative) | entries


@dataclass(frozen=True)
class Digits:
    """The digits of `scalar`, highest first, if entry i of the tables is `multipliers[i]` times the point.

    Their sum is then congruent to `offset` plus the scalar's bits under `mask`.
    """

    scalar: Node
    each: Sequence[Digit]
    multipliers: Sequence[int]

    @property
    def mask(self) -> int:
        return sum(digit.mask for digit in self.each)

    @property
    def offset(self) -> int:
        return sum(digit.offset for digit in self.each)

    @property
    def tables(self) -> list[Product]:
        return list(dict.fromkeys(lookup.entries for lookup in self.each[0].lookups))


def read_digits(flow: Flow, order: int) -> Digits:
    """The first digit fixes the multipliers, and every digit is then checked on all values of its bits."""
    groups: dict[tuple[Vector, Function], list[Lookup]] = defaultdict(list)
    for lookup in flow.elements:
        if isinstance(lookup, Lookup):
            groups[flow.bits[lookup.position], flow.bits.lowest(lookup.word)].append(lookup)
    supports = [support(*position, sign) for position, sign in groups]
    scalars = {node for variables in supports for node, _ in variables}
    few_bits = all(0 < len(variables) <= _MOST_DIGIT_BITS for variables in supports)
    require(len(scalars) == 1 and few_bits, "each lookup depends on a few bits of one recoded scalar")

    lowest_top = max(at for _, at in supports[-1])
    multipliers: dict[int, int] = {}
    digits: list[Digit] = []
    for ((position, sign), lookups), variables in zip(groups.items(), supports, strict=True):
        mask = sum(1 << at for _, at in variables)
        shift = mask.bit_length() - 1 - lowest_top
        in_order = all(shift < digit.shift and not mask & digit.mask for digit in digits)
        require(in_order, "the digits come highest first, and share no bit", lookups[0].address)
        offsets = set()
        for ones in _subsets(variables):
            index = sum(truth(function, ones) << at for at, function in enumerate(position))
            weight, bits = pow(2, shift, order) * (-1) ** truth(sign, ones), sum(1 << at for _, at in ones)
            multiplier = multipliers.setdefault(index, (2 * bits - mask) * pow(2 * weight, -1, order) % order)
            offsets.add((multiplier * weight - bits) % order)
        require(len(offsets) == 1, "each bit of this digit has its weight in the scalar", lookups[0].address)
        digits.append(Digit(lookups, sign, shift, mask, offsets.pop()))
    sizes = {len(lookup.entries) for digit in digits for lookup in digit.lookups}
    is_full = all(multipliers.keys() == set(range(size)) for size in sizes)
    require(is_full, "the digits reach every entry of their tables")
    return Digits(scalars.pop(), digits, [multipliers[index] for index in range(len(multipliers))])


def _subsets(variables: set[Variable]) -> Iterator[tuple[Variable, ...]]:
    ordered = sorted(variables, key=lambda variable: variable[1])
    for size in range(len(ordered) + 1):
        yield from combinations(ordered, size)


def flash_columns(flow: Flow, digits: Digits, points: Sequence[Point], entry: Point) -> dict[Product, Poly]:
    """What each constant table holds, in terms of `entry`, given the points that it must describe."""
    p, columns = flow.prime, {}
    for lookup in digits.each[0].lookups:
        stored = [constant_of(each) for each in lookup.entries]
        for column in _COLUMNS:
            wanted = [column(*point) % p for point in points]
            pairs = zip(stored, wanted, strict=True)
            factor = next((x * pow(y, -1, p) % p for x, y in pairs if x and y), 1)
            if stored == [factor * value % p for value in wanted]:
                columns[lookup.entries] = factor * column(*entry)
                break
        else:
            raise Gap("the table read here holds the right multiples of the base point", lookup.address)
    return columns
