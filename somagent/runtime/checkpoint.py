"""The finished steps of a run, so that the same command goes on where a killed one stopped.

Every step is a function of what came before it. So a run resumes by holding its conversations from
the start, with each finished step read instead of computed.
"""

import os
import shutil
import stat
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self, cast

import orjson

from somagent import output
from somagent.blackboard.message import Post
from somagent.corpus import column_files
from somagent.corpus.column_files import RAW_SUFFIX
from somagent.corpus.columns import Columns
from somagent.errors import RunError
from somagent.runtime.workers import cores

_KEY_FILE, _LOCK_FILE = "somagent-checkpoint", "somagent-lock"
_PRIVATE = 0o700  # The steps hold the corpus, so only their owner may read them.


@dataclass(frozen=True, eq=False)
class Lesson(Columns):
    """What one step of learning gave, which may be nothing."""

    learned: Columns | None


@dataclass(frozen=True)
class StepStore:
    """A folder of finished steps. A step counts as finished once its last file has its name."""

    folder: Path

    def learned[Learned: Columns | None](self, step: str, learn: Callable[[], Learned]) -> Learned:
        """Return the stored result of a step of learning, or else call `learn` and store that."""
        path = self.folder / f"{step}{RAW_SUFFIX}"
        if path.exists():
            return cast(Learned, cast(Lesson, column_files.load(path)).learned)
        learned, unfinished = learn(), path.with_suffix(".part")
        column_files.save_raw(Lesson(learned), unfinished)
        unfinished.replace(path)
        return learned

    def recall(self, step: str) -> list[tuple[str, Path]] | None:
        """Return the topic and payload of each post of a turn, or None if it was not finished."""
        path = self.folder / f"{step}.json"
        try:
            topics = orjson.loads(path.read_bytes())
        except FileNotFoundError, orjson.JSONDecodeError:  # A power cut can leave it empty.
            return None
        return [(topic, self._payload_path(step, n)) for n, topic in enumerate(topics)]

    def record(self, step: str, posts: Sequence[Post]) -> list[Path]:
        """Store the posts of a turn, and return the files of their payloads."""
        paths = [self._payload_path(step, n) for n in range(len(posts))]
        for post, path in zip(posts, paths, strict=True):
            column_files.save_raw(post.payload, path)
        unfinished = self.folder / f"{step}.part"
        unfinished.write_bytes(orjson.dumps([post.topic.name for post in posts]))
        unfinished.replace(self.folder / f"{step}.json")
        return paths

    def _payload_path(self, step: str, post: int) -> Path:
        return self.folder / f"{step}.{post}{RAW_SUFFIX}"


class Checkpoint:
    """The private folder of the one command that is writing `out`. Use it in a `with` statement.

    It holds the finished `steps`, and `scratch` for what no run reuses. It is deleted on leaving
    the block, unless it has steps and `finished` is still false.
    """

    def __init__(self, out: Path) -> None:
        self._out, self.folder = out, _place_for(output.real_path(out))
        self.steps, self.scratch = StepStore(self.folder / "steps"), self.folder / "scratch"
        self._key_file = self.folder / _KEY_FILE
        self.finished = False

    def __enter__(self) -> Self:
        try:
            with ExitStack() as stack:
                self._make_folder()
                stack.callback(self._remove_if_empty)
                stack.enter_context(output.locked(self.folder / _LOCK_FILE, self._out))
                stack.callback(self._clear)
                self._key_file.touch()
                shutil.rmtree(self.scratch, ignore_errors=True)
                self.scratch.mkdir()
                self._stack = stack.pop_all()
        except OSError as error:
            raise RunError(f"Cannot write {self._out}: {error.strerror}.") from None
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    @property
    def holds_steps(self) -> bool:
        return self.steps.folder.is_dir() and any(self.steps.folder.iterdir())

    def claim(self, key: str) -> bool:
        """Drop the steps of any other corpus or society, and tell whether any are left to reuse."""
        if self._key_file.read_bytes() != key.encode():
            shutil.rmtree(self.steps.folder, ignore_errors=True)
            self._key_file.write_bytes(key.encode())
        self.steps.folder.mkdir(exist_ok=True)
        return self.holds_steps

    def _make_folder(self) -> None:
        self.folder.mkdir(_PRIVATE, parents=True, exist_ok=True)
        names = {entry.name for entry in self.folder.iterdir()}
        if names and names.isdisjoint((_KEY_FILE, _LOCK_FILE)):
            raise RunError(f"{self.folder} is not SOMAgent's, which needs that name. Move it.")
        mode = stat.S_IMODE(self.folder.stat().st_mode)
        # In a team's folder, the setgid bit passes the team's group on to the run.
        private = _PRIVATE | mode & stat.S_ISGID
        if mode != private:
            with suppress(PermissionError):  # Some file systems, such as FAT, have no modes.
                self.folder.chmod(private)

    def _clear(self) -> None:
        shutil.rmtree(self.scratch, ignore_errors=True)
        if self.finished or not self.holds_steps:
            with suppress(OSError), ThreadPoolExecutor(cores()) as threads:  # They take gigabytes.
                threads.map(Path.unlink, self.steps.folder.iterdir())
            shutil.rmtree(self.steps.folder, ignore_errors=True)
            self._key_file.unlink(missing_ok=True)

    def _remove_if_empty(self) -> None:
        with suppress(OSError):
            self.folder.rmdir()


def _place_for(goal: Path) -> Path:
    """Return `RUN.checkpoint`, or a folder inside `RUN` if there is no room beside it."""
    if goal.is_dir() and (os.path.ismount(goal) or not os.access(goal.parent, os.W_OK)):
        return goal / f"{output.WORK_PREFIX}checkpoint"
    return goal.with_name(f"{goal.name}.checkpoint")
