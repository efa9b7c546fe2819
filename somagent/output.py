"""Output that is whole or absent."""

import gzip
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from somagent.errors import RunError


class Kind(NamedTuple):
    """How to know an earlier output, which is all that `force` may replace."""

    entries: tuple[str, ...] = ()  # of a folder; the first is always there
    opening: bytes = b""  # of a file

    def describes(self, path: Path) -> bool:
        if self.entries:
            return (path / self.entries[0]).is_file()
        if not path.is_file():
            return False
        with path.open("rb") as file:
            return file.read(len(self.opening)) == self.opening


def check_free(path: Path, kind: Kind, *, force: bool) -> None:
    try:
        if not path.exists() or (kind.entries and path.is_dir() and not any(path.iterdir())):
            above = next(folder for folder in path.absolute().parents if folder.exists())
            if not (above.is_dir() and os.access(above, os.W_OK)):
                raise RunError(
                    f"Cannot write {path}: {above} is not a folder that you can write to."
                )
        elif not kind.describes(path):
            raise RunError(
                f"{path} exists, and SOMAgent did not write it as such. Choose another name."
            )
        elif not force:
            raise RunError(f"{path} exists. Choose another name, or give --force to replace it.")
        elif kind.entries and (
            strangers := {e.name for e in path.iterdir()} - {*kind.entries, ".DS_Store"}
        ):
            raise RunError(
                f"{path} also holds {min(strangers)}, which is not SOMAgent's. Move it out first."
            )
    except OSError as error:
        raise RunError(f"Cannot write {path}: {error.strerror}.") from None


@contextmanager
def whole(path: Path, kind: Kind, *, force: bool, scratch: Path | None = None) -> Iterator[Path]:
    """A path to write to, which takes the place of `path` only if the block succeeds. It is
    made in `scratch`, on the same disk, or else beside `path`."""
    check_free(path, kind, force=force)
    goal = path.resolve()
    try:
        goal.parent.mkdir(parents=True, exist_ok=True)
        scratch = Path(tempfile.mkdtemp(prefix=f".{goal.name}.", dir=scratch or goal.parent))
        new, old = scratch / "new", scratch / "old"
        try:
            if kind.entries:
                new.mkdir()
            yield new
            check_free(path, kind, force=force)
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


def write_files(paths: Sequence[Path], contents: Iterable[Iterable[bytes]], *, force: bool) -> None:
    """None takes its place before all are written. A name that ends in `.gz` is gzipped."""
    with ExitStack() as stack:
        for path, content in zip(paths, contents, strict=True):
            new = stack.enter_context(whole(path, Kind(), force=force))
            with gzip.open(new, "wb") if path.suffix == ".gz" else new.open("wb") as file:
                file.writelines(content)
