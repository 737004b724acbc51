"""Guessing which words an equality test compares, from their values on trial runs."""

from collections.abc import Mapping

from fieldgen_verify.proof.contracts import Field
from fieldgen_verify.proof.graph import Node, Value, cone
from fieldgen_verify.proof.intervals import intervals
from fieldgen_verify.proof.obligations import Obligation
from fieldgen_verify.proof.simulation import Samples, Simulation

Sides = tuple[list[Value], list[Value]]


def compared_words(
    test: Obligation, field: Field, trials: Mapping[Node, Samples]
) -> tuple[int, Sides] | None:
    """A unit u, and two numbers as lists of words, whose difference looks like u times the operands'."""
    simulation = Simulation(test.roots, trials, len(next(iter(trials.values()))))
    prime, mask = field.prime, (1 << field.word_bits) - 1
    # Where several nodes look alike, the last is the most reduced.
    by_values: dict[tuple[int, ...], Value] = {
        tuple(simulation[node]): node
        for node, (low, high) in intervals(cone([test.value])).items()
        if low >= 0 and high <= mask
    }
    by_values[(0,) * simulation.count] = 0

    def words(number: Samples) -> list[Value] | None:
        residues = number % prime
        wanted = [tuple(residues >> at & mask) for at in range(0, prime.bit_length(), field.word_bits)]
        return [by_values[each] for each in wanted] if all(each in by_values for each in wanted) else None

    x, y = (simulation[operand] for operand in test.operands)
    for unit in (field.factor, -field.factor, 1, -1):
        for left, right in (((x - y) * unit, 0 * x), (x * unit, y * unit)):
            if (first := words(left)) is not None and (second := words(right)) is not None:
                return unit, (first, second)
    return None
