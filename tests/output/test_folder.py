import errno
import os

import pytest

from fieldgen.errors import InputError
from fieldgen.output.folder import check_writable, read_manifest, write_files

NEW = {"fg.S": "new code\n", "fg.h": "new header\n", "fg.json": "{}\n"}
OLD = {"fg.S": "old code\n", "fg.json": "old manifest\n", "notes.txt": "mine\n"}


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def fail_at_rename(monkeypatch, number, error, after):
    rename, calls = os.replace, iter(range(100))

    def replace(source, destination):
        failing = next(calls) == number
        try:
            if after or not failing:
                rename(source, destination)
        finally:
            if failing:
                raise error

    monkeypatch.setattr(os, "replace", replace)


def test_other_files_are_left_alone(tmp_path):
    write_files(tmp_path, OLD)
    write_files(tmp_path, NEW)
    assert contents(tmp_path) == OLD | NEW


@pytest.mark.parametrize("after", [False, True])
@pytest.mark.parametrize("number", range(6))
def test_ctrl_c_around_any_rename_restores_the_folder(tmp_path, monkeypatch, number, after):
    write_files(tmp_path, OLD)
    fail_at_rename(monkeypatch, number, KeyboardInterrupt(), after)
    with pytest.raises(KeyboardInterrupt):
        write_files(tmp_path, NEW)
    assert contents(tmp_path) == OLD


def test_a_full_disk_leaves_no_new_folder(tmp_path, monkeypatch):
    fail_at_rename(monkeypatch, 3, OSError(errno.ENOSPC, "No space left on device"), after=False)
    with pytest.raises(InputError, match="No space left"):
        write_files(tmp_path / "new" / "deeper", NEW)
    assert contents(tmp_path) == {}


def test_a_folder_in_the_way_is_kept(tmp_path):
    write_files(tmp_path / "fg.h", OLD)
    with pytest.raises(InputError, match="it is a folder"):
        write_files(tmp_path, NEW)
    assert os.listdir(tmp_path) == ["fg.h"]
    assert contents(tmp_path / "fg.h") == OLD


def test_a_file_in_the_way_is_found_before_any_work(tmp_path):
    write_files(tmp_path, OLD)
    with pytest.raises(InputError, match=r"notes\.txt is not a folder"):
        check_writable(tmp_path / "notes.txt" / "out")


def test_the_prefix_is_needed_only_among_several(tmp_path):
    with pytest.raises(InputError, match="holds no manifest"):
        read_manifest(tmp_path, None)
    write_files(tmp_path, NEW | {"package.json": "{}"})
    assert read_manifest(tmp_path, None) == (tmp_path / "fg.json", {})
    write_files(tmp_path, {"other.S": "", "other.json": '{"format": 1}'})
    assert read_manifest(tmp_path, "other")[1] == {"format": 1}
    with pytest.raises(InputError, match="holds fg, other: choose one with --prefix"):
        read_manifest(tmp_path, None)
    with pytest.raises(InputError, match="not the prefix 'third'"):
        read_manifest(tmp_path, "third")
