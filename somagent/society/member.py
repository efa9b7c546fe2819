"""An agent at work in a society: its turns, its lessons, and what they cost."""

import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from somagent.agents.base import AnyAgent, Behaviour, Result
from somagent.blackboard.board import Board, View
from somagent.blackboard.message import Post
from somagent.blackboard.store import Handle, Store
from somagent.blackboard.topics import Topic
from somagent.corpus import columns
from somagent.corpus.columns import Columns
from somagent.corpus.evidence import Evidence
from somagent.errors import ConfigError
from somagent.society.conversation import Moment, Speech, Turn
from somagent.society.workers import Workers

_Occasion = tuple[str, bool, tuple[Handle, ...]]  # a behaviour, and all that it saw
Shared = dict[object, list[Post]]  # the work that several runs on one corpus have in common


class Timing(NamedTuple):
    conversation: int
    round: int
    agent: str
    step: str
    seconds: float


@dataclass(frozen=True)
class Shards:
    """The `Corpus` that agents learn from."""

    board: Board
    workers: Workers
    step: str
    shard_size: int

    def map(self, work: Callable[[View], Result], most: int | None = None) -> Iterator[Result]:
        count = len(self.board.shards)
        taken = min(count, math.ceil(most / self.shard_size)) if most else count
        chosen = [n * count // taken for n in range(taken)]
        return self.workers.map(self.step, lambda shard: work(self.board.view(shard)), chosen)


class Report(NamedTuple):
    notices: list[str]
    resources: dict[str, str]
    timings: list[Timing]
    memory: Columns | None


def resources_of(reports: Mapping[str, Report]) -> dict[str, str]:
    return {key: value for own in reports.values() for key, value in own.resources.items()}


class Member:
    def __init__(
        self,
        name: str,
        agent: AnyAgent,
        workers: Workers,
        store: Store,
        shared: Shared | None = None,
    ) -> None:
        self.name, self.agent, self.behaviours = name, agent, list(agent.behaviours())
        self._workers, self._store, self._shared = workers, store, shared
        self._timings: list[Timing] = []
        self._studied, self._conversation = agent.situation.frozen, 0
        # What lasting behaviours said in this conversation and the one before, to be reused.
        self._said: dict[_Occasion, Sequence[tuple[Topic[Columns], Handle]]] = {}
        self._said_before = dict(self._said)

    def take_turns(self, turns: Sequence[Turn], moment: Moment) -> Iterator[Speech]:
        if moment.conversation != self._conversation:
            self._conversation, self._said_before, self._said = moment.conversation, self._said, {}
        for behaviour in self.behaviours:
            if not (own := [turn for turn in turns if turn.behaviour is behaviour]):
                continue
            if behaviour.studies and not self._studied:
                with self._timed(moment, "study") as corpus:
                    self.agent.memory, self._studied = self.agent.study(corpus), True
            new = [turn for turn in own if _occasion(turn) not in self._said_before]
            with self._timed(moment, behaviour.name) as corpus:
                posts = self._workers.map(corpus.step, self._act_or_recall, new)
                for turn in own:
                    said = self._said_before.get(occasion := _occasion(turn))
                    if said is None:
                        said = [(topic, self._store.put(payload)) for topic, payload in next(posts)]
                    if behaviour.lasting:
                        self._said[occasion] = said
                    yield Speech(turn, said)

    def revise(self, moment: Moment) -> None:
        with self._timed(moment, "revise") as corpus:
            self.agent.memory = self.agent.revise(corpus)

    def forget(self) -> None:
        self._said = {}

    def report(self) -> Report:
        return Report(self.agent.notices, self.agent.resources, self._timings, self.agent.memory)

    def _act_or_recall(self, turn: Turn) -> list[Post]:
        if self._shared is None or not turn.behaviour.shareable:
            return self._act(turn)
        seen = tuple(columns.digest(message.handle.get()) for message in turn.messages)
        key = type(self.agent), turn.behaviour.name, self.agent.settings.model_dump_json(), seen
        if key not in self._shared:
            self._shared[key] = self._act(turn)
        return self._shared[key]

    def _act(self, turn: Turn) -> list[Post]:
        posts = list(turn.behaviour.act(view := turn.view()))
        for post in posts:
            self._check(turn.behaviour, post, view)
        return posts

    def _check(self, behaviour: Behaviour, post: Post, view: View) -> None:
        who, (topic, payload) = f"The agent '{self.name}' ({behaviour.name})", post
        if topic not in behaviour.posts:
            raise ConfigError(f"{who} posted on '{topic.name}', which is not among its `posts`.")
        if not isinstance(payload, topic.payload):
            raise ConfigError(f"{who} must post {topic.payload.__name__} on '{topic.name}'.")
        if isinstance(payload, Evidence) and (fault := payload.fault(view.text)):
            raise ConfigError(f"{who} posted evidence with {fault}.")

    @contextmanager
    def _timed(self, moment: Moment, step: str) -> Iterator[Shards]:
        began = time.perf_counter()
        yield Shards(
            moment.board, self._workers, f"{self.name}: {step}", self.agent.situation.shard_size
        )
        seconds = round(time.perf_counter() - began, 4)
        self._timings.append(Timing(moment.conversation, moment.round, self.name, step, seconds))


def _occasion(turn: Turn) -> _Occasion:
    return turn.behaviour.name, turn.last_round, tuple(m.handle for m in turn.messages)
