import json
import os
import re
import shlex
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import fieldgen.api

SMALL = ("generate", "2^61 - 1", "-t", "cortex-m0plus", "--functions", "add,mul")


def snapshot(folder="out"):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def test_results_go_to_stdout_and_progress_to_stderr(cli):
    done = cli(*SMALL, "--json")
    manifest = json.loads(done.out)
    assert (done.status, sorted(snapshot())) == (0, ["fg.S", "fg.h", "fg.json"])
    assert done.err
    assert manifest == json.loads(snapshot()["fg.json"]) == json.loads(cli("verify", "out", "--json").out)
    assert {name: entry["assurance"] for name, entry in manifest["functions"].items()} == {
        "add": "proved",
        "mul": "proved",
    }


def test_no_verify_changes_only_the_assurance(cli):
    cli(*SMALL)
    cli(*SMALL, "--no-verify", "-o", "quick")
    assert snapshot("quick") != snapshot()
    assert snapshot("quick") == {
        name: data.replace(b'"proved"', b'"unchecked"') for name, data in snapshot().items()
    }


def test_the_manifest_says_what_is_proved_of_a_function_made_of_calls(cli):
    arguments = ("generate", "251", "-t", "cortex-m0", "--functions", "inv")
    assert json.loads(cli(*arguments, "--json").out)["assurance"]["inv"].startswith("Proved: ")
    assert cli(*arguments, "--check").status == 0


def test_output_does_not_depend_on_hash_order_or_folder(tmp_path):
    for seed in "12":
        arguments = ["generate", "2^31 - 1", "-t", "atmega328p", "--no-verify", "-o", tmp_path / seed]
        environment = os.environ | {"PYTHONHASHSEED": seed}
        subprocess.run([sys.executable, "-m", "fieldgen", *arguments], env=environment, check=True)
    assert snapshot(tmp_path / "1") == snapshot(tmp_path / "2")


@pytest.mark.parametrize(
    "arguments",
    [
        SMALL[1:],
        ("POLY1305", "-t", "cortex-m0", "--functions", "add", "--reserve", "R9", "--prefix", "mac"),
        ("65521", "-t", "msp430f5529", "--large-model", "--no-interrupt-masking", "--selftest"),
        ("mes données/clé.toml", "-t", "mes données/carte.toml", "--reduction", "montgomery"),
    ],
)
def test_the_command_in_the_opening_lines_regenerates_the_files(cli, monkeypatch, arguments):
    Path("mes données").mkdir()
    Path("mes données/clé.toml").write_text("prime = 65521")
    Path("mes données/carte.toml").write_text('extends = "cortex-m0"\ncycles.multiply = 32')
    assert cli("generate", *arguments, "--no-verify").status == 0
    monkeypatch.chdir("out")
    before = snapshot(".")
    (assembly,) = Path().glob("*.S")
    program, *again = shlex.split(assembly.read_text().splitlines()[1].removeprefix("//"))
    assembly.unlink()
    assert (program, cli(*again, "--no-verify").status) == ("fieldgen", 0)
    assert snapshot(".") == before
    assert not any(b"mes donn" in data for data in before.values())


def test_check_finds_stale_files_and_writes_nothing(cli):
    assert "fg.S is missing" in cli(*SMALL, "--check").err
    assert not Path("out").exists()
    cli(*SMALL)
    assert cli(*SMALL, "--check").status == 0
    Path("out/fg.json").unlink()
    Path("out/fg.h").write_bytes(snapshot()["fg.h"].replace(b"\n", b"\r\n"))
    assert cli(*SMALL, "--check").status == 0
    Path("out/fg.S").write_text("// edited")
    stale = cli(*SMALL, "--check")
    assert (stale.status, snapshot()["fg.S"]) == (1, b"// edited")
    assert "fg.S differs" in stale.err


def drop_a_carry(output):
    return replace(output, assembly=output.assembly.replace("adcs", "adds"))


def miscount(output):
    output.manifest["functions"]["mul"]["cycles"] += 1
    return output


def interrupt(_output):
    raise KeyboardInterrupt


@pytest.mark.parametrize(
    ("fault", "status", "message"),
    [(drop_a_carry, 1, "did not pass"), (miscount, 1, "fg_mul: cycles measured"), (interrupt, 130, "")],
)
def test_a_failed_run_leaves_the_folder_as_it_was(cli, monkeypatch, fault, status, message):
    cli("generate", "251", "-t", "cortex-m0", "--functions", "add", "--no-verify")
    before, render = snapshot(), fieldgen.api.render
    monkeypatch.setattr(fieldgen.api, "render", lambda *arguments: fault(render(*arguments)))
    done = cli(*SMALL)
    assert (done.status, done.out, snapshot()) == (status, "", before)
    assert message in done.err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["curve2551", "-t", "cortex-m0"], "Did you mean curve25519"),
        (["p256", "-t", "msp430f552"], "Did you mean msp430f5529"),
        (["9^9^9^9", "-t", "cortex-m0"], "too large"),
        (["p256", "-t", "cortex-m0", "--prefix", "my-curve"], "not a C identifier"),
        (["p256", "-t", "cortex-m0", "--method", "comba"], "product-scanning"),
        (["p256-scalar", "-t", "cortex-m0", "--reduction", "pseudo-mersenne"], "pseudo-mersenne"),
        (["p256"], "--target"),
    ],
)
def test_bad_input_names_its_cause_and_writes_nothing(cli, arguments, cause):
    done = cli("generate", *arguments)
    assert (done.status, done.out, os.listdir()) == (2, "", [])
    assert cause in done.err


def test_names_in_files_stay_text(cli):
    text = r'"*/ \"\n#error out \\"'
    Path("spec.toml").write_text(f"name = {text}\nprime = 251")
    Path("board.toml").write_text(f'extends = "atmega328p"\nname = {text}\ndescription = {text}')
    assert (
        cli("generate", "spec.toml", "-t", "board.toml", "--prefix", "fg", "--functions", "add").status == 0
    )
    for name in ("fg.S", "fg.h"):
        assert not re.search(rb"#error out|\*/|\\\n", snapshot()[name])
