"""Whose turn it is. Every runtime follows these rules, so all give the same messages."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from itertools import count, repeat
from typing import NamedTuple

from somagent.agents.base import Behaviour, Topics
from somagent.blackboard import topics
from somagent.blackboard.board import Board, View, latest
from somagent.blackboard.message import Envelope, Message
from somagent.blackboard.store import Handle
from somagent.blackboard.topics import Topic
from somagent.corpus.columns import Columns
from somagent.errors import ConfigError

Behaviours = Mapping[str, Sequence[Behaviour]]  # By agent.


class Turn(NamedTuple):
    """One behaviour's chance to act on one shard."""

    agent: str
    behaviour: Behaviour
    shard: int
    messages: Sequence[Message]  # What it reads of the board, as the round began.
    last_round: bool
    at_hand: dict[Handle, Columns] | None = None  # Payloads that its shard's other turns have read.

    def view(self) -> View:
        allowed = inputs(self.behaviour)
        return View(self.messages, allowed, last_round=self.last_round, at_hand=self.at_hand)


class RoundState(NamedTuple):
    """The round that a run has reached, with its board."""

    conversation: int
    round: int
    board: Board


class FinishedTurn(NamedTuple):
    """A turn, with what was posted in it."""

    turn: Turn
    posts: Sequence[tuple[Topic[Columns], Handle]]


def inputs(behaviour: Behaviour) -> Topics:
    """Every topic that a behaviour may read."""
    return (topics.TEXT, *behaviour.needs, *behaviour.reads, *behaviour.answers)


def readers(behaviours: Behaviours, topic: Topic[Columns]) -> tuple[str, ...]:
    """The agents that read a topic."""
    return tuple(
        agent
        for agent, of_agent in behaviours.items()
        if any(read.name == topic.name for behaviour in of_agent for read in inputs(behaviour))
    )


def _names(subjects: Topics) -> frozenset[str]:
    return frozenset(topic.name for topic in subjects)


_DEBATE, _OPINIONS = _names(topics.DEBATE), _names(topics.OPINIONS)


class _Listener:
    """An agent's behaviour in one conversation, with the names of its topics."""

    def __init__(self, agent: str, behaviour: Behaviour) -> None:
        self.agent, self.behaviour = agent, behaviour
        self.needs, self.reads = _names(behaviour.needs), _names(inputs(behaviour))
        self.posts, self.after = _names(behaviour.posts), _names(behaviour.after)
        self.triggers = _names(behaviour.answers) or self.reads
        self.seen: dict[int, int] = {}  # By shard, the newest message that it has reacted to.

    def copy_for(self, shard: int) -> _Listener:
        twin = copy(self)
        twin.seen = {shard: self.seen[shard]} if shard in self.seen else {}
        return twin

    def newest_trigger(self, newest: Mapping[str, int]) -> int:
        return max(map(newest.get, self.triggers, repeat(-1)))

    def is_woken(self, shard: int, newest: Mapping[str, int]) -> bool:
        """`newest` has the id of the newest message on each topic."""
        if topics.LINKS.name in newest and not self.posts.isdisjoint(_DEBATE):
            return False
        has_news = self.newest_trigger(newest) > self.seen.get(shard, -1)
        return has_news and self.needs <= newest.keys()

    def waits_for(self, other: _Listener) -> bool:
        if other is self:
            return False
        if self.behaviour.patient and not other.behaviour.patient:
            return True
        return not other.behaviour.patient and not self.after.isdisjoint(other.posts)


class Conversation:
    """Rounds on a board that starts with the corpus, until nobody has anything to react to.

    The links must be decided within `round_limit` rounds. What follows from them, such as the
    catenae, has as many rounds again.
    """

    def __init__(
        self,
        number: int,
        corpus: Iterable[Message],
        behaviours: Behaviours,
        round_limit: int,
        trace: list[Envelope],
    ) -> None:
        self.number, self.round, self.board = number, 0, Board(corpus)
        self._round_limit, self._trace = round_limit, trace
        self.was_cut_short = False  # The limit has forced a decision, or ended what followed it.
        self._listeners = [
            _Listener(agent, behaviour)
            for agent, of_agent in behaviours.items()
            for behaviour in of_agent
        ]

    @property
    def state(self) -> RoundState:
        return RoundState(self.number, self.round, self.board)

    @property
    def students(self) -> set[str]:
        """The agents that study the corpus before one of their behaviours acts."""
        return {listener.agent for listener in self._listeners if listener.behaviour.studies}

    def next_round(self) -> list[Turn]:
        """The turns of the next round. There are none once the conversation is over."""
        turns = [
            turn
            for shard, messages in enumerate(self.board.shards)
            for turn in self._due(shard, messages, self._listeners, self.round)
        ]
        if turns:
            self.round += 1
        return turns

    def foresee(
        self, shard: int, turns: Sequence[Turn], take: Callable[[Turn, RoundState], FinishedTurn]
    ) -> None:
        """Have a shard's `turns` of this round taken, and all its later ones, off the record."""
        messages, state, ids = list(self.board.shards[shard]), self.state, count(len(self._trace))
        listeners = [listener.copy_for(shard) for listener in self._listeners]
        while turns:
            for turn in turns:
                messages += self._messages(take(turn, state), state.round, ids)
            turns = list(self._due(shard, messages, listeners, state.round))
            state = state._replace(round=state.round + 1)

    def _due(
        self, shard: int, messages: Sequence[Message], listeners: Sequence[_Listener], played: int
    ) -> Iterator[Turn]:
        """A shard's turns in the round after so many have been `played`."""
        if played == 2 * self._round_limit:
            self.was_cut_short = True
            return
        newest = {message.envelope.topic: message.envelope.id for message in messages}
        woken = [listener for listener in listeners if listener.is_woken(shard, newest)]
        is_decided = topics.LINKS.name in newest
        if not is_decided and played >= self._round_limit:
            return
        last_round = not is_decided and played + 1 == self._round_limit
        if last_round:
            self.was_cut_short = True
            self._refuse_a_hasty_decision(woken)
            ready = woken
        else:
            ready = [listener for listener in woken if not any(map(listener.waits_for, woken))]
        # Behaviours that all wait for each other act together.
        for listener in ready or [other for other in woken if not other.behaviour.patient]:
            listener.seen[shard] = listener.newest_trigger(newest)
            visible = [message for message in messages if message.envelope.topic in listener.reads]
            if not listener.behaviour.recalls:
                visible = latest(visible)
            yield Turn(listener.agent, listener.behaviour, shard, visible, last_round)

    def _refuse_a_hasty_decision(self, woken: Sequence[_Listener]) -> None:
        """An agent that studies the corpus before it proposes links must be heard at least once."""
        for listener in woken:
            proposes = not listener.posts.isdisjoint(_OPINIONS)
            if listener.behaviour.studies and proposes and not listener.seen:
                raise ConfigError(
                    f"With `rounds: {self._round_limit}`, the Arbiter would have to decide before "
                    f"the agent '{listener.agent}' has spoken. Allow more rounds; for one "
                    "decision only, set the Arbiter's `hearings`."
                )

    def _readers(self, topic: Topic[Columns]) -> tuple[str, ...]:
        reading = (listener.agent for listener in self._listeners if topic.name in listener.reads)
        return tuple(dict.fromkeys(reading))

    def deliver(self, finished: Iterable[FinishedTurn]) -> None:
        """Put what was said in a round on the board, and into the trace."""
        ids = count(len(self._trace))
        for turn in finished:
            for message in self._messages(turn, self.round, ids):
                self._trace.append(message.envelope)
                self.board.post(message)

    def _messages(
        self, finished: FinishedTurn, in_round: int, ids: Iterator[int]
    ) -> Iterator[Message]:
        turn, behaviour = finished.turn, finished.turn.behaviour
        for topic, handle in finished.posts:
            envelope = Envelope(
                id=next(ids),
                conversation=self.number,
                round=in_round,
                sender=f"{turn.agent}.{behaviour.name}" if behaviour.subagent else turn.agent,
                behaviour=behaviour.name,
                receivers=self._readers(topic),
                performative=topic.performative,
                topic=topic.name,
                in_reply_to=_prompt(turn).id,
                shard=turn.shard,
            )
            yield Message(envelope, handle)


def _prompt(turn: Turn) -> Envelope:
    """The question that a turn answers, or else the newest message that it has seen."""
    behaviour, seen = turn.behaviour, [message.envelope for message in turn.messages]
    questions = _names(behaviour.answers or tuple(t for t in behaviour.needs if t.is_question))
    asked = [envelope for envelope in seen if envelope.topic in questions]
    return (asked or seen)[-1]
