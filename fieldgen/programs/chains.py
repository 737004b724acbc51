"""Searches for a short addition chain for a fixed exponent, with few powers stored at a time.

A candidate is a dictionary of powers: small odd ones, and runs of ones that grow along a star chain for
their lengths. The exponent is then cut into the fewest dictionary words.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice, pairwise

_SQUARING_COST = 0.75
# A stored power costs stack, which breaks ties between chains of about one length.
_STORAGE_COST = 0.2
# What a stretch of code is worth, in multiplications, when bytes come first.
_STRETCH_COST = 30
_CHAINS_PER_GOAL = 16
_SEARCH_NODES = 20_000
_LONGEST_TAIL = 8


@dataclass(frozen=True)
class Link:
    """Squares the power `base` `squarings` times, then multiplies by the power `addend` unless that is 0."""

    base: int
    squarings: int
    addend: int

    @property
    def exponent(self) -> int:
        return (self.base << self.squarings) + self.addend


@dataclass(frozen=True)
class Chain:
    """`dictionary` makes the stored powers. `walk` goes from the power `start` to the exponent."""

    dictionary: tuple[Link, ...]
    start: int
    walk: tuple[Link, ...]

    @property
    def squarings(self) -> int:
        return sum(link.squarings for link in self.dictionary + self.walk)

    @property
    def multiplications(self) -> int:
        return sum(link.addend != 0 for link in self.dictionary + self.walk)

    def stretches(self) -> list[list[Link]]:
        """The links, in groups that one loop can do: the same step, with no result needed but the last."""
        links = self.dictionary + self.walk
        uses = Counter(power for link in links for power in (link.base, link.addend))
        groups: list[list[Link]] = []
        for last, link in pairwise((Link(0, 0, 0), *links)):
            if link == Link(last.exponent, last.squarings, last.addend) and uses[link.base] == 1:
                groups[-1].append(link)
            else:
                groups.append([link])
        return groups

    @property
    def stored(self) -> int:
        """The most powers that are held at once. The input, which its owner holds, is left out."""
        live: set[int] = set()
        most = 0
        for link in reversed(self.dictionary + self.walk):
            live = (live - {link.exponent} | {link.addend}) - {0, 1}
            most = max(most, len(live) + (link.squarings > 0 or link.base not in live))
            live.add(link.base)
        return most


@cache
def find_chain(exponent: int, most_stored: int, compact: bool = False) -> Chain:
    """The cheapest chain found. Square-and-multiply stores one power, so there always is one."""
    bits = f"{exponent:b}"
    dictionaries = [*_dictionaries(bits, most_stored), *(_plain_runs() if compact else ())]
    chains = (_cut(bits, dictionary) for dictionary in dictionaries)

    def cost(chain: Chain) -> float:
        work = chain.multiplications + _SQUARING_COST * chain.squarings + _STORAGE_COST * chain.stored
        return work + _STRETCH_COST * len(chain.stretches()) if compact else work

    return min((chain for chain in chains if chain.stored <= most_stored), key=cost)


def _plain_runs() -> Iterator[list[Link]]:
    """A run of ones, grown a bit at a time in one loop."""
    for length in range(3, 33):
        yield [Link(_ones(ones), 1, 1) for ones in range(1, length)]


def _dictionaries(bits: str, most_stored: int) -> Iterator[list[Link]]:
    leading, *later = (len(run) for run in bits.split("0"))
    # Lengths to pass through: what the leading run leaves of the later ones, or a stride for a long one.
    remainders = sorted({run % leading for run in later if run % leading > _LONGEST_TAIL})[-2:]
    goals = [(*remainders[skipped:], leading) for skipped in range(len(remainders) + 1)]
    goals += [(length,) for length in (8, 16, 32) if leading < length <= max(later, default=0) // 2]
    for small in _small_powers(bits[leading:].strip("0"), most_stored):
        yield small
        exponents = [1, *(link.exponent for link in small)]
        lengths = tuple(value.bit_length() for value in exponents if value & (value + 1) == 0)
        for goal in goals:
            for chain in _star_chains(lengths, goal, _CHAINS_PER_GOAL):
                yield small + [
                    Link(_ones(last), length - last, _ones(length - last))
                    for last, length in pairwise(chain[len(lengths) - 1 :])
                ]


def _small_powers(tail: str, most_stored: int) -> Iterator[list[Link]]:
    """All odd powers up to a limit; or a short tail's own power, on the way to a first run of ones."""
    yield []
    yield [Link(1, 1, 1)]
    for count in range(2, most_stored):
        yield [Link(1, 1, 0), *(Link(odd, 0, 2) for odd in range(1, 2 * count, 2))]
    if 1 < len(tail) <= _LONGEST_TAIL:
        for run in range(2, _LONGEST_TAIL):
            for chain in _star_chains((1,), tuple(sorted({int(tail, 2), _ones(run)})), 2):
                yield [
                    Link(last, 1, 0) if value == 2 * last else Link(last, 0, value - last)
                    for last, value in pairwise(chain)
                ]


def _ones(length: int) -> int:
    return (1 << length) - 1


@cache
def _star_chains(start: tuple[int, ...], targets: tuple[int, ...], wanted: int) -> list[tuple[int, ...]]:
    """Shortest chains through the rising targets, in which each step adds an earlier term to the last."""
    nodes = 0

    def extend(chain: tuple[int, ...], left: tuple[int, ...], steps: int) -> Iterator[tuple[int, ...]]:
        nonlocal nodes
        nodes += 1
        if not left:
            yield chain
        elif steps and nodes < _SEARCH_NODES:
            for term in reversed(chain):
                value = chain[-1] + term
                if value << (steps - 1) < left[-1]:
                    break
                if value <= left[0]:
                    yield from extend((*chain, value), left[value == left[0] :], steps - 1)

    if targets[0] <= start[-1]:
        return []
    for steps in range(1, 2 * targets[-1].bit_length() + 2):
        nodes = 0
        if found := list(islice(extend(start, targets, steps), wanted)):
            return found
    return []


def _cut(bits: str, dictionary: list[Link]) -> Chain:
    """The chain that writes the exponent with the fewest words from this dictionary."""
    values = {1, *(link.exponent for link in dictionary)}
    words = [f"{value:b}" for value in sorted(values, reverse=True)]
    at = done = len(next(word for word in words if bits.startswith(word)))
    # For each later position: the fewest words that cover the rest, and the first of them.
    best = [(0, "")] * (len(bits) + 1)
    for place in reversed(range(at, len(bits))):
        best[place] = min(
            ((best[place + len(word)][0] + 1, word) for word in words if bits.startswith(word, place)),
            key=lambda choice: choice[0],
            default=(best[place + 1][0], ""),
        )
    start = int(bits[:done], 2)
    walk = []
    while at < len(bits):
        word = best[at][1]
        at += len(word) or 1
        if word or at == len(bits):
            walk.append(Link(int(bits[:done], 2), at - done, int(word or "0", 2)))
            done = at
    needed = {start, *(link.addend for link in walk)}
    kept: list[Link] = []
    for link in reversed(dictionary):
        if link.exponent in needed:
            needed |= {link.base, link.addend}
            kept.insert(0, link)
    return Chain(tuple(kept), start, tuple(walk))
