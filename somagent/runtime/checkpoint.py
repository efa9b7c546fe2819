"""The finished steps of a run, so that the same command goes on where a killed one stopped.

Every step is a function of what came before it. So a run resumes by holding its conversations from
the start, with each finished step read instead of computed.
"""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar, cast

import orjson

from somagent.blackboard.message import Post
from somagent.corpus import columns
from somagent.corpus.columns import Columns
from somagent.errors import RunError

Learned = TypeVar("Learned", bound=Columns | None)
_KEY = "somagent-checkpoint"


@dataclass(frozen=True, eq=False)
class Lesson(Columns):
    learned: Columns | None


@dataclass(frozen=True)
class Steps:
    """A step counts as finished once its last file has its name."""

    folder: Path

    def learned(self, step: str, learn: Callable[[], Learned]) -> Learned:
        if (path := self.folder / f"{step}.npz").exists():
            return cast(Learned, cast(Lesson, columns.load(path)).learned)
        columns.save(Lesson(learned := learn()), unfinished := path.with_suffix(".part.npz"))
        unfinished.replace(path)
        return learned

    def recall(self, step: str) -> list[tuple[str, Path]] | None:
        """The topic and payload of each post of a turn that was finished."""
        if not (path := self.folder / f"{step}.json").exists():
            return None
        topics = orjson.loads(path.read_bytes())
        return [(topic, self.folder / f"{step}.{n}.npz") for n, topic in enumerate(topics)]

    def record(self, step: str, posts: Sequence[Post]) -> list[Path]:
        paths = [self.folder / f"{step}.{n}.npz" for n in range(len(posts))]
        for post, path in zip(posts, paths, strict=True):
            columns.save(post.payload, path)
        unfinished = self.folder / f"{step}.part"
        unfinished.write_bytes(orjson.dumps([post.topic.name for post in posts]))
        unfinished.replace(self.folder / f"{step}.json")
        return paths


class Checkpoint:
    """`RUN.checkpoint`, beside the run folder: `steps`, and `scratch` for what no run reuses."""

    def __init__(self, out: Path) -> None:
        goal = out.resolve()
        self.folder = goal.with_name(f"{goal.name}.checkpoint")
        self.steps, self.scratch = Steps(self.folder / "steps"), self.folder / "scratch"
        self._key = self.folder / _KEY
        try:
            if self.folder.exists() and not self._key.exists() and any(self.folder.iterdir()):
                raise RunError(f"{self.folder} is not SOMAgent's, which needs that name. Move it.")
            shutil.rmtree(self.scratch, ignore_errors=True)
            self.folder.mkdir(parents=True, exist_ok=True)
            self._key.touch()
            self.scratch.mkdir()
        except OSError as error:
            raise RunError(f"Cannot write {out}: {error.strerror}.") from None

    @property
    def holds_steps(self) -> bool:
        return self.steps.folder.is_dir() and any(self.steps.folder.iterdir())

    def claim(self, key: str) -> bool:
        """Drops the steps of any other corpus or society. True if there are steps to reuse."""
        if self._key.read_text() != key:
            shutil.rmtree(self.steps.folder, ignore_errors=True)
            self._key.write_text(key)
        self.steps.folder.mkdir(exist_ok=True)
        return self.holds_steps

    def close(self, *, finished: bool) -> None:
        shutil.rmtree(self.scratch, ignore_errors=True)
        if finished or not self.holds_steps:
            shutil.rmtree(self.steps.folder, ignore_errors=True)  # the key goes last
            shutil.rmtree(self.folder, ignore_errors=True)
