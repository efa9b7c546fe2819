"""What is installed, and on which systems."""

import ast
import configparser
import importlib.metadata
import os
import shutil
import subprocess
import sys

import pytest
from conftest import ROOT, needs_spade
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name


def requirements(*extras):
    """Returns those of a plain install and of the extras, by their canonical names."""
    setup = configparser.ConfigParser(inline_comment_prefixes="#")
    setup.read(ROOT / "setup.cfg")
    lists = [
        setup["options"]["install_requires"],
        *map(setup["options.extras_require"].get, extras),
    ]
    listed = [Requirement(line) for lines in lists for line in lines.splitlines() if line]
    return {canonicalize_name(requirement.name): requirement for requirement in listed}


def imported_packages():
    names = set()
    for path in (ROOT / "somagent").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                names.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                names.add(node.module)
    return {name.partition(".")[0] for name in names} - {*sys.stdlib_module_names, "somagent"}


@needs_spade  # Only an installed distribution tells which packages it provides.
def test_every_imported_package_is_declared():
    providers = importlib.metadata.packages_distributions()
    declared = requirements("neural", "cluster", "spade")
    undeclared = {
        name
        for name in imported_packages()
        if declared.keys().isdisjoint(map(canonicalize_name, providers.get(name, [name])))
    }
    assert not undeclared


def test_the_python_that_make_uses_is_one_that_the_package_takes():
    required = SpecifierSet(importlib.metadata.metadata("somagent")["Requires-Python"])
    assert (ROOT / ".python-version").read_text().strip() in required


def test_without_spade_all_else_works_and_its_runtime_says_why_not(command, write, tmp_path):
    absent = sorted(requirements("spade").keys() - requirements().keys())
    write("sitecustomize.py", f"import sys; sys.modules.update(dict.fromkeys({absent}))")
    variables = {"PYTHONPATH": os.pathsep.join([str(tmp_path), str(ROOT)])}
    options = {"input": "Anna ||| Anna", "env": variables}
    assert command("align", "-", "--society", "fast", **options).stdout == "0-0\n"
    refused = command("align", "-", "--society", "fast", "--runtime", "spade", status=1, **options)
    assert 'pip install --ignore-requires-python ".[spade]"' in refused.stderr


def run(*arguments, **options):
    done = subprocess.run(arguments, capture_output=True, encoding="utf-8", check=False, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_a_git_install_builds_a_wheel_that_runs_the_demo_outside_the_checkout(tmp_path):
    if not (ROOT / ".git").exists() or not shutil.which("git"):
        pytest.skip("needs a git checkout")
    site = tmp_path / "site"
    # Without isolation the build is quicker, and compiles with the Numba that the test then runs.
    install = "-m", "pip", "install", "--no-deps", "--no-build-isolation", "--target", site
    run(sys.executable, *install, f"git+{ROOT.as_uri()}")
    assert {path.name.partition("-")[0] for path in site.iterdir()} == {"somagent", "bin"}
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}
    assert str(site) in run(sys.executable, "-c", "import somagent; print(somagent)", **options)
    compiled = sorted(site.rglob("*.nbc"))
    assert compiled
    del options["env"]["SOMAGENT_SMALL_CORPUS"]
    told = run(site / "bin" / "somagent", "demo", **options)
    assert "tocar" in told
    assert "contextual" not in told
    sample = site / "somagent" / "sample" / "de-es.txt"
    assert run(site / "bin" / "somagent", "align", sample, "--society", "fast", **options)
    assert sorted(site.rglob("*.nbc")) == compiled  # Neither command has had to compile.


def test_the_build_asks_for_every_requirement_that_precompiling_imports():
    script = """
import runpy, sys
runpy.run_module("somagent.society.precompiling", run_name="__main__")
print(*sys.modules)
import build_backend
print(*build_backend.NEEDED_TO_PRECOMPILE)
"""
    modules, asked_for = map(str.split, run(sys.executable, "-c", script, cwd=ROOT).splitlines())
    providers = importlib.metadata.packages_distributions()
    imported = {canonicalize_name(name) for module in modules for name in providers.get(module, ())}
    assert {"numba", "mesa"} <= imported & requirements().keys() <= set(asked_for)


def test_help_imports_nothing_slow():
    script = "import sys, somagent.cli.main; print(*sys.modules)"
    assert not {"numpy", "numba", "mesa", "spacy", "pydantic"} & set(
        run(sys.executable, "-c", script).split()
    )


def test_run_agents_without_arguments_is_the_demo():
    assert "jugar" in run(sys.executable, ROOT / "run_agents.py")
