import os
import shutil

import pytest


def unavailable(reason):
    """Skip on a developer's machine, but never let CI pass without the test."""
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


def require_tool(*names):
    """The path of the first of these programs that is installed."""
    for name in names:
        if path := shutil.which(name):
            return path
    return unavailable(f"{' or '.join(names)} is not installed")
