"""Integer polynomials as dictionaries. Nothing here changes its arguments."""

from collections.abc import Mapping

# Variable numbers in rising order, with repeats for powers. The empty monomial is the constant 1.
Monomial = tuple[int, ...]
Poly = dict[Monomial, int]
PolyKey = frozenset[tuple[Monomial, int]]


def constant(value: int) -> Poly:
    return {(): value} if value else {}


def variable(number: int) -> Poly:
    return {(number,): 1}


def key(poly: Poly) -> PolyKey:
    return frozenset(poly.items())


def add(one: Poly, other: Poly, times: int = 1) -> Poly:
    """`one` + `times` * `other`."""
    total = dict(one)
    for monomial, coefficient in other.items():
        accumulate(total, monomial, times * coefficient)
    return total


def offset(poly: Poly, amount: int) -> Poly:
    return add(poly, constant(amount))


def scaled(poly: Poly, factor: int) -> Poly:
    return {monomial: factor * coefficient for monomial, coefficient in poly.items()} if factor else {}


def divided(poly: Poly, divisor: int) -> Poly:
    """The exact quotient."""
    assert not any(coefficient % divisor for coefficient in poly.values())
    return {monomial: coefficient // divisor for monomial, coefficient in poly.items()}


def as_constant(poly: Poly) -> int | None:
    return None if any(poly) else poly.get((), 0)


def as_variable(poly: Poly) -> int | None:
    match list(poly.items()):
        case [((number,), 1)]:
            return number
    return None


def variables(poly: Poly) -> set[int]:
    return {number for monomial in poly for number in monomial}


def is_linear(poly: Poly) -> bool:
    return all(len(monomial) <= 1 for monomial in poly)


def assign(poly: Poly, values: Mapping[int, int]) -> Poly:
    """The polynomial with some of its variables fixed."""
    if not values:
        return dict(poly)
    result: Poly = {}
    for monomial, coefficient in poly.items():
        for number in monomial:
            coefficient *= values.get(number, 1)
        accumulate(result, tuple(number for number in monomial if number not in values), coefficient)
    return result


def value_at(poly: Poly, number: int, value: int) -> int:
    """Evaluate a polynomial in one variable."""
    return assign(poly, {number: value}).get((), 0)


def accumulate(total: Poly, monomial: Monomial, amount: int) -> None:
    """Add one term to a polynomial that is still being built."""
    if coefficient := total.get(monomial, 0) + amount:
        total[monomial] = coefficient
    else:
        total.pop(monomial, None)
