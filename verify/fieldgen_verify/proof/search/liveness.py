"""Which carries and high parts are never read. Those are the ones that a proof must account for."""

from collections.abc import Sequence

from fieldgen_verify.proof.algebra.bitwise import bit_fields
from fieldgen_verify.proof.graph import Node, Value


class Liveness:
    def __init__(self, nodes: Sequence[Node]) -> None:
        self._read_from: set[tuple[Value, int]] = set()
        for node in nodes:
            operand, last = node.operands[0], node.operands[-1]
            if node.operator == "shr":
                self._read_from.add(_origin(operand, node.constant))
            elif node.operator == "and" and isinstance(last, int):
                starts = bit_fields(last) if last >= 0 else [(end, 0) for _, end in bit_fields(~last)]
                self._read_from.update(_origin(operand, start) for start, _ in starts if start)

    def is_cut(self, value: Value, position: int) -> bool:
        """Whether some instruction takes the bits of `value` from `position` up."""
        return _origin(value, position) in self._read_from

    def is_lost(self, value: Value, position: int) -> bool:
        return not self.is_cut(value, position)


def _origin(value: Value, position: int) -> tuple[Value, int]:
    """The same bit position, named in the value that was shifted."""
    while isinstance(value, Node):
        first, last = value.operands[0], value.operands[-1]
        if value.operator == "shr":
            position += value.constant
        elif value.operator == "mul" and isinstance(last, int) and last > 0 and last.bit_count() == 1:
            position -= last.bit_length() - 1
        elif value.operator == "add" and first is last:
            position -= 1
        else:
            break
        value = first
    return value, position
