"""Turns a program into routines, with the calls of any family."""

from collections.abc import Callable
from itertools import count

from fieldgen.contract import Contract
from fieldgen.listing import Comment, Line, Listing, Routine, Table
from fieldgen.programs.frame import lay_out
from fieldgen.programs.ir import (
    Call,
    Copy,
    Declare,
    Item,
    Operand,
    Pointer,
    Program,
    Repeat,
    Step,
    Subroutine,
    Variable,
    Word,
)
from fieldgen.selection.calls import Address, Argument, Calls, Flash, Stored


class Lowering:
    """`link` gives a kernel's symbol, and `copy` is the kernel that copies an element."""

    def __init__(
        self,
        program: Program,
        symbol: str,
        calls: Calls,
        alignment: int,
        listing: Listing,
        link: Callable[[Contract], str],
        copy: Contract,
    ) -> None:
        self.program, self.symbol, self.calls = program, symbol, calls
        self.listing, self.link, self.copy = listing, link, copy
        self.frame = lay_out(program, calls.pointer_bytes, alignment)
        self.subroutines: dict[tuple[Subroutine, int], str] = {}
        self.labels = count(1)

    def add_routines(self) -> None:
        program, calls, offsets = self.program, self.calls, self.frame.offsets
        lines = calls.enter(self.frame.size, calls.preserved)
        for register, argument in zip(calls.abi.arguments, program.arguments, strict=False):
            lines += calls.store(register, offsets[argument])
        lines += self._lines(program.body, 0)
        if program.result:
            lines += calls.load_result(offsets[program.result], program.sign < 0)
        lines += calls.leave(self.frame.size, calls.preserved)
        self.listing.routines[self.symbol] = Routine(self.symbol, "public", program.contract, tuple(lines))

    def _lines(self, steps: tuple[Step, ...], depth: int) -> list[Line]:
        """`depth` is the bytes that subroutine calls have put below the frame."""
        offsets = self.frame.offsets
        lines: list[Line] = []
        for step in steps:
            match step:
                case Comment():
                    lines.append(step)
                case Call(contract, operands, result):
                    lines += self.calls.call(
                        self.link(contract), [self._argument(o, depth) for o in operands]
                    )
                    if result:
                        lines += self.calls.store(self.calls.abi.result, offsets[result] + depth)
                case Copy(target, source) if offsets[target] != offsets[source]:
                    lines += self._lines((Call(self.copy, (target, source)),), depth)
                case Repeat(passes, stride, counter, body):
                    label = f".L{self.symbol}_{next(self.labels)}"
                    lines += self.calls.loop(
                        label, offsets[counter] + depth, passes, stride, self._lines(body, depth)
                    )
                case Subroutine():
                    lines += self.calls.call(self._subroutine(step, depth + self.calls.link_bytes), [])
                case Copy() | Declare():
                    pass
        return lines

    def _subroutine(self, subroutine: Subroutine, depth: int) -> str:
        """Offsets are from SP, so a subroutine has one body for each depth that it runs at."""
        if (subroutine, depth) not in self.subroutines:
            name = subroutine.name
            if any(known.name == name for known, _ in self.subroutines):
                name += f"_{len(self.subroutines)}"
            symbol = self.subroutines[subroutine, depth] = f"{self.symbol}_{name}"
            contract = Contract(f"{self.program.contract.name}_{name}", subroutine.summary, ())
            lines = self.calls.subroutine(self._lines(subroutine.body, depth))
            self.listing.routines[symbol] = Routine(symbol, "inner", contract, tuple(lines))
        return self.subroutines[subroutine, depth]

    def _argument(self, operand: Operand, depth: int) -> Argument:
        offsets = self.frame.offsets
        match operand:
            case Variable():
                return Address(offsets[operand] + depth)
            case Word():
                return Stored(offsets[operand] + depth)
            case Pointer(argument, offset):
                return Stored(offsets[argument] + depth, offset)
            case Item(array, offset, counter, direction):
                index = offsets[counter] + depth if counter else 0
                return Address(offsets[array] + offset + depth, index, direction)
            case Table(symbol):
                self.listing.tables[symbol] = operand
                return Flash(symbol)
