"""Short ways to state a kernel's contract."""

from fieldgen.contract import Access, Claim, Contract, Parameter


def limbs_of(name: str, size: int, access: Access = "in") -> Parameter:
    return Parameter(name, "limbs", access, size)


def exact(name: str, summary: str, *parameters: Parameter, returns: str = "", **outputs: str) -> Contract:
    """Each output, and the returned value, is an expression in the stored integers."""
    expressions = outputs | ({"return": returns} if returns else {})
    claims = tuple(Claim(output, expression, "exact") for output, expression in expressions.items())
    return Contract(name, summary, parameters, claims, returns_int=bool(returns))
