"""Inputs for trial runs. Uniform ones almost never make a long carry, so most are not uniform."""

import random
from collections.abc import Sequence
from math import gcd, isqrt

from fieldgen_verify.proof.contracts import Field
from fieldgen_verify.proof.graph import Node
from fieldgen_verify.proof.simulation import Samples, as_samples


def trial_inputs(
    inputs: Sequence[Node], field: Field, count: int, seed: int = 0, aimed: bool = False
) -> dict[Node, Samples]:
    """With `aimed`, half of the trials put the runs and edges in the product instead of the operands."""
    generator = random.Random(seed)
    limits = [node.constant for node in inputs]
    rows = [_row(generator, limits, field, trial) for trial in range(count)]
    if aimed and limits:
        for row in rows[1::2]:
            _aim(generator, row, limits, field)
    return {node: as_samples([row[column] for row in rows]) for column, node in enumerate(inputs)}


def _aim(generator: random.Random, row: list[int], limits: Sequence[int], field: Field) -> None:
    """Change one operand so that the product's upper half, lower half or residue is a pattern."""
    column = min(1, len(row) - 1)
    limit, other = limits[column], row[0] | 1
    pattern = generator.choice(
        (_runs(generator, limit, field.word_bits), _near_an_edge(generator, limit, field.prime) % limit)
    )
    if column == 0:
        value = isqrt(pattern * limit)
    else:
        modulus = generator.choice((1, 1 << limit.bit_length() - 1, field.prime, field.prime))
        if modulus > 1 and gcd(other, modulus) == 1:
            value = pattern * field.factor * pow(other, -1, modulus) % modulus
        else:
            value = pattern * limit // other
    row[column] = value % limit


def _row(generator: random.Random, limits: Sequence[int], field: Field, trial: int) -> list[int]:
    if trial < 2:
        return [trial * (limit - 1) for limit in limits]
    if trial % 4 == 0:
        return [generator.randrange(limit) for limit in limits]
    row: list[int] = []
    for limit in limits:
        if row and generator.random() < 0.15:
            value = _related(generator, generator.choice(row), limit, field.prime)
        elif generator.random() < 0.3:
            value = _near_an_edge(generator, limit, field.prime)
        else:
            value = _runs(generator, limit, generator.choice((8, field.word_bits)))
        row.append(value % limit)
    return row


def _related(generator: random.Random, other: int, limit: int, prime: int) -> int:
    """Equal, opposite or congruent to another input, or nearly so."""
    value = generator.choice(
        (other, other, other % prime + prime, other % prime, prime - other, limit - other)
    )
    return value + generator.choice((0, 0, 0, 1, -1, 1 << generator.randrange(limit.bit_length())))


def _near_an_edge(generator: random.Random, limit: int, prime: int) -> int:
    multiple = prime * generator.randint(1, max(1, limit // prime))
    edge = generator.choice((0, limit, limit, prime, multiple, 1 << generator.randrange(limit.bit_length())))
    return edge + generator.choice((-1, 1)) * generator.getrandbits(generator.choice((0, 0, 1, 2, 6, 12)))


def _runs(generator: random.Random, limit: int, piece_bits: int) -> int:
    """Runs of pieces that are all zeros or all ones, with a few others among them."""
    ones = (1 << piece_bits) - 1
    change = generator.choice((0.1, 0.3, 0.9))
    value, piece = 0, ones
    for _ in range(0, limit.bit_length(), piece_bits):
        if generator.random() < change:
            piece = generator.choice((0, 0, ones, ones, ones, 1, ones - 1, generator.getrandbits(piece_bits)))
        value = value << piece_bits | piece
    return value % (1 << (limit - 1).bit_length())
