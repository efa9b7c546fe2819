"""Rare compounds are translated part by part (Koehn and Knight 2003)."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from somagent.corpus.aligned import Aligned, Sentences
from somagent.corpus.columns import Columns, Ints, gather_runs, starts_of
from somagent.corpus.links import largest
from somagent.corpus.text import Labels, fold
from somagent.methods.kernels.keys import combine, token_keys
from somagent.methods.kernels.tables import Tally
from somagent.methods.syntax import compounds
from somagent.translation.analysis import Analysis, Rewritten
from somagent.translation.orthography import Orthography

_RARE = 5  # occurrences; a commoner compound is better learned whole
_SHORTEST, _STEM = 4, 5


@dataclass(frozen=True, eq=False)
class CompoundSplitter(Columns):
    words: tuple[str, ...]  # folded content words
    counts: Ints
    fillers: tuple[str, ...]
    head_first: bool = False  # the parts are turned round, as in `aumento de impuestos`

    @classmethod
    def learn(cls, source: Analysis, fillers: tuple[str, ...]) -> "CompoundSplitter":
        assert source.trees is not None
        content = np.flatnonzero(source.trees.tagged(("NOUN", "PROPN", "ADJ", "VERB")))
        counts = Counter(source.text.words.folded_at(content))
        return cls(tuple(counts), np.array(list(counts.values())), fillers)

    @cached_property
    def _counts(self) -> dict[str, int]:
        return dict(zip(self.words, self.counts.tolist(), strict=True))

    def _parts(self, word: str, is_name: bool, casing: Orthography) -> list[str]:
        if self._counts.get(fold(word), 0) >= _RARE or len(word) < _SHORTEST:
            return [word]
        if 1 < len(pieces := word.split("-")) <= 4 and all(pieces):
            if self._counts.get(fold(pieces[-1]), 0) < (_RARE if is_name else 1):
                return [word]  # such as a double name, or a range of years
            parts = [part for own in pieces for part in self._parts(own, is_name, casing)]
            return list(map(casing.usual, parts))
        parts = (
            [] if is_name else compounds.split(fold(word), self._counts, self.fillers, _SHORTEST)
        )
        return list(map(casing.usual, parts)) if len(parts) > 1 else [word]

    def split(self, source: Rewritten, casing: Orthography) -> Rewritten:
        assert source.analysis.trees is not None
        trees, words = source.analysis.trees, source.text.words
        is_name = ~trees.tagged(("NOUN", "ADJ"))[source.origin]
        kinds, kind_of = np.unique(2 * words.ids + is_name, return_inverse=True)
        split = [self._parts(words.names[n // 2], bool(n % 2), casing) for n in kinds.tolist()]
        split = [parts[::-1] for parts in split] if self.head_first else split
        starts = starts_of([len(parts) for parts in split])
        parts, counts = Labels.of(part for own in split for part in own), np.diff(starts)[kind_of]
        text = Sentences(
            starts_of(counts)[source.text.starts], parts.at(gather_runs(starts, kind_of))
        )
        return Rewritten(text, source.origin.repeat(counts), source.analysis)


def heads_come_first(source: Rewritten, corpus: Aligned) -> bool:
    """Whether the translations of a compound's parts usually stand the other way round."""
    total, links = (
        np.bincount(corpus.ends[0], own, len(source.origin)) for own in (corpus.ends[1], None)
    )
    both = (source.origin[1:] == source.origin[:-1]) & (links[1:] * links[:-1] > 0)
    return bool(np.sign(np.diff(total / np.maximum(links, 1))[both]).sum() < 0)


def relink(corpus: Aligned, source: Rewritten, target: Sentences) -> Aligned:
    """The corpus's links over the rewritten source. A word that is linked to a compound goes to the
    part that it translates elsewhere, or if there is none, to the parts that are left over."""
    starts, tokens = source.parts
    link = np.arange(len(corpus.links)).repeat(np.diff(starts)[corpus.ends[0]])
    i, j = tokens[gather_runs(starts, corpus.ends[0])], corpus.ends[1][link]
    whole = ~source.is_part[i]
    if whole.all():
        return Aligned.of(source.text, target, i, j)
    own, other = (
        token_keys(source.text.words, _STEM)[i],
        combine(token_keys(target.words, _STEM)[j], 1),
    )
    counts, ones = Tally(), np.ones(int(whole.sum()))
    for keys in (own, other, own + other):
        counts.add(keys[whole], ones)
    seen = counts.table()
    dice = 2 * seen[own + other] / (seen[own] + seen[other] + 1) + (
        token_keys(source.text.words)[i] == token_keys(target.words)[j]
    )
    best = largest(dice, link, len(corpus.links))[link]
    sure = (dice == best) & (best > 0.01)
    is_taken = np.bincount(i[sure], minlength=len(source.origin)) > 0
    left_over = (best <= 0.01) & ~is_taken[i] & (_lengths(target)[j] > 3)
    lone = np.bincount(corpus.ends[0])[corpus.ends[0]][link] == 1  # one word for all the parts
    keep = whole | sure | left_over | lone
    return Aligned.of(source.text, target, i[keep], j[keep])


def _lengths(text: Sentences) -> Ints:
    return np.array(list(map(len, text.words.names)))[text.words.ids]
