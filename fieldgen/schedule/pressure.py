"""Decide what leaves the registers, by counting them, before any is chosen.

A value that will be evicted anyway then goes right after its last use. That leaves the allocator free
registers to choose from, which it needs to meet pairs and register classes without moves.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from fieldgen.schedule.ir import RESIDES, Machine, Op, Place, Value
from fieldgen.schedule.lookahead import Lookahead


class Pressure(NamedTuple):
    """By position: the values to let go after it, and the registers that are then left unused."""

    evictions: dict[int, list[Value]]
    room: list[int]


def plan_pressure(ops: Sequence[Op], machine: Machine, ahead: Lookahead) -> Pressure:
    counter = _Counter(machine, ahead, len(ops))
    for position, op in enumerate(ops):
        counter.run(position, op)
    return Pressure(counter.evictions, list(accumulate(counter.room_changes)))


class _Counter:
    def __init__(self, machine: Machine, ahead: Lookahead, length: int) -> None:
        self.evictions: defaultdict[int, list[Value]] = defaultdict(list)
        self._machine = machine
        self._ahead = ahead
        self._room = len(machine.registers)
        self.room_changes = [self._room] + [0] * length
        self._position = 0
        # The values in registers, with their latest use.
        self._held: dict[Value, int] = {}
        self._home: dict[Value, Place | None] = {}

    def run(self, position: int, op: Op) -> None:
        self._position = position
        form = op.form
        if form is RESIDES:
            self._home[op.outs[0]] = op.place
        else:
            for index, value in enumerate(op.ins):
                if index not in form.anywhere or value in self._held or self._is_reused(value):
                    self._use(value)
                else:
                    self._use_pointer(self._home.get(value))
            self._use_pointer(op.place)
        # Fixed or neighbouring outputs cannot take over those of the inputs.
        apart = form.consecutive or (
            not form.clobbers and any(len(registers) == 1 for registers in form.outs)
        )
        if apart:
            self._make_room(len(op.outs), position)
        self._drop(self._ahead.deaths[position])
        if form.clobbers:
            self._make_room(len(form.clobbers.intersection(self._machine.registers)), position + 1)
        if form is not RESIDES:
            self._make_room(sum(value.width for value in op.outs), position + 1)
            # An output can take over the register of an input that is used for the last time.
            self._position += 1
            for value in op.outs:
                self._hold(value)
                self._held[value] = position
            self._drop([value for value in op.outs if value not in self._ahead.last])
        if form is self._machine.store:
            self._home.setdefault(op.ins[0], None)

    def _is_reused(self, value: Value) -> bool:
        return value.constant is None and self._ahead.uses_after(value, self._position) >= 2

    def _use(self, value: Value) -> None:
        if value not in self._held:
            self._use_pointer(self._home.get(value))
            self._make_room(value.width, self._position)
        self._hold(value)

    def _use_pointer(self, place: Place | None) -> None:
        if place and place.buffer.pointer:
            self._use(place.buffer.pointer)

    def _hold(self, value: Value) -> None:
        if value not in self._held:
            self._room -= value.width
            self.room_changes[self._position] -= value.width
        self._held[value] = self._position

    def _drop(self, values: Sequence[Value]) -> None:
        for value in values:
            if value in self._held:
                self.room_changes[self._held.pop(value) + 1] += value.width
                self._room += value.width

    def _make_room(self, registers: int, horizon: int) -> None:
        def price(value: Value) -> float:
            needed = self._ahead.needed_at(value, horizon, self._held, self._home)
            return self._machine.reload_cycles(value, value in self._home) / (needed - self._position + 0.1)

        while self._room < registers and self._held:
            value = min(self._held, key=lambda value: price(value) / value.width)
            self.evictions[self._held[value]].append(value)
            self._home.setdefault(value, None)
            self._drop([value])
