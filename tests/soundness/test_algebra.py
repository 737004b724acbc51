"""The algebra proves nothing false, even when every trial run that guides it agrees with the falsehood.

Random code on words of 3 or 4 bits is small enough to run on every input.
"""

from collections import Counter
from itertools import product
from random import Random

import pytest
from fieldgen_verify.proof.contracts import Field
from fieldgen_verify.proof.discharge import discharge
from fieldgen_verify.proof.graph import Graph, Node, is_zero
from fieldgen_verify.proof.obligations import Obligation
from fieldgen_verify.proof.simulation import Simulation, as_samples

PRIME = 13


def instruction(random, bits, x, y, carry):
    """A result and a carry."""
    ones, count = (1 << bits) - 1, random.randrange(1, bits)

    def cut(total):
        return total & ones, total >> bits

    def borrowing(total):
        return total & ones, 0 - (total >> bits)

    return random.choice(
        [
            lambda: cut(x + y),
            lambda: cut(x + y + carry),
            lambda: cut(x + carry),
            lambda: cut(x + (ones - y) + carry),
            lambda: borrowing(x - y),
            lambda: borrowing(x - y - carry),
            lambda: borrowing(0 - carry),
            lambda: (x * y & ones, carry),
            lambda: (x * y >> bits, carry),
            lambda: (x & y, carry),
            lambda: (x | y, carry),
            lambda: (x ^ y, carry),
            lambda: (x ^ carry * ones, carry),
            lambda: (ones - x, 1),
            lambda: (x >> count, x >> count - 1 & 1),
            lambda: (x << count & ones, x << count >> bits & 1),
            lambda: ((x >> 1) + (x >> bits - 1 << bits - 1), x & 1),
            lambda: ((x >> 1) + (carry << bits - 1), x & 1),
            lambda: (x, 1 - is_zero(x)),
            lambda: (random.randint(0, ones), carry),
        ]
    )()


def random_code(random, bits, inputs):
    """Every word and carry that it makes."""
    words, carries = list(inputs), [0]
    for _ in range(random.randint(3, 14)):
        x, y = (random.choice(words[-random.choice((2, 5, 99)) :]) for _ in "xy")
        word, carry = instruction(random, bits, x, y, carries[-1])
        words.append(word)
        carries.append(carry)
    return [value for value in dict.fromkeys(words + carries) if isinstance(value, Node)]


def conjectures(random, values, seen):
    """Statements that hold on the runs seen."""
    for _ in range(6):
        value = random.choice(values[-8:])
        for other in random.sample(values, random.randint(0, 2)):
            value = value + other * random.choice((1, -1, -1, 2, -2, 8, -8, 16, -16))
        samples = seen(value)
        low, high = min(samples), max(samples)
        yield Obligation("", "below", value - low, high - low + 1)
        if low == high:
            yield Obligation("", "equals", value, operands=(low,))
        for modulus in (2, 8, PRIME):
            if len({sample % modulus for sample in samples}) == 1:
                yield Obligation("", "multiple", value - low, modulus)


def outcomes(seed):
    """For each conjecture about one piece of code: whether it is true, and whether it is proved."""
    random, graph = Random(seed), Graph()
    bits = random.choice((3, 4))
    inputs = [graph.below(random.choice((2, PRIME >> 4 - bits, 1 << bits, 1 << bits))) for _ in range(3)]
    every = list(product(*(range(node.constant) for node in inputs)))
    guides = random.choices(every, k=random.choice((1, 2, 4, 12)))

    def columns(rows):
        return dict(zip(inputs, map(as_samples, zip(*rows, strict=True)), strict=True))

    def simulated(value, rows):
        return Simulation([value], columns(rows), len(rows))

    values, field = random_code(random, bits, inputs), Field(PRIME, 1, 16, bits, 1)
    for claim in conjectures(random, values, lambda value: simulated(value, guides)[value]):
        is_true = all(claim.holds(simulated(claim.value, every)))
        yield is_true, discharge(graph, [claim], field, columns(guides), briefly=False) is None


@pytest.mark.parametrize("seeds", [range(60), pytest.param(range(60, 360), marks=pytest.mark.sweep)])
def test_no_false_conjecture_is_proved(seeds):
    counts = Counter()
    for seed in seeds:
        found = list(outcomes(seed))
        assert (False, True) not in found, f"seed {seed}"
        counts.update(found)
    assert min(counts[True, True], counts[False, False]) > len(seeds)
