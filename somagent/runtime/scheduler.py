"""A society at work on a corpus."""

import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Self

from somagent.agents.base import Behaviour, Situation
from somagent.blackboard import topics
from somagent.blackboard.board import Board
from somagent.blackboard.message import Envelope, Message
from somagent.blackboard.store import Store
from somagent.corpus import columns
from somagent.corpus.columns import Columns
from somagent.corpus.languages import Languages
from somagent.corpus.reading import Shard
from somagent.errors import ConfigError
from somagent.runtime.checkpoint import Checkpoint
from somagent.runtime.config import SocietyConfig
from somagent.runtime.conversation import Conversation, inputs, readers
from somagent.runtime.interface import Runtime, Setting
from somagent.runtime.member import resources_of
from somagent.runtime.workers import Workers
from somagent.version import __version__

MEMORY_BUDGET = 1 << 30  # bytes of messages held in memory; the rest spill to disk


def _mesa(setting: Setting) -> Runtime:
    from somagent.runtime.mesa_runtime import MesaRuntime  # slow to import

    return MesaRuntime(setting)


def _spade(setting: Setting) -> Runtime:
    from somagent.runtime.xmpp.spade_runtime import SpadeRuntime

    return SpadeRuntime(setting)


RUNTIMES = {"mesa": _mesa, "spade": _spade}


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
        runtime: Callable[[Setting], Runtime] = _mesa,
        checkpoint: Checkpoint | None = None,
    ) -> None:
        """With a saved run's `memories` and `resources`, the agents learn nothing."""
        self.config, self.workers = config, workers or Workers()
        store = Store(MEMORY_BUDGET, checkpoint.scratch if checkpoint else None)
        held, tokens, given, content = [], 0, (False, False), hashlib.sha256()
        for number, (text, trees) in enumerate(shards):
            self.workers.progress("reading", number, 0)
            for record in filter(None, (text, trees)) if checkpoint else ():
                content.update(columns.digest(record))
            held.append((number, topics.TEXT, store.put(text)))
            tokens += text.source.size + text.target.size
            if trees:
                held.append((number, topics.TREEBANK, store.put(trees)))  # type: ignore[arg-type]
                given = trees.source is not None, trees.target is not None
        frozen, seed = memories is not None, config.outline.seed
        self.situation = Situation(
            languages,
            given,
            tokens,
            seed,
            self.workers.count,
            config.outline.shard_size,
            frozen,
            resources,
        )
        if held and not held[-1][0]:
            checkpoint = None  # one shard is soon done again
        steps = checkpoint.steps if checkpoint else None
        setting = Setting(config, self.situation, self.workers, store, memories or {}, steps)
        self.runtime = runtime(setting)
        try:
            self._cast = _cast(self.runtime.cast, config.outline.name)
            self.resumed = bool(
                checkpoint and checkpoint.claim(self._key(setting, content.digest()))
            )
        except BaseException:
            self.runtime.close()
            raise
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

    def _key(self, setting: Setting, corpus: bytes) -> str:
        """Of everything that the steps of a run depend on."""
        reports, situation = self.runtime.reports(), replace(setting.situation, workers=0)
        facts = __version__, self.config.digest, situation, resources_of(reports), corpus
        key = hashlib.sha256(repr(facts).encode())
        for path in self.config.files():
            key.update(path.read_bytes())
        for memory in filter(None, setting.memories.values()):
            key.update(columns.digest(memory))
        return key.hexdigest()

    @property
    def board(self) -> Board:
        return self.conversation.board

    def notices(self) -> list[str]:
        return [notice for own in self.runtime.reports().values() for notice in own.notices]

    def step(self) -> bool:
        """Run one round, or the lesson that follows a conversation. False when all is done."""
        if self.runtime.play_round(self.conversation):
            return True
        decided = {
            m.envelope.shard for m in self.board.messages if m.envelope.topic == topics.LINKS.name
        }
        if len(decided) < len(self.board.shards):
            raise ConfigError(f"The society '{self.config.outline.name}' ended without any links.")
        if self.conversation.number > self._lessons:
            return False
        self.runtime.revise(self.conversation)
        self.conversation = self._open(self.conversation.number + 1)
        return True

    def run(self) -> None:
        while self.step():
            pass

    def converse_again(self, shards: int) -> None:
        """Hold the last conversation anew, about the first shards only."""
        self.corpus = [message for message in self.corpus if message.envelope.shard < shards]
        self.conversation = self._open(self.conversation.number + 1)
        with self:
            self.run()

    def _open(self, number: int) -> Conversation:
        last = number > self._lessons
        cast = {name: [b for b in own if last or not b.closing] for name, own in self._cast.items()}
        return Conversation(number, self.corpus, cast, self.config.outline.rounds, self.trace)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.runtime.close()


def _cast(offered: Mapping[str, Sequence[Behaviour]], society: str) -> dict[str, list[Behaviour]]:
    """Each agent's behaviours, less those that only ask questions which nobody would answer."""
    every = [(name, behaviour) for name, own in offered.items() for behaviour in own]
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
    if posted.isdisjoint(topics.OPINIONS):
        raise ConfigError(f"In the society '{society}', no agent proposes links. Add `lexical`.")
    cast: dict[str, list[Behaviour]] = {name: [] for name, _ in every}
    for name, behaviour in every:
        if not all(t.performative == "request" and t not in read for t in behaviour.posts):
            cast[name].append(behaviour)
    return cast
