"""Telling whether a stored run or system is whole, and saying so where it is not."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import orjson

from somagent.errors import RunError

EXTENTS = "extents"  # the manifest's key for how long each file was when it was written


def extents(folder: Path, names: Iterable[str]) -> dict[str, int]:
    """Measure the named files, for `check_files`."""
    return {name: _extent(folder / name) for name in names}


@contextmanager
def manifest_of(
    path: str | Path, noun: str, manifest: str, telltales: Iterable[str], command: str
) -> Iterator[dict[str, Any]]:
    """Give a folder's manifest, and report as damage whatever goes wrong in reading the rest.

    A folder that has neither the manifest nor any of the `telltales` is not damaged: it is no run
    or system (the `noun`), and `command` would make one.
    """
    folder = Path(path)
    try:
        folder.stat()
        is_stored = any((folder / name).exists() for name in (manifest, *telltales))
        cause = None if is_stored else f"it has no {manifest}"
    except FileNotFoundError:
        cause = "it does not exist"
    except OSError as error:
        raise RunError(f"Cannot read {path}: {error.strerror}.") from None
    if cause:
        raise RunError(f"{path} is not a {noun}: {cause}. Make one with `{command}`.")
    try:
        yield orjson.loads((folder / manifest).read_bytes())
    except FileNotFoundError as error:
        cause = f"{os.path.relpath(error.filename, folder)} is missing"
    except OSError as error:
        raise RunError(f"Cannot read {error.filename or path}: {error.strerror}.") from None
    except orjson.JSONDecodeError, KeyError, TypeError, AttributeError:
        cause = f"{manifest} is cut short or garbled"
    except ValueError as error:
        cause = str(error)
    if cause:
        raise RunError(f"The {noun} {path} is damaged: {cause}. Copy it again, or make it anew.")


def check_format(path: str | Path, stored: object, latest: int) -> None:
    """Refuse a folder whose format is of a later version."""
    if stored not in range(1, latest + 1):
        raise RunError(f"{path} has the format {stored}, not {latest}. Upgrade SOMAgent.")


def check_files(
    folder: Path, names: Iterable[str], recorded: Mapping[str, int], filled: bool = True
) -> None:
    """Raise ValueError for a file that is cut short, and FileNotFoundError for a missing one.

    Where no extent is recorded, a text file must still end with a line end. A society or an archive
    is never empty, and no file is if the folder is `filled`.
    """
    for name in names:
        path = folder / name
        if path.stat().st_size == 0:
            is_cut = filled or path.suffix in (".yaml", ".npz") or recorded.get(name, 0) > 0
        else:
            is_cut = _extent(path) < recorded.get(name, 0) or not _ends_properly(path)
        if is_cut:
            raise ValueError(f"{name} is cut short")


def _extent(path: Path) -> int:
    """Count a file's bytes, or a society's lines, since its user may correct the paths in it."""
    return path.read_bytes().count(b"\n") if path.suffix == ".yaml" else path.stat().st_size


def _ends_properly(path: Path) -> bool:
    if path.suffix == ".npz":
        return True  # A cut archive cannot be opened, so it is found out when it is read.
    with path.open("rb") as file:
        file.seek(-1, os.SEEK_END)
        return file.read() == b"\n"
