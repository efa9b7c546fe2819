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


@dataclass(frozen=True, eq=False)
class Sentences(Columns):
    starts: Ints
    words: Labels

    @classmethod
    def join(cls, parts: Sequence["Sentences | Side"]) -> "Sentences":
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
    source: Sentences
    target: Sentences
    links: Cells

    @classmethod
    def of(cls, source: Sentences, target: Sentences, i: Ints, j: Ints) -> "Aligned":
        """The links' tokens are counted through the corpus."""
        pair = source.sentence_of[i]
        links = Cells.collect(len(source), pair, i - source.starts[pair], j - target.starts[pair])
        return cls(source, target, links[0])

    @classmethod
    def join(cls, parts: Sequence["Aligned"]) -> "Aligned":
        return cls(
            Sentences.join([part.source for part in parts]),
            Sentences.join([part.target for part in parts]),
            Cells.join([part.links for part in parts]),
        )

    @cached_property
    def ends(self) -> tuple[Ints, Ints]:
        """Each link's two tokens."""
        return self.links.indices(self.source.starts, self.target.starts)

    @property
    def link_starts(self) -> Ints:
        """Source token n has the links link_starts[n]:link_starts[n + 1]."""
        return starts_of(np.bincount(self.ends[0], minlength=len(self.source.words.ids)))

    def whole_spans(self, first: int = 0) -> Ints:
        """The sentence pairs from `first` on, as phrase pairs."""
        source, target = self.source.starts[first:], self.target.starts[first:]
        pairs = np.arange(first, len(self.source))
        return np.stack(
            [pairs, source[:-1], source[1:], target[:-1], target[1:]], 1, dtype=np.int32
        )

    def excerpts(self, source: Runs, target: Runs) -> "Aligned":
        """A corpus of groups of tokens, each in ascending order, with the links inside them."""
        by_token = self.link_starts
        i = np.arange(len(source[1])).repeat(lengths_of(by_token)[source[1]])
        wanted = owners_of(source[0])[i].astype(np.int64) << 32
        wanted |= self.ends[1][gather_runs(by_token, source[1])]
        places = np.append(owners_of(target[0]).astype(np.int64) << 32 | target[1], 1 << 62)
        inside = places[j := places.searchsorted(wanted)] == wanted
        own, other = (
            Sentences(starts, side.words.at(tokens))
            for side, (starts, tokens) in ((self.source, source), (self.target, target))
        )
        return Aligned.of(own, other, i[inside], j[inside])


@dataclass(frozen=True)
class Pairs:
    """`Groups`, with their tokens counted through a corpus of so many `tokens`."""

    source: Runs
    target: Runs
    confidence: Floats
    tokens: tuple[int, ...]

    @classmethod
    def of(cls, text: Bitext, groups: Groups, least_confidence: float = 0.0) -> "Pairs":
        chosen = groups.confidence >= least_confidence
        pair, members = (
            owners_of(groups.starts)[chosen],
            (groups.source[chosen], groups.target[chosen]),
        )
        source, target = (
            (starts_of((own >= 0).sum(axis=1)), (own + side.starts[pair, None])[own >= 0])
            for own, side in zip(members, text.sides, strict=True)
        )
        return cls(source, target, groups.confidence[chosen], (text.source.size, text.target.size))

    @classmethod
    def join(cls, parts: Sequence["Pairs"]) -> "Pairs":
        joined, totals = [], []
        for side, runs in enumerate(([own.source for own in parts], [own.target for own in parts])):
            *firsts, total = starts_of([part.tokens[side] for part in parts]).tolist()
            tokens = [own + first for (_, own), first in zip(runs, firsts, strict=True)]
            joined.append((join_starts([starts for starts, _ in runs]), np.concatenate(tokens)))
            totals.append(total)
        confidence = np.concatenate([part.confidence for part in parts])
        return cls(joined[0], joined[1], confidence, tuple(totals))


def ranges(begins: Ints, ends: Ints) -> Runs:
    """The integers from each begin up to its end."""
    starts = starts_of(ends - begins)
    return starts, np.arange(starts[-1]) + (begins - starts[:-1]).repeat(ends - begins)
