"""The files that an agent's settings name, and hashes of their contents for the signature."""

import hashlib
from pathlib import Path
from typing import Any

from somagent.agents.base import Settings
from somagent.output import RUN_MANIFEST

# These settings are strings that name either a published model or a folder that holds one.
_MODEL_SETTINGS = ("encoder", "pipelines")
_MISSING = "missing"


def content_hash(path: Path) -> str:
    """Hash a file, or all that a folder holds. Of a run, only what its agents learned counts."""
    try:
        if (path / RUN_MANIFEST).is_file():
            path = path / "memory"
        if path.is_dir():
            files = sorted(file for file in path.rglob("*") if file.is_file())
            listing = [(file.relative_to(path).as_posix(), content_hash(file)) for file in files]
            return hashlib.sha256(repr(listing).encode()).hexdigest()
        if not path.is_file():  # Reading a pipe would leave nothing for the agent.
            return _MISSING
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:  # The agent that needs the file will say what is wrong with it.
        return _MISSING


def paths_by_setting(settings: Settings) -> dict[str, list[Path]]:
    """Return the files and folders of each setting that names any."""
    found = {
        key: _paths_in(value, names_model=key in _MODEL_SETTINGS)
        for key, value in settings.model_dump().items()
    }
    return {key: paths for key, paths in found.items() if paths}


def with_hashes(value: Any, hashes: dict[str, str]) -> Any:
    """Return a setting's JSON value with each path in it replaced by its entry in `hashes`."""
    if isinstance(value, dict):
        return {key: with_hashes(inner, hashes) for key, inner in value.items()}
    if isinstance(value, list):
        return [with_hashes(inner, hashes) for inner in value]
    return hashes.get(str(Path(value)), value) if isinstance(value, str) else value


def _paths_in(value: object, *, names_model: bool) -> list[Path]:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple | set | frozenset):
        return [path for inner in value for path in _paths_in(inner, names_model=names_model)]
    if names_model and isinstance(value, str) and value and Path(value).is_dir():
        return [Path(value)]
    return [value] if isinstance(value, Path) else []
