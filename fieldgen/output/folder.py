"""Change a few files of a folder all together, or not at all."""

import os
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from fieldgen.errors import InputError


def check_writable(folder: Path) -> None:
    """Fail now, rather than after minutes of work."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not nearest.is_dir():
        raise InputError(f"cannot write to {folder}: {nearest} is not a folder")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise InputError(f"cannot write to {folder}: permission denied")


def write_files(folder: Path, files: Mapping[str, str]) -> None:
    """After an error or an interrupt the folder is as it was, or absent if it was absent."""
    created = [path for path in (folder, *folder.parents) if not os.path.lexists(path)]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        # Inside the folder, since a rename is only atomic within one file system.
        with tempfile.TemporaryDirectory(prefix=".fieldgen-", dir=folder) as staging:
            _replace(folder, Path(staging), files)
    except BaseException as error:
        for path in created:
            with suppress(OSError):
                path.rmdir()
        if isinstance(error, OSError):
            raise InputError(f"cannot write to {folder}: {error.strerror}") from error
        raise


def _replace(folder: Path, staging: Path, files: Mapping[str, str]) -> None:
    for name, text in files.items():
        if (folder / name).is_dir():
            raise InputError(f"cannot write {folder / name}: it is a folder")
        (staging / name).write_bytes(text.encode())
    try:
        for name in files:
            with suppress(FileNotFoundError):
                os.replace(folder / name, staging / f"{name}.old")
            os.replace(staging / name, folder / name)
    except BaseException:
        for name in files:
            if os.path.lexists(staging / f"{name}.old"):
                os.replace(staging / f"{name}.old", folder / name)
            elif not (staging / name).exists():
                (folder / name).unlink()
        raise
