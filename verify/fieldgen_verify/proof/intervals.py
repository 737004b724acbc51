"""Bounds on graph nodes that follow from the bounds of their operands."""

from collections.abc import Iterable, Iterator, Mapping

from fieldgen_verify.proof.graph import Node, Value, cone

Interval = tuple[int, int]


def bit_fields(mask: int) -> Iterator[tuple[int, int]]:
    """The start and end of each run of ones in a mask that is not negative."""
    while mask:
        start = (mask & -mask).bit_length() - 1
        mask += 1 << start
        end = (mask & -mask).bit_length() - 1
        mask -= 1 << end
        yield start, end


def interval(value: Value) -> Interval:
    return (value, value) if isinstance(value, int) else intervals(cone([value]))[value]


def intervals(nodes: Iterable[Node]) -> Mapping[Node, Interval]:
    """`nodes` must be a cone."""
    known: dict[Node, Interval] = {}
    for node in nodes:
        first, last = (
            (each, each) if isinstance(each, int) else known[each]
            for each in (node.operands[0], node.operands[-1])
        )
        known[node] = _bounds(node, first, last)
    return known


def _bounds(node: Node, x: Interval, y: Interval) -> Interval:
    match node.operator:
        case "input":
            return 0, node.constant - 1
        case "zero":
            return 0, 1
        case "add":
            return x[0] + y[0], x[1] + y[1]
        case "sub":
            return x[0] - y[1], x[1] - y[0]
        case "mul":
            products = [left * right for left in x for right in y]
            return min(products), max(products)
        case "shr":
            return x[0] >> node.constant, x[1] >> node.constant
        case "and" if x[0] >= 0 or y[0] >= 0:
            return 0, min(high for low, high in (x, y) if low >= 0)
    span = 1 << max(end.bit_length() for end in (*x, *y))
    return (-span if min(x[0], y[0]) < 0 else 0), span - 1
