import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support.outputs import generated

import fieldgen
from fieldgen.benchmark import benchmark_pairs
from fieldgen.spec.baselines import baselines

P = 2**61 - 1


@pytest.fixture
def output(cli):
    output = generated(P, "cortex-m0")
    output.write("out")
    return output


@pytest.mark.parametrize(
    ("arguments", "results"),
    [
        (["mul", "3", "5"], ["0xf"]),
        (["fg_add", "2^60", "0x1000 0000 0000 0000"], ["0x1"]),
        (["is_zero", "0"], ["0x1"]),
        (["sqrt", "9"], [hex(P - 3), "returned: 1"]),
        (["cswap", "1", "2", "1"], ["0x2", "0x1"]),
        (["to_bytes", "258"], ["0201000000000000"]),
        (["from_bytes_be", "00000000 00000102"], ["0x102"]),
    ],
)
def test_run_prints_results_then_cycles_and_stack(cli, output, arguments, results):
    figures = output.manifest["functions"][arguments[0].removeprefix("fg_")]
    expected = [*results, f"cycles: {figures['cycles']}", f"stack: {figures['stack_bytes']} bytes"]
    assert cli("run", "out", *arguments).out.splitlines() == expected


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["run", "out", "mull", "3", "5"], "Did you mean mul"),
        (["run", "out", "mul", "3"], "mul"),
        (["run", "out", "mul", "3", "five"], "'five' is not a number"),
        (["run", "out", "from_bytes", "123"], "two hex digits"),
        (["run", "out", "scalarmult_base", "00"], "scalarmult_base"),
        (["run", "elsewhere", "one"], "not a folder"),
        (["verify", "."], "holds no manifest"),
        (["verify", "out", "--elf", "missing.elf"], "missing.elf"),
    ],
)
def test_bad_input_exits_2(cli, output, arguments, cause):
    done = cli(*arguments)
    assert (done.status, done.out) == (2, "")
    assert cause in done.err


@pytest.mark.parametrize("text", ["", "[]", "{}", '{"format": 1, "functions": 7}'])
def test_a_damaged_manifest_exits_2(cli, output, text):
    Path("out/fg.json").write_text(text)
    assert (cli("verify", "out").status, cli("run", "out", "one").status) == (2, 2)


def test_verify_judges_the_code_as_it_is_now(cli):
    output = generated(P, "cortex-m0", functions=("add", "sub"))
    output.write("out")
    edited = output.assembly.replace("fg_sub:\n", "fg_sub:\n mov r8, r8\n")
    Path("out/fg.S").write_text(edited.replace("fg_add:\n", "fg_add:\n movs r2, r1\n"))
    done = cli("verify", "out", "--json")
    functions = json.loads(done.out)["functions"]
    assert (done.status, functions["add"]["assurance"], functions["sub"]["assurance"]) == (
        1,
        "failed",
        "proved",
    )
    assert functions["sub"]["cycles"] == output.manifest["functions"]["sub"]["cycles"] + 1
    command = re.search(r"to reproduce: fieldgen (.*)", done.err)[1].split()
    assert int(cli(*command).out.split()[0], 16) != (int(command[3], 0) + int(command[4], 0)) % P


def test_the_python_api(tmp_path):
    options = fieldgen.Options(functions=("mul",))
    output = fieldgen.generate(fieldgen.load_spec(P), fieldgen.load_target("msp430f5529"), options)
    output.write(tmp_path)
    assert fieldgen.verify(tmp_path) == output.manifest
    assert fieldgen.run(tmp_path, "mul", [P - 1, 2]).results == {"r": P - 2}


def test_help_loads_neither_the_compiler_nor_the_checker():
    code = "import sys, fieldgen.cli; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.split()
    assert "fieldgen.cli" in loaded
    assert not {"fieldgen.plan", "fieldgen_verify", "sympy", "z3"} & set(loaded)


@pytest.mark.parametrize("command", [[], ["generate"], ["verify"], ["run"], ["bench"], ["info"]])
def test_help_has_examples(cli, command):
    assert re.search(rf"Examples:\n +fieldgen {''.join(command)}", cli(*command, "--help").out)


def test_list(cli):
    assert {"curve448", "sidh-p434", "msp430fr5969", "secp256r1,"} <= set(cli("list").out.split())


def test_info_says_which_reductions_apply(cli):
    text = cli("info", "P-256").out
    assert "2^256 - 2^224 + 2^192 + 2^96 - 1" in text
    assert re.search(r"^a +-3$", text, re.MULTILINE)
    assert len(re.findall(r"pseudo-mersenne +does not apply: \w", text)) == 3
    assert len(re.findall(r"montgomery +applies", text)) == 3


def test_bench_sets_our_figures_beside_the_baseline(cli):
    ours = generated("mote159", "msp430f1611", selftest=True).manifest["functions"]["mul"]["cycles"]
    text = cli("bench", "mote159", "-t", "msp430f1611").out
    assert re.search(rf"mul +{ours:,} +1,828 +{ours / 1828:.2f} +published +Liu et al", text)


def test_bench_takes_a_prime_with_no_baseline(cli, output):
    (result,) = json.loads(cli("bench", P, "-t", "cortex-m0", "--json").out)["results"]
    assert (result["spec"], result["baselines"]) == ("2^61 - 1", [])
    assert result["functions"]["inv"].items() < output.manifest["functions"]["inv"].items()


def test_the_default_bench_covers_every_baseline_and_the_three_curves():
    pairs = {(spec.name, target.name) for spec, target in benchmark_pairs([], [])}
    assert pairs > {(baseline.spec, target) for baseline in baselines() for target in baseline.targets}
    assert ("brainpoolp256r1", "atmega2560") in pairs
