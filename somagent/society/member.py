"""An agent at work in a society: its turns, its lessons, and what they cost."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from somagent.agents.base import AnyAgent, Behaviour, Result
from somagent.blackboard.board import Board, View
from somagent.blackboard.message import Post
from somagent.blackboard.store import Handle, Store
from somagent.blackboard.topics import Topic
from somagent.corpus.columns import Columns
from somagent.corpus.evidence import Evidence
from somagent.errors import ConfigError
from somagent.society.conversation import Conversation, Speech, Turn
from somagent.society.workers import Workers

_Occasion = tuple[str, bool, tuple[Handle, ...]]  # a behaviour, and all that it saw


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

    def map(self, work: Callable[[View], Result], most: int | None = None) -> Iterator[Result]:
        count = len(self.board.shards)
        taken = min(count, most or count)
        chosen = [n * count // taken for n in range(taken)]
        return self.workers.map(self.step, lambda shard: work(self.board.view(shard)), chosen)


class Member:
    def __init__(self, name: str, agent: AnyAgent, workers: Workers, store: Store) -> None:
        self.name, self.agent, self.behaviours = name, agent, list(agent.behaviours())
        self.timings: list[Timing] = []
        self._workers, self._store = workers, store
        self._studied = agent.situation.frozen
        self._said: dict[_Occasion, Sequence[tuple[Topic[Columns], Handle]]] = {}
        self._said_before = dict(self._said)

    def take_turns(self, turns: Sequence[Turn], conversation: Conversation) -> Iterator[Speech]:
        for behaviour in self.behaviours:
            if not (own := [turn for turn in turns if turn.behaviour is behaviour]):
                continue
            if behaviour.studies and not self._studied:
                with self._timed(conversation, "study") as corpus:
                    self.agent.memory, self._studied = self.agent.study(corpus), True
            new = [turn for turn in own if _occasion(turn) not in self._said_before]
            with self._timed(conversation, behaviour.name) as corpus:
                posts = self._workers.map(corpus.step, self._act, new)
                for turn in own:
                    said = self._said_before.get(occasion := _occasion(turn))
                    if said is None:
                        said = [(topic, self._store.put(payload)) for topic, payload in next(posts)]
                    if behaviour.lasting:
                        self._said[occasion] = said
                    yield Speech(turn, said)

    def revise(self, conversation: Conversation) -> None:
        with self._timed(conversation, "revise") as corpus:
            self.agent.memory = self.agent.revise(corpus)

    def start_conversation(self) -> None:
        """What lasting behaviours said in the last conversation can be reused in this one."""
        self._said_before, self._said = self._said, {}

    def forget(self) -> None:
        self._said = {}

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
    def _timed(self, conversation: Conversation, step: str) -> Iterator[Shards]:
        began = time.perf_counter()
        yield Shards(conversation.board, self._workers, f"{self.name}: {step}")
        seconds = time.perf_counter() - began
        self.timings.append(
            Timing(conversation.number, conversation.round, self.name, step, seconds)
        )


def _occasion(turn: Turn) -> _Occasion:
    return turn.behaviour.name, turn.last_round, tuple(m.handle for m in turn.messages)
