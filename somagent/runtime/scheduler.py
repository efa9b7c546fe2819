"""A society at work on a corpus."""

import hashlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Self

from somagent.agents.base import Situation, Topics
from somagent.blackboard import topics
from somagent.blackboard.board import Board
from somagent.blackboard.message import Envelope, Message
from somagent.blackboard.store import Store
from somagent.corpus import column_files
from somagent.corpus.columns import Columns
from somagent.corpus.languages import Languages
from somagent.corpus.shards import PendingShards, Shard
from somagent.errors import ConfigError
from somagent.runtime.checkpoint import Checkpoint
from somagent.runtime.config import SocietyConfig
from somagent.runtime.conversation import Conversation, readers
from somagent.runtime.corpus_posts import Posting, read_corpus
from somagent.runtime.interface import Reused, Runtime, RuntimeSetup
from somagent.runtime.member import Report, resources_of
from somagent.runtime.wiring import useful_behaviours
from somagent.runtime.workers import Workers
from somagent.version import __version__

MEMORY_BUDGET = 512 << 20  # bytes of messages held in memory; the rest spill to disk


def _mesa(setup: RuntimeSetup) -> Runtime:
    from somagent.runtime.mesa_runtime import MesaRuntime  # Mesa is slow to import.

    return MesaRuntime(setup)


def _spade(setup: RuntimeSetup) -> Runtime:
    from somagent.runtime.xmpp.spade_runtime import SpadeRuntime

    return SpadeRuntime(setup)


RUNTIMES = {"mesa": _mesa, "spade": _spade}


class Society:
    """A series of conversations with lessons between them.

    The last one changes no memory: it is the very conversation that a saved model holds about new
    text.
    """

    def __init__(
        self,
        config: SocietyConfig,
        shards: Iterable[Shard] | PendingShards,
        languages: Languages = (None, None),
        workers: Workers | None = None,
        memories: Mapping[str, Columns | None] | None = None,
        resources: Mapping[str, str] | None = None,
        runtime: Callable[[RuntimeSetup], Runtime] = _mesa,
        checkpoint: Checkpoint | None = None,
        *,
        learning: bool = False,
        links_only: bool = False,
        reused: Reused | None = None,
    ) -> None:
        """With a saved run's `memories` and `resources`, the agents learn nothing, unless they are
        `learning`: then they add this corpus to what they know.

        With `links_only`, the `closing` behaviours never act. The links and scores stay the same.
        """
        self.config, self.workers, self._links_only = config, workers or Workers(), links_only
        # The files are hashed now, since the user may edit them while the run goes on.
        self._signed = config.digest, sorted(config.agent_files.values())
        store = Store(MEMORY_BUDGET, checkpoint.scratch if checkpoint else None)
        reused = reused or Reused()
        corpus = read_corpus(shards, reused.parses, self.workers, store, hashed=bool(checkpoint))
        frozen = memories is not None and not learning
        self.situation = Situation(
            languages=languages,
            given_trees=corpus.given_trees,
            tokens=corpus.tokens,
            seed=config.outline.seed,
            workers=self.workers.count,
            shard_size=config.outline.shard_size,
            frozen=frozen,
            resources=resources,
            learning=learning,
        )
        if corpus.postings and corpus.postings[-1].shard == 0:
            checkpoint = None  # One shard is soon done again.
        steps = checkpoint.steps if checkpoint else None
        known = reused.studies if memories is None else memories
        setup = RuntimeSetup(config, self.situation, self.workers, store, known, steps)
        self.runtime = runtime(setup)
        try:
            self._behaviours = useful_behaviours(self.runtime.behaviours, config.outline.name)
            self.resumed = bool(checkpoint and checkpoint.claim(self._key(setup, corpus.digest)))
        except BaseException:
            self.runtime.close()
            raise
        self.corpus = [self._message(*numbered) for numbered in enumerate(corpus.postings)]
        self.trace = [message.envelope for message in self.corpus]
        needed = (agent.agent_class.least_lessons for agent in config.agents.values())
        self._lessons = 0 if frozen else max(config.outline.lessons, *needed)
        self.conversation = self._open(1)

    def _message(self, number: int, posting: Posting) -> Message:
        envelope = Envelope(
            id=number,
            conversation=1,
            round=0,
            sender="corpus",
            behaviour="read",
            receivers=readers(self._behaviours, posting.topic),
            performative="inform",
            topic=posting.topic.name,
            in_reply_to=None,
            shard=posting.shard,
        )
        return Message(envelope, posting.handle)

    @cached_property
    def _first_reports(self) -> dict[str, Report]:
        """What the agents say of themselves before their first turn."""
        return self.runtime.reports()

    def _key(self, setup: RuntimeSetup, corpus_digest: bytes) -> str:
        """Hash everything that the steps of a run depend on."""
        situation, resources = replace(self.situation, workers=0), resources_of(self._first_reports)
        facts = __version__, self._signed, situation, resources, corpus_digest, self._links_only
        key = hashlib.sha256(repr(facts).encode())
        for memory in filter(None, setup.memories.values()):
            key.update(column_files.digest(memory))
        return key.hexdigest()

    @property
    def board(self) -> Board:
        return self.conversation.board

    def notices(self) -> list[str]:
        """List what the agents had to tell the user when they started."""
        return [notice for report in self._first_reports.values() for notice in report.notices]

    def step(self) -> bool:
        """Run one round, or the lesson after a conversation. Return false when all is done."""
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

    def run(self, kept: Topics | None = None) -> None:
        """Step the society until all is done.

        If only some topics are `kept`, the board may lack the payloads of the others afterwards.
        """
        while True:
            is_last = self.conversation.number > self._lessons
            self.runtime.play_out(self.conversation, kept if is_last else None)
            if not self.step():
                return

    def converse_again(self, shards: int) -> None:
        """Hold the last conversation anew, about the first shards only, before closing."""
        self.corpus = [message for message in self.corpus if message.envelope.shard < shards]
        self.conversation = self._open(self.conversation.number + 1)
        self.run()

    def _open(self, number: int) -> Conversation:
        enriches = number > self._lessons and not self._links_only
        taking_part = {
            name: [behaviour for behaviour in behaviours if enriches or not behaviour.closing]
            for name, behaviours in self._behaviours.items()
        }
        return Conversation(
            number, self.corpus, taking_part, self.config.outline.rounds, self.trace
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.runtime.close()
