import os
import shutil
import subprocess
import sys

import pytest
from conftest import ROOT


def run(*arguments, **options):
    done = subprocess.run(arguments, capture_output=True, encoding="utf-8", check=False, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_a_git_install_builds_a_wheel_that_runs_the_demo_outside_the_checkout(tmp_path):
    if not (ROOT / ".git").exists() or not shutil.which("git"):
        pytest.skip("needs a git checkout")
    site = tmp_path / "site"
    run(
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--target",
        site,
        f"git+{ROOT.as_uri()}",
    )
    assert {path.name.partition("-")[0] for path in site.iterdir()} == {"somagent", "bin"}
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}
    assert str(site) in run(sys.executable, "-c", "import somagent; print(somagent)", **options)
    assert "tocar" in run(site / "bin" / "somagent", "demo", **options)


def test_help_imports_nothing_slow():
    script = "import sys, somagent.cli.main; print(*sys.modules)"
    assert not {"numpy", "numba", "mesa", "spacy", "pydantic"} & set(
        run(sys.executable, "-c", script).split()
    )


def test_run_agents_without_arguments_is_the_demo():
    assert "jugar" in run(sys.executable, ROOT / "run_agents.py")
