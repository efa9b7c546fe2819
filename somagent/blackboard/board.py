"""The blackboard: every message of a conversation, and an agent's view of one shard."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import cast

from somagent.blackboard.message import Message
from somagent.blackboard.store import Handle
from somagent.blackboard.topics import TEXT, Topic
from somagent.corpus.caching import cached_property
from somagent.corpus.columns import Columns
from somagent.corpus.text import Bitext
from somagent.errors import ConfigError


class View:
    """The board of one shard at one moment.

    `messages` has the latest of each behaviour on each topic, and `history` has them all.
    """

    def __init__(
        self,
        messages: Iterable[Message],
        topics: Collection[Topic[Columns]] | None = None,
        *,
        last_round: bool = False,
        at_hand: dict[Handle, Columns] | None = None,
    ) -> None:
        """Views that share `at_hand` read each payload only once between them."""
        self._allowed = None if topics is None else {topic.name for topic in topics}
        self.history = [
            message
            for message in messages
            if self._allowed is None or message.envelope.topic in self._allowed
        ]
        self.messages = latest(self.history)
        self.last_round = last_round  # If so, nobody will answer what is posted now.
        self._payloads = {} if at_hand is None else at_hand

    def payload(self, message: Message) -> Columns:
        """A message's payload. One that has spilled to disk is read only once for each view."""
        if message.handle not in self._payloads:
            self._payloads[message.handle] = message.handle.get()
        return self._payloads[message.handle]

    def _on[P: Columns](self, topic: Topic[P]) -> list[Message]:
        if self._allowed is not None and topic.name not in self._allowed:
            raise ConfigError(
                f"An agent read the topic '{topic.name}' without declaring it. "
                "Add it to the behaviour's `needs` or `reads`."
            )
        return [message for message in self.messages if message.envelope.topic == topic.name]

    def all[P: Columns](self, topic: Topic[P]) -> dict[str, P]:
        """The payloads on a topic by sender, oldest first. If a sender has posted on it with
        several behaviours, the later ones stand under `sender.behaviour`."""
        payloads: dict[str, P] = {}
        for message in self._on(topic):
            name = message.envelope.sender
            if name in payloads:
                name = f"{name}.{message.envelope.behaviour}"
            payloads[name] = cast(P, self.payload(message))
        return payloads

    def get[P: Columns](self, topic: Topic[P]) -> P | None:
        """The newest payload on a topic, if there is one."""
        messages = self._on(topic)
        return cast(P, self.payload(messages[-1])) if messages else None

    def __getitem__[P: Columns](self, topic: Topic[P]) -> P:
        if (payload := self.get(topic)) is None:
            raise ConfigError(
                f"Nothing has been posted on the topic '{topic.name}' yet. Add it to the "
                "behaviour's `needs`, or read it with `view.get`."
            )
        return payload

    @property
    def shard(self) -> int:
        return self.history[0].envelope.shard

    @cached_property
    def text(self) -> Bitext:
        return self[TEXT]


def latest(messages: Iterable[Message]) -> list[Message]:
    """The newest message of each behaviour on each topic, oldest first."""
    newest = {(m.envelope.topic, m.envelope.sender, m.envelope.behaviour): m for m in messages}
    return sorted(newest.values(), key=lambda message: message.envelope.id)


class Board:
    """The messages of one conversation, by shard."""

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

    def views(self) -> Iterator[View]:
        return map(View, self.shards)
