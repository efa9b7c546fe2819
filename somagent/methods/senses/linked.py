"""The links of a shard as one of its sides sees them, and what they count up to over a corpus."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Floats, Ints
from somagent.corpus.evidence import Verdict
from somagent.corpus.text import Bitext, Labels
from somagent.corpus.trees import UPOS
from somagent.methods.senses.contexts import Reading


class Linked(NamedTuple):
    """One side of a shard, with a row for each of its links."""

    reading: Reading
    other: Reading  # the side of the partners
    tokens: Ints
    partners: Ints
    confidence: Floats
    first_pair: int  # of the shard, in the corpus

    @classmethod
    def source(cls, text: Bitext, readings: tuple[Reading, Reading], verdict: Verdict) -> Linked:
        links, confidence = verdict.above(None)
        return cls(*readings, *links.tokens(text), confidence, text.first_pair)

    @classmethod
    def target(cls, text: Bitext, readings: tuple[Reading, Reading], verdict: Verdict) -> Linked:
        links, confidence = verdict.above(None)
        source, target = links.tokens(text)
        return cls(readings[1], readings[0], target, source, confidence, text.first_pair)

    def translated(self) -> tuple[Ints, Ints, list[tuple[str, str]]]:
        """Return the headwords that are linked one to one, their partners, and both lexemes.

        Where a word is linked to several, as a compound is, none of them is its translation.
        """
        both = self.reading.headwords[self.tokens] & self.other.headwords[self.partners]
        tokens, partners = self.tokens[both], self.partners[both]
        alone = (np.bincount(tokens)[tokens] == 1) & (np.bincount(partners)[partners] == 1)
        tokens, partners = tokens[alone], partners[alone]
        words, translations = self.reading.lexemes.at(tokens), self.other.lexemes.at(partners)
        return tokens, partners, list(zip(words.tolist(), translations.tolist(), strict=True))


@dataclass
class Usage:
    """How often the lexemes of one side occur, and what they are linked to."""

    links: Counter[tuple[str, str]] = field(default_factory=Counter)  # by word and translation
    # These count by lexeme and part of speech, which is empty where there are no trees.
    words: Counter[tuple[str, str]] = field(default_factory=Counter)
    translations: Counter[tuple[str, str]] = field(default_factory=Counter)

    @classmethod
    def of(cls, linked: Linked) -> Usage:
        _, _, pairs = linked.translated()
        return cls(Counter(pairs), _occurrences(linked.reading), _occurrences(linked.other))

    def add(self, other: Usage) -> None:
        self.links.update(other.links)
        self.words.update(other.words)
        self.translations.update(other.translations)


def _occurrences(reading: Reading) -> Counter[tuple[str, str]]:
    tokens = np.flatnonzero(reading.headwords)
    tags = (
        Labels(UPOS, reading.trees.upos[tokens]).tolist() if reading.trees else [""] * len(tokens)
    )
    return Counter(zip(reading.lexemes.at(tokens).tolist(), tags, strict=True))
