"""Finding and installing spaCy's pipelines, without importing spaCy."""

import importlib.metadata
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


def package(language: str, size: str) -> str:
    return f"{language}_core_{'web' if language in ('en', 'zh') else 'news'}_{size}"


def version(pipeline: str) -> str | None:
    """Of a package or a folder; None if there is neither."""
    try:
        return importlib.metadata.version(pipeline)
    except (importlib.metadata.PackageNotFoundError, ValueError):
        meta = Path(pipeline, "meta.json")
        return str(json.loads(meta.read_bytes())["version"]) if meta.is_file() else None


def installed(language: str) -> str | None:
    return next((name for size in SIZES if version(name := package(language, size))), None)


def how_to_get(language: str) -> str:
    if language in LANGUAGES:
        return f"Install one with: somagent pipelines {language}"
    return (
        "`somagent pipelines` has none to install: give CoNLL-U, or name your own pipeline "
        "under agents.syntactic.pipelines."
    )


def how_to_restore(pipeline: str) -> str:
    language, size = pipeline[:2], pipeline[-2:]
    if pipeline == package(language, size):
        return f"Install it with: somagent pipelines {language} --size {size}"
    return "It is neither an installed package nor a folder."


def install(language: str, size: str) -> str:
    """From spaCy's releases, or else from conda-forge, which has the same packages."""
    if language not in LANGUAGES:
        raise ConfigError(f"spaCy has no pipeline for '{language}'. {suggest(language, LANGUAGES)}")
    name = package(language, size)
    if version(name):
        return name
    failure = _run(sys.executable, "-m", "spacy", "download", name)
    conda = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    if failure and conda:
        failure = _from_conda_forge(conda, name)
    if failure:
        raise ConfigError(
            f"Could not install {name}: {failure}\nCheck the connection, or install its wheel "
            "from https://github.com/explosion/spacy-models/releases with pip."
        )
    return name


def _from_conda_forge(conda: str, name: str) -> str | None:
    with tempfile.TemporaryDirectory() as folder:
        prefix = Path(folder, "prefix")
        options = ("--yes", "--no-deps", "--override-channels", "-c", "conda-forge", "-p")
        if failure := _run(conda, "create", *options, os.fspath(prefix), f"spacy-model-{name}=3.8"):
            return failure
        metadata = next(prefix.rglob(f"{name}-*.dist-info"))
        for part in (metadata.with_name(name), metadata):  # the metadata last: it marks success
            shutil.copytree(
                part, Path(sysconfig.get_path("purelib"), part.name), dirs_exist_ok=True
            )
    return None


def _run(*command: str) -> str | None:
    """The last line of the command's complaint, or None if it succeeded."""
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    lines = (done.stderr or done.stdout).strip().splitlines()
    return (lines[-1][:200] if lines else "no message") if done.returncode else None
