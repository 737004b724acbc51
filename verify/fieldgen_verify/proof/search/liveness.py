"""Which carries and high parts are never read. Those are the ones that a proof must account for."""

from collections import defaultdict
from collections.abc import Sequence
from enum import Enum, auto

from fieldgen_verify.proof.graph import Node, Value
from fieldgen_verify.proof.intervals import bit_fields


class Fate(Enum):
    """What becomes of the bits above a cut."""

    READ = auto()
    LOST = auto()
    # Lost, but the word only goes into sums that lose their carries too. The last of these answers for all.
    DEFERRED = auto()
    # Lost, and the word's top bit is read, as it would be if the word were signed.
    SIGNED = auto()


class Liveness:
    def __init__(self, nodes: Sequence[Node]) -> None:
        self._field_starts: set[tuple[Value, int]] = set()
        self._shifted_by: set[tuple[Value, int]] = set()
        self._users: defaultdict[Value, list[Node]] = defaultdict(list)
        for node in nodes:
            operand, last = node.operands[0], node.operands[-1]
            for each in node.operands:
                if isinstance(each, Node):
                    self._users[each].append(node)
            if node.operator == "shr":
                self._shifted_by.add(_origin(operand, node.constant))
            elif node.operator == "and" and isinstance(last, int):
                starts = [field[last < 0] for field in bit_fields(~last if last < 0 else last)]
                self._field_starts.update(_origin(operand, start) for start in starts if start)

    def is_cut(self, value: Value, position: int) -> bool:
        """Whether some instruction takes the bits of `value` from `position` up."""
        origin = _origin(value, position)
        return origin in self._shifted_by or origin in self._field_starts

    def is_factor(self, value: Value) -> bool:
        """Whether it is multiplied by something other than a constant."""
        return any(
            user.operator == "mul" and isinstance(user.operands[-1], Node) for user in self._users[value]
        )

    def fate(self, masked: Node, position: int) -> Fate:
        """Of the bits from `position` up, in the operand of an AND with a constant."""
        if self.is_cut(masked.operands[0], position):
            return Fate.READ
        # The MSP430 extends a sign by way of the upper byte.
        signs = (position - 1, 8) if position == 16 else (position - 1,)
        is_signed = position > 1 and any(_origin(masked, sign) in self._shifted_by for sign in signs)
        if self._only_wraps(masked, masked.operands[-1]):
            return Fate.DEFERRED
        return Fate.SIGNED if is_signed else Fate.LOST

    def _only_wraps(self, value: Node, mask: Value) -> bool:
        """Whether every use of a value is a sum whose high part is dropped by the same mask."""
        # Each value to follow, and whether anything has been added to it.
        pending = [(value, False)]
        for each, is_sum in pending:
            if not self._users[each]:
                return False
            for user in self._users[each]:
                if user.operator in ("add", "sub") and user.operands[0] is not user.operands[1]:
                    pending.append((user, True))
                elif user.operator != "and" or user.operands[-1] != mask:
                    return False
                elif not is_sum:
                    pending.append((user, False))
        return True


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
