"""Dependency trees in the one label scheme, Universal Dependencies."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Columns, Flags, Floats, Ints, starts_of
from somagent.corpus.text import Labels

UPOS = (
    *("NOUN", "PROPN", "VERB", "ADJ", "ADV", "NUM", "PRON", "DET", "ADP"),
    *("AUX", "CCONJ", "SCONJ", "PART", "INTJ", "PUNCT", "SYM", "X"),
)
CONTENT_TAGS = ("NOUN", "PROPN", "VERB", "ADJ", "ADV")
PART_SEPARATOR = " "  # between the parts of a split compound
ROOT = -1


class Word(NamedTuple):
    """The analysis of one word."""

    lemma: str
    upos: str
    features: str  # as in CoNLL-U, or empty
    head: int  # counted from 0 in the sentence, or ROOT
    relation: str


@dataclass(frozen=True, eq=False)
class Analyses(Columns):
    """The rival analyses of some tokens, one a row. A token's rows are adjacent, and the first of
    them is the analysis that its tree has."""

    tokens: Ints  # ascending, and counted through the shard
    lemma: Labels
    upos: Ints  # into UPOS
    features: Labels
    probability: Floats


@dataclass(frozen=True, eq=False)
class Trees(Columns):
    """One row a token of a `Side`. A segment of several sentences has several roots."""

    lemma: Labels
    upos: Ints  # into UPOS
    features: Labels
    head: Ints  # counted through the shard, or ROOT
    relation: Labels
    rivals: Analyses | None = None  # A pipeline gives these for the tokens that it is unsure of.
    projected: bool = False  # If so, the trees were lent by the other side, through the links.

    @classmethod
    def of(cls, sentences: Sequence[Sequence[Word]]) -> Trees:
        words = [word for sentence in sentences for word in sentence]
        lengths = [len(sentence) for sentence in sentences]
        heads = np.array([word.head for word in words], np.int32)
        offsets = np.repeat(starts_of(lengths)[:-1], lengths)
        tags = {tag: number for number, tag in enumerate(UPOS)}
        return cls(
            Labels.of(word.lemma for word in words),
            np.array([tags.get(word.upos, tags["X"]) for word in words], np.int8),
            Labels.of(word.features for word in words),
            np.where(heads == ROOT, ROOT, heads + offsets).astype(np.int32),
            Labels.of(word.relation for word in words),
        )

    @classmethod
    def join(cls, parts: Sequence[Trees]) -> Trees:
        firsts = starts_of([len(part.head) for part in parts])
        heads = [
            np.where(part.head == ROOT, ROOT, part.head + first)
            for first, part in zip(firsts, parts, strict=False)
        ]
        return cls(
            Labels.join([part.lemma for part in parts]),
            np.concatenate([part.upos for part in parts]),
            Labels.join([part.features for part in parts]),
            np.concatenate(heads).astype(np.int32),
            Labels.join([part.relation for part in parts]),
            projected=any(part.projected for part in parts),
        )

    def words(self, tokens: range) -> list[Word]:
        """The analyses of one sentence's tokens."""
        return [
            Word(
                lemma=self.lemma[token],
                upos=UPOS[self.upos[token]],
                features=self.features[token],
                head=ROOT if self.head[token] == ROOT else int(self.head[token]) - tokens.start,
                relation=self.relation[token],
            )
            for token in tokens
        ]

    def tagged(self, tags: Iterable[str]) -> Flags:
        """Whether each token has one of these parts of speech."""
        return np.isin(UPOS, list(tags))[self.upos]

    def related(self, relations: Iterable[str]) -> Flags:
        """Whether each token has one of the relations; `aux` includes `aux:pass`."""
        wanted = set(relations)
        hits = [name in wanted or name.partition(":")[0] in wanted for name in self.relation.names]
        return np.array(hits, np.bool_)[self.relation.ids]

    def having(self, feature: str) -> Flags:
        """Whether each token has a feature such as `Number=Plur`."""
        hits = [feature in name.split("|") for name in self.features.names]
        return np.array(hits, np.bool_)[self.features.ids]

    @cached_property
    def head_or_self(self) -> Ints:
        """Each token's head, with a root as its own."""
        return np.where(self.head == ROOT, np.arange(len(self.head), dtype=np.int32), self.head)

    def heads_of(self, dependents: Flags) -> Flags:
        """Whether each token has one of the flagged tokens as a dependent."""
        heads = np.zeros(len(self.head), np.bool_)
        heads[self.head[dependents & (self.head != ROOT)]] = True
        return heads


@dataclass(frozen=True, eq=False)
class Parse(Columns):
    """The trees of a shard. A language without a parser has None."""

    source: Trees | None
    target: Trees | None

    @property
    def sides(self) -> tuple[Trees | None, Trees | None]:
        return self.source, self.target

    @property
    def both(self) -> tuple[Trees, Trees] | None:
        """The trees of both sides, or None unless both have them."""
        return (self.source, self.target) if self.source and self.target else None

    @property
    def unprojected(self) -> Parse:
        """The parse without projected trees, which exist only once the links are decided."""
        return Parse(*(None if trees and trees.projected else trees for trees in self.sides))
