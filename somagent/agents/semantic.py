"""Semantic, the SOMAgent: it learns the senses of words from their translations, and tells them
apart by where their contexts land on a self-organising map."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import Field

from somagent.agents.base import Agent, Behaviour, Corpus, Settings, Situation
from somagent.blackboard import topics
from somagent.blackboard.board import View
from somagent.blackboard.message import Post
from somagent.corpus import columns
from somagent.corpus.columns import Columns, Ints
from somagent.corpus.findings import Senses
from somagent.corpus.text import Labels
from somagent.corpus.trees import Parse
from somagent.errors import ConfigError
from somagent.methods.senses import sense_links
from somagent.methods.senses.contexts import Reading
from somagent.methods.senses.inventory import Inventory, find_senses, read_inventory
from somagent.methods.senses.sense_memory import (
    Example,
    Method,
    Recipe,
    SenseMemory,
    make_examples,
    memorise,
    origins_for,
)

_ANALYSES = (topics.PARSE, topics.WORD_VECTORS, topics.TOKEN_VECTORS)


class SemanticSettings(Settings):
    method: Method = Field("per-word", description="A map a word, or López's one map for all.")
    width: int = Field(4, ge=2, le=100, description="Units along each edge of a map.")
    symbol_scale: float = Field(0.2, gt=0, description="Of the symbol part, in the paper's method.")
    asked: Literal["always", "disputes"] = Field(
        "always", description="Tag every ambiguous word, or only those in disputed cells."
    )
    least_confidence: float = Field(0.55, ge=0, le=1, description="Below it, it abstains.")
    least_count: int = Field(4, ge=1, description="Links that a sense needs.")
    least_share: float = Field(0.1, gt=0, le=0.5, description="Of its lemma's links.")
    most_words: int = Field(2000, ge=1, description="Ambiguous lemmas learned, frequent first.")
    most_examples: int = Field(500, ge=2, description="Contexts of a lemma that train its map.")
    inventory: Path | None = Field(None, description="Your own senses: word, sense, translation.")
    memory: Path | None = Field(None, description="From `senses learn`; its words keep its senses.")


@dataclass(frozen=True, eq=False)
class SemanticMemory(Columns):
    given: SenseMemory | None  # from the user's labelled examples
    learned: SenseMemory | None = None  # from the links

    @property
    def parts(self) -> list[SenseMemory]:
        return [part for part in (self.given, self.learned) if part]


class Semantic(Agent[SemanticSettings, SemanticMemory]):
    settings_type = SemanticSettings

    def __init__(self, settings: SemanticSettings, situation: Situation) -> None:
        super().__init__(settings, situation)
        self.recipe = Recipe(settings.method, settings.width, settings.symbol_scale, situation.seed)
        self._inventory: Inventory = {}
        if settings.inventory and not situation.frozen:
            self._inventory = read_inventory(settings.inventory)
        if settings.memory and not situation.frozen:
            stored = columns.load(settings.memory / "memory" / "semantic.npz")
            self.memory = (
                SemanticMemory(stored.parts[0]) if isinstance(stored, SemanticMemory) else None
            )

    def behaviours(self) -> Iterator[Behaviour]:
        asked = (topics.DRAFT, topics.DISPUTES)
        yield Behaviour(
            self.tag, (topics.SENSES,), asked, _ANALYSES, after=(topics.ESCALATIONS, *_ANALYSES)
        )
        yield Behaviour(self.answer, (topics.EVIDENCE,), (*asked, topics.SENSES), (topics.PARSE,))

    def tag(self, view: View) -> Iterator[Post]:
        if not self.memory or view[topics.DRAFT].hearing > 1:
            return
        among = (
            view[topics.DISPUTES].tokens(view.text)[0]
            if self.settings.asked == "disputes"
            else None
        )
        yield Post(topics.SENSES, self.senses(_readings(view)[0], among))

    def senses(self, reading: Reading, among: Ints | None = None) -> Senses:
        """From the source side alone."""
        rows: list[tuple[int, str, float, int, int, str]] = []
        for part in self.memory.parts if self.memory else ():
            own = usable(part, reading)
            tokens, words = part.find(own)
            if among is not None:
                tokens, words = tokens[keep := np.isin(tokens, among)], words[keep]
            sense, confidence, unit = part.tag(own, tokens, words)
            names = Labels(part.senses, sense).tolist()
            near = Labels(part.near, part.map_of(words) * part.width**2 + unit).tolist()
            places = (axis.tolist() for axis in np.divmod(unit, part.width))
            rows += zip(tokens.tolist(), names, confidence.tolist(), *places, near, strict=True)
        rows.sort()
        labels = [""] * reading.side.size
        for token, name, sure, *_ in rows:
            labels[token] = name if sure >= self.settings.least_confidence else ""
        return Senses(
            Labels.of(labels),
            np.array([row[0] for row in rows], np.int32),
            np.array([row[2] for row in rows], np.float32),
            np.array([row[3:5] for row in rows], np.int16).reshape(-1, 2),
            Labels.of(row[5] for row in rows),
        )

    def answer(self, view: View) -> Iterator[Post]:
        if self.memory and self.memory.learned:
            readings, learned = _readings(view, with_vectors=False), self.memory.learned
            senses, draft = view[topics.SENSES], view[topics.DRAFT]
            yield Post(
                topics.EVIDENCE, sense_links.weigh(view.text, readings, senses, learned, draft)
            )

    def revise(self, corpus: Corpus) -> SemanticMemory:
        """The senses are learned once, so that Lexical's later lessons are about the same ones."""
        if self.memory and self.memory.learned:
            return self.memory
        settings, given = self.settings, self.memory.given if self.memory else None
        counts: Counter[tuple[str, str]] = Counter()
        for shard in corpus.map(_count_translations):
            counts.update(shard)
        found = find_senses(counts, settings.least_count, settings.least_share)
        inventory = dict(list(found.items())[: settings.most_words]) | self._inventory
        for word in given.words if given else ():
            inventory.pop(word, None)
        sense_of = {
            (w, t): s for w, senses in inventory.items() for s, own in senses.items() for t in own
        }
        totals: Counter[str] = Counter()
        for pair in sense_of:
            totals[pair[0]] += counts[pair]
        examples: defaultdict[str, list[Example]] = defaultdict(list)
        origins: tuple[str, ...] = ()
        for origins, own in corpus.map(partial(self._examples, sense_of, totals)):  # noqa: B007
            for word, example in own:
                examples[word].append(example)
        return SemanticMemory(given, memorise(examples, origins, self.recipe, inventory))

    def _examples(
        self, sense_of: dict[tuple[str, str], str], totals: Counter[str], view: View
    ) -> tuple[tuple[str, ...], list[tuple[str, Example]]]:
        """Those of a frequent word are a random sample from all over the corpus."""
        readings, method = _readings(view), self.settings.method
        tokens, pairs = sense_links.translated(view.text, readings, view[topics.LINKS])
        draws = np.random.default_rng([self.situation.seed, view.text.first_pair]).random(
            len(pairs)
        )
        rows = [
            row
            for row, (pair, draw) in enumerate(zip(pairs, draws.tolist(), strict=True))
            if pair in sense_of and draw * totals[pair[0]] < self.settings.most_examples
        ]
        examples = make_examples(
            method, readings[0], tokens[rows], [sense_of[pairs[row]] for row in rows]
        )
        return origins_for(method, readings[0]), [
            (pairs[r][0], e) for r, e in zip(rows, examples, strict=True)
        ]


def usable(memory: SenseMemory, reading: Reading) -> Reading:
    """The reading, with just what the memory's contexts were made from."""
    kept = Reading(
        reading.side,
        reading.trees if "trees" in memory.origins else None,
        *(
            v if v and v.origin in memory.origins else None
            for v in (reading.word_vectors, reading.token_vectors)
        ),
    )
    if memory.words and kept.origins != memory.origins:
        raise ConfigError(
            f"The senses were learned from {' + '.join(memory.origins)}, but this text has "
            f"{' + '.join(reading.origins)}. Use the same kind of input, society and pipeline."
        )
    return reading if kept.origins == reading.origins else kept


def _readings(view: View, *, with_vectors: bool = True) -> tuple[Reading, Reading]:
    parse = view.get(topics.PARSE) or Parse(None, None)
    vectors = (
        (view.get(topics.WORD_VECTORS), view.get(topics.TOKEN_VECTORS)) if with_vectors else ()
    )
    return Reading(view.text.source, parse.source, *vectors), Reading(
        view.text.target, parse.target
    )


def _count_translations(view: View) -> Counter[tuple[str, str]]:
    readings = _readings(view, with_vectors=False)
    return Counter(sense_links.translated(view.text, readings, view[topics.LINKS])[1])
