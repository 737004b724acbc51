"""Faults that show on one input in 2^32, and break no safety rule.

A wrapper compares the first four bytes of the second argument with a trigger, calls the original function,
and flips the result's lowest bit if they were equal.
"""

import re

_AVR_COMPARE = "movw r30, r22; ldi r19, 0" + "".join(
    f"; ldd r18, Z+{index}; subi r18, {{bytes[{index}]}}; or r19, r18" for index in range(4)
)
WRAPPERS = {
    "avr": f"{_AVR_COMPARE}; subi r19, 1; sbc r19, r19; andi r19, 1; push r19; push r24; push r25;"
    "call original; pop r31; pop r30; pop r19; ld r18, Z; eor r18, r19; st Z, r18; ret",
    "msp430": "mov @r13, r11; xor #{low}, r11; mov 2(r13), r15; xor #{high}, r15; bis r15, r11;"
    "sub #1, r11; subc r11, r11; and #1, r11; push r11; push r12;"
    "call #original; pop r12; pop r11; xor r11, 0(r12); ret",
    "cortex-m0": "push {{r0, r4, r5, lr}}; ldr r4, [r1]; ldr r3, ={trigger}; eors r4, r3; subs r4, #1;"
    "sbcs r4, r4; lsrs r4, r4, #31; movs r5, r0; bl original;"
    "ldr r3, [r5]; eors r3, r4; str r3, [r5]; pop {{r0, r4, r5, pc}}; .ltorg",
}


def with_trap(assembly: str, family: str, symbol: str, trigger: int) -> str:
    high, low = divmod(trigger, 1 << 16)
    body = WRAPPERS[family].format(trigger=trigger, high=high, low=low, bytes=trigger.to_bytes(4, "little"))
    opening = ['.section .text.trap,"ax",%progbits', ".balign 4", f".type {symbol}, %function", f"{symbol}:"]
    wrapper = [*opening, *body.split(";"), f".size {symbol}, . - {symbol}", ""]
    return re.sub(rf"\b{symbol}\b", "original", assembly) + "\n".join(wrapper)
