import pytest

import fieldgen
from fieldgen import InputError

PRIME = "2^127 - 1"


def on_flash(size, tmp_path):
    path = tmp_path / "small.toml"
    path.write_text(f'extends = "cortex-m0plus"\n[memory]\nflash = {size}\n')
    return fieldgen.generate(PRIME, path, verify=False).manifest


def test_a_file_that_is_too_large_shrinks_and_says_so(tmp_path):
    roomy = on_flash(65536, tmp_path)
    tight = on_flash(roomy["file_bytes"] * 3 // 4, tmp_path)
    assert roomy["notes"] == []
    assert tight["file_bytes"] <= roomy["file_bytes"] * 3 // 4
    assert f"at first the code takes {roomy['file_bytes']:,} bytes" in tight["notes"][0]


def test_one_that_cannot_fit_is_refused_with_the_sizes(tmp_path):
    with pytest.raises(InputError, match=r"the code takes [\d,]+ bytes, and small has 1,024 of flash"):
        on_flash(1024, tmp_path)
