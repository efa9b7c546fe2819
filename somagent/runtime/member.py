"""An agent at work in a society: its turns, its lessons, and what they cost."""

import itertools
import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from somagent.agents.base import AnyAgent, Behaviour, Corpus, Result
from somagent.blackboard.board import Board, View
from somagent.blackboard.message import Post
from somagent.blackboard.store import Handle, Store
from somagent.blackboard.topics import Topic
from somagent.corpus import columns
from somagent.corpus.annotations import Annotations
from somagent.corpus.columns import Columns
from somagent.corpus.evidence import Evidence
from somagent.errors import ConfigError
from somagent.runtime.checkpoint import Learned, Steps
from somagent.runtime.conversation import Moment, Speech, Turn
from somagent.runtime.workers import Workers

_Occasion = tuple[str, bool, tuple[Handle, ...]]  # a behaviour, and all that it saw
Shared = dict[object, list[Post]]  # the work that several runs on one corpus have in common
_Act = Callable[[View], list[Post]]
_Said = Sequence[tuple[Topic[Columns], Handle]]


class Timing(NamedTuple):
    """The time that one step of one agent took, over all shards."""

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
    label: str  # for the progress bar
    shard_size: int
    steps: Steps | None
    occasion: str  # names the step among all those of a run
    _numbers: Iterator[int] = field(default_factory=itertools.count)

    def map(self, work: Callable[[View], Result], most: int | None = None) -> Iterator[Result]:
        count = len(self.board.shards)
        taken = min(count, math.ceil(most / self.shard_size)) if most else count
        chosen = [n * count // taken for n in range(taken)]
        do = self.workers.anywhere(work)
        return self.workers.map(self.label, lambda shard: do(self.board.view(shard)), chosen)

    def step(self, learn: Callable[[], Learned]) -> Learned:
        if not self.steps:
            return learn()
        return self.steps.learned(f"{self.occasion}.{next(self._numbers)}", learn)


class Report(NamedTuple):
    """What an agent has to tell at the start and the end of a run."""

    notices: list[str]
    resources: dict[str, str]
    timings: list[Timing]
    memory: Columns | None


def resources_of(reports: Mapping[str, Report]) -> dict[str, str]:
    return {key: value for report in reports.values() for key, value in report.resources.items()}


class Member:
    """Takes one agent's turns and lessons, under any runtime. It spares the agent work whose
    result is known: from an earlier conversation, a checkpoint, or another trial of a sweep."""

    def __init__(
        self,
        name: str,
        agent: AnyAgent,
        workers: Workers,
        store: Store,
        steps: Steps | None = None,
        shared: Shared | None = None,
    ) -> None:
        self.name, self.agent, self.behaviours = name, agent, list(agent.behaviours())
        self._workers, self._store, self._steps, self._shared = workers, store, steps, shared
        self._timings: list[Timing] = []
        self._studied, self._conversation = agent.situation.frozen, 0
        # What lasting behaviours said in this conversation and the one before, to be reused.
        self._said: dict[_Occasion, _Said] = {}
        self._said_before = dict(self._said)

    def take_turns(self, turns: Sequence[Turn], moment: Moment) -> Iterator[Speech]:
        if moment.conversation != self._conversation:
            self._conversation, self._said_before, self._said = moment.conversation, self._said, {}
        for behaviour in self.behaviours:
            if not (due := [turn for turn in turns if turn.behaviour is behaviour]):
                continue
            if behaviour.studies and not self._studied:
                self._learn(moment, self.agent.study)
                self._studied = True
            new = [turn for turn in due if _occasion(turn) not in self._said_before]
            with self._timed(moment, behaviour.name) as corpus:
                act = self._workers.anywhere(partial(_act, self.name, type(self.agent), behaviour))
                work = partial(self._act_or_resume, act, corpus.occasion)
                posts = self._workers.map(corpus.label, work, new)
                for turn in due:
                    said = self._said_before.get(occasion := _occasion(turn))
                    said = next(posts) if said is None else said
                    if behaviour.lasting:
                        self._said[occasion] = said
                    yield Speech(turn, said)

    def revise(self, moment: Moment) -> None:
        self._learn(moment, self.agent.revise)

    def report(self) -> Report:
        return Report(self.agent.notices, self.agent.resources, self._timings, self.agent.memory)

    def _learn(self, moment: Moment, learn: Callable[[Corpus], Columns | None]) -> None:
        if self.agent.earlier is not None and not self.agent.incremental:
            return
        with self._timed(moment, learn.__name__) as corpus:
            self.agent.memory = corpus.step(partial(learn, corpus))

    def _act_or_resume(self, act: _Act, occasion: str, turn: Turn) -> _Said:
        if not self._steps:
            return [
                (post.topic, self._store.put(post.payload))
                for post in self._act_or_share(act, turn)
            ]
        if (recalled := self._steps.recall(step := f"{occasion}.{turn.shard}")) is not None:
            topics = {topic.name: topic for topic in turn.behaviour.posts}
            return [(topics[name], Handle(path)) for name, path in recalled]
        paths = self._steps.record(step, posts := act(turn.view()))
        saved = zip(posts, paths, strict=True)
        return [(topic, self._store.put(payload, path)) for (topic, payload), path in saved]

    def _act_or_share(self, act: _Act, turn: Turn) -> list[Post]:
        if self._shared is None or not turn.behaviour.shareable:
            return act(turn.view())
        seen = tuple(columns.digest(message.handle.get()) for message in turn.messages)
        key = type(self.agent), turn.behaviour.name, self.agent.settings.model_dump_json(), seen
        if key not in self._shared:
            self._shared[key] = act(turn.view())
        return self._shared[key]

    @contextmanager
    def _timed(self, moment: Moment, step: str) -> Iterator[Shards]:
        began, occasion = time.perf_counter(), (moment.conversation, moment.round, self.name, step)
        size, name = self.agent.situation.shard_size, "{}.{}.{}.{}".format(*occasion)
        yield Shards(moment.board, self._workers, f"{self.name}: {step}", size, self._steps, name)
        self._timings.append(Timing(*occasion, round(time.perf_counter() - began, 4)))


def _act(name: str, agent_class: type[AnyAgent], behaviour: Behaviour, view: View) -> list[Post]:
    """A behaviour's posts, checked against what it has declared."""
    who, posts = f"The agent '{name}' ({behaviour.name})", []
    for topic, payload in behaviour.act(view):
        if topic not in behaviour.posts:
            raise ConfigError(f"{who} posted on '{topic.name}', which is not among its `posts`.")
        if not isinstance(payload, topic.payload):
            raise ConfigError(f"{who} must post {topic.payload.__name__} on '{topic.name}'.")
        if isinstance(payload, Evidence):
            if fault := payload.fault(view.text):
                raise ConfigError(f"{who} posted evidence with {fault}.")
            payload = replace(payload, kind=agent_class.evidence_kind, vote=agent_class.vote)
        if isinstance(payload, Annotations) and (fault := payload.fault(view.text)):
            raise ConfigError(f"{who} posted annotations with {fault}.")
        posts.append(Post(topic, payload))
    return posts


def _occasion(turn: Turn) -> _Occasion:
    return turn.behaviour.name, turn.last_round, tuple(m.handle for m in turn.messages)
