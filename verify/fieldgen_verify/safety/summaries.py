"""Remembered calls. A scalar multiplication makes thousands, but from only a few abstract states."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from fieldgen_verify.isa.cpu import Instruction, Key

Place = TypeVar("Place")


class Layer(dict[Place, Any]):
    """Holds what a callee writes, and notes in `reads` what it takes from the state below."""

    def __init__(self, below: Mapping[Place, Any]) -> None:
        self.below = below
        self.depth: int = below.depth + 1 if isinstance(below, Layer) else 0
        self.reads: dict[Place, Any] = {}

    def __missing__(self, place: Place) -> Any:
        self.reads[place] = value = self.below[place]
        return value


@dataclass(frozen=True)
class Summary:
    """The whole effect of one call. `top` is SP's offset at the end, and `last` the return instruction."""

    registers: Layer[Key]
    cells: Layer[int]
    cycles: int
    top: int
    last: Instruction


class Summaries:
    """Execution is deterministic, so a call that would read the same values has the same effect."""

    def __init__(self) -> None:
        # By call site, then by the registers read, then by their values.
        self._known: dict[Hashable, dict[tuple[Key, ...], dict[tuple[Any, ...], list[Summary]]]] = {}

    def add(self, site: Hashable, summary: Summary) -> None:
        reads = summary.registers.reads
        by_values = self._known.setdefault(site, {}).setdefault(tuple(reads), {})
        by_values.setdefault(tuple(reads.values()), []).append(summary)

    def find(self, site: Hashable, registers: Mapping[Key, Any], cells: Mapping[int, Any]) -> Summary | None:
        for keys, by_values in self._known.get(site, {}).items():
            for summary in reversed(by_values.get(tuple(registers[key] for key in keys), [])):
                if all(cells[address] == cell for address, cell in summary.cells.reads.items()):
                    return summary
        return None
