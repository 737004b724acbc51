"""Bernstein and Yang's division steps on single words: the meaning of `divsteps` in a claim."""

from fieldgen_verify.proof.graph import Value, choose


def divsteps(f: Value, g: Value, zeta: Value, bits: int, zeta_bits: int) -> Value:
    """The negated matrix of `bits` - 1 steps, as four words row by row, and above them the new zeta.

    zeta is -(delta + 1/2). A step reads one bit of g and shifts it out, so the low words are enough.
    """
    word, counter = (1 << bits) - 1, (1 << zeta_bits) - 1
    f, g, zeta = f & word, g & word, zeta & counter
    columns: list[tuple[Value, Value]] = [(word, 0), (0, word)]
    for _ in range(bits - 1):
        odd = g & 1
        swap = odd & zeta >> zeta_bits - 1
        zeta = choose(swap, zeta - 1, 0 - zeta - 2) & counter
        # The same number, by way of its words, so that the prover can match them with registers.
        zeta = sum((zeta >> at & word) << at for at in range(0, zeta_bits, bits))
        (f, g), *columns = (
            (choose(swap, x, y), choose(swap, choose(odd, y, y + x), y - x) & word)
            for x, y in [(f, g), *columns]
        )
        g >>= 1
        columns = [(x << 1 & word, y) for x, y in columns]
    (u, q), (v, r) = columns
    return sum(each << bits * position for position, each in enumerate((u, v, q, r, zeta)))
