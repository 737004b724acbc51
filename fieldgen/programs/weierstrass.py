"""What every scalar multiplication on a Weierstrass curve shares: checked input, and output."""

from fieldgen.programs.ir import Pointer, Program, Variable, Word
from fieldgen.programs.kernels import scalars
from fieldgen.programs.writer import Element, Writer


def read_point(w: Writer) -> tuple[Element, Element, Word]:
    """The third argument, and whether it is a point on the curve with both coordinates below p."""
    tools = w.tools
    w.comment("P = (x, y) is valid if x < p, y < p and y^2 = x^3 + a*x + b")
    sources = w.arguments[2], Pointer(w.arguments[2].argument, tools.spec.bytes)
    x, y = (w.compute("from_bytes_be", source) for source in sources)
    valid = w.is_zero(x.square() * x + tools.curve.a * x + w.constant(tools.curve.b) - y.square())
    for source in sources:
        integer = _load(w, source, tools.spec.bytes, tools.size_for(8 * tools.spec.bytes))
        below = scalars.is_below(tools, "is_below_prime", integer.size, tools.prime)
        valid = both(w, valid, w.ask(below, integer))
    return x, y, valid


def read_scalar(w: Writer, bits: int) -> tuple[Variable, Word]:
    """The second argument in a buffer with room for this many bits, and whether it is in 1 .. order - 1."""
    tools, length = w.tools, w.tools.spec.scalar_bytes
    scalar = _load(w, w.arguments[1], length, tools.size_for(max(bits, 8 * length)))
    name = f"is_scalar_{scalar.size}"
    return scalar, w.ask(
        scalars.is_below(tools, name, scalar.size, tools.curve.order, and_nonzero=True), scalar
    )


def _load(w: Writer, source: Pointer, length: int, size: int) -> Variable:
    integer = Variable(size)
    w.call(scalars.load_big_endian(w.tools, length, size), integer, source)
    return integer


def both(w: Writer, first: Word, second: Word) -> Word:
    return w.ask(scalars.both(w.tools), first, second)


def write_point(w: Writer, x: Element, y: Element, inverse: Element) -> Program:
    w.comment("Write x and y, and return -1 if there was no inverse")
    out = w.arguments[0]
    w.call(w.tools.field("to_bytes_be"), out, x)
    w.call(w.tools.field("to_bytes_be"), Pointer(out.argument, w.tools.spec.bytes), y)
    return w.finish(w.is_zero(inverse), -1)
