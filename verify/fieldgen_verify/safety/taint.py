"""Values that the safety checks do not know: secrets, and junk that no result may depend on."""

from fieldgen_verify.isa.flags import Word


class Taint:
    """Each object made by the constructor stands for one value, which copying keeps and arithmetic loses."""

    __slots__ = ("bits", "is_junk")

    def __init__(self, is_junk: bool, bits: int = 64) -> None:
        self.is_junk = is_junk
        self.bits = bits

    def _mix(self, other: Word = 0) -> "Taint":
        if self.is_junk:
            return JUNK
        return SECRET if other is SECRET or not is_junk(other) else JUNK

    __add__ = __radd__ = __sub__ = __rsub__ = __lshift__ = __rshift__ = _mix
    __or__ = __ror__ = __xor__ = __rxor__ = is_zero = _mix

    def __mul__(self, other: Word) -> Word:
        return 0 if other == 0 else self._mix(other)

    def __and__(self, other: Word) -> Word:
        return self if other == (1 << self.bits) - 1 else self * other

    __rmul__ = __mul__
    __rand__ = __and__


SECRET = Taint(is_junk=False)
JUNK = Taint(is_junk=True)


def is_junk(value: Word) -> bool:
    """An address counts as junk: a result may not depend on where things lie."""
    return type(value) is not int and (type(value) is not Taint or value.is_junk)
