"""The pairs of catenae that the Catena agent has posted for a shard, in words."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from somagent.blackboard import topics
from somagent.blackboard.board import View
from somagent.corpus.columns import Flags, Ints, owners_of
from somagent.corpus.text import Side, fold
from somagent.corpus.trees import UPOS, Trees
from somagent.errors import InputError
from somagent.methods.catenae.constructions import Catena, Member, content_words
from somagent.methods.catenae.shifts import SHIFTS, find_shifts
from somagent.runs.run import Run

GAP = "…"
_WORD_LINK_SIZE = 2  # A pair of so many tokens is a mere link.


class Occurrence(NamedTuple):
    """One aligned pair of catenae, at one place in the corpus."""

    pair: int  # Pairs count from 1.
    positions: tuple[tuple[int, ...], tuple[int, ...]]
    phrases: tuple[str, str]  # These have an ellipsis for each gap.
    shifts: tuple[str, ...]
    confidence: float
    minimal: bool


def usual_shifts(seen: Sequence[str], occurrences: int) -> tuple[str, ...]:
    """Keep the shifts that were `seen` in at least half of a pair's occurrences."""
    return tuple(shift for shift in SHIFTS if 2 * seen.count(shift) >= occurrences) if seen else ()


class CatenaSide:
    """One side of some catena pairs. Row n has the `positions[n]` of the sentence `pairs[n]`."""

    def __init__(
        self, text: Side, trees: Trees, is_content: Flags, pairs: Ints, positions: Ints
    ) -> None:
        self._text, self._trees, self._is_content = text, trees, is_content
        self._is_member = positions >= 0  # Rows are padded with -1.
        self._tokens = np.where(self._is_member, positions + text.starts[pairs, None], 0)
        self._firsts: list[int] = text.starts[pairs].tolist()
        sizes = self._is_member.sum(axis=1).tolist()
        self.positions = [tuple(r[:n]) for r, n in zip(positions.tolist(), sizes, strict=True)]

    @cached_property
    def _forms(self) -> list[str]:
        return self._text.words.unspaced().tolist()

    def content_words(self, *tags: str) -> Ints:
        """Count each catena's content words, or only those with one of the `tags`."""
        counted = self._is_content & self._trees.tagged(tags) if tags else self._is_content
        counts: Ints = (counted[self._tokens] & self._is_member).sum(axis=1)
        return counts

    def phrases(self) -> Iterator[str]:
        """Give the words of each catena, with an ellipsis for each gap."""
        forms = self._forms
        for first, positions in zip(self._firsts, self.positions, strict=True):
            words = [forms[first + positions[0]]]
            for before, position in pairwise(positions):
                if position > before + 1:
                    words.append(GAP)
                words.append(forms[first + position])
            yield " ".join(words)

    def catena(self, row: int) -> Catena:
        """Return the words of one catena with their analyses."""
        trees = self._trees
        tokens = [self._firsts[row] + position for position in self.positions[row]]
        return [
            Member(
                self._forms[token],
                fold(trees.lemma[token]),
                UPOS[trees.upos[token]],
                trees.relation[token],
                bool(self._is_content[token]),
                tokens.index(head) if head in tokens else None,
            )
            for token, head in zip(tokens, trees.head[tokens].tolist(), strict=True)
        ]


class ShardCatenae:
    """The pairs of catenae in a shard that have more than two tokens in all."""

    def __init__(self, view: View, run: Run) -> None:
        text, verdict, trees = view.text, view[topics.LINKS], trees_of(view, run)
        groups = view[topics.CATENAE]
        sizes = (groups.source >= 0).sum(axis=1) + (groups.target >= 0).sum(axis=1)
        rows = np.flatnonzero(sizes > _WORD_LINK_SIZE)
        pairs, (i, j) = owners_of(groups.starts)[rows], verdict.links.tokens(text)
        in_source = content_words(trees[0], trees[1], i, j)
        in_target = content_words(trees[1], trees[0], j, i)
        self.source = CatenaSide(text.source, trees[0], in_source, pairs, groups.source[rows])
        self.target = CatenaSide(text.target, trees[1], in_target, pairs, groups.target[rows])
        self.is_minimal = groups.kind.equal("minimal")[rows]
        shifts = find_shifts(text, trees, verdict, groups)
        self.occurrences = list(
            map(
                Occurrence,
                (pairs + text.first_pair + 1).tolist(),
                zip(self.source.positions, self.target.positions, strict=True),
                zip(self.source.phrases(), self.target.phrases(), strict=True),
                [shifts[row] for row in rows.tolist()],
                groups.confidence[rows].tolist(),
                self.is_minimal.tolist(),
                strict=True,
            )
        )


def trees_of(view: View, run: Run) -> tuple[Trees, Trees]:
    """Return the trees of a shard that has catenae, and refuse any other."""
    groups, parse = view.get(topics.CATENAE), view.get(topics.PARSE)
    if not (groups and parse and (trees := parse.both)):
        raise InputError(
            f"This run of '{run.summary.society}' has no catenae. They need the Catena agent "
            "and trees for both languages: align with `default` and pipelines, or CoNLL-U."
        )
    return trees
