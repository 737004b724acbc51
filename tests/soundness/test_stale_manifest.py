"""Verdicts come from the code as it is now, whatever the manifest records."""

import json

from support.outputs import generated

import fieldgen


def test_verdicts_in_a_saved_report_are_replaced(tmp_path):
    output = generated("2^61 - 1", "cortex-m0", functions=("add", "sub"))
    output.write(tmp_path)
    for assembly, assurance in (
        (output.assembly, "proved"),
        (output.assembly.replace("adcs ", "adds "), "failed"),
        (output.assembly, "proved"),
    ):
        (tmp_path / "fg.S").write_text(assembly)
        report = fieldgen.verify(tmp_path)
        (tmp_path / "fg.json").write_text(json.dumps(report | {"dropped": ["sub"]}))
        entry = report["functions"]["add"]
        assert (entry["assurance"], "failures" in entry) == (assurance, assurance == "failed")
        assert "dropped" not in report
