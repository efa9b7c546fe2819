"""A message: a small envelope, and a payload about a whole shard of pairs."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from somagent.blackboard.store import Handle
from somagent.blackboard.topics import Topic
from somagent.corpus.columns import Columns
from somagent.errors import UnknownKindError


class Post(NamedTuple):
    """What an agent hands to the board."""

    topic: Topic[Columns]
    payload: Any  # Of the topic's type. For a topic of plain values, a list with a value a pair.


@dataclass(frozen=True)
class Envelope:
    """Who said something to whom, when, and about what."""

    id: int
    conversation: int  # counted from 1; agents learn between conversations
    round: int  # the corpus is posted in round 0
    sender: str
    behaviour: str  # which of the sender's behaviours spoke
    receivers: tuple[str, ...]
    performative: str
    topic: str
    in_reply_to: int | None
    shard: int

    @property
    def agent(self) -> str:
        """The agent that sent it. A subagent's `sender` is `agent.behaviour`."""
        return self.sender.partition(".")[0]


class Message(NamedTuple):
    envelope: Envelope
    handle: Handle


def loaded(messages: Iterable[Message]) -> list[Message]:
    """The same messages with their payloads in memory, for reading more than once.

    A payload whose class only a user's agent defines is read as an empty record, unless that
    agent has been imported.
    """
    return [Message(envelope, Handle(_readable(handle))) for envelope, handle in messages]


def _readable(handle: Handle) -> Columns:
    try:
        return handle.get()
    except UnknownKindError:
        return Columns()
