"""Point formulas in Jacobian coordinates, with y doubled: x = X/Z^2 and 2y = Y/Z^3.

The doubled y saves several additions in each doubling.
"""

from collections.abc import Callable
from functools import partial

from fieldgen.programs.writer import Element, Sum, Writer


class Jacobian:
    """An accumulator Q = (X : Y : Z), an addend (x, y), and subroutines that work on them."""

    def __init__(self, w: Writer, a: int | Element) -> None:
        """`a` is the curve's coefficient: a constant, or an element that is set before the first doubling."""
        self.w, self.a = w, a
        self.X, self.Y, self.Z, self.x, self.y = (w.element() for _ in range(5))
        # The factor by which the last addition multiplied Z.
        self.ratio = w.element()
        self._a_is_minus_3 = isinstance(a, int) and (a + 3) % w.tools.prime == 0
        self._carries_a = a != 0 and not self._a_is_minus_3
        self._a_z4, self._y4 = w.element(), w.element()
        ways = [partial(self._write_double, trade) for trade in (False, True)]
        self.load_addend = w.define("load", "Q = (x : y : 1)", self._write_load)
        with w.hot():
            if self._carries_a:
                self._weigh = w.define("weigh", "The doubling's term a*Z^4", self._write_weight)
            self._double = w.define("double", "Q = 2Q", lambda: w.cheapest(ways))
            self.scale = w.define("scale", "(x, y) = (x*Z^2, y*Z^3)", self._write_scale)
            self.add_co_z = w.define("add", "Q = Q + (x : y : Z), and (x, y) follows Z", self._write_add)

    def weighed_a(self) -> Element:
        """a*Z^4"""
        self._weigh()
        return self._a_z4

    def _write_weight(self) -> None:
        self._a_z4.assign(self.a * self.Z.square().square())

    def _write_load(self) -> None:
        self.X.assign(self.x)
        self.Y.assign(self.y)
        self.Z.assign(self.w.constant(1))

    def double(self, times: int = 1, after_each: Callable[[], None] = lambda: None) -> None:
        if not self._carries_a:
            with self.w.repeat(times):
                self._double()
                after_each()
            return
        self._weigh()
        self._double()
        after_each()
        with self.w.repeat(times - 1):
            self._a_z4.assign(self._a_z4 * self._y4)
            self._double()
            after_each()

    def _write_double(self, trade: bool) -> None:
        """With `trade`, a squaring and some additions replace one multiplication."""
        w, x, y, z = self.w, self.X, self.Y, self.Z
        scale = 2 if trade and self._a_is_minus_3 else 1
        twice_xyy: Sum
        if self._a_is_minus_3:
            zz, yy = z.square(), y.square()
            z.assign((y + z).square() - yy - zz if trade else y * z)
            plus, minus = w.sum_and_difference(x, zz)
            slope = w.let(3 * scale * (plus * minus))
            twice_xyy = 2 * (x * yy)
            y4 = yy.square()
        else:
            z.assign(y * z)
            xx, yy = x.square(), y.square()
            y4 = yy.square()
            twice_xyy = w.let((x + yy).square() - xx - y4) if trade else 2 * (x * yy)
            slope = w.let(3 * xx + self._a_z4 if self._carries_a else 3 * xx)
            self._y4.assign(y4)
        x.assign(slope.square() - scale**2 * twice_xyy)
        y.assign(slope * (scale**2 * twice_xyy - 2 * x) - scale**3 * y4)

    def _write_scale(self) -> None:
        zz = self.Z.square()
        self.x.assign(self.x * zz)
        self.y.assign(self.y * (zz * self.Z))

    def _write_add(self) -> None:
        """Meloni's addition. Equal or opposite points give Z = 0."""
        w = self.w
        run, rise = w.let(self.X - self.x), w.let(self.Y - self.y)
        self.ratio.assign(2 * run)
        self.Z.assign(self.Z * self.ratio)
        square = self.ratio.square()
        cube = run * square
        self.x.assign(self.x * square)
        self.y.assign(2 * (self.y * cube))
        self.X.assign(rise.square() - cube - 2 * self.x)
        self.Y.assign(2 * (rise * (self.x - self.X)) - self.y)
