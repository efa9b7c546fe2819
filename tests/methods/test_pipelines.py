"""`somagent pipelines` in an environment without pip, as `uv tool install` makes it.

The real uv installs small wheels from a folder, which stands in for spaCy's releases and for PyPI.
"""

import os
import subprocess
import venv
import zipfile

import lazy_loader
import packaging
import pytest
import uv
from conftest import ROOT

NAME = "ru_core_news_sm"
INSTALL = """
import sys
from somagent.errors import ConfigError
from somagent.methods.syntax import pipelines
pipelines._RELEASES = sys.argv[1]
try:
    print(pipelines.install("ru", "sm"))
except ConfigError as error:
    sys.exit(str(error))
"""


def write_wheel(folder, name, code, requires=""):
    folder.mkdir(parents=True, exist_ok=True)
    path, info = folder / f"{name}-3.8.0-py3-none-any.whl", f"{name}-3.8.0.dist-info"
    with zipfile.ZipFile(path, "w") as wheel:
        wheel.writestr(f"{name}/__init__.py", code)
        wheel.writestr(
            f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 3.8.0\n{requires}"
        )
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr(f"{info}/RECORD", "")
    return path


def write_pipeline(folder, load="import lemmatiser"):
    return write_wheel(folder, NAME, f"def load(): {load}", "Requires-Dist: lemmatiser>=1\n")


def packages(environment):
    return {path.name.partition("-")[0] for path in environment.rglob("*.dist-info")}


@pytest.fixture
def install(tmp_path):
    """Installs with the Python of `tool`, from inside another project that has a `.venv`."""
    for environment in ("tool", "project/.venv"):
        venv.create(tmp_path / environment, symlinks=True)
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "uv").symlink_to(uv.find_uv_bin())
    (tmp_path / "lib").mkdir()
    for library in (lazy_loader, packaging):
        (tmp_path / "lib" / library.__name__).symlink_to(library.__path__[0])
    write_wheel(tmp_path / "index", "lemmatiser", "")
    (config := tmp_path / "uv.toml").write_text(
        f"offline = true\nno-cache = true\nno-index = true\nfind-links = ['{tmp_path / 'index'}']"
    )
    variables = {
        "PATH": str(tmp_path / "bin"),
        "PYTHONPATH": os.pathsep.join([str(ROOT), str(tmp_path / "lib")]),
        "UV_CONFIG_FILE": str(config),
    }
    command = [tmp_path / "tool/bin/python", "-c", INSTALL, (tmp_path / "releases").as_uri()]
    return lambda: subprocess.run(
        command,
        cwd=tmp_path / "project",
        env=variables,
        capture_output=True,
        text=True,
        check=False,
    )


def test_a_pipeline_goes_to_the_running_interpreter_and_not_to_a_nearby_project(install, tmp_path):
    write_pipeline(tmp_path / "releases" / "download" / f"{NAME}-3.8.0")
    done = install()
    assert done.stdout == f"{NAME}\n", done.stderr
    assert packages(tmp_path / "tool") == {NAME, "lemmatiser"}
    assert not packages(tmp_path / "project")


def test_a_pipeline_from_conda_forge_gets_its_dependencies(install, tmp_path):
    wheel = write_pipeline(tmp_path / "conda-forge")
    (conda := tmp_path / "bin" / "micromamba").write_text(
        f"#!{tmp_path}/tool/bin/python\nimport sys, zipfile\n"
        f"zipfile.ZipFile('{wheel}').extractall(sys.argv[sys.argv.index('-p') + 1])"
    )
    conda.chmod(0o700)
    done = install()
    assert done.stdout == f"{NAME}\n", done.stderr
    assert packages(tmp_path / "tool") == {NAME, "lemmatiser"}


def test_a_pipeline_that_does_not_load_is_no_success(install, tmp_path):
    write_pipeline(tmp_path / "releases" / "download" / f"{NAME}-3.8.0", "raise OSError('cut')")
    assert (
        f"Could not install {NAME} for {tmp_path}/tool/bin/python: OSError: cut" in install().stderr
    )


def test_an_installer_that_puts_it_elsewhere_is_no_success(install, tmp_path):
    write_pipeline(tmp_path / "releases" / "download" / f"{NAME}-3.8.0")
    with (tmp_path / "uv.toml").open("a") as config:
        config.write(f"\n[pip]\ntarget = '{tmp_path / 'elsewhere'}'")
    assert "where this Python does not look" in install().stderr
