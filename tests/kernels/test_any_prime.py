"""Random primes, with random ways to multiply and reduce, on every kind of CPU and multiplier."""

import random

import fieldgen_verify
import pytest
from fieldgen_verify.safety.function import check_safety
from fieldgen_verify.testing.trials import first_mismatch
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from support import primes
from support.machines import loaded

import fieldgen
from fieldgen.output.manifest import FIGURES
from fieldgen.output.render import render
from fieldgen.plan.build import ModuleBuilder
from fieldgen.plan.choices import Decisions
from fieldgen.spec.request import FUNCTIONS, Request

TARGETS = ["atmega2560", "msp430f1611", "msp430f5529", "cortex-m0"]
STRAIGHT_LINE = tuple(
    name for name in FUNCTIONS if name not in ("inv", "sqrt", "scalarmult", "scalarmult_base")
)


def examples(count):
    return settings(
        max_examples=count,
        derandomize=True,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )


def assert_random_choices_compute_rightly(data, device, fewest_words, most_words):
    target = fieldgen.load_target(device)
    spec = fieldgen.load_spec(data.draw(primes.primes(target.word_bits, fewest_words, most_words), "prime"))
    request = Request.checked(spec, target, fieldgen.Options(functions=STRAIGHT_LINE))
    builder = ModuleBuilder(request)
    module = builder.assembled(Decisions(data.draw(primes.choices(builder.space), "choices"))).module
    output = render(module, spec, target, request.options)
    program, manifest = loaded(output)

    for name, counted in output.manifest["functions"].items():
        routine = manifest.public_routines[name]
        cost = check_safety(
            program, routine.symbol, routine.contract, public=True, public_entries=set(), cycle_limit=10**6
        )
        assert [getattr(cost, figure) for figure in FIGURES] == [counted[figure] for figure in FIGURES]
        assert first_mismatch(program, manifest, routine, 12) is None


@pytest.mark.parametrize("device", TARGETS)
@examples(6)
@given(data=st.data())
def test_short_primes_compute_rightly_with_any_choices(device, data):
    assert_random_choices_compute_rightly(data, device, 1, 6)


@pytest.mark.sweep
@pytest.mark.parametrize("device", TARGETS)
@examples(6)
@given(data=st.data())
def test_longer_primes_compute_rightly_with_any_choices(device, data):
    assert_random_choices_compute_rightly(data, device, 6, 17)


@pytest.mark.sweep
@pytest.mark.parametrize("device", TARGETS)
@pytest.mark.parametrize("kind", primes.KINDS)
def test_the_default_proves_the_whole_field(kind, device):
    word_bits, rng = fieldgen.load_target(device).word_bits, random.Random(f"{kind} {device}")
    prime = primes.random_prime(rng, kind, word_bits, rng.randint(1, 6))
    output = fieldgen.generate(prime, device, verify=False)

    functions = fieldgen_verify.verify(output.assembly, output.manifest, jobs=1).functions

    assert {name for name, found in functions.items() if found.assurance == "proved"} == set(STRAIGHT_LINE)
    assert (functions["inv"].assurance, functions["sqrt"].assurance) == ("composed", "composed")


@pytest.mark.parametrize(
    "prime",
    [
        pytest.param(2**112 - 75, id="a top word of 17 bits, whose upper half is one bit"),
        pytest.param(0xFFFFFFFFFFFFFFFFFF4880022AE3F5EA31CB, id="all-ones words among dense ones"),
    ],
)
def test_awkward_primes_are_proved_on_the_cortex_m0(prime):
    options = fieldgen.Options(functions=("mul", "sqr"))

    functions = fieldgen.generate(prime, "cortex-m0", options).manifest["functions"]

    assert [entry["assurance"] for entry in functions.values()] == ["proved", "proved"]
