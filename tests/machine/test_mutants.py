"""A seeded sample of the mutation campaign."""

from random import Random

import pytest
from fieldgen_verify import run
from fieldgen_verify.checker import Checker
from fieldgen_verify.program import Program
from fieldgen_verify.safety.function import check_safety
from fieldgen_verify.testing.trials import first_mismatch
from support.machines import loaded
from support.outputs import generated

from fieldgen import Options
from tools.mutation import campaign
from tools.mutation.campaign import ESCAPED, KINDS, TRAP, UNPROVED, Campaign, Subject
from tools.mutation.edits import EDITS, patched
from tools.mutation.subjects import FULL_SIZE, subjects
from tools.mutation.traps import with_trap

# One of each target and reduction by default, and the other pairs and the composed functions in the sweep.
SAMPLE = [
    pytest.param(
        subject,
        id=f"{subject.target}-{subject.options.reduction or subject.spec}",
        marks=() if index in (0, 5, 10, 15) else pytest.mark.sweep,
    )
    for index, (subject, _) in enumerate(subjects())
    if subject.spec not in FULL_SIZE
]


@pytest.mark.parametrize("subject", SAMPLE)
def test_no_wrong_mutant_is_accepted(subject):
    verdicts = list(Campaign(subject, seed=1).verdicts(len(KINDS)))
    assert [verdict for verdict in verdicts if verdict.outcome == ESCAPED] == []
    assert any(verdict.outcome.startswith("rejected") for verdict in verdicts)


MULTIPLIERS = pytest.mark.parametrize(
    ("spec", "device"),
    [
        *(("2^64 - 59", device) for device in ("atmega2560", "msp430f1611", "cortex-m0plus")),
        *(
            pytest.param("curve25519", device, marks=pytest.mark.sweep)
            for device in ("atmega2560", "msp430fr5969", "cortex-m0plus")
        ),
    ],
)


def proof_of_mul(program, manifest):
    routine = manifest.public_routines["mul"]
    return Checker(program, manifest, None, execute=False).check([routine], {})[routine]


@MULTIPLIERS
def test_the_proof_alone_rejects_a_mul_that_is_wrong_for_a_single_operand(spec, device):
    output = generated(spec, device)
    _, manifest = loaded(output)
    size, target = manifest.element_bytes, manifest.target_description
    trigger = Random(1).getrandbits(8 * size - 4)
    symbol = manifest.public_routines["mul"].symbol
    assembly = with_trap(output.assembly, target.family, symbol, trigger.to_bytes(size, "little"))
    for a, error in ((trigger, 1), (trigger + 1, 0)):
        assert run(assembly, output.manifest, "mul", [a, 2]).results == {"r": 2 * a + error}
    (failure,) = proof_of_mul(Program.assemble(assembly, target), manifest).failures
    assert failure.check == "arithmetic"


@MULTIPLIERS
def test_the_proof_alone_rejects_a_mul_with_a_dropped_carry(spec, device):
    program, manifest = loaded(generated(spec, device))
    routine = manifest.public_routines["mul"]
    check_safety(program, routine.symbol, routine.contract)
    executed = list(program.decoded.values())
    edits = (
        (each.address, EDITS["dropped carry"](program, each, None)) for each in executed[len(executed) // 2 :]
    )
    mutants = (patched(program, address, words) for address, words in edits if words)
    wrong = next(mutant for mutant in mutants if first_mismatch(mutant, manifest, routine, 40))
    (failure,) = proof_of_mul(wrong, manifest).failures
    assert failure.check == "arithmetic"


def test_the_campaign_notices_a_prover_that_accepts_everything(monkeypatch):
    subject = Subject("2^64 - 59", "cortex-m0plus", Options(functions=("add",)))
    honest = {verdict.kind: verdict.outcome for verdict in Campaign(subject, seed=1).verdicts(len(KINDS))}
    monkeypatch.setattr(Checker, "_prove", lambda *arguments: "proved")
    monkeypatch.setattr(campaign, "LEAF_RUNS", 40)
    broken = {verdict.kind: verdict.outcome for verdict in Campaign(subject, seed=1).verdicts(len(KINDS))}
    for kind in ("inverted carry", TRAP):
        assert (honest[kind], broken[kind]) == (UNPROVED, ESCAPED)
