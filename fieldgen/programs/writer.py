"""Writes programs as formulas. A product emits a call at once; a sum waits until its value is needed."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from math import inf
from typing import TypeVar

from fieldgen.contract import Contract
from fieldgen.listing import Comment
from fieldgen.programs.ir import (
    Call,
    Copy,
    Operand,
    Pointer,
    Program,
    Repeat,
    Step,
    Subroutine,
    Variable,
    Word,
    executed,
    inline_single_uses,
)
from fieldgen.programs.toolbox import Toolbox
from fieldgen.schedule.registers import OutOfRegistersError

Terms = Mapping[Operand, int]
Result = TypeVar("Result")
# Larger coefficients are not worth spelling out as additions.
_SMALL = 16
# About what it costs to set up a call and return from it, on any family.
_CALL_CYCLES = 16


class Sum:
    """Elements with integer coefficients."""

    def __init__(self, writer: "Writer", terms: Terms) -> None:
        self.writer, self.terms = writer, terms

    def __add__(self, other: "Sum") -> "Sum":
        places = [*self.terms, *other.terms]
        return Sum(self.writer, {at: self.terms.get(at, 0) + other.terms.get(at, 0) for at in places})

    def __rmul__(self, factor: int) -> "Sum":
        return Sum(self.writer, {place: factor * weight for place, weight in self.terms.items()})

    def __neg__(self) -> "Sum":
        return -1 * self

    def __sub__(self, other: "Sum") -> "Sum":
        return self + -other

    def __mul__(self, other: "Sum") -> "Element":
        return self.writer.compute("mul", self, other)

    def square(self) -> "Element":
        return self.writer.compute("sqr", self)


class Element(Sum):
    """A field element in memory."""

    def __init__(self, writer: "Writer", place: Operand) -> None:
        super().__init__(writer, {place: 1})
        self.place = place

    def assign(self, value: Sum) -> None:
        source = self.writer.let(value).place
        if isinstance(self.place, Variable) and isinstance(source, Variable):
            self.writer.steps.append(Copy(self.place, source))
        else:
            self.writer.call(self.writer.tools.field("copy"), self, source)


class Writer:
    def __init__(self, tools: Toolbox, contract: Contract) -> None:
        self.tools, self.contract = tools, contract
        self.arguments = tuple(Pointer(Word()) for _ in contract.parameters)
        self.steps: list[Step] = []
        self._hot = False

    def finish(self, result: Word | None = None, sign: int = 1) -> Program:
        arguments = tuple(pointer.argument for pointer in self.arguments)
        return Program(self.contract, arguments, inline_single_uses(tuple(self.steps)), result, sign)

    def comment(self, text: str) -> None:
        self.steps.append(Comment(text))

    def call(self, kernel: Contract, *operands: Sum | Operand, result: Word | None = None) -> None:
        places = tuple(self.let(value).place if isinstance(value, Sum) else value for value in operands)
        self.steps.append(Call(kernel, places, result))

    def ask(self, kernel: Contract, *operands: Sum | Operand) -> Word:
        """The word that a kernel returns."""
        word = Word()
        self.call(kernel, *operands, result=word)
        return word

    def element(self) -> Element:
        return Element(self, Variable(self.tools.element_bytes))

    def variable(self, value: Sum) -> Element:
        """A copy that can be assigned to."""
        element = self.element()
        element.assign(value)
        return element

    def compute(self, kernel: Contract | str, *operands: Sum | Operand) -> Element:
        """The element that a kernel writes through its first argument."""
        return Element(
            self, self.buffer(self.tools.field(kernel) if isinstance(kernel, str) else kernel, *operands)
        )

    def buffer(self, kernel: Contract, *operands: Sum | Operand) -> Variable:
        """What a kernel writes through its first argument, whatever its size."""
        result = Variable(kernel.parameters[0].size)
        self.call(kernel, result, *operands)
        return result

    def constant(self, value: int) -> Element:
        return self.compute(self.tools.constant(value))

    def is_zero(self, value: Sum) -> Word:
        return self.ask(self.tools.field("is_zero"), value)

    def select(self, bit: Word, if_clear: Sum, if_set: Sum) -> Element:
        return self.compute("select", if_clear, if_set, bit)

    def zero_unless(self, bit: Word, value: Sum) -> Element:
        value = self.let(value)
        return self.select(bit, self.compute("sub", value, value), value)

    def negate_if(self, bit: Word, value: Element) -> Element:
        return self.select(bit, value, -value)

    def sum_and_difference(self, a: Element, b: Element) -> tuple[Element, Element]:
        def together(kernel: Contract) -> tuple[Element, Element]:
            total, difference = self.element(), self.element()
            self.call(kernel, total, difference, a, b)
            return total, difference

        ways = [lambda: (self.let(a + b), self.let(a - b))]
        if self._hot and self.tools.budget.fuse and (kernel := self.tools.linear(((1, 1), (1, -1)))):
            ways.append(lambda: together(kernel))
        return self.cheapest(ways)

    def let(self, value: Sum) -> Element:
        """Evaluates a sum: by a kernel of its own in hot code, if that is faster than `add` and `sub`."""
        if isinstance(value, Element):
            return value
        half = self.tools.prime // 2
        residues = {place: (weight + half) % self.tools.prime - half for place, weight in value.terms.items()}
        terms = dict(sorted((term for term in residues.items() if term[1]), key=lambda term: -term[1]))
        if not terms:
            return self.constant(0)
        weights = tuple(terms.values())
        ways = [lambda: self._spell_out(terms)]
        wanted = self.tools.budget.fuse or max(map(abs, weights)) > _SMALL
        plain = weights in ((1,), (2,), (1, 1), (1, -1))
        if self._hot and wanted and not plain and (kernel := self.tools.linear((weights,))):
            ways.append(lambda: self.compute(kernel, *terms))
        return self.cheapest(ways)

    def _spell_out(self, terms: Terms) -> Element:
        """Horner's rule on the coefficients' bits. `sign * total` is the sum so far."""
        parts = [
            (Element(self, place), weight)
            if abs(weight) <= _SMALL
            else (self.constant(weight) * Element(self, place), 1)
            for place, weight in terms.items()
        ]
        total: Element | None = None
        sign = 1
        for bit in reversed(range(_SMALL.bit_length())):
            if total:
                total = self.compute("add", total, total)
            for part, weight in (entry for entry in parts if abs(entry[1]) >> bit & 1):
                if total is None:
                    total, sign = part, 1 if weight > 0 else -1
                elif sign * weight > 0:
                    total = self.compute("add", total, part)
                else:
                    total, sign = self.compute("sub", *((total, part) if sign > 0 else (part, total))), 1
        assert total is not None
        if sign > 0:
            return total
        if self.tools.budget.fuse:
            return self.compute("neg", total)
        return self.compute("sub", self.compute("sub", total, total), total)

    @contextmanager
    def hot(self) -> Iterator[None]:
        """Marks code that runs often enough to deserve kernels of its own."""
        before, self._hot = self._hot, True
        yield
        self._hot = before

    @contextmanager
    def _recording(self) -> Iterator[list[Step]]:
        outer, self.steps = self.steps, []
        yield self.steps
        self.steps = outer

    @contextmanager
    def repeat(self, count: int) -> Iterator[None]:
        with nullcontext() if count == 1 else self.count_down(count, 1):
            yield

    @contextmanager
    def count_down(self, count: int, step: int) -> Iterator[Word]:
        """Gives a counter that runs from `count * step` to `step`."""
        counter = Word()
        with self._recording() as body:
            yield counter
        if count:
            self.steps.append(Repeat(count, step, counter, tuple(body)))

    def define(self, name: str, summary: str, write: Callable[[], None]) -> Callable[[], None]:
        """Makes a subroutine of what `write` emits, and gives a function that emits a call of it."""
        with self._recording() as body:
            write()
        subroutine = Subroutine(name, summary, tuple(body))
        return lambda: self.steps.append(subroutine)

    def cheapest(self, ways: Sequence[Callable[[], Result]]) -> Result:
        """Emits whichever way takes the fewest cycles."""
        trials = []
        for way in ways:
            with self._recording() as steps:
                trials.append((way(), steps))
        result, steps = min(trials, key=lambda trial: self._price(trial[1])) if trials[1:] else trials[0]
        self.steps += steps
        return result

    def _price(self, steps: Iterable[Step]) -> float:
        try:
            return cycles(self.tools, steps)
        except OutOfRegistersError:
            # Reserved registers can rule out one way and leave another.
            return inf


def cycles(tools: Toolbox, steps: Iterable[Step]) -> int:
    """An estimate, for comparing programs before they are lowered."""
    calls = ((step, times) for step, times in executed(tuple(steps)) if isinstance(step, Call))
    return sum((tools.cost(call.contract).cycles + _CALL_CYCLES) * times for call, times in calls)
