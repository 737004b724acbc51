import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fieldgen.programs.chains import find_chain
from fieldgen.spec.spec import load_spec


def reached(chain):
    """Fails if a link uses a power that no earlier link made."""
    known = {0, 1}
    for link in chain.dictionary + chain.walk:
        assert {link.base, link.addend} <= known
        known.add(link.exponent)
    return known


@pytest.mark.parametrize(
    ("spec", "squarings", "multiplications", "stored"),
    [
        ("curve25519", 254, 11, 4),
        ("mote159", 158, 11, 3),
        ("p256", 255, 12, 3),
        ("secp256k1", 255, 15, 5),
        ("curve448", 447, 13, 3),
        ("p521", 520, 13, 3),
    ],
)
def test_inversion_chains_are_short(spec, squarings, multiplications, stored):
    exponent = load_spec(spec).prime - 2
    chain = find_chain(exponent, 9)
    assert exponent in reached(chain)
    assert chain.squarings <= squarings
    assert chain.multiplications <= multiplications
    assert chain.stored <= stored


RUNS = st.lists(st.tuples(st.integers(1, 70), st.integers(0, 40)), min_size=1, max_size=4).map(
    lambda runs: int("".join("1" * ones + "0" * zeros for ones, zeros in runs), 2)
)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(RUNS | st.integers(1, 1 << 1024), st.integers(1, 9))
def test_any_exponent_gets_a_chain_within_the_storage_limit(exponent, most_stored):
    chain = find_chain(exponent, most_stored)
    assert exponent in reached(chain)
    assert chain.stored <= most_stored
