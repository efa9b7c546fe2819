"""Output that is whole or absent, and that never takes the place of what it was made from."""

import gzip
import os
import re
import shutil
import stat
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from somagent.errors import RunError

Inputs = Iterable[str | Path | None]

# The names of SOMAgent's unfinished work start with this. It may lie inside an output folder.
WORK_PREFIX = ".somagent-"
_STAGING_PREFIX = f"{WORK_PREFIX}staging-"
_IGNORED = (f"{WORK_PREFIX}*", ".DS_Store", "lost+found")
# A run and a translation system each have a manifest, whose first bytes are the same.
RUN_MANIFEST, SYSTEM_MANIFEST = "run.json", "system.json"
MANIFEST_OPENING = re.compile(rb'\{\s*"format": ?\d+,\s*"signature": ?"somagent:')
_STANDARD_OUTPUT = "/dev/stdout"  # After `>> log`, replacing it would lose what the log held.
_MATCHED_BYTES = 100  # how much of a file such a pattern is tried on


class Kind(NamedTuple):
    """How to recognise an earlier output, which is all that `force` may replace.

    A file is recognised by its `opening` bytes. A folder has `entries`, which are patterns for all
    that it may hold. It is recognised by the opening of its first entry or, if there is no such
    opening, by having every entry.
    """

    entries: tuple[str, ...] = ()
    opening: bytes | re.Pattern[bytes] = b""

    def describes(self, path: Path) -> bool:
        """Tell whether what lies at `path` is an output of this kind."""
        if not self.entries:
            return _opens_with(path, self.opening)
        if self.opening:
            return _opens_with(path / self.entries[0], self.opening)
        return all((path / entry).is_file() for entry in self.entries)


def real_path(path: Path) -> Path:
    """Follow symbolic links. Unlike `Path.resolve`, this raises nothing on a loop of them."""
    return Path(os.path.realpath(path))


def check_free(path: Path, kind: Kind, *, force: bool, inputs: Inputs = ()) -> None:
    """Refuse a `path` that cannot be written, or must not be. Call this before the work."""
    try:
        if _is_taken(path, kind):
            _check_replaceable(path, kind, inputs)
            _check_writable(path)
            if not force:
                raise RunError(
                    f"{path} exists. Choose another name, or give --force to replace it."
                )
        else:
            _check_writable(path)
    except OSError as error:
        raise RunError(f"Cannot write {path}: {error.strerror}.") from None


@contextmanager
def whole(
    path: Path, kind: Kind, *, force: bool, inputs: Inputs = (), scratch: Path | None = None
) -> Iterator[Path]:
    """Give a private path to write to, which takes the place of `path` if the block succeeds.

    A folder that exists is filled in place, so that it keeps its permissions, and may be a mount
    point or a shell's current folder. A new output is staged in `scratch`, or else beside `path`.
    """
    inputs = list(inputs)
    check_free(path, kind, force=force, inputs=inputs)
    goal = real_path(path)
    try:
        goal.parent.mkdir(parents=True, exist_ok=True)
        parent = goal if goal.is_dir() else scratch or goal.parent
        staging = Path(tempfile.mkdtemp(prefix=_STAGING_PREFIX, dir=parent))
        try:
            new = staging / "new"
            if kind.entries:
                new.mkdir()
            yield new
            check_free(path, kind, force=force, inputs=inputs)
            if goal.is_dir():
                _fill(goal, new, staging / "old", marker=kind.entries[0])
            else:
                _keep_permissions(goal, new)
                new.replace(goal)
        finally:
            shutil.rmtree(staging, ignore_errors=True)
    except OSError as error:
        cause = error.strerror or error
        raise RunError(f"Cannot write {path}: {cause}. Nothing was changed there.") from None


def write_files(
    paths: Sequence[Path], files: Iterable[Iterable[bytes]], *, force: bool, inputs: Inputs = ()
) -> None:
    """Write all the files before any takes its place. A name that ends in `.gz` is gzipped."""
    inputs = list(inputs)
    with ExitStack() as stack:
        for path, content in zip(paths, files, strict=True):
            new = stack.enter_context(whole(path, Kind(), force=force, inputs=inputs))
            with gzip.open(new, "wb") if path.suffix == ".gz" else new.open("wb") as file:
                file.writelines(content)


@contextmanager
def locked(lock_file: Path, out: Path) -> Iterator[None]:
    """Hold the right to write `out`. The operating system frees the lock if the process dies."""
    from filelock import FileLock, Timeout

    lock = FileLock(lock_file, blocking=False, thread_local=False)
    try:
        lock.acquire()
    except Timeout:
        raise RunError(
            f"Another command is writing {out}. Wait for it to end, or choose another name."
        ) from None
    try:
        yield
    finally:
        with suppress(OSError):  # Windows cannot delete an open file, and filelock does it there.
            lock_file.unlink()
        lock.release()


def _opens_with(path: Path, opening: bytes | re.Pattern[bytes]) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        if isinstance(opening, bytes):
            return file.read(len(opening)) == opening
        return opening.match(file.read(_MATCHED_BYTES)) is not None


def contents(folder: Path) -> list[Path]:
    """List a folder, without unfinished work and without what operating systems put there."""
    return [entry for entry in folder.iterdir() if not _matches(entry.name, _IGNORED)]


def _descendants(path: Path) -> Iterator[Path]:
    if path.is_dir():
        for entry in contents(path):
            yield entry
            if not entry.is_symlink():
                yield from _descendants(entry)


def _matches(name: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)


def _is_taken(path: Path, kind: Kind) -> bool:
    """Tell whether writing would replace something. An empty folder is only filled."""
    try:
        is_folder = stat.S_ISDIR(path.stat().st_mode)
    except FileNotFoundError:
        return False
    return not (kind.entries and is_folder and not contents(path))


def _check_writable(path: Path) -> None:
    goal = real_path(path)
    folder = next(folder for folder in (goal, *goal.parents) if folder.is_dir())
    try:
        tempfile.TemporaryFile(prefix=_STAGING_PREFIX, dir=folder).close()
    except OSError as error:
        raise RunError(
            f"Cannot write {path}: {folder} is not a folder that you can write to "
            f"({error.strerror})."
        ) from None


def _check_replaceable(path: Path, kind: Kind, inputs: Inputs) -> None:
    """Refuse what not even `force` may replace."""
    goal = real_path(path)
    held = list(_descendants(goal)) if kind.describes(goal) else []
    _check_not_input(path, held, inputs)
    for folder in goal.parents:
        for manifest, name in ((RUN_MANIFEST, "run"), (SYSTEM_MANIFEST, "system")):
            if _opens_with(folder / manifest, MANIFEST_OPENING):
                raise RunError(f"{path} is part of the {name} {folder}. Choose another name.")
    if not (path.is_file() or path.is_dir()) or _identity(path) == _identity(_STANDARD_OUTPUT):
        raise RunError(f"{path} is a device, a pipe or standard output. Name a file or a folder.")
    if path.is_dir() and not kind.entries:
        raise RunError(f"{path} is a folder. Name a file.")
    if not kind.describes(goal):
        advice = "Name a new or empty folder." if kind.entries else "Choose another name."
        raise RunError(f"{path} exists, and SOMAgent did not write it as such. {advice}")
    names = sorted(entry.relative_to(goal).as_posix() for entry in held)
    if strangers := [name for name in names if not _matches(name, kind.entries)]:
        raise RunError(
            f"{path} also holds {strangers[0]}, which is not SOMAgent's. Move it out first."
        )
    if goal.is_file() and os.path.ismount(goal):
        raise RunError(f"{path} is a mounted file, which cannot be replaced. Mount its folder.")


def _check_not_input(path: Path, held: Sequence[Path], inputs: Inputs) -> None:
    """Refuse an output that is an input, holds one, or lies in a folder that is one."""
    overlapping = {_identity(entry) for entry in (path, *held, *real_path(path).parents)} - {None}
    for given in filter(None, inputs):
        if _identity(given) in overlapping:
            name = "standard input" if str(given) == "-" else given
            raise RunError(
                f"Writing {path} would change {name}, which is an input. Choose another name."
            )


def _identity(path: str | Path) -> tuple[int, int] | None:
    """Return what all the names of one file have in common, be they symbolic or hard links."""
    try:
        status = os.fstat(0) if str(path) == "-" else Path(path).stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def _keep_permissions(old: Path, new: Path) -> None:
    """Give `new` the mode, group and owner of what it replaces, if there is such a thing."""
    if not (old.exists() and new.exists()):
        return
    status = old.stat()
    mode = stat.S_IMODE(status.st_mode)
    if status.st_gid != new.stat().st_gid:
        try:
            os.chown(new, -1, status.st_gid)
        except PermissionError:
            mode &= ~stat.S_IRWXG  # Those rights were meant for another group.
    with suppress(PermissionError):  # Some file systems, such as FAT, have no modes.
        new.chmod(mode)
    if status.st_uid != new.stat().st_uid:
        with suppress(OSError):  # Only root can give a file away, as it must in a container.
            os.chown(new, status.st_uid, -1)


def _fill(folder: Path, new: Path, old: Path, marker: str) -> None:
    """Move what `folder` holds to `old`, and what `new` holds into it, or else change nothing.

    The `marker`, by which the folder is recognised, leaves first and arrives last.
    """
    old.mkdir()
    for entry in _descendants(new):
        _keep_permissions(folder / entry.relative_to(new), entry)
    leaving = sorted(contents(folder), key=lambda entry: entry.name != marker)
    arriving = sorted(new.iterdir(), key=lambda entry: entry.name == marker)
    moves = [(entry, old / entry.name) for entry in leaving]
    moves += [(entry, folder / entry.name) for entry in arriving]
    with ExitStack() as undo:
        for origin, destination in moves:
            origin.rename(destination)
            undo.callback(destination.rename, origin)
        undo.pop_all()
    for abandoned in folder.glob(f"{_STAGING_PREFIX}*"):  # A killed command leaves its own.
        shutil.rmtree(abandoned, ignore_errors=True)
