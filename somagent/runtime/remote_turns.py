"""Turns on a cluster. Their posts stay on the workers, unless a checkpoint needs them."""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from somagent.blackboard.board import View
from somagent.blackboard.message import Post
from somagent.blackboard.store import Handle, Store
from somagent.blackboard.topics import Topic
from somagent.corpus.columns import Columns
from somagent.runtime.checkpoint import StepStore
from somagent.runtime.conversation import Turn
from somagent.runtime.workers import Workers

# A turn that took so many seconds a pair, as parsing and encoding do, is worth fetching for the
# checkpoint. Quicker ones are taken again if the run resumes.
_WORTH_SAVING = 0.0005


class _Job(NamedTuple):
    """What a worker is told of a turn."""

    view: View
    recalled: Sequence[tuple[str, Handle]] | None  # its posts, by topic, if a checkpoint has them

    @property
    def shard(self) -> int:
        return self.view.shard


class _Note(NamedTuple):
    """What the run's own process is told of a turn."""

    topics: list[str]
    seconds_a_pair: float


def take(
    act: Callable[[View], list[Post]],
    turns: Sequence[Turn],
    workers: Workers,
    store: Store,
    steps: StepStore | None,
    step_id: str,
) -> Iterator[list[tuple[Topic[Columns], Handle]]]:
    """Have the workers take one behaviour's turns, and yield what was posted in each."""

    def job(turn: Turn) -> _Job:
        recalled = steps.recall(f"{step_id}.{turn.shard}") if steps else None
        if recalled is None:
            return _Job(turn.view(), None)
        return _Job(turn.view(), [(topic, Handle(path)) for topic, path in recalled])

    done = workers.keep(partial(_do, act), map(job, turns), store)
    for turn, (handles, note) in zip(turns, done, strict=True):
        topics = {topic.name: topic for topic in turn.behaviour.posts}
        posted = [(topics[name], handle) for name, handle in zip(note.topics, handles, strict=True)]
        if steps and note.seconds_a_pair > _WORTH_SAVING:
            posts = [Post(topic, handle.get()) for topic, handle in posted]
            steps.record(f"{step_id}.{turn.shard}", posts)
        yield posted


def _do(act: Callable[[View], list[Post]], job: _Job) -> tuple[list[Columns], _Note]:
    if job.recalled is not None:
        payloads = [handle.get() for _, handle in job.recalled]
        return payloads, _Note([topic for topic, _ in job.recalled], seconds_a_pair=0)
    began = time.perf_counter()
    posts = act(job.view)
    seconds = (time.perf_counter() - began) / len(job.view.text)
    return [post.payload for post in posts], _Note([post.topic.name for post in posts], seconds)
