"""Comparing a pair of paragraphs block by block, which keeps both the cost and the rivals few."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Floats, Ints, gather_runs, lengths_of, starts_of
from somagent.methods.beads.paragraphs import Block, Paragraph, matched_blocks
from somagent.methods.contextual.cell_features import FEATURES
from somagent.methods.contextual.similarity import (
    Comparison,
    Encoded,
    compare,
    token_vectors,
    traits_alone,
)
from somagent.methods.contextual.subwords import Subwords
from somagent.methods.kernels.vectors import unit_length


class Segment(NamedTuple):
    """One side of a pair, with its sentences if the encoder is to read each of them alone."""

    subwords: Subwords
    paragraph: Paragraph | None

    def sentences(self) -> list[Ints]:
        """Return the ids of the subwords of each piece that the encoder reads."""
        ids, starts = self.subwords
        return np.split(ids, starts[self.paragraph.starts[1:-1]]) if self.paragraph else [ids]

    def encoded(self, vectors: Iterator[Floats]) -> Encoded:
        """Take the vectors of its pieces, which come next, and join them."""
        if not self.paragraph:
            return Encoded(next(vectors), self.subwords.starts)
        pieces = [next(vectors) for _ in self.paragraph.sentences]
        return Encoded(np.concatenate(pieces, axis=1), self.subwords.starts, self.paragraph)


def compare_by_block(source: Encoded, target: Encoded, asked: tuple[Ints, Ints]) -> Comparison:
    """Do as `compare` does, but for paragraphs only within their matched sentences."""
    if not (source.paragraph and target.paragraph):
        return compare(source, target, asked)
    vectors = [token_vectors(unit_length(side.vectors), side.starts) for side in (source, target)]
    traits = traits_alone(vectors[0], source.starts), traits_alone(vectors[1], target.starts)
    parts: list[tuple[Ints, Ints, Floats]] = [
        (np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros((len(FEATURES), 0), np.float32))
    ]
    for rows, columns in matched_blocks((source.paragraph, target.paragraph), vectors):
        if len(rows) and len(columns):
            part = compare(_at(source, rows), _at(target, columns), _within(asked, (rows, columns)))
            traits[0][:, rows], traits[1][:, columns] = part.traits
            parts.append((rows[part.i], columns[part.j], part.values))
    i, j, values = (np.concatenate(arrays, axis=-1) for arrays in zip(*parts, strict=True))
    order = np.lexsort((j, i))
    return Comparison(i[order], j[order], values[:, order], traits)


def _at(encoded: Encoded, tokens: Ints) -> Encoded:
    subwords = gather_runs(encoded.starts, tokens)
    return Encoded(encoded.vectors[:, subwords], starts_of(lengths_of(encoded.starts)[tokens]))


def _within(cells: tuple[Ints, Ints], block: Block) -> tuple[Ints, Ints]:
    """Return those of the cells that lie in a block, counted from the block's start."""
    (i, j), (rows, columns) = cells, block
    inside = np.isin(i, rows) & np.isin(j, columns)
    return rows.searchsorted(i[inside]), columns.searchsorted(j[inside])
