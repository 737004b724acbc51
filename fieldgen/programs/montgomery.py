"""Scalar multiplication on a Montgomery curve, as in RFC 7748: the x-only ladder."""

from collections.abc import Callable

from fieldgen.contract import Contract
from fieldgen.errors import InputError
from fieldgen.programs.inversion import invert
from fieldgen.programs.ir import Item, Operand, Pointer, Program, Variable, Word
from fieldgen.programs.kernels import scalars
from fieldgen.programs.toolbox import Toolbox
from fieldgen.programs.writer import Element, Sum, Writer
from fieldgen.spec.curve import clamped_bits


def cleared_bits(tools: Toolbox) -> int:
    cleared = clamped_bits(tools.curve, tools.prime)
    if cleared >= tools.prime.bit_length():
        raise InputError(
            f"no scalar can be clamped on this curve: 2^{cleared} divides the order of the curve or of its "
            "twist, and is larger than the prime"
        )
    return cleared


def read_scalar(w: Writer, source: Pointer) -> Variable:
    w.comment("k = the clamped scalar")
    scalar = w.buffer(scalars.low_bits(w.tools), source)
    w.call(scalars.clamp(w.tools, cleared_bits(w.tools)), scalar)
    return scalar


def write_quotient(w: Writer, numerator: Sum, denominator: Sum) -> Program:
    """Ends the program with the x-coordinate that these give."""
    numerator = w.let(numerator)
    x = numerator * invert(w, w.let(denominator))
    w.comment("Write x, and return -1 if it is zero")
    w.call(w.tools.field("to_bytes"), w.arguments[0], x)
    return w.finish(w.is_zero(x), -1)


def ladder(w: Writer) -> Program:
    """Multiplies the third argument, or the base point if there is none.

    Each step doubles one of two points and adds them. The sum does not depend on their order, so it is
    enough to select the one to double: the previous sum where the scalar's bit changes, else the previous
    double.
    """
    tools = w.tools
    bits, cleared = tools.prime.bit_length(), cleared_bits(tools)
    scalar = read_scalar(w, w.arguments[1])
    x = _read_point(w, w.arguments[2]) if w.arguments[2:] else w.constant(tools.curve.x)
    double_x, double_z, plus, minus = (w.element() for _ in range(4))
    change = Word()

    def write_double() -> None:
        plus_squared, minus_squared = plus.square(), minus.square()
        product = w.let(plus_squared - minus_squared)
        double_x.assign(plus_squared * minus_squared)
        a24 = (tools.curve.a + 2) * pow(4, -1, tools.prime)
        double_z.assign(product * (minus_squared + a24 * product))

    def write_split() -> None:
        for target, value in zip((plus, minus), w.sum_and_difference(double_x, double_z), strict=True):
            target.assign(value)

    def write_step() -> None:
        w.comment("S = S + D, whose difference is P; D = 2S if the next bit differs, and else 2D")
        write_split()
        sum_plus, sum_minus = w.sum_and_difference(sum_x, sum_z)
        crossed = minus * sum_plus, plus * sum_minus
        plus.assign(w.select(change, plus, sum_plus))
        minus.assign(w.select(change, minus, sum_minus))
        total, difference = w.sum_and_difference(*crossed)
        sum_x.assign(total.square())
        sum_z.assign(difference.square() * x)
        double()

    with w.hot():
        double = w.define("double", "D = the double of the point with X + Z and X - Z given", write_double)
        w.comment("The top bit is set: S = P and D = 2P")
        sum_x, sum_z = w.variable(x), w.constant(1)
        double_x.assign(x)
        double_z.assign(sum_z)
        write_split()
        double()
        step = w.define("step", "One step of the ladder", write_step)
        _for_each_change(w, scalar, bits - 1 - cleared, change, step)
        w.comment(f"The low {cleared} bits are clear, and need doublings only")
        double_x.assign(w.select(change, double_x, sum_x))
        double_z.assign(w.select(change, double_z, sum_z))
        with w.repeat(cleared):
            write_split()
            double()
    return write_quotient(w, double_x, double_z)


def _for_each_change(w: Writer, scalar: Variable, count: int, change: Word, step: Callable[[], None]) -> None:
    """Sets `change` for each bit from the top, to whether the next differs. All but the last get a step."""
    tools, size, top = w.tools, scalar.size, w.tools.prime.bit_length() - 1

    def run(passes: int, kernel: Contract, bits: Operand) -> None:
        with w.repeat(passes):
            w.call(kernel, bits, result=change)
            step()

    rest: Operand = scalar
    kernel, left = scalars.next_change(tools, size, top), count
    if not tools.budget.compact:
        w.comment("Move the changes to the top, so that each step need only shift one word of them")
        with w.repeat(8 * size - 1 - top):
            w.call(scalars.shift(tools, size), scalar)
        w.call(scalars.all_changes(tools, size), scalar)
        kernel, word = scalars.next_bit(tools), tools.word_bytes
        words, left = divmod(count, 8 * word)
        rest = Item(scalar, size - (words + 1) * word)
        with w.count_down(words, word) as counter:
            run(8 * word, kernel, Item(scalar, rest.offset, counter, 1))
    run(left, kernel, rest)
    w.call(kernel, rest, result=change)


def _read_point(w: Writer, source: Pointer) -> Element:
    w.comment("P = the point, without its unused top bits")
    kernel = scalars.low_bits(w.tools)
    x = w.compute(kernel, source)
    return x if kernel.parameters[0].kind == "element" else w.compute("from_bytes", x)
