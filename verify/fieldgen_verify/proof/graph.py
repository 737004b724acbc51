"""Data flow over unbounded integers: what symbolic execution hands to the prover.

A value is a Python int or a `Node`. Nodes take Python's integer operators with their usual meaning, so
one description of an instruction runs on both. A graph lists its nodes in the order they were made.
"""

from typing import Literal

Operator = Literal["input", "add", "sub", "mul", "shr", "and", "or", "xor", "zero"]


class Node:
    """`shr` floors by a constant number of bits. `zero` is 1 if its operand is 0, and otherwise 0."""

    __slots__ = ("address", "graph", "index", "operands", "operator")

    def __init__(self, graph: "Graph", operator: Operator, operands: tuple["Value", ...]) -> None:
        self.graph = graph
        self.operator = operator
        self.operands = operands
        self.index = len(graph.nodes)
        self.address = graph.address
        graph.nodes.append(self)

    def __bool__(self) -> bool:
        raise TypeError("a symbolic value has no truth value")

    def __add__(self, other: "Value") -> "Value":
        return self.graph.apply("add", self, other)

    def __sub__(self, other: "Value") -> "Value":
        return self.graph.apply("sub", self, other)

    def __rsub__(self, other: int) -> "Value":
        return self.graph.apply("sub", other, self)

    def __mul__(self, other: "Value") -> "Value":
        return self.graph.apply("mul", self, other)

    def __lshift__(self, bits: int) -> "Value":
        return self * (1 << bits)

    def __rshift__(self, bits: int) -> "Value":
        return self.graph.apply("shr", self, bits)

    def __and__(self, other: "Value") -> "Value":
        return self.graph.apply("and", self, other)

    def __or__(self, other: "Value") -> "Value":
        return self.graph.apply("or", self, other)

    def __xor__(self, other: "Value") -> "Value":
        return self.graph.apply("xor", self, other)

    __radd__ = __add__
    __rmul__ = __mul__
    __rand__ = __and__
    __ror__ = __or__
    __rxor__ = __xor__


Value = int | Node


def is_zero(value: Value) -> Value:
    return int(value == 0) if isinstance(value, int) else value.graph.apply("zero", value)


class Graph:
    def __init__(self) -> None:
        self.nodes: list[Node] = []
        # The executor sets this to the running instruction's address, so failures can name a line.
        self.address = 0
        self._known: dict[tuple[object, ...], Node] = {}

    def input(self, bits: int) -> Node:
        """A fresh unknown in 0 .. 2^bits - 1."""
        return Node(self, "input", (bits,))

    def apply(self, operator: Operator, *operands: Value) -> Value:
        """The node for an operation. Identities that make it a constant or an operand are applied."""
        first, last = operands[0], operands[-1]
        if len(operands) == 2:
            if first is last and operator in ("sub", "xor"):
                return 0
            if first is last and operator in ("and", "or"):
                return first
            if isinstance(last, int) and last == 0:
                return 0 if operator in ("mul", "and") else first
        key = (operator, *operands)
        if key not in self._known:
            self._known[key] = Node(self, operator, operands)
        return self._known[key]
