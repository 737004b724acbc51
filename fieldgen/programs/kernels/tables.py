"""Reading a table at a secret index."""

from fieldgen.contract import Contract, Parameter
from fieldgen.programs.kernels.claims import exact
from fieldgen.programs.toolbox import Toolbox
from fieldgen.selection.builder import Builder, Memory
from fieldgen.selection.kernel import Word


def lookup(tools: Toolbox, entries: int, *, in_flash: bool) -> Contract:
    """Reads every entry, and keeps one by a mask. The digit's lowest bit is its sign, and is ignored."""
    size = tools.element_bytes

    def body(b: Builder, r: Memory, table: Memory, digit: Word) -> None:
        index = b.and_(b.shift_right([digit], 1)[0], entries - 1)
        b.write(r, [])
        b.note("r = r or (entry and mask), where the mask is set as the index counts down past zero")
        with b.loop(entries, [index], [(table.part(0, size), size)]) as loop:
            loop.words[0], borrow = b.sub(loop.words[0], 1)
            mask = b.borrow_mask(borrow)
            for at in range(b.length(r)):
                b.store(r, at, b.or_(b.load(r, at), b.and_(b.load(loop.cursors[0], at), mask)))

    contract = exact(
        f"lookup_{entries}_in_{'flash' if in_flash else 'ram'}",
        f"r = entry (digit div 2) of {entries}",
        Parameter("r", "element", "out", size),
        Parameter("table", "table" if in_flash else "limbs", "in", entries * size),
        Parameter("digit", "word"),
        r=f"(table >> {8 * size}*((digit >> 1) & {entries - 1})) % (1 << {8 * size})",
    )
    return tools.define(contract, body)
