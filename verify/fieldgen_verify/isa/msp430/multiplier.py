"""The MPY and MPY32 peripherals in their unsigned modes, with the timing that their use must obey."""

from fieldgen_verify.errors import BadInput, Fault
from fieldgen_verify.isa.cpu import Key
from fieldgen_verify.isa.flags import Word
from fieldgen_verify.target import Target

# Offsets from the peripheral's base address.
MPY, MAC, OP2, RESLO, RESHI, SUMEXT = 0x0, 0x4, 0x8, 0xA, 0xC, 0xE
MPY32L, MPY32H, MAC32L, MAC32H, OP2L, OP2H, RES0 = 0x10, 0x12, 0x18, 0x1A, 0x20, 0x22, 0x24

RESULTS = ("RES0", "RES1", "RES2", "RES3", "SUMEXT")
RESULT_AT = {RESLO: 0, RESHI: 1, SUMEXT: 4, **{RES0 + 2 * index: index for index in range(4)}}

# The state lives among the CPU's registers. None marks a word that is undefined, or a half not written.
UNDEFINED: dict[Key, None] = dict.fromkeys((*RESULTS, "OP1L", "OP1H", "OP2L", "ACCUMULATES"))

State = dict[Key, Word]


class Multiplier:
    """`now` is the cycle at which an access happens."""

    def __init__(self, target: Target) -> None:
        description = target.multiplier
        if description.base is None:
            raise BadInput("the target gives no base address for its multiplier")
        self.addresses = range(
            description.base, description.base + (0x2E if description.kind == "mpy32" else 0x10)
        )
        self._latency = description.latency
        self._results_writable = "MPY2" not in target.errata
        # When each result can be read, and when the last of them can.
        self._ready = [0] * len(RESULTS)
        self.busy_until = 0

    def read(self, state: State, address: int, size: int, now: int) -> Word:
        index = RESULT_AT.get(address - self.addresses.start)
        if index is None or size != 2:
            raise _hazard("only whole RES and SUMEXT registers may be read")
        if state["OP2L"] is not None:
            raise _hazard(f"{RESULTS[index]} is read between the writes of OP2L and OP2H")
        if now < self._ready[index]:
            raise _hazard(f"{RESULTS[index]} is read {self._ready[index] - now} cycle(s) before it is ready")
        value = state[RESULTS[index]]
        if value is None:
            raise _hazard(f"{RESULTS[index]} is read while it is undefined")
        return value

    def write(self, state: State, address: int, size: int, value: Word, now: int) -> None:
        offset = address - self.addresses.start
        if size != 2:
            raise _hazard("byte writes are not modelled")
        if (state["OP2L"] is not None) != (offset == OP2H):
            raise _hazard("OP2H must be the next register written after OP2L, and only then")
        if offset == OP2H:
            self._start(state, "32", "op2h", now)
            self._multiply(state, state["OP2L"] + (value << 16), 4)
            state["OP2L"] = None
        elif now < self.busy_until:
            raise _hazard(
                f"a register is written {self.busy_until - now} cycle(s) before the product is done"
            )
        elif offset == OP2:
            self._start(state, "16", "op2", now)
            self._multiply(state, value, 2 if state["OP1H"] is None else 4)
        elif offset in (MPY, MAC, MPY32L, MAC32L):
            state["OP1L"], state["OP1H"], state["ACCUMULATES"] = value, None, offset in (MAC, MAC32L)
        elif offset in (MPY32H, MAC32H):
            if state["ACCUMULATES"] is not (offset == MAC32H):
                raise _hazard("the first operand's high half must follow a low half of the same mode")
            state["OP1H"] = value
        elif offset == OP2L:
            self._start(state, "32", "op2l", now)
            state["OP2L"] = value
        elif offset in RESULT_AT and offset != SUMEXT:
            if not self._results_writable:
                raise Fault("erratum MPY2", "writing RESLO or RESHI can corrupt the result on this device")
            state[RESULTS[RESULT_AT[offset]]] = value
        else:
            raise _hazard(f"the register at offset {offset:#x} is not modelled")

    def _start(self, state: State, second_width: str, register: str, now: int) -> None:
        if state["OP1L"] is None:
            raise _hazard("a product is started before its first operand is written")
        shape = ("16x" if state["OP1H"] is None else "32x") + second_width
        try:
            waits = self._latency[shape][register]
        except KeyError:
            raise BadInput(f"the target gives no {register} latency for a {shape} product") from None
        ready = [now + wait for wait in waits]
        self._ready = list(map(max, ready, self._ready)) if register == "op2h" else ready
        self.busy_until = max(self._ready)

    def _multiply(self, state: State, second: Word, words: int) -> None:
        first = state["OP1L"] if state["OP1H"] is None else state["OP1L"] + (state["OP1H"] << 16)
        total = first * second
        # A word of the sum is defined only if the accumulator is, up to that word.
        defined = words
        if state["ACCUMULATES"]:
            for index in range(words):
                held = state[RESULTS[index]]
                if held is None:
                    defined = index
                    break
                total = total + (held << 16 * index if index else held)
        state["RES0"] = state["RES1"] = state["RES2"] = state["RES3"] = None
        for name in RESULTS[:defined]:
            state[name] = total & 0xFFFF
            total = total >> 16
        state["SUMEXT"] = None if defined < words else total if state["ACCUMULATES"] else 0


def _hazard(message: str) -> Fault:
    return Fault("multiplier hazard", message)
