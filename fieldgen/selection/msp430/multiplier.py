"""When the multiplier's registers may be read and written."""

from collections.abc import Callable

from fieldgen.schedule.ir import BOUNDARIES, CALL
from fieldgen.schedule.steps import Step
from fieldgen.selection.msp430 import forms
from fieldgen.spec.timing import Multiplier

# Each result register's place in a row of the latency table.
RESULTS = {forms.RESLO: 0, forms.RESLO + 2: 1, **{forms.RES0 + 2 * i: i for i in range(4)}, forms.SUMEXT: 4}


class MultiplierTiming:
    def __init__(self, multiplier: Multiplier, cycles: Callable[[Step], int]) -> None:
        self._multiplier = multiplier
        self._cycles = cycles
        self._now = 0
        self._ready = [0] * 5
        self._first_is_wide = False

    def stall(self, step: Step) -> int:
        if step.form.syntax in (*BOUNDARIES, CALL):
            return max(self._ready) - self._now
        if step.form is forms.WRITE_OPERAND:
            if self._multiplier.kind == "mpy32" and step.immediate != forms.OP2H:
                return max(self._ready) - self._now - self._cycles(step)
        elif step.form.device and step.address:
            reads_at = self._now + (3 if step.address.displacement else 2)
            return self._ready[RESULTS[step.address.offset + forms.SUMEXT]] - reads_at
        return 0

    def issue(self, step: Step) -> None:
        self._now += self._cycles(step)
        if step.form is not forms.WRITE_OPERAND:
            return
        latency = self._multiplier.latency
        assert latency
        if step.immediate == forms.OP2:
            short = latency.by_32x16 if self._first_is_wide else latency.by_16x16
            assert short
            self._wait_for(short.op2)
        elif step.immediate in (forms.OP2L, forms.OP2H):
            long = latency.by_32x32 if self._first_is_wide else latency.by_16x32
            assert long
            self._wait_for(long.op2l if step.immediate == forms.OP2L else long.op2h)
        else:
            self._first_is_wide = int(step.immediate) >= forms.MPY32L

    def _wait_for(self, waits: tuple[int, ...]) -> None:
        self._ready = [max(ready, self._now + wait) for ready, wait in zip(self._ready, waits, strict=True)]
