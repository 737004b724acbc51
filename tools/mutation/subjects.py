"""The generated files that are mutated."""

from collections.abc import Iterator

from fieldgen import Options
from fieldgen.spec.options import ReductionKind
from tools.mutation.campaign import Subject

TARGETS = ("atmega2560", "msp430f1611", "msp430fr5969", "cortex-m0")

# Short primes make each proof quick, so that there can be many mutants.
DENSE_PRIME = "0xc90fdaa22168c234c4c662ab"
PRIMES: dict[ReductionKind, str] = {
    "pseudo-mersenne": "2^96 - 17",
    "solinas": "2^96 - 2^32 + 1",
    "montgomery": DENSE_PRIME,
    "barrett": DENSE_PRIME,
}
FUNCTIONS = ("mul", "sqr", "add", "sub", "from_bytes", "to_bytes")


def subjects() -> Iterator[tuple[Subject, int]]:
    """Each with its share of the mutants."""
    for target in TARGETS:
        for reduction, prime in PRIMES.items():
            yield Subject(prime, target, Options(reduction=reduction, functions=FUNCTIONS)), 60
    for target in TARGETS:
        programs = Options(inversion="fermat", functions=("inv", "sqrt", "scalarmult"))
        yield Subject("mote159", target, programs), 24
        yield Subject("curve25519", target, Options(functions=("mul",))), 12
