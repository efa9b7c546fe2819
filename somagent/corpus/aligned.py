"""A whole corpus as two texts and their links, for what is counted over all of it at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from somagent.corpus.columns import (
    Columns,
    Floats,
    Ints,
    gather_runs,
    join_starts,
    lengths_of,
    owners_of,
    starts_of,
)
from somagent.corpus.findings import Groups
from somagent.corpus.links import Cells
from somagent.corpus.text import Bitext, Labels, Side

Runs = tuple[Ints, Ints]  # starts and items: run n is items[starts[n]:starts[n + 1]]
_PAST_ALL_KEYS = 1 << 62  # ends a sorted array, so that every search finds a place


@dataclass(frozen=True, eq=False)
class Sentences(Columns):
    """One language of a corpus: sentence n has the words starts[n]:starts[n + 1]."""

    starts: Ints
    words: Labels

    @classmethod
    def join(cls, parts: Sequence[Sentences | Side]) -> Sentences:
        starts = join_starts([part.starts for part in parts])
        return cls(starts, Labels.join([part.words for part in parts]))

    def __len__(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def sentence_of(self) -> Ints:
        return owners_of(self.starts)

    def tolist(self) -> list[list[str]]:
        words = self.words.tolist()
        return [words[begin:end] for begin, end in pairwise(self.starts.tolist())]


@dataclass(frozen=True, eq=False)
class Aligned(Columns):
    """Two parallel texts, and the links between their words."""

    source: Sentences
    target: Sentences
    links: Cells

    @classmethod
    def of(cls, source: Sentences, target: Sentences, i: Ints, j: Ints) -> Aligned:
        """Builds it from links whose tokens `i` and `j` are counted through the corpus."""
        pair = source.sentence_of[i]
        links = Cells.collect(len(source), pair, i - source.starts[pair], j - target.starts[pair])
        return cls(source, target, links[0])

    @classmethod
    def join(cls, parts: Sequence[Aligned]) -> Aligned:
        return cls(
            Sentences.join([part.source for part in parts]),
            Sentences.join([part.target for part in parts]),
            Cells.join([part.links for part in parts]),
        )

    @cached_property
    def ends(self) -> tuple[Ints, Ints]:
        """Each link's source and target token, counted through the corpus."""
        return self.links.indices(self.source.starts, self.target.starts)

    @property
    def link_starts(self) -> Ints:
        """Source token n has the links link_starts[n]:link_starts[n + 1]."""
        return starts_of(np.bincount(self.ends[0], minlength=len(self.source.words.ids)))

    def whole_spans(self, first: int = 0) -> Ints:
        """The sentence pairs from `first` on, as rows of pair, source span and target span."""
        source, target = self.source.starts[first:], self.target.starts[first:]
        pairs = np.arange(first, len(self.source))
        return np.stack(
            [pairs, source[:-1], source[1:], target[:-1], target[1:]], 1, dtype=np.int32
        )

    def excerpts(self, source: Runs, target: Runs) -> Aligned:
        """A corpus of groups of tokens, each in ascending order, with the links inside them."""
        (source_starts, source_tokens), (target_starts, target_tokens) = source, target
        link_starts = self.link_starts
        i = np.arange(len(source_tokens)).repeat(lengths_of(link_starts)[source_tokens])
        linked_tokens = self.ends[1][gather_runs(link_starts, source_tokens)]
        # A link stays if its target token is in the same group, which a sorted search tells.
        wanted = _keys(owners_of(source_starts)[i], linked_tokens)
        present: Ints = np.append(_keys(owners_of(target_starts), target_tokens), _PAST_ALL_KEYS)
        j: Ints = present.searchsorted(wanted)
        inside = present[j] == wanted
        return Aligned.of(
            Sentences(source_starts, self.source.words.at(source_tokens)),
            Sentences(target_starts, self.target.words.at(target_tokens)),
            i[inside],
            j[inside],
        )


def _keys(groups: Ints, tokens: Ints) -> Ints:
    """One number for each group and token, which sorts by group first."""
    keys: Ints = groups.astype(np.int64) << 32 | tokens
    return keys


@dataclass(frozen=True)
class Pairs:
    """Aligned groups of tokens, counted through a corpus whose sides have so many `tokens`."""

    source: Runs
    target: Runs
    confidence: Floats
    tokens: tuple[int, ...]

    @classmethod
    def of(cls, text: Bitext, groups: Groups, least_confidence: float = 0.0) -> Pairs:
        """The groups of one shard that have at least this confidence."""
        chosen = groups.confidence >= least_confidence
        pair = owners_of(groups.starts)[chosen]

        def runs(positions: Ints, side: Side) -> Runs:
            filled = positions >= 0  # rows are padded with -1
            return starts_of(filled.sum(axis=1)), (positions + side.starts[pair, None])[filled]

        source = runs(groups.source[chosen], text.source)
        target = runs(groups.target[chosen], text.target)
        return cls(source, target, groups.confidence[chosen], (text.source.size, text.target.size))

    @classmethod
    def join(cls, parts: Sequence[Pairs]) -> Pairs:
        joined, totals = [], []
        for side, runs in enumerate(
            ([part.source for part in parts], [part.target for part in parts])
        ):
            *firsts, total = starts_of([part.tokens[side] for part in parts]).tolist()
            tokens = [items + first for (_, items), first in zip(runs, firsts, strict=True)]
            joined.append((join_starts([starts for starts, _ in runs]), np.concatenate(tokens)))
            totals.append(total)
        confidence = np.concatenate([part.confidence for part in parts])
        return cls(joined[0], joined[1], confidence, tuple(totals))


def ranges(begins: Ints, ends: Ints) -> Runs:
    """The integers from each begin up to its end."""
    starts = starts_of(ends - begins)
    return starts, np.arange(starts[-1]) + (begins - starts[:-1]).repeat(ends - begins)
