"""What every scalar multiplication on a Weierstrass curve shares: checked input, and output."""

from fieldgen.programs.ir import Pointer, Program, Variable, Word
from fieldgen.programs.kernels import scalars
from fieldgen.programs.writer import Element, Writer


def read_point(w: Writer) -> tuple[Element, Element, list[Word]]:
    """The third argument, and the checks that it is a point on the curve with both coordinates below p."""
    tools = w.tools
    w.comment("P = (x, y) is valid if x < p, y < p and y^2 = x^3 + a*x + b")
    load = scalars.load_big_endian(tools, tools.spec.bytes)
    coordinates, checks = [], []
    for source in (w.arguments[2], Pointer(w.arguments[2].argument, tools.spec.bytes)):
        integer = w.buffer(load, source)
        checks.append(w.ask(scalars.is_below(tools, "is_below_prime", integer.size, tools.prime), integer))
        is_element = load.parameters[0].kind == "element"
        coordinates.append(Element(w, integer) if is_element else w.compute("from_bytes_be", source))
    if is_element and tools.factor != 1:
        factor = w.constant(tools.factor)
        coordinates = [factor * coordinate for coordinate in coordinates]
    x, y = coordinates
    on_curve = w.is_zero(x.square() * x + tools.curve.a * x + w.constant(tools.curve.b) - y.square())
    return x, y, [*checks, on_curve]


def read_scalar(w: Writer) -> tuple[Variable, Word]:
    """The second argument, and whether it is in 1 .. order - 1."""
    tools = w.tools
    scalar = w.buffer(scalars.load_big_endian(tools, tools.spec.scalar_bytes), w.arguments[1])
    is_scalar = scalars.is_below(tools, "is_scalar", scalar.size, tools.curve.order, and_nonzero=True)
    return scalar, w.ask(is_scalar, scalar)


def all_hold(w: Writer, checks: list[Word]) -> Word:
    return w.ask(scalars.all_odd(w.tools, len(checks)), *checks)


def write_point(w: Writer, x: Element, y: Element, inverse: Element) -> Program:
    w.comment("Write x and y, and return -1 if there was no inverse")
    out = w.arguments[0]
    w.call(w.tools.field("to_bytes_be"), out, x)
    w.call(w.tools.field("to_bytes_be"), Pointer(out.argument, w.tools.spec.bytes), y)
    return w.finish(w.is_zero(inverse), -1)
