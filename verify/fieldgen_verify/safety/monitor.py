"""An interpreter over taint and symbolic pointers that enforces the rules of each instruction.

Inputs are `SECRET`, so a run that ends without a fault is the one path that every input takes.
"""

from collections.abc import Collection

from fieldgen_verify.errors import Fault
from fieldgen_verify.execute.machine import Machine, require_aligned
from fieldgen_verify.execute.memory import CellMemory
from fieldgen_verify.isa.flags import Word, resolve
from fieldgen_verify.isa.msp430.multiplier import UNDEFINED
from fieldgen_verify.program import Program
from fieldgen_verify.safety.pointers import Placement, Pointer, Region
from fieldgen_verify.safety.summaries import Layer, Summaries, Summary
from fieldgen_verify.safety.taint import SECRET, Taint, is_junk

# Regions are numbered this far apart in the monitor's own memory.
REGION_SPACING = 1 << 34

# What applying a summary counts for against the cycle limit.
SUMMARY_CHARGE = 20


class Monitor(Machine):
    """`public_entries` are the addresses that may be called only with the stack aligned as C aligns it."""

    def __init__(self, program: Program, public: bool, public_entries: Collection[int] = ()) -> None:
        super().__init__(program, lambda bits: Taint(is_junk=True, bits=bits))
        family = self.family
        self.memory = self.cells = CellMemory()
        self.tables_read: set[int] = set()
        self._public_entries = public_entries
        self._placement = Placement()
        self._origins: dict[Region, int] = {}
        self._summaries = Summaries()
        alignment = family.stack_alignment if public else family.word_bytes
        self._stack = Region("the stack", 0, alignment, family.pointer_bits, writable=True)
        self._stack_base = self.add_region(self._stack)
        self.caller = self._placement.base(Region("the caller", 0, 2, family.code_bits(public)))
        # SP's offset from the stack's base, which is SP before the call. None while an AVR's SP is torn.
        self.top: int | None = 0
        self._last_top = self.lowest_sp = 0
        # The cycle at which interrupts were last turned on or off. That takes one more instruction to act.
        self._switched_at = -1
        self._callee: int | None = None
        # Unknown modes make one run stand for entry with interrupts on and with them off.
        self.r.update({key: Taint(is_junk=True) for key in family.modes})
        self.r[family.sp] = self._stack_base
        self.at_entry = self.r
        self.r = Layer(self.at_entry)

    def add_region(self, region: Region, secret: bool = False) -> Word:
        """The region's address. `secret` fills it; otherwise it must be written before it is read."""
        origin = self._origins[region] = (len(self._origins) + 1) * REGION_SPACING
        if secret:
            self.write(origin, [SECRET] * (region.size // region.alignment), region.alignment)
        return self._placement.base(region)

    def contents(self, region: Region) -> list[Word | None]:
        """What each byte of a region is part of, or None if it was never written."""
        cells = (self.cells.cells[self._origins[region] + offset] for offset in range(region.size))
        return [cell[0] if cell else None for cell in cells]

    def step(self) -> None:
        super().step()
        if self.top is None and self.r["I"] != 0 and self.cycles != self._switched_at:
            raise self.located(Fault("torn stack pointer", "an interrupt could see only half of SP's move"))
        for register in self.family.reserved:
            if register in self.r:
                raise self.located(Fault("reserved register", f"r{register} is written"))
        if self._callee is not None:
            self._run_callee()

    def known(self, value: Word, what: str) -> int:
        if type(value) is int:
            return value
        if is_junk(value):
            raise Fault("undefined value", f"{what} depends on an unset register or on where things lie")
        raise Fault("constant time", f"{what} depends on a secret")

    def distinct(self, value: Word) -> Word:
        return value if type(value) is int else Taint(is_junk(value))

    def _locate(self, address: Pointer, size: int, writes: bool, flash: bool = False) -> int:
        if address.place is None:
            raise Fault("memory bounds", "pointer arithmetic is right only for some addresses of its object")
        region, offset = address.place
        verb = "write" if writes else "read"
        if region is self._stack:
            if offset < self._last_top + self.family.stack_bias:
                raise Fault("data below SP", f"a {verb} below SP, where an interrupt overwrites everything")
            if offset + size > self.family.stack_bias:
                raise Fault("memory bounds", f"a {verb} in the caller's stack frame")
        elif offset < 0 or offset + size > region.size:
            where = f"offset {offset} of {region.name}, which has {region.size} bytes"
            raise Fault("memory bounds", f"a {size}-byte {verb} at {where}")
        if writes and not region.writable:
            raise Fault("memory bounds", f"a write to {region.name}, which is only an input")
        if flash != region.in_flash:
            raise Fault("memory bounds", f"a {verb} of {region.name} in the wrong address space")
        if size > region.alignment:
            raise Fault("misaligned access", f"a {size}-byte {verb} of {region.name}, which may lie anywhere")
        require_aligned(offset, size)
        return self._origins[region] + offset

    def load(self, address: Word, size: int, delay: int = 0) -> Word:
        if type(address) is Pointer:
            return self.cells.get(self._locate(address, size, writes=False), size)
        self._require_fixed_address(address, "read")
        return super().load(address, size, delay)

    def load_flash(self, address: Word) -> Word:
        if type(address) is Pointer:
            return self.cells.get(self._locate(address, 1, writes=False, flash=True), 1)
        return super().load_flash(address)

    def constant(self, address: int, size: int) -> int:
        self.tables_read.add(address)
        return super().constant(address, size)

    def store(self, address: Word, size: int, value: Word) -> None:
        if type(address) is Pointer:
            self.cells.put(self._locate(address, size, writes=True), size, value)
        else:
            self._require_fixed_address(address, "write")
            super().store(address, size, value)

    def _require_fixed_address(self, address: Word, verb: str) -> None:
        place = self.known(address, "an address")
        if place in self.peripherals:
            if self.program.options.mask_interrupts and (
                self.r["I"] != 0 or self.cycles == self._switched_at
            ):
                raise Fault(
                    "multiplier with interrupts on", "an interrupt handler could overwrite the product"
                )
        elif place in self.program.ram:
            raise Fault("memory bounds", f"a {verb} at {place:#x}, outside arguments, stack and tables")

    def set_sp(self, value: Word, transient: bool = False) -> None:
        if type(value) is not Pointer:
            self.known(value, "the stack pointer")
        place = value.place if type(value) is Pointer else None
        if place is None or place[0] is not self._stack:
            if self.instruction.mnemonic != "out":
                raise Fault("stack pointer", "SP is set to something other than a place in the stack")
            self.r[self.family.sp], self.top = value, None
            return
        top = place[1]
        if top > 0:
            raise Fault("stack pointer", "SP rises into the caller's frame")
        if top % self.family.word_bytes:
            raise Fault("stack alignment", f"SP is not a multiple of {self.family.word_bytes}")
        lowest_live = self._origins[self._stack] + self.family.stack_bias
        for offset in range(self._last_top, top):
            self.cells.cells[lowest_live + offset] = None
        self.r[self.family.sp] = self._stack_base + top
        self.top = self._last_top = top
        self.lowest_sp = min(self.lowest_sp, top)

    def set_flag(self, name: str, value: Word) -> None:
        if name in self.family.modes:
            masks = (name, value) in (("I", 0), ("PRIMASK", 1))
            if not masks and value is not self.at_entry[name]:
                what = "the power mode is changed" if name == "POWER" else "interrupts are turned on"
                raise Fault("interrupt state", f"{what} without regard to the caller's setting")
            if value != self.r[name]:
                self._switched_at = self.cycles + self.instruction.cycles
            if name == "I" and not masks and self.program.options.mask_interrupts:
                self.r.update(UNDEFINED.items())
        self.r[name] = value

    def jump(self, target: Word) -> None:
        if target is self.caller:
            self.pc = self.exit
        elif type(target) is Pointer or target == self.exit:
            raise Fault("control flow", "a jump or return goes somewhere other than to code or to the caller")
        else:
            super().jump(target)
        if self.pc in self._public_entries and self._last_top % self._stack.alignment:
            raise Fault("stack alignment", f"a public call with SP not a multiple of {self._stack.alignment}")

    def call(self, target: Word) -> None:
        self.jump(target)
        owner = self.program.image.owner(self.instruction.address)
        # A call within a function is a far jump, or a way to move SP.
        if self.pc != self.instruction.end and not (owner and owner.address <= self.pc < owner.end):
            self._callee = self.pc

    def _is_quiet(self) -> bool:
        """Whether all state that affects the next instruction is in registers and memory."""
        multiplier_idle = self.multiplier is None or self.multiplier.busy_until <= self.cycles
        return multiplier_idle and self.top is not None and self._switched_at != self.cycles

    def _run_callee(self) -> None:
        """Run until the call returns, or repeat the effect of an earlier call that saw the same state."""
        site = (self._callee, self.instruction.end, self.top)
        self._callee = None
        if not self._is_quiet() or self._depth() > 16:
            return
        # Only a flag's value matters to the callee, not the loop counter that it came from.
        self.r.update(
            {key: resolve(str(key), entry) for key, entry in self.r.items() if type(entry) is tuple}
        )
        summary = self._summaries.find(site, self.r, self.cells.cells)
        if summary:
            self.cycles += summary.cycles
            self.cycle_limit += summary.cycles - SUMMARY_CHARGE
            self.top = self._last_top = summary.top
            self.pc, self.instruction = self.instruction.end, summary.last
        else:
            summary = self._record(self.instruction.end)
            if self.pc != self.exit and self._is_quiet():
                self._summaries.add(site, summary)
        self.r.update(summary.registers)
        self.cells.cells.update(summary.cells)

    def _record(self, return_address: int) -> Summary:
        outer_registers, outer_cells, start = self.r, self.cells.cells, self.cycles
        self.r = registers = Layer(outer_registers)
        self.cells.cells = cells = Layer(outer_cells)
        while self.pc not in (return_address, self.exit):
            self.step()
        self.r, self.cells.cells = outer_registers, outer_cells
        return Summary(registers, cells, self.cycles - start, self._last_top, self.instruction)

    def _depth(self) -> int:
        return self.r.depth if isinstance(self.r, Layer) else 0
