import os
import shutil
import sys

import pytest
from support.firmware import ROOT, shell
from support.tools import require_tool

pytestmark = pytest.mark.sweep


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as a fresh repository, so that nothing ignored or built can help an install."""
    git, folder = require_tool("git"), tmp_path_factory.mktemp("repository")
    for name in shell(git, "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    shell(git, "init", cwd=folder)
    shell(git, "add", ".", cwd=folder)
    shell(
        git, "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-m", "Test", cwd=folder
    )
    return folder


def test_the_main_job_runs_from_a_wheel_and_from_a_git_url(repository, tmp_path):
    scripts = tmp_path / "venv" / "bin"
    no_compiler = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"} | {
        "PATH": str(scripts)
    }
    shell(sys.executable, "-m", "venv", scripts.parent)
    shell(sys.executable, "-m", "build", "--outdir", tmp_path / "dist", repository)
    (wheel,) = (tmp_path / "dist").glob("*.whl")

    for source, flags in [(wheel, []), (f"git+{repository.as_uri()}", ["--functions", "mul"])]:
        shell(scripts / "pip", "install", "--no-compile", source, cwd=tmp_path)
        generate = ["fieldgen", "generate", "curve25519", "-t", "msp430fr5969", "-o", "out", *flags]
        assert "proved" in shell(*generate, cwd=tmp_path, env=no_compiler)
        assert shell("fieldgen", "run", "out", "mul", "3", "5", cwd=tmp_path, env=no_compiler).startswith(
            "0xf\n"
        )
        shell(scripts / "pip", "uninstall", "--yes", "fieldgen")
        shutil.rmtree(tmp_path / "out")
