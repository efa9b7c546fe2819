"""The blackboard: every message of a conversation, and an agent's view of one shard."""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from typing import TypeVar, cast

from somagent.blackboard.message import Message
from somagent.blackboard.topics import TEXT, Topic
from somagent.corpus.columns import Columns
from somagent.corpus.text import Bitext
from somagent.errors import ConfigError

P = TypeVar("P", bound=Columns)


class View:
    """The latest message of each sender on each topic, for one shard at one moment."""

    def __init__(
        self,
        messages: Iterable[Message],
        topics: Collection[Topic[Columns]] | None = None,
        *,
        last_round: bool = False,
    ) -> None:
        self._allowed = None if topics is None else {topic.name for topic in topics}
        self.history = [
            message
            for message in messages
            if self._allowed is None or message.envelope.topic in self._allowed
        ]
        latest = {(m.envelope.topic, m.envelope.sender): m for m in self.history}
        self.messages = sorted(latest.values(), key=lambda message: message.envelope.id)
        self.last_round = last_round  # nobody will answer what is posted now
        self._payloads: dict[int, Columns] = {}

    def payload(self, message: Message) -> Columns:
        """What has spilled to disk is read once a view."""
        if message.envelope.id not in self._payloads:
            self._payloads[message.envelope.id] = message.handle.get()
        return self._payloads[message.envelope.id]

    def all(self, topic: Topic[P]) -> dict[str, P]:
        """By sender, oldest first."""
        if self._allowed is not None and topic.name not in self._allowed:
            raise ConfigError(
                f"An agent read the topic '{topic.name}' without declaring it. "
                "Add it to the behaviour's `needs` or `reads`."
            )
        return {
            message.envelope.sender: cast(P, self.payload(message))
            for message in self.messages
            if message.envelope.topic == topic.name
        }

    def get(self, topic: Topic[P]) -> P | None:
        return next(reversed(self.all(topic).values()), None)

    def __getitem__(self, topic: Topic[P]) -> P:
        return list(self.all(topic).values())[-1]

    @cached_property
    def text(self) -> Bitext:
        return self[TEXT]


class Board:
    def __init__(self, messages: Iterable[Message] = ()) -> None:
        self.shards: list[list[Message]] = []
        for message in messages:
            self.post(message)

    def post(self, message: Message) -> None:
        if message.envelope.shard == len(self.shards):
            self.shards.append([])
        self.shards[message.envelope.shard].append(message)

    @property
    def messages(self) -> Sequence[Message]:
        every = (message for shard in self.shards for message in shard)
        return sorted(every, key=lambda message: message.envelope.id)

    def view(self, shard: int) -> View:
        return View(self.shards[shard])
