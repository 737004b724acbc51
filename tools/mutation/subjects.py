"""The generated files that are mutated."""

from collections.abc import Iterator

from fieldgen import Options
from fieldgen.spec.options import ReductionKind
from tools.mutation.campaign import Subject

# A pseudo-Mersenne, a Solinas and a dense prime. A few words make each proof quick, and so mutants many.
MSP430_PRIMES = ("2^64 - 59", "2^64 - 2^32 + 1", "0xc90fdaa22168c241")
PRIMES = {
    "atmega2560": ("2^40 - 87", "2^40 - 2^16 - 1", "0xc90fdaa235"),
    "msp430f1611": MSP430_PRIMES,
    "msp430fr5969": MSP430_PRIMES,
    "cortex-m0": ("2^96 - 17", "2^96 - 2^32 + 1", "0xc90fdaa22168c234c4c662ab"),
}
REDUCTIONS: tuple[ReductionKind, ...] = ("pseudo-mersenne", "solinas", "montgomery", "barrett")
FUNCTIONS = ("mul", "sqr", "add", "sub", "from_bytes", "to_bytes")
GCD_KERNELS = ("gcd_steps", "gcd_combine_integers", "gcd_combine_elements", "gcd_reduce")
FULL_SIZE = ("curve25519", "p256")


def subjects() -> Iterator[tuple[Subject, int]]:
    """Each with its share of the mutants."""
    for target, (near_power, sparse, dense) in PRIMES.items():
        for reduction, prime in zip(REDUCTIONS, (near_power, sparse, dense, dense), strict=True):
            yield Subject(prime, target, Options(reduction=reduction, functions=FUNCTIONS)), 58
    for target in PRIMES:
        yield Subject("mote159", target, Options(functions=("inv", "sqrt", "scalarmult"))), 15
        yield (
            Subject(PRIMES[target][2], target, Options(inversion="gcd", functions=("inv",)), GCD_KERNELS),
            20,
        )
        for spec in FULL_SIZE:
            yield Subject(spec, target, Options(functions=("mul", "sqr"))), 12
