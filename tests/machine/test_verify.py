"""`verify` on generated files as people edit them."""

import re

import pytest
from fieldgen_verify import BadInput, run, verify
from support.machines import edited, function
from support.outputs import generated

DEVICES = ["atmega2560", "msp430f1611", "cortex-m0plus"]
PRIME = "2^64 - 59"
ADD = "fg_add"
WITH_CARRY = {
    "atmega2560": ("adc ", "add "),
    "msp430f1611": ("addc ", "add "),
    "cortex-m0plus": ("adcs ", "adds "),
}


def field(device):
    """Only leaf functions, so that each holds its own body."""
    return generated(PRIME, device, functions=("add", "sub", "is_zero"))


def verify_add(device, edit, **options):
    output = field(device)
    assembly = edited(output.assembly, ADD, edit)
    return assembly, verify(assembly, output.manifest, only={"add"}, jobs=1, **options)


def test_untouched_code_is_proved_with_the_figures_of_the_generator():
    output, messages = field("cortex-m0plus"), []
    report = verify(output.assembly, output.manifest, jobs=2, progress=messages.append)
    assert report.ok
    for name, entry in output.manifest["functions"].items():
        found = report.functions[name]
        assert found.assurance == "proved"
        assert (found.cycles, found.code_bytes, found.stack_bytes) == (
            entry["cycles"],
            entry["code_bytes"],
            entry["stack_bytes"],
        )
        assert any(message.endswith(f"{name}: proved") for message in messages)


@pytest.mark.parametrize("device", DEVICES)
def test_added_no_ops_prove_and_are_counted(device):
    _, report = verify_add(device, lambda body: "nop\nagain: nop\n" + body)
    before, after = field(device).manifest["functions"]["add"], report.functions["add"]
    assert (after.assurance, after.cycles, after.code_bytes) == (
        "proved",
        before["cycles"] + 2,
        before["code_bytes"] + 4,
    )


@pytest.mark.parametrize(
    ("device", "one", "other"), [("atmega2560", "r18", "r19"), ("msp430f1611", "r11", "r15")]
)
def test_renamed_registers_prove(device, one, other):
    swapped = {one: other, other: one}
    _, report = verify_add(
        device, lambda body: re.sub(rf"\b({one}|{other})\b", lambda m: swapped[m[0]], body)
    )
    assert report.functions["add"].assurance == "proved"


@pytest.mark.parametrize(
    ("device", "wrapper", "cycles"),
    [
        ("atmega2560", "call original; ret", 10),
        ("atmega2560", "jmp original", 3),
        ("msp430f1611", "call #original; ret", 8),
        ("cortex-m0plus", "push {r4, lr}; bl original; pop {r4, pc}", 11),
    ],
)
def test_a_wrapper_that_calls_the_original_proves(device, wrapper, cycles):
    output = field(device)
    assembly = re.sub(rf"\b{ADD}\b", "original", output.assembly) + function(ADD, wrapper)
    found = verify(assembly, output.manifest, only={"add"}, jobs=1).functions["add"]
    assert (found.assurance, found.cycles) == (
        "proved",
        output.manifest["functions"]["add"]["cycles"] + cycles,
    )


def test_a_helper_with_no_symbol_of_its_own_proves_and_is_counted():
    output = field("msp430f1611")
    assembly = edited(output.assembly, ADD, lambda body: "call #.Lhelper\n" + body) + ".text\n.Lhelper: ret\n"
    found = verify(assembly, output.manifest, only={"add"}, jobs=1).functions["add"]
    assert (found.assurance, found.code_bytes) == (
        "proved",
        output.manifest["functions"]["add"]["code_bytes"] + 6,
    )


def test_reordered_instructions_prove():
    def reorder(body):
        return re.sub(
            r"( +push +(r\d+)\n)( +push +(r\d+)\n)(.*)( +pop +\4\n)( +pop +\2\n)",
            r"\3\1\5\7\6",
            body,
            count=1,
            flags=re.DOTALL,
        )

    assert verify_add("msp430f1611", reorder)[1].ok


@pytest.mark.parametrize("device", DEVICES)
def test_a_dropped_carry_is_wrong_and_run_reproduces_it(device):
    assembly, report = verify_add(device, lambda body: body.replace(*WITH_CARRY[device], 1))
    (failure,) = report.failures
    assert (failure.function, failure.verdict, report.functions["add"].assurance) == (
        "add",
        "wrong",
        "failed",
    )
    assert "r = a + b" in str(failure) and "fieldgen run DIR add 0x" in str(failure)
    manifest = field(device).manifest
    a, b = (int(value, 16) for value in failure.counterexample)
    assert run(assembly, manifest, "add", failure.counterexample).results["r"] != (a + b) % int(
        manifest["prime"], 16
    )


def test_a_fault_that_needs_aliasing_is_reproduced_with_it():
    early_store = "movs r3, #0\nstr r3, [r0]\n"
    assembly, report = verify_add("cortex-m0plus", lambda body: early_store + body)
    (failure,) = report.failures
    *values, sharing = failure.counterexample
    assert sharing in ("a=r", "b=r")
    manifest = field("cortex-m0plus").manifest
    assert (
        run(assembly, manifest, "add", values).results
        != run(assembly, manifest, "add", [*values, sharing]).results
    )


@pytest.mark.parametrize("device", DEVICES)
def test_an_unmodelled_instruction_is_not_proved_and_its_line_is_named(device):
    instruction = {"atmega2560": "sleep", "msp430f1611": "dadd r11, r11", "cortex-m0plus": "wfi"}[device]
    assembly, report = verify_add(device, lambda body: f"nop\n{instruction}\n{body}")
    (failure,) = report.failures
    assert (failure.verdict, failure.place) == ("unproved", f"{ADD}+0x2")
    assert assembly.splitlines()[failure.line - 1] == failure.source == instruction
    assert "could not prove" in str(failure) and "wrong" not in str(failure)


def test_lines_are_found_above_64_kb_on_an_avr():
    output = field("atmega2560")
    padding = '.section .progmem.padding,"a"\n.space 70000\n'
    assembly = padding + edited(output.assembly, ADD, lambda body: f"nop\nsei\n{body}")
    (failure,) = verify(assembly, output.manifest, only={"add"}, jobs=1).failures
    assert (failure.verdict, failure.check, failure.source) == ("unsafe", "interrupt state", "sei")


def test_a_function_that_calls_a_failed_kernel_fails_too():
    output = generated(PRIME, "cortex-m0plus")
    assembly = edited(output.assembly, "fg_k_sqr", lambda body: body.replace("adcs ", "adds ", 1))
    report = verify(assembly, output.manifest, only={"sqr", "inv"}, jobs=1, execute=False)
    assert report.kernels["sqr"].assurance == report.functions["inv"].assurance == "failed"
    assert "k_sqr" in str(report.functions["inv"].failures[0])


def test_a_missing_function_fails():
    output = field("cortex-m0plus")
    report = verify(output.assembly.replace(ADD, "other"), output.manifest, only={"add"}, jobs=1)
    assert [failure.check for failure in report.failures] == ["missing function"]


def test_the_manifest_cannot_hide_a_function_or_change_its_figures():
    output = field("cortex-m0plus")
    manifest = output.manifest | {"functions": {"sub": {"cycles": 1, "symbol": ADD}}}
    report = verify(output.assembly, manifest, jobs=1)
    assert report.functions.keys() == {"add", "sub", "is_zero"}
    assert report.functions["sub"].cycles == output.manifest["functions"]["sub"]["cycles"]


def test_text_that_does_not_assemble_is_refused_with_its_line():
    output = field("atmega2560")
    with pytest.raises(BadInput, match=r"does not assemble:\nline 1:"):
        verify("frobnicate r1\n" + output.assembly, output.manifest)
