"""Finding and installing spaCy's pipelines, without importing spaCy."""

import importlib.metadata
import importlib.util
import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

from somagent.errors import ConfigError, suggest

# The languages that spaCy 3.8 has pipelines for.
LANGUAGES = (
    *("ca", "da", "de", "el", "en", "es", "fi", "fr", "hr", "it", "ja", "ko"),
    *("lt", "mk", "nb", "nl", "pl", "pt", "ro", "ru", "sl", "sv", "uk", "zh"),
)
SIZES = ("md", "lg", "sm")  # in order of preference
_RELEASES = "https://github.com/explosion/spacy-models/releases"
_VERSION = "3.8.0"  # of the pipelines that go with the spaCy that we require
_LONGEST_COMPLAINT = 200  # characters of an installer's output that are shown


def package(language: str, size: str) -> str:
    """Return spaCy's name for a pipeline, such as de_core_news_md."""
    genre = "web" if language in ("en", "zh") else "news"
    return f"{language}_core_{genre}_{size}"


def version(pipeline: str) -> str | None:
    """Return the version of a pipeline's package or folder, or None if there is neither."""
    try:
        return importlib.metadata.version(pipeline)
    except importlib.metadata.PackageNotFoundError, ValueError:
        meta = Path(pipeline, "meta.json")
        return str(json.loads(meta.read_bytes())["version"]) if meta.is_file() else None


def installed(language: str) -> str | None:
    """Return the name of the preferred pipeline among those installed for a language."""
    names = (package(language, size) for size in SIZES)
    return next(filter(version, names), None)


def how_to_get(language: str) -> str:
    """Return the advice for a user who has no pipeline for a language."""
    if language in LANGUAGES:
        return f"Install one with: somagent pipelines {language}"
    return (
        "`somagent pipelines` has none to install: give CoNLL-U, or name your own pipeline "
        "under agents.syntactic.pipelines."
    )


def how_to_restore(pipeline: str) -> str:
    """Return the advice for a user whose society or saved run names a missing pipeline."""
    language, size = pipeline[:2], pipeline[-2:]
    if pipeline == package(language, size):
        return f"Install it with: somagent pipelines {language} --size {size}"
    return "It is neither an installed package nor a folder."


class _StepError(Exception):
    """A step of an installation has failed. The message is the cause."""


def install(language: str, size: str) -> str:
    """Install a pipeline and its dependencies for the running interpreter, and return its name.

    An earlier installation is completed if dependencies are missing. The pipeline is then
    loaded once, as proof that it is whole and lies where this interpreter looks.
    """
    if language not in LANGUAGES:
        raise ConfigError(f"spaCy has no pipeline for '{language}'. {suggest(language, LANGUAGES)}")
    name = package(language, size)
    try:
        if not version(name):
            _fetch(name)
        importlib.invalidate_caches()
        if not version(name):
            raise _StepError("the installer put it where this Python does not look.")
        if missing := _missing_dependencies(name):
            _install_packages(*missing)
        _run(sys.executable, "-P", "-c", f"import {name}; {name}.load()")
    except _StepError as error:
        raise ConfigError(
            f"Could not install {name} for {sys.executable}: {error}\n"
            f"Check the connection, or install its wheel from {_RELEASES} into that environment."
        ) from None
    return name


def _fetch(name: str) -> None:
    """Install from spaCy's releases, or else from conda-forge, which has the same packages."""
    release = f"{name}-{_VERSION}"
    try:
        _install_packages(f"{_RELEASES}/download/{release}/{release}-py3-none-any.whl")
    except _StepError:
        conda = shutil.which("micromamba") or shutil.which("mamba") or shutil.which("conda")
        if not conda:
            raise
        _copy_from_conda_forge(conda, name)


def _install_packages(*requirements: str) -> None:
    """Run pip or uv on the running interpreter. Left to itself, uv takes the nearest `.venv`."""
    if importlib.util.find_spec("pip"):
        _run(sys.executable, "-P", "-m", "pip", "install", *requirements)
    elif uv := shutil.which("uv"):
        _run(uv, "pip", "install", "--python", sys.executable, *requirements)
    else:
        raise _StepError("it has no pip, and uv is not on the PATH.")


def _copy_from_conda_forge(conda: str, name: str) -> None:
    """Copy the pipeline alone: conda's builds of its dependencies are for another Python."""
    with tempfile.TemporaryDirectory() as folder:
        prefix = Path(folder, "prefix")
        options = ("--yes", "--no-deps", "--override-channels", "-c", "conda-forge", "-p")
        _run(conda, "create", *options, os.fspath(prefix), f"spacy-model-{name}={_VERSION}")
        metadata = next(prefix.rglob(f"{name}-*.dist-info"), None)
        if not metadata:
            raise _StepError("conda-forge's package does not hold it.")
        site_packages = Path(sysconfig.get_path("purelib"))
        for part in (metadata.with_name(name), metadata):  # The metadata marks success: it is last.
            shutil.copytree(part, site_packages / part.name, dirs_exist_ok=True)


def _missing_dependencies(name: str) -> list[str]:
    """Return the requirements of an installed package that are not met."""
    from packaging.requirements import Requirement

    missing = []
    for requirement in map(Requirement, importlib.metadata.requires(name) or ()):
        if requirement.marker and not requirement.marker.evaluate():
            continue
        present = version(requirement.name)
        if not present or not requirement.specifier.contains(present, prereleases=True):
            missing.append(str(requirement))
    return missing


def _run(*command: str) -> None:
    """Run a command quietly. If it fails, the last line of its output is given as the cause."""
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode:
        lines = (done.stderr or done.stdout).strip().splitlines()
        raise _StepError(lines[-1].strip()[:_LONGEST_COMPLAINT] if lines else "no message.")
