"""Finished assembly with its exact costs: what the compiler produces and the templates print."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from fieldgen.contract import Contract

Work = Literal["multiply", "add", "memory", "move", "call"]


@dataclass(frozen=True, slots=True)
class Instruction:
    """One line of code or inline data. `pushes` is the bytes by which it deepens the stack.

    `refers` names the routine or table that it needs linked. A call also sets `calls`; its `pushes` is
    the return address, which the callee's return takes off again.
    """

    text: str
    cycles: int
    size: int
    work: Work
    pushes: int = 0
    refers: str | None = None
    calls: bool = False


@dataclass(frozen=True, slots=True)
class Label:
    name: str


@dataclass(frozen=True, slots=True)
class Comment:
    text: str


@dataclass(frozen=True, slots=True)
class Loop:
    """Lines that run `count` times, label and branch included. The last pass saves `exit_saving` cycles."""

    count: int
    lines: tuple["Line", ...]
    exit_saving: int = 0


Line = Instruction | Label | Comment | Loop


def flatten(lines: Sequence[Line], times: int = 1) -> Iterator[tuple[Instruction | Label | Comment, int]]:
    """Each printed line, with how often it runs."""
    for line in lines:
        if isinstance(line, Loop):
            yield from flatten(line.lines, times * line.count)
        else:
            yield line, times


def instructions(lines: Sequence[Line]) -> Iterator[Instruction]:
    return (line for line, _ in flatten(lines) if isinstance(line, Instruction))


@dataclass(frozen=True)
class Routine:
    """One symbol in its own section.

    `public` follows the C ABI. A `kernel` takes C arguments, preserves only SP and the reserved
    registers, and is proved against its contract. An `inner` routine is checked as part of its callers.
    """

    symbol: str
    role: Literal["public", "kernel", "inner"]
    contract: Contract
    lines: tuple[Line, ...]
    clobbers: frozenset[int] = frozenset()


@dataclass(frozen=True)
class Table:
    """Constant data in flash, aligned to a limb."""

    symbol: str
    summary: str
    data: bytes


@dataclass(frozen=True)
class Cost:
    cycles_by_work: Mapping[Work, int]
    code_bytes: int
    stack_bytes: int

    @property
    def cycles(self) -> int:
        return sum(self.cycles_by_work.values())


@dataclass
class Listing:
    """Routines and tables by symbol, callees first."""

    routines: dict[str, Routine] = field(default_factory=dict)
    tables: dict[str, Table] = field(default_factory=dict)

    def cost(self, symbol: str) -> Cost:
        cycles, stack = self._run(self.routines[symbol].lines, {})
        return Cost(dict(cycles), self.code_bytes([symbol]), stack)

    def linked(self, symbols: Sequence[str]) -> set[str]:
        """The symbols that a linker keeps for these."""
        found: set[str] = set()
        pending = list(symbols)
        while pending:
            symbol = pending.pop()
            if symbol not in found:
                found.add(symbol)
                if symbol in self.routines:
                    pending += [i.refers for i in instructions(self.routines[symbol].lines) if i.refers]
        return found

    def only(self, symbols: Sequence[str]) -> "Listing":
        """Without what these symbols do not need."""
        kept = self.linked(symbols)
        return Listing(
            {symbol: routine for symbol, routine in self.routines.items() if symbol in kept},
            {symbol: table for symbol, table in self.tables.items() if symbol in kept},
        )

    def code_bytes(self, symbols: Sequence[str]) -> int:
        return sum(
            len(self.tables[symbol].data)
            if symbol in self.tables
            else sum(i.size for i in instructions(self.routines[symbol].lines))
            for symbol in self.linked(symbols)
        )

    def _run(
        self, lines: Sequence[Line], known: dict[str, tuple[Counter[Work], int]]
    ) -> tuple[Counter[Work], int]:
        cycles: Counter[Work] = Counter()
        depth = deepest = 0
        for line in lines:
            if isinstance(line, Loop):
                inner, reach = self._run(line.lines, known)
                cycles.update({work: spent * line.count for work, spent in inner.items()})
                cycles["call"] -= line.exit_saving
                deepest = max(deepest, depth + reach)
            elif isinstance(line, Instruction):
                cycles[line.work] += line.cycles
                if line.calls and line.refers:
                    if line.refers not in known:
                        known[line.refers] = self._run(self.routines[line.refers].lines, known)
                    inner, reach = known[line.refers]
                    cycles.update(inner)
                    deepest = max(deepest, depth + line.pushes + reach)
                else:
                    depth += line.pushes
                    deepest = max(deepest, depth)
        return cycles, deepest


@dataclass(frozen=True)
class Module:
    """Everything in one `.S` file. An element for x stores an integer below `bound`, x * `factor` mod p."""

    listing: Listing
    limbs: int
    factor: int
    bound: int
    # The decisions taken, for the manifest; and what the user should be told about them.
    choices: Mapping[str, object]
    notes: tuple[str, ...] = ()
    # The user's schedule file, if it was built from one.
    schedule: Mapping[str, object] | None = None
