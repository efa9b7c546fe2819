"""Pairs that hold several sentences, cut into blocks of tokens that translate each other."""

from collections.abc import Iterator, Sequence
from itertools import compress, groupby, pairwise
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Floats, Ints
from somagent.corpus.sentences import sentence_starts
from somagent.corpus.text import Side
from somagent.methods.beads.matching import Matching
from somagent.methods.beads.meanings import Meanings, meaning_affinity, meaning_anchors

# A pair is cut if a side has more than the first number of tokens and each has several sentences,
# or if a side has more than the second. So a stray full stop does not cut an ordinary pair.
_LONG, _VERY_LONG = 40, 100
_POOL_SIZE = 600  # A block of unmatched sentences has about so many tokens at most, on both sides.

Block = tuple[Ints, Ints]  # the positions of some source tokens, and of their translation


class Paragraph(NamedTuple):
    """One side of a pair, as sentences."""

    sentences: list[str]
    starts: Ints  # Sentence n has the positions starts[n]:starts[n + 1].


def as_paragraphs(sides: Sequence[Side], pair: int) -> Sequence[Paragraph] | None:
    """Split each side of a pair into sentences, unless the pair is better read whole."""
    lengths = [side.lengths[pair] for side in sides]
    if max(lengths) <= _LONG or min(lengths) == 0:
        return None
    paragraphs = [_paragraph(side, pair) for side in sides]
    has_several = [len(paragraph.sentences) > 1 for paragraph in paragraphs]
    is_cut = all(has_several) or (any(has_several) and max(lengths) > _VERY_LONG)
    return paragraphs if is_cut else None


def _paragraph(side: Side, pair: int) -> Paragraph:
    text, starts = side.text[pair], np.array(sentence_starts(side, pair))
    offsets = [*side.spans[side.starts[pair] + starts[:-1], 0].tolist(), len(text)]
    return Paragraph([text[start:end] for start, end in pairwise(offsets)], starts)


def matched_blocks(paragraphs: Sequence[Paragraph], vectors: Sequence[Floats]) -> list[Block]:
    """Match two paragraphs' sentences by a vector for each token. Each token is in one block.

    The sentences that found no partner in their place may have been moved, so they share the last
    blocks. A side of one of those may be empty.
    """
    source, target = paragraphs
    meanings = Meanings(vectors[0], source.starts), Meanings(vectors[1], target.starts)
    anchors, affinity = meaning_anchors(*meanings), meaning_affinity(*meanings)
    matching = Matching(source.sentences, target.sentences, anchors, affinity)
    matching.improve(words=None)
    i, j = matching.path.T
    sides = (pairwise(ends.tolist()) for ends in (source.starts[i], target.starts[j]))
    beads = [(np.arange(*rows), np.arange(*columns)) for rows, columns in zip(*sides, strict=True)]
    is_matched = matching.meaning_of_beads() > 0
    return [*compress(beads, is_matched), *_pooled(list(compress(beads, ~is_matched)))]


def _pooled(beads: list[Block]) -> Iterator[Block]:
    """Join consecutive beads into as few blocks as their size allows."""
    tokens_so_far = np.cumsum([len(rows) + len(columns) for rows, columns in beads])
    numbered = zip(tokens_so_far // _POOL_SIZE, beads, strict=True)
    for _, pool in groupby(numbered, itemgetter(0)):
        rows, columns = zip(*(bead for _, bead in pool), strict=True)
        yield np.concatenate(rows), np.concatenate(columns)
