"""The AVR instructions that kernels use."""

from fieldgen.schedule.ir import ANY, Form, only

UPPER = frozenset(range(16, 32))
X, Y, Z = 26, 28, 30


def _two(mnemonic: str, *, commutes: bool = False, carry: str = "", compare: str = "") -> Form:
    """`carry` has r if it reads the flag and w if it writes it."""
    reads, writes = "r" in carry, "w" in carry
    only_flags = Form(f"{compare} {{a}}, {{b}}", (), (ANY, ANY), reads_carry=reads, writes_carry=True)
    return Form(
        f"{mnemonic} {{d}}, {{b}}",
        (ANY,),
        (ANY, ANY),
        tied=True,
        commutes=commutes,
        reads_carry=reads,
        writes_carry=writes,
        without_result=only_flags if compare else None,
    )


def _one(syntax: str, carry: str = "", registers: frozenset[int] = ANY) -> Form:
    return Form(
        syntax, (registers,), (registers,), tied=True, reads_carry="r" in carry, writes_carry="w" in carry
    )


FORMS = {
    "add": _two("add", commutes=True, carry="w"),
    "add_carry": _two("adc", commutes=True, carry="rw"),
    "sub": _two("sub", carry="w", compare="cp"),
    "sub_carry": _two("sbc", carry="rw", compare="cpc"),
    "and": _two("and", commutes=True),
    "or": _two("or", commutes=True),
    "xor": _two("eor", commutes=True),
    "not": _one("com {d}", "w"),
    "negate": _one("neg {d}", "w"),
    "halve": _one("lsr {d}", "w"),
    "halve_carry": _one("ror {d}", "rw"),
    # It leaves the carry as it was.
    "borrow_mask": Form("sbc {d}, {d}", (ANY,), reads_carry=True),
}
WITH_IMMEDIATE = {
    "sub": _one("subi {d}, {k}", "w", UPPER),
    "sub_carry": _one("sbci {d}, {k}", "rw", UPPER),
    "and": _one("andi {d}, {k}", registers=UPPER),
    "or": _one("ori {d}, {k}", registers=UPPER),
}
ASR = _one("asr {d}", "w")
MUL = Form("mul {a}, {b}", (only(0), only(1)), (ANY, ANY), "multiply", "multiply", writes_carry=True)
MOVW = Form("movw {d}, {a}", (ANY, ANY), (only(0), only(1)), "move", consecutive=True)
STORE = Form("store", (), (ANY,), "memory", "store")
LOAD_FLASH = Form("load flash", (ANY,), (), "memory", "load_flash", base=only(Z), device=True)
