"""A seeded sample of the mutation campaign."""

import pytest
from fieldgen_verify import run, verify
from fieldgen_verify.checker import Checker
from support.outputs import generated

from fieldgen import Options
from tools.mutation import campaign
from tools.mutation.campaign import ESCAPED, KINDS, TRAP, UNPROVED, Campaign, Subject
from tools.mutation.subjects import subjects
from tools.mutation.traps import with_trap

# One of each target and reduction by default, and the other pairs and the composed functions in the sweep.
SAMPLE = [
    pytest.param(
        subject,
        id=f"{subject.target}-{subject.options.reduction or subject.spec}",
        marks=() if index in (0, 5, 10, 15) else pytest.mark.sweep,
    )
    for index, (subject, _) in enumerate(subjects())
    if subject.spec != "curve25519"
]


@pytest.mark.parametrize("subject", SAMPLE)
def test_no_wrong_mutant_is_accepted(subject):
    verdicts = list(Campaign(subject, seed=1).verdicts(len(KINDS)))
    assert [verdict for verdict in verdicts if verdict.outcome == ESCAPED] == []
    assert any(verdict.outcome.startswith("rejected") for verdict in verdicts)


@pytest.mark.parametrize("device", ["atmega2560", "msp430f1611", "cortex-m0plus"])
def test_the_proof_alone_rejects_a_mul_that_is_wrong_for_one_low_word(device):
    output, trigger = generated("2^64 - 59", device), 0x9E3779B9
    family = output.manifest["target_description"]["family"]
    assembly = with_trap(output.assembly, family, "fg_mul", trigger)
    for a, error in ((trigger, 1), (trigger ^ 1 << 31, 0)):
        assert run(assembly, output.manifest, "mul", [a, 2]).results == {"r": 2 * a + error}
    report = verify(assembly, output.manifest, only={"mul"}, jobs=1, execute=False)
    assert [(failure.function, failure.check) for failure in report.failures] == [("mul", "arithmetic")]


def test_the_campaign_notices_a_prover_that_accepts_everything(monkeypatch):
    subject = Subject("2^64 - 59", "cortex-m0plus", Options(functions=("add",)))
    honest = {verdict.kind: verdict.outcome for verdict in Campaign(subject, seed=1).verdicts(len(KINDS))}
    monkeypatch.setattr(Checker, "_prove", lambda *arguments: "proved")
    monkeypatch.setattr(campaign, "LEAF_RUNS", 40)
    broken = {verdict.kind: verdict.outcome for verdict in Campaign(subject, seed=1).verdicts(len(KINDS))}
    for kind in ("inverted carry", TRAP):
        assert (honest[kind], broken[kind]) == (UNPROVED, ESCAPED)
