"""Greedy descent over structural choices, for when each candidate is slow to price."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import asdict

from fieldgen.plan.choices import Choices

# The settings in which one candidate differs from another, with their new values.
Change = frozenset[tuple[str, object]]


def descend(
    best: Choices,
    neighbours: Callable[[Choices], Iterable[Choices]],
    score: Callable[[Choices], float],
    hopeless: float,
    has_time: Callable[[], bool] = lambda: True,
) -> Choices:
    """Take each change that lowers the score, trying first those that have been tried least.

    A change that raises the score by more than the factor `hopeless` is not tried again.
    """
    tries: Counter[Change] = Counter()
    given_up: set[Change] = set()
    seen = {best}
    while has_time():
        near = {_change(best, other): other for other in neighbours(best) if other not in seen}
        change = min((c for c in near if c not in given_up), key=tries.__getitem__, default=None)
        if change is None:
            break
        candidate = near[change]
        tries[change] += 1
        seen.add(candidate)
        if score(candidate) < score(best):
            tries[_change(candidate, best)] += 1
            best = candidate
        elif score(candidate) > score(best) * hopeless:
            given_up.add(change)
    return best


def _change(old: Choices, new: Choices) -> Change:
    before, after = _settings(old), _settings(new)
    change = frozenset((key, after.get(key)) for key in before | after if before.get(key) != after.get(key))
    # Fusing resets the other settings, so it is one change whatever they were.
    return frozenset(item for item in change if item[0].endswith("fused")) or change


def _settings(choices: Choices) -> dict[str, object]:
    settings: dict[str, object] = {
        "rolled": (choices.rolled, choices.unrolled_sums),
        "variant": (choices.reduction, choices.variant),
    }
    for product, shape in (("mul", choices.mul), ("sqr", choices.sqr)):
        settings |= {f"{product} {key}": value for key, value in asdict(shape).items() if key != "shared"}
        settings |= {f"{product} shared {depth}": True for depth in shape.shared}
    return settings
