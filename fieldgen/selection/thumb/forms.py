"""The Thumb instructions that kernels use. Only r0 to r7 can compute."""

from dataclasses import replace

from fieldgen.schedule.ir import Form

LOW = frozenset(range(8))
SP, LR = 13, 14


def _one(syntax: str, writes_carry: bool = False) -> Form:
    return Form(syntax, (LOW,), (LOW,), writes_carry=writes_carry)


def _tied(mnemonic: str, commutes: bool = True, carry: bool = False) -> Form:
    syntax = f"{mnemonic} {{d}}, {{b}}"
    return Form(
        syntax, (LOW,), (LOW, LOW), tied=True, commutes=commutes, reads_carry=carry, writes_carry=carry
    )


FORMS = {
    "add": Form("adds {d}, {a}, {b}", (LOW,), (LOW, LOW), writes_carry=True),
    "add_carry": _tied("adcs", carry=True),
    "sub": Form("subs {d}, {a}, {b}", (LOW,), (LOW, LOW), writes_carry=True),
    "sub_carry": _tied("sbcs", commutes=False, carry=True),
    "and": _tied("ands"),
    "or": _tied("orrs"),
    "xor": _tied("eors"),
    "not": _one("mvns {d}, {a}"),
    "negate": _one("rsbs {d}, {a}, #0", writes_carry=True),
    # It leaves the carry as it was.
    "borrow_mask": Form("sbcs {d}, {d}", (LOW,), reads_carry=True),
    "mask_carry": Form("cmp {a}, #1", (), (LOW,), writes_carry=True),
    "load_byte": Form("ldrb {d}, {m}", (LOW,), (), "memory", "load"),
    "store_byte": Form("strb {a}, {m}", (), (LOW,), "memory", "store"),
    "byte_up": _one("lsls {d}, {a}, #8", writes_carry=True),
    "byte_down": _one("lsrs {d}, {a}, #8", writes_carry=True),
}
WITH_TINY_IMMEDIATE = {
    name: _one(f"{name}s {{d}}, {{a}}, #{{k}}", writes_carry=True) for name in ("add", "sub")
}
WITH_BYTE_IMMEDIATE = {
    name: replace(_one(f"{name}s {{d}}, #{{k}}", writes_carry=True), tied=True) for name in ("add", "sub")
}
LSLS, LSRS, ASRS = (
    _one(f"{name} {{d}}, {{a}}, #{{k}}", writes_carry=True) for name in ("lsls", "lsrs", "asrs")
)
UXTH = _one("uxth {d}, {a}")
MULS = replace(_tied("muls"), syntax="muls {d}, {b}, {d}", work="multiply", timing="multiply")
STORE = Form("store", (), (LOW,), "memory", "store")
