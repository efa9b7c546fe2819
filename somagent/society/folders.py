"""Output that is whole or absent."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from somagent.errors import RunError


def check_free(path: Path, marker: str | None, *, force: bool) -> None:
    """Refuse to replace anything without `force`, and even then a folder that lacks the `marker`
    file, since we did not write it. With no marker, the output is a file."""
    try:
        if not path.exists() or (marker and path.is_dir() and not any(path.iterdir())):
            above = next(folder for folder in path.absolute().parents if folder.exists())
            if not (above.is_dir() and os.access(above, os.W_OK)):
                raise RunError(
                    f"Cannot write {path}: {above} is not a folder that you can write to."
                )
        elif not (path / marker if marker else path).is_file():
            raise RunError(f"{path} exists, and SOMAgent did not write it. Choose another name.")
        elif not force:
            raise RunError(f"{path} exists. Choose another name, or give --force to replace it.")
    except OSError as error:
        raise RunError(f"Cannot write {path}: {error.strerror}.") from None


@contextmanager
def whole(path: Path, marker: str | None, *, force: bool) -> Iterator[Path]:
    """A path to write to, which takes the place of `path` only if the block succeeds."""
    check_free(path, marker, force=force)
    goal = path.resolve()
    try:
        goal.parent.mkdir(parents=True, exist_ok=True)
        scratch = Path(tempfile.mkdtemp(prefix=f".{goal.name}.", dir=goal.parent))
        new, old = scratch / "new", scratch / "old"
        try:
            if marker:
                new.mkdir()
            yield new
            check_free(path, marker, force=force)
            if goal.is_dir():
                goal.rename(old)
            new.replace(goal)
        finally:
            if old.exists() and not goal.exists():
                old.rename(goal)
            shutil.rmtree(scratch, ignore_errors=True)
    except OSError as error:
        cause = error.strerror or error
        raise RunError(f"Cannot write {path}: {cause}. Nothing was changed there.") from None
