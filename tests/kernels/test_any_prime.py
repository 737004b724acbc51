"""Random primes, with random ways to multiply and reduce, on every kind of CPU and multiplier."""

import fieldgen_verify
import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from support import primes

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


def assert_random_choices_are_proved(data, device, fewest_words, most_words):
    target = fieldgen.load_target(device)
    spec = fieldgen.load_spec(data.draw(primes.primes(target.word_bits, fewest_words, most_words), "prime"))
    request = Request.checked(spec, target, fieldgen.Options(functions=STRAIGHT_LINE))
    builder = ModuleBuilder(request)
    module = builder.assembled(Decisions(data.draw(primes.choices(builder.space), "choices"))).module
    output = render(module, spec, target, request.options)

    report = fieldgen_verify.verify(output.assembly, output.manifest, jobs=1)

    assert [str(failure) for failure in report.failures] == []
    for name, counted in output.manifest["functions"].items():
        found = report.functions[name]
        assert found.assurance == "proved"
        assert [getattr(found, figure) for figure in FIGURES] == [counted[figure] for figure in FIGURES]


@pytest.mark.parametrize("device", TARGETS)
@examples(5)
@given(data=st.data())
def test_short_primes_are_proved_with_any_choices(device, data):
    assert_random_choices_are_proved(data, device, 1, 5)


@pytest.mark.sweep
@pytest.mark.parametrize("device", TARGETS)
@examples(8)
@given(data=st.data())
def test_longer_primes_are_proved_with_any_choices(device, data):
    assert_random_choices_are_proved(data, device, 4, 11)


@pytest.mark.sweep
@pytest.mark.parametrize("device", TARGETS)
@examples(3)
@given(data=st.data())
def test_the_default_proves_the_whole_field(device, data):
    word_bits = fieldgen.load_target(device).word_bits
    prime = data.draw(primes.primes(word_bits, 1, 128 // word_bits))

    functions = fieldgen.generate(prime, device).manifest["functions"]

    assert {name for name, entry in functions.items() if entry["assurance"] == "proved"} == set(STRAIGHT_LINE)
    assert functions["inv"]["assurance"] == "composed"
