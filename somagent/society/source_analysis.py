"""The agents of a society that analyse source text, at work on text that has no translation."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Self, cast

import numpy as np
from rapidfuzz.distance import Indel

from somagent.agents.base import Situation
from somagent.agents.catena import Catena
from somagent.agents.contextual import Contextual
from somagent.agents.semantic import Semantic, SemanticMemory
from somagent.agents.syntactic import Syntactic
from somagent.agents.transfer import Transfer
from somagent.blackboard import topics
from somagent.blackboard.board import View
from somagent.blackboard.message import Envelope, Message, Post
from somagent.blackboard.store import Handle
from somagent.blackboard.topics import Topic
from somagent.corpus.columns import Columns, Floats, Ints
from somagent.corpus.findings import Senses
from somagent.corpus.text import Bitext, Side, fold
from somagent.corpus.tokenise import tokenise
from somagent.corpus.trees import Parse
from somagent.corpus.word_questions import AskedWords
from somagent.errors import ConfigError
from somagent.methods.contextual.adapter import Adapter
from somagent.methods.senses.contexts import Reading, content_words
from somagent.runtime.config import SocietyConfig
from somagent.runtime.stored_society import StoredSociety

_ANALYSERS = (Syntactic, Contextual, Semantic, Catena, Transfer)


def source_resources(resources: Mapping[str, str]) -> dict[str, str]:
    """Leave out of a run's resources what only the target side needs."""
    return {key: value for key, value in resources.items() if key != "target parser"}


class SourceAnalyser:
    """The Semantic agent of a society, with those that it reads or asks, and without the rest."""

    def __init__(
        self,
        config: SocietyConfig,
        lang: str | None,
        saved: Mapping[str, str] | None = None,
        memory: SemanticMemory | None = None,
        *,
        senses: bool = True,
    ) -> None:
        """`saved` are a run's resources. Without `senses`, it only parses."""
        situation = Situation(
            languages=(lang, None),
            given_trees=(False, True),
            tokens=0,
            seed=config.outline.seed,
            workers=1,
            shard_size=config.outline.shard_size,
            frozen=saved is not None,
            resources=None if saved is None else source_resources(saved),
        )
        wanted = _ANALYSERS if senses else (Syntactic,)
        found = {
            kind: agent
            for agent in config.agents.values()
            for kind in wanted
            if issubclass(agent.agent_class, kind)
        }
        if senses and Semantic not in found:
            raise ConfigError(
                f"The society '{config.outline.name}' has no Semantic agent. Use `default`."
            )
        self.agents = [agent.agent_class(agent.settings, situation) for agent in found.values()]
        self._syntactic = next((a for a in self.agents if isinstance(a, Syntactic)), None)
        self.contextual = next((a for a in self.agents if isinstance(a, Contextual)), None)
        if memory:
            self.semantic.memory = memory

    @classmethod
    def of_stored(
        cls,
        society: StoredSociety,
        lang: str | None,
        memory: SemanticMemory | None,
        *,
        senses: bool = True,
        learned: Mapping[str, Columns] | None = None,
        adapter: Adapter | None = None,
    ) -> Self:
        """Start the analysers of a run or a system, and import no agent that they do not need.

        Transfer can say which rules apply only if its memory is among those `learned`.
        `adapter` is the one that the encoder had.
        """
        described = society.described
        transfer = described.name_of("transfer")
        rules = learned.get(transfer) if learned and transfer else None
        has_encoder = bool(described.name_of("contextual")) or "encoder" in society.resources
        took_part = {
            "syntactic": "source parser" in society.resources,
            "contextual": senses and has_encoder,
            "semantic": senses,
            "catena": senses and bool(described.name_of("catena")),
            "transfer": senses and rules is not None,
        }
        names = [described.name_of(kind) for kind, used in took_part.items() if used]
        needed = set(filter(None, names))
        if None in names:  # One of the user's classes did that work.
            needed |= {name for name, agent in described.agents.items() if agent.is_users}
        config = society.loaded(needed)
        config = replace(config, agents={n: a for n, a in config.agents.items() if n in needed})
        analyser = cls(config, lang, society.resources, memory, senses=senses)
        for agent in analyser.agents:
            if isinstance(agent, Transfer):
                agent.memory = cast(Any, rules)
        if analyser.contextual:
            analyser.contextual.memory = adapter
        return analyser

    @property
    def semantic(self) -> Semantic:
        return next(agent for agent in self.agents if isinstance(agent, Semantic))

    def read(self, side: Side, words: Sequence[str] = ()) -> tuple[Reading, Ints]:
        """Analyse sentences. With `words`, one a sentence, also return the token of each."""
        trees, vectors = self._syntactic.parse(side, 0) if self._syntactic else (None, None)
        reading = Reading(side, trees, vectors)
        question = Post(topics.WHICH_EXPRESSION, AskedWords(reading.content, np.zeros(0, np.bool_)))
        if expressions := self._ask(question, reading, topics.EXPRESSIONS):
            reading = replace(reading, expressions=expressions.source)
        tokens = np.array([_find(reading, n, fold(word)) for n, word in enumerate(words)], np.intp)
        if not self.contextual:
            return reading, tokens
        wanted = content_words(side, trees)
        wanted[tokens] = True
        return replace(reading, token_vectors=self.contextual.embed(side, wanted)), tokens

    def senses(self, reading: Reading) -> Senses:
        """Tag the ambiguous tokens as a run does before it looks at their translation."""
        rules = None
        if candidates := self.semantic.candidates(reading):
            rules = self._ask(Post(topics.WHICH_RULE, candidates), reading, topics.SELECTED_RULES)
        return self.semantic.senses(reading, rules)

    def _ask[Answer: Columns](
        self, question: Post, reading: Reading, reply: Topic[Answer]
    ) -> Answer | None:
        """Put a question to the agent that answers it, on a board whose target side is empty."""
        behaviours = (behaviour for agent in self.agents for behaviour in agent.behaviours())
        answering = next((found for found in behaviours if question.topic in found.answers), None)
        if not answering or not reading.trees:
            return None
        text = Bitext(reading.side, tokenise([""] * len(reading.side.text)))
        posts = Post(topics.TEXT, text), Post(topics.PARSE, Parse(reading.trees, None)), question
        return _board_of(answering.act(_board_of(posts))).get(reply)

    def name_vectors(self, names: Sequence[str]) -> Floats:
        """Return the mean of the encoder's token vectors for each name of a sense."""
        assert self.contextual is not None
        side = tokenise(names)
        vectors = self.contextual.embed(side, np.ones(side.size, np.bool_))
        return (
            np.add.reduceat(vectors.rows.astype(np.float32), side.starts[:-1])
            / side.lengths[:, None]
        )


def _board_of(posts: Iterable[Post]) -> View:
    """Return the view of a board that has these posts and no others."""
    return View(
        Message(
            Envelope(
                id=number,
                conversation=1,
                round=0,
                sender="analyser",
                behaviour="read",
                receivers=(),
                performative=topic.performative,
                topic=topic.name,
                in_reply_to=None,
                shard=0,
            ),
            Handle(payload),
        )
        for number, (topic, payload) in enumerate(posts)
    )


def _find(reading: Reading, sentence: int, word: str) -> int:
    """Return the token with that lemma, or else the one that looks most like it."""

    def likeness(token: int) -> float:
        forms = reading.lemmas[token], reading.lexemes[token], fold(reading.side.words[token])
        return max(Indel.normalized_similarity(word, form) for form in forms)

    return max(reading.side.tokens(sentence), key=likeness)
