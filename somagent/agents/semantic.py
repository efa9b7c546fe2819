"""Semantic, the SOMAgent: it learns the senses of words from their translations, and tells them
apart by where their contexts land on a self-organising map."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from pydantic import Field

from somagent.agents.base import Agent, Behaviour, Corpus, Settings
from somagent.blackboard import topics
from somagent.blackboard.board import View
from somagent.blackboard.message import Post
from somagent.corpus.columns import Columns, Ints
from somagent.corpus.evidence import Evidence
from somagent.corpus.findings import Senses
from somagent.corpus.links import partners
from somagent.corpus.text import Labels
from somagent.corpus.trees import Parse
from somagent.methods.contexts import Reading, context_vectors
from somagent.methods.inventory import find_senses
from somagent.methods.som import Example, SenseMaps, train_maps

_ANALYSES = (topics.PARSE, topics.WORD_VECTORS)


class SemanticSettings(Settings):
    width: int = Field(4, ge=2, le=100, description="Units along each edge of a map.")
    least_count: int = Field(4, ge=1, description="Links that a sense needs.")
    least_share: float = Field(0.1, gt=0, le=0.5, description="Of its lemma's links.")
    most_words: int = Field(2000, ge=1, description="Ambiguous lemmas learned, frequent first.")
    most_examples: int = Field(300, ge=2, description="Contexts of a lemma that train its map.")
    least_confidence: float = Field(0.55, ge=0, le=1, description="Below it, it abstains.")


@dataclass(frozen=True, eq=False)
class SemanticMemory(Columns):
    maps: SenseMaps
    translations: tuple[tuple[str, ...], ...]  # rows of lemma, translation, sense

    @cached_property
    def sense_of(self) -> dict[tuple[str, str], str]:
        return {(lemma, word): sense for lemma, word, sense in self.translations}


class Semantic(Agent[SemanticSettings, SemanticMemory]):
    settings_type = SemanticSettings

    def behaviours(self) -> Iterator[Behaviour]:
        yield Behaviour(self.tag, (topics.SENSES,), reads=_ANALYSES, after=_ANALYSES)
        yield Behaviour(
            self.answer, (topics.EVIDENCE,), (topics.SENSES, topics.DISPUTES), _ANALYSES
        )

    def tag(self, view: View) -> Iterator[Post]:
        if not self.memory:
            return
        maps, reading = self.memory.maps, _readings(view)[0]
        word = np.array([maps.index.get(name, -1) for name in reading.lemmas.names], int)
        word = np.where(reading.content, word[reading.lemmas.ids], -1)
        tokens = np.flatnonzero(word >= 0)
        contexts, _ = context_vectors(reading, tokens)
        sense, unit = np.zeros(len(tokens), int), np.zeros(len(tokens), int)
        confidence = np.zeros(len(tokens), np.float32)
        for number in np.unique(word[tokens]):
            rows = np.flatnonzero(word[tokens] == number)
            shares, unit[rows] = maps.read(number, contexts[rows])
            sense[rows], confidence[rows] = (
                maps.sense_starts[number] + shares.argmax(1),
                shares.max(1),
            )
        labels = np.zeros(reading.side.size, np.int32)
        labels[tokens] = (sense + 1) * (confidence >= self.settings.least_confidence)
        near = Labels.of(maps.near[n] for n in word[tokens] * maps.width**2 + unit)
        place = np.stack(np.divmod(unit, maps.width), axis=1)
        names = Labels.of(Labels(("", *maps.senses), labels).tolist())
        yield Post(topics.SENSES, Senses(names, tokens, confidence, place, near))

    def answer(self, view: View) -> Iterator[Post]:
        if not self.memory:
            return
        senses, disputed, sense_of = (
            view[topics.SENSES],
            view[topics.DISPUTES],
            self.memory.sense_of,
        )
        source, target = disputed.tokens(view.text)
        lemmas = [reading.lemmas for reading in _readings(view)]
        confidence = np.zeros(view.text.source.size, np.float32)
        confidence[senses.tokens] = senses.confidence
        support = np.full(len(disputed), -1.0)
        for row in np.flatnonzero(confidence[source] >= self.settings.least_confidence):
            token = source[row]
            if meant := sense_of.get((lemmas[0][token], lemmas[1][target[row]])):
                support[row] = (
                    confidence[token] if meant == senses.labels[token] else 1 - confidence[token]
                )
        yield Post(
            topics.EVIDENCE,
            Evidence.on(disputed.select(support >= 0), {"support": support[support >= 0]}),
        )

    def revise(self, corpus: Corpus) -> SemanticMemory | None:
        if self.memory:
            return self.memory
        settings, counts = self.settings, Counter[tuple[str, str]]()
        for shard in corpus.map(lambda view: Counter(_translations(view)[1])):
            counts.update(shard)
        inventory = list(find_senses(counts, settings.least_count, settings.least_share).items())
        rows = tuple(
            (lemma, word, sense)
            for lemma, senses in inventory[: settings.most_words]
            for sense, words in senses.items()
            for word in words
        )
        sense_of = {(lemma, word): sense for lemma, word, sense in rows}
        examples: defaultdict[str, list[Example]] = defaultdict(list)
        for found in corpus.map(partial(_examples, sense_of)):
            for lemma, example in found:
                if len(examples[lemma]) < settings.most_examples:
                    examples[lemma].append(example)
        return SemanticMemory(train_maps(examples, settings.width, self.situation.seed), rows)


def _readings(view: View) -> tuple[Reading, Reading]:
    parse = view.get(topics.PARSE) or Parse(None, None)
    source = Reading(view.text.source, parse.source, view.get(topics.WORD_VECTORS))
    return source, Reading(view.text.target, parse.target)


def _translations(view: View) -> tuple[Ints, list[tuple[str, str]]]:
    verdict, (source, target) = view[topics.LINKS], _readings(view)
    own, other = verdict.cells.tokens(view.text)
    scores = verdict.confidence * verdict.accepted * source.content[own] * target.content[other]
    partner, _ = partners(own, other, scores, source.side.size)
    tokens = np.flatnonzero(partner >= 0)
    names = [
        Labels(r.lemmas.names, r.lemmas.ids[t]).tolist()
        for r, t in ((source, tokens), (target, partner[tokens]))
    ]
    return tokens, list(zip(*names, strict=True))


def _examples(sense_of: dict[tuple[str, str], str], view: View) -> list[tuple[str, Example]]:
    tokens, pairs = _translations(view)
    rows = [row for row, pair in enumerate(pairs) if pair in sense_of]
    contexts, cues = context_vectors(_readings(view)[0], tokens[rows])
    return [
        (pairs[r][0], Example(sense_of[pairs[r]], c.astype(np.float16), cue))
        for r, c, cue in zip(rows, contexts, cues, strict=True)
    ]
