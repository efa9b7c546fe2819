"""A society at work on a corpus."""

from collections.abc import Iterable, Mapping
from types import TracebackType
from typing import TYPE_CHECKING, Self

from somagent.agents.base import Behaviour, Situation
from somagent.blackboard import topics
from somagent.blackboard.board import Board
from somagent.blackboard.message import Envelope, Message
from somagent.blackboard.store import Store
from somagent.corpus.columns import Columns
from somagent.corpus.languages import Languages
from somagent.corpus.reading import Shard
from somagent.errors import ConfigError
from somagent.society.config import SocietyConfig
from somagent.society.conversation import Conversation, inputs, readers
from somagent.society.member import Member
from somagent.society.workers import Workers

if TYPE_CHECKING:
    from somagent.society.mesa_runtime import SocietyModel

MEMORY_BUDGET = 1 << 30  # bytes of messages held in memory; the rest spill to disk


class Society:
    """Conversations with lessons between them. The last one changes no memory: it is the very
    conversation that a saved model holds about new text."""

    def __init__(
        self,
        config: SocietyConfig,
        shards: Iterable[Shard],
        languages: Languages = (None, None),
        workers: Workers | None = None,
        memories: Mapping[str, Columns | None] | None = None,
        resources: Mapping[str, str] | None = None,
    ) -> None:
        """With a saved run's `memories` and `resources`, the agents learn nothing."""
        self.config, self.workers = config, workers or Workers()
        store, held, tokens, given = Store(MEMORY_BUDGET), [], 0, (False, False)
        for number, (text, trees) in enumerate(shards):
            self.workers.progress("reading", number, 0)
            held.append((number, topics.TEXT, store.put(text)))
            tokens += text.source.size + text.target.size
            if trees:
                held.append((number, topics.TREEBANK, store.put(trees)))  # type: ignore[arg-type]
                given = trees.source is not None, trees.target is not None
        frozen, seed = memories is not None, config.outline.seed
        self.situation = Situation(
            languages, given, tokens, seed, self.workers.count, frozen, resources
        )
        self.members = [
            Member(name, seat.agent_class(seat.settings, self.situation), self.workers, store)
            for name, seat in config.seats.items()
        ]
        for member in self.members if memories is not None else ():
            member.agent.memory = (memories or {}).get(member.name)
        self._cast = _cast(self.members, config.outline.name)
        self.trace = [
            Envelope(
                n, 1, 0, "corpus", "read", readers(self._cast, t), "inform", t.name, None, shard
            )
            for n, (shard, t, _) in enumerate(held)
        ]
        self.corpus = [
            Message(e, handle) for e, (_, _, handle) in zip(self.trace, held, strict=True)
        ]
        self._lessons = 0 if frozen else config.outline.lessons
        self.conversation = self._open(1)
        self._runtime = _runtime(self.members, seed)

    @property
    def board(self) -> Board:
        return self.conversation.board

    def step(self) -> bool:
        """Run one round, and the lesson that follows a conversation. False when all is done."""
        self._runtime.step(self.conversation)
        if self._runtime.running:
            return True
        if not all(
            any(m.envelope.topic == topics.LINKS.name for m in s) for s in self.board.shards
        ):
            raise ConfigError(f"The society '{self.config.outline.name}' ended without any links.")
        if self.conversation.number > self._lessons:
            return False
        self._runtime.revise(self.conversation)
        self.conversation = self._open(self.conversation.number + 1)
        return True

    def run(self) -> None:
        while self.step():
            pass

    def converse_again(self, shards: int) -> None:
        """Hold the last conversation anew, about the first shards only."""
        self.corpus = [message for message in self.corpus if message.envelope.shard < shards]
        self.conversation = self._open(self.conversation.number + 1)
        self._runtime = _runtime(self.members, self.situation.seed)
        with self:
            self.run()

    def _open(self, number: int) -> Conversation:
        last = number > self._lessons
        cast = {name: [b for b in own if last or not b.closing] for name, own in self._cast.items()}
        for member in self.members:
            member.start_conversation()
        return Conversation(number, self.corpus, cast, self.config.outline.rounds, self.trace)

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        for member in self.members:
            member.agent.close()
        self._runtime.close()


def _runtime(members: list[Member], seed: int) -> "SocietyModel":
    from somagent.society.mesa_runtime import SocietyModel  # slow to import

    return SocietyModel(members, seed)


def _cast(members: Iterable[Member], society: str) -> dict[str, list[Behaviour]]:
    """Each agent's behaviours, less those that only ask questions which nobody would answer."""
    every = [(member.name, behaviour) for member in members for behaviour in member.behaviours]
    read = {topic for _, behaviour in every for topic in inputs(behaviour)}
    posted = {topics.TEXT, topics.TREEBANK, *(t for _, behaviour in every for t in behaviour.posts)}
    needs = [(f"its agent '{name}'", topic) for name, b in every for topic in b.needs]
    for who, topic in [*needs, ("a run", topics.LINKS)]:
        if topic not in posted:
            known = {topics.PARSE: "syntactic", topics.SENSES: "semantic"}.get(topic, "arbiter")
            raise ConfigError(
                f"In the society '{society}', {who} needs the topic '{topic.name}', which no agent "
                f"posts. Add an agent that does, such as `{known}`."
            )
    cast: dict[str, list[Behaviour]] = {name: [] for name, _ in every}
    for name, behaviour in every:
        if not all(t.performative == "request" and t not in read for t in behaviour.posts):
            cast[name].append(behaviour)
    return cast
