"""Whose turn it is. Every runtime follows these rules, so all give the same messages."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import repeat
from typing import NamedTuple

from somagent.agents.base import Behaviour, Topics
from somagent.blackboard import topics
from somagent.blackboard.board import Board, View
from somagent.blackboard.message import Envelope, Message
from somagent.blackboard.store import Handle
from somagent.blackboard.topics import Topic
from somagent.corpus.columns import Columns
from somagent.errors import ConfigError

_QUESTIONS = (topics.DISPUTES.name, topics.ESCALATIONS.name)


class Turn(NamedTuple):
    agent: str
    behaviour: Behaviour
    shard: int
    messages: Sequence[Message]  # what it reads of the board, as the round began
    last_round: bool

    def view(self) -> View:
        return View(self.messages, inputs(self.behaviour), last_round=self.last_round)


class Moment(NamedTuple):
    conversation: int
    round: int
    board: Board


class Speech(NamedTuple):
    turn: Turn
    posts: Sequence[tuple[Topic[Columns], Handle]]


def inputs(behaviour: Behaviour) -> Topics:
    return (topics.TEXT, *behaviour.needs, *behaviour.reads)


def readers(cast: Mapping[str, Sequence[Behaviour]], topic: Topic[Columns]) -> tuple[str, ...]:
    name = topic.name
    return tuple(
        {a: 0 for a, own in cast.items() for b in own for t in inputs(b) if t.name == name}
    )


class Conversation:
    """Rounds on a board that starts with the corpus, until nobody has anything to react to."""

    def __init__(
        self,
        number: int,
        corpus: Iterable[Message],
        cast: Mapping[str, Sequence[Behaviour]],
        round_limit: int,
        trace: list[Envelope],
    ) -> None:
        self.number, self.round, self.board = number, 0, Board(corpus)
        self._cast, self._round_limit, self._trace = cast, round_limit, trace
        self._wakers = [
            (
                agent,
                behaviour,
                [t.name for t in behaviour.needs],
                [t.name for t in inputs(behaviour)],
            )
            for agent, own in cast.items()
            for behaviour in own
        ]
        self._seen: dict[tuple[str, str, int], int] = {}  # the newest message reacted to

    @property
    def moment(self) -> Moment:
        return Moment(self.number, self.round, self.board)

    def next_round(self) -> list[Turn]:
        """Empty once the conversation is over."""
        if self.round == self._round_limit:
            return []
        turns = [turn for shard in range(len(self.board.shards)) for turn in self._due(shard)]
        self.round += bool(turns)
        return turns

    def _due(self, shard: int) -> list[Turn]:
        messages, last_round = self.board.shards[shard], self.round + 1 == self._round_limit
        newest = {message.envelope.topic: message.envelope.id for message in messages}
        woken = [
            (agent, behaviour, latest)
            for agent, behaviour, needed, read in self._wakers
            if all(map(newest.__contains__, needed))
            and (latest := max(map(newest.get, read, repeat(-1))))
            > self._seen.get((agent, behaviour.name, shard), -1)
        ]
        if topics.LINKS.name in newest:  # the decision is final: only its readers have work left
            woken = [entry for entry in woken if topics.LINKS in inputs(entry[1])]
        if last_round and any(topics.POSTERIORS in behaviour.posts for _, behaviour, _ in woken):
            raise ConfigError(
                f"With `rounds: {self._round_limit}`, the Arbiter would have to decide before "
                "Lexical has spoken. Allow more rounds; for one decision only, set "
                "agents.arbiter.hearings."
            )
        ready = [
            entry
            for entry in woken
            if last_round
            or not any(
                other is not entry[1] and not set(other.posts).isdisjoint(entry[1].after)
                for _, other, _ in woken
            )
        ]
        turns = []
        for agent, behaviour, latest in ready or woken:  # if all wait for each other, all act
            self._seen[agent, behaviour.name, shard] = latest
            visible = View(messages, inputs(behaviour)).messages
            turns.append(Turn(agent, behaviour, shard, visible, last_round))
        return turns

    def deliver(self, speeches: Iterable[Speech]) -> None:
        for turn, posts in speeches:
            seen = [message.envelope for message in turn.messages]
            asked = [envelope for envelope in seen if envelope.topic in _QUESTIONS]
            for topic, handle in posts:
                envelope = Envelope(
                    id=len(self._trace),
                    conversation=self.number,
                    round=self.round,
                    sender=turn.agent + f".{turn.behaviour.name}" * turn.behaviour.subagent,
                    behaviour=turn.behaviour.name,
                    receivers=readers(self._cast, topic),
                    performative=topic.performative,
                    topic=topic.name,
                    in_reply_to=(asked or seen)[-1].id,
                    shard=turn.shard,
                )
                self._trace.append(envelope)
                self.board.post(Message(envelope, handle))
