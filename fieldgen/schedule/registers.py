"""Where each value is, and the moves, loads and spills that change that."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from fieldgen.schedule.ir import ANY, CONSTANT, LOAD, Buffer, Machine, Place, Registers, Tuning, Value
from fieldgen.schedule.lookahead import NEVER, Lookahead
from fieldgen.schedule.steps import Address, Step, move

Choice = TypeVar("Choice")

# A move against a spill, on the scale of `_spill_price`.
MOVE_PRICE = 0.01
# A pointer that is in memory already is dropped, not moved, if it is this many operations from its next use.
IDLE_POINTER = 200
MOST_LOADED_TOGETHER = 4


class OutOfRegistersError(Exception):
    """An operation needs more registers at once than the machine has left."""


class NeedsFrameError(Exception):
    """A value must be spilled, and the machine was described as having no frame."""


class RegisterFile:
    def __init__(self, machine: Machine, ahead: Lookahead, room: list[int], tuning: Tuning) -> None:
        self._room = room
        self.machine = machine
        self.ahead = ahead
        self.steps: list[Step] = []
        self.register: dict[Value, int] = {}
        self.holder: dict[int, Value | None] = dict.fromkeys(machine.registers)
        self.home: dict[Value, Place] = {}
        self.residents: defaultdict[object, list[Value]] = defaultdict(list)
        # Registers that the coming instruction reads or overwrites, so that nothing else may go there.
        self.locked: set[int] = set()
        self.position = 0
        # Uses before this position no longer count when choosing what to evict.
        self.horizon = 0
        self.note = ""
        self._touched: set[int] = set()
        self._loading: Value | None = None
        self._picks = {(position, decision): rank for position, decision, rank in tuning.picks}
        self._decision = (0, 0)

    def begin(self, position: int, identity: int, note: str) -> None:
        self.position = self.horizon = position
        self.note = note
        self.locked = set()
        self._decision = (identity, 0)

    def choose(self, ranked: Sequence[Choice]) -> Choice:
        """The best candidate, unless the tuning says otherwise."""
        identity, count = self._decision
        self._decision = (identity, count + 1)
        return ranked[self._picks.get((identity, count), 0) % len(ranked)]

    def outlives(self, value: Value) -> bool:
        return self.ahead.last.get(value, -1) > self.position

    def span(self, value: Value, register: int) -> range:
        return range(register, register + value.width)

    def occupy(self, value: Value, register: int) -> None:
        self.release(value)
        self.register[value] = register
        for part in self.span(value, register):
            self.holder[part] = value
            self._touched.add(part)

    def release(self, value: Value) -> None:
        if value in self.register:
            for part in self.span(value, self.register.pop(value)):
                self.holder[part] = None

    def release_dead(self, values: Sequence[Value]) -> None:
        for value in values:
            if not self.outlives(value):
                self.release(value)

    def settle(self, value: Value, place: Place) -> None:
        self.home[value] = place
        self.residents[place.cell].append(value)

    def fetch(self, value: Value, allowed: Registers) -> int:
        """Have the value in one of these registers, and lock it there."""
        current = self.register.get(value)
        if current is not None and current in allowed:
            register = current
        elif current is None:
            register = self.materialise(value, value, allowed)
        else:
            with self._holding(self.span(value, current)):
                register = self.claim(value, allowed - self.locked, value.width)
            self.steps.append(move(register, current, value.width, self.note))
        self.occupy(value, register)
        self.locked.update(self.span(value, register))
        return register

    def materialise(self, value: Value, owner: Value, allowed: Registers) -> int:
        """Make a constant, or load a value from its home, in a register chosen to suit `owner`."""
        if value.constant is not None:
            if value.constant:
                allowed &= self.machine.constant_registers
            register = self.claim(owner, allowed - self.locked, value.width)
            self.steps.append(Step(CONSTANT, (register,), (), value.constant, None, 0, 1 << register))
            return register
        before = set(self.locked)
        address = self.address(self.home[value], self.machine.bases)
        # A one-register pointer may be overwritten by what is loaded through it.
        taken = before if address.base is None or self._pointer_width(address) == 1 else self.locked
        self._loading = value
        register = self.claim(owner, allowed - taken, value.width)
        self._loading = None
        if self.machine.loads_multiple and address.base is not None and value is owner:
            register = self._load_with_neighbours(value, register, address, allowed - taken)
            self.locked = before
            return register
        for index, part in enumerate(self.span(value, register)):
            source = Address(address.base, address.buffer, address.offset + index * self.machine.word_bytes)
            self.steps.append(Step(LOAD, (part,), address=source, writes=1 << part, note=self.note))
        self.locked = before
        return register

    def _load_with_neighbours(self, value: Value, register: int, address: Address, allowed: Registers) -> int:
        """Load the next words too, into rising registers, if those would be idle until the words are used."""
        free = [r for r in self._starts(allowed - self.locked, 1) if not self.holder[r] and r != register]
        if register == address.base:
            free = [r for r in free if r < register]
        run = [value]
        while len(run) <= min(len(free), MOST_LOADED_TOGETHER - 1):
            place = Place(address.buffer, address.offset + len(run) * self.machine.word_bytes)
            following = next((v for v in self.residents[place.cell] if self.home.get(v) == place), None)
            if following is None or following in self.register or not self.outlives(following):
                break
            wait = range(self.position, self.ahead.next_use(following, self.position))
            has_room = all(self._room[at] > 0 for at in wait)
            if not self.choose((has_room, not has_room)):
                break
            for at in wait:
                self._room[at] -= 1
            run.append(following)
        registers = sorted([register, *free[: len(run) - 1]])
        for index, (loaded, part) in enumerate(zip(run, registers, strict=True)):
            source = Address(address.base, address.buffer, address.offset + index * self.machine.word_bytes)
            self.steps.append(Step(LOAD, (part,), address=source, writes=1 << part, note=self.note))
            self.occupy(loaded, part)
        return registers[0]

    def address(self, place: Place, bases: Registers) -> Address:
        pointer = place.buffer.pointer
        if not pointer and not self.machine.has_frame:
            raise NeedsFrameError
        return Address(self.fetch(pointer, bases) if pointer else None, place.buffer, place.offset)

    def claim(self, value: Value, allowed: Registers, width: int) -> int:
        """Empty `width` neighbouring registers for a value: free ones, or those needed furthest ahead."""
        starts = self._starts(allowed, width)
        if not starts:
            raise OutOfRegistersError
        free = self._free(value, starts, width)
        if free:
            return self.choose(free)
        free = [r for r, holder in self.holder.items() if not holder and r not in self.locked]

        def price(start: int) -> float:
            spare = sum(not start <= r < start + width and r > 1 for r in free) if width > 1 else 0
            return self._eviction_price(start, width, spare)

        register = self.choose(sorted(starts, key=price))
        self.vacate(range(register, register + width))
        return register

    def vacate(self, registers: Sequence[int]) -> None:
        with self._holding(registers):
            for register in registers:
                if value := self.holder.get(register):
                    self._evict(value)

    def spill(self, value: Value) -> None:
        self.save(value)
        self.release(value)

    def save(self, value: Value) -> None:
        """In a slot of the frame or, more cheaply, where the value is going anyway."""
        if value.constant is not None or value in self.home:
            return
        size = self.machine.word_bytes
        place = self._vacant_destination(value)
        if not place and not self.machine.has_frame:
            raise NeedsFrameError
        place = place or Place(Buffer(value.width * size, is_spill=True), 0)
        base = self.register[place.buffer.pointer] if place.buffer.pointer else None
        for index, part in enumerate(self.span(value, self.register[value])):
            target = Address(base, place.buffer, place.offset + index * size)
            self.steps.append(Step(self.machine.store, (), (part,), 0, target, 1 << part, note=self.note))
        self.settle(value, place)

    def _vacant_destination(self, value: Value) -> Place | None:
        place = None if self.machine.parking else self.ahead.destination(value, self.position)
        if (
            not place
            or not place.buffer.pointer
            or self.register.get(place.buffer.pointer) not in self.machine.bases
        ):
            return None
        wanted = (v for v in self.residents[place.cell] if self.ahead.last.get(v, -1) >= self.position)
        return None if any(wanted) else place

    def has_free_register(self) -> bool:
        return any(value is None and register not in self.locked for register, value in self.holder.items())

    def _evict(self, value: Value) -> None:
        """Move it to a free register, or to that of a value needed later, or else let it go to memory."""
        needed = self._needed_at(value)
        if (
            value.constant is not None
            or needed == NEVER
            or (value.width > 1 and value in self.home and needed > self.position + IDLE_POINTER)
        ):
            self.spill(value)
            return
        width = value.width
        claimed = self.ahead.next_claim
        starts = [r for r in self._starts(ANY - self.locked, width) if claimed(r, self.position) >= needed]
        if free := self._free(value, starts, width):
            register = self.choose(free)
        else:
            register = min(starts, key=lambda start: self._eviction_price(start, width), default=-1)
            others = [self.holder[part] for part in self.span(value, register)] if starts else [value]
            if any(other and 2 * self._spill_price(other) >= self._spill_price(value) for other in others):
                self.spill(value)
                return
            for other in others:
                if other and other in self.register:
                    self.spill(other)
        self.steps.append(move(register, self.register[value], width, self.note))
        self.occupy(value, register)

    def _starts(self, allowed: Registers, width: int) -> list[int]:
        if width == 1:
            return [register for register in self.holder if register in allowed]
        usable = allowed.intersection(self.holder)
        return [
            start
            for start in self.holder
            if start in usable
            and not (self.machine.pairs and start % 2)
            and all(start + k in self.holder and start + k not in self.locked for k in range(1, width))
        ]

    def _free(self, value: Value, starts: list[int], width: int) -> list[int]:
        """The free ones, best first."""
        holder = self.holder
        free = [
            r
            for r in starts
            if not holder[r] and (width == 1 or not any(map(holder.get, range(r, r + width))))
        ]
        if len(free) < 2:
            return free
        wish = self.ahead.wish.get(value, ANY)
        until = self.ahead.held_until(value, self.position)
        avoid_splitting = self.machine.pairs and width == 1
        return sorted(
            free,
            key=lambda register: (
                register not in wish,
                self.ahead.next_claim(register, self.position) < until,
                avoid_splitting and register & ~1 in self.machine.bases,
                avoid_splitting and register ^ 1 in holder and not holder[register ^ 1],
                register not in self._touched,
            ),
        )

    def _eviction_price(self, start: int, width: int, spare: int = 0) -> float:
        """What emptying these registers costs, if `spare` of their values can move to free ones."""
        values = {value: None for part in range(start, start + width) if (value := self.holder[part])}
        prices = sorted(map(self._spill_price, values))
        moved = min(spare, len(prices))
        return sum(prices[: len(prices) - moved]) + moved * MOVE_PRICE + sum(prices) / 1000

    def _spill_price(self, value: Value) -> float:
        """The cycles that it takes to get the value back, for each operation that its register is free."""
        if not (
            self.machine.has_frame
            or value.constant is not None
            or value in self.home
            or self._vacant_destination(value)
        ):
            return NEVER
        return self.machine.reload_cycles(value, value in self.home) / (
            self._needed_at(value) - self.position + 1
        )

    def _needed_at(self, value: Value) -> int:
        return self.ahead.needed_at(value, self.horizon, self.register, self.home, self._loading)

    def _pointer_width(self, address: Address) -> int:
        return address.buffer.pointer.width if address.buffer.pointer else 0

    @contextmanager
    def _holding(self, registers: Sequence[int]) -> Iterator[None]:
        added = set(registers) - self.locked
        self.locked |= added
        yield
        self.locked -= added
