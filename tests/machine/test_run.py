import pytest
from fieldgen_verify import BadInput, run
from support.outputs import generated

P = 2**159 - 91


def run_on(device, function, *values, spec="mote159"):
    output = generated(spec, device)
    return run(output.assembly, output.manifest, function, values), output.manifest["functions"].get(function)


@pytest.mark.parametrize("device", ["atmega2560", "msp430f1611", "cortex-m0plus"])
@pytest.mark.parametrize(("function", "values", "result"), [("mul", (3, "0x5"), 15), ("inv", (-2,), P // 2)])
def test_results_are_ordinary_integers_and_the_figures_are_exact(device, function, values, result):
    outcome, entry = run_on(device, function, *values)
    assert (outcome.results, outcome.returned) == ({"r": result}, None)
    assert (outcome.cycles, outcome.stack_bytes) == (entry["cycles"], entry["stack_bytes"])


def test_byte_strings_keep_their_order():
    assert run_on("cortex-m0plus", "to_bytes_be", 0x0102)[0].results == {"out": bytes(18) + b"\1\2"}
    assert run_on("cortex-m0plus", "from_bytes", "0102" + "00" * 18)[0].results == {"r": 0x0201}


def test_a_refusal_returns_minus_one():
    outcome, _ = run_on("cortex-m0plus", "scalarmult", bytes(20), bytes(20))
    assert (outcome.results, outcome.returned) == ({"out": bytes(20)}, -1)


def test_a_kernel_can_be_run():
    assert run_on("atmega2560", "k_sqr", 12)[0].results == {"r": 144}


@pytest.mark.parametrize(
    ("function", "values", "cause"),
    [
        ("cube", (1,), "no function cube"),
        ("mul", (1,), r"takes 2 value\(s\) \(a, b\), but got 1"),
        ("mul", (1, b"\1"), "b must be an integer"),
        ("from_bytes", (b"\1",), "20 bytes .* but has 1"),
        ("from_bytes", ("xyz",), "40 hex digits"),
        ("int_sqr", (1 << 160,), r"from 0 to 2\^160 - 1"),
        ("int_sqr", (1, "a=r"), "cannot be shared"),
    ],
)
def test_bad_values_are_refused(function, values, cause):
    with pytest.raises(BadInput, match=cause):
        run_on("cortex-m0plus", function, *values)
