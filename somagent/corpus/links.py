"""Sparse cells of the alignment matrices of a shard: links, and anything scored like them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from somagent.corpus.columns import (
    Columns,
    Flags,
    Floats,
    Ints,
    join_starts,
    lengths_of,
    owners_of,
    starts_of,
)
from somagent.corpus.compiled import inlined, kernel
from somagent.corpus.text import Bitext

Link = tuple[int, int]
CellArrays = tuple[Ints, Ints, Ints]  # how kernels take cells


@dataclass(frozen=True, eq=False)
class Cells(Columns):
    """Distinct cells in the order (pair, i, j); `i` and `j` count from each sentence's start."""

    starts: Ints  # pair n has the cells starts[n]:starts[n + 1]
    i: Ints  # int16
    j: Ints

    @classmethod
    def of(cls, pairs: Sequence[Iterable[Link]]) -> "Cells":
        rows = [(pair, i, j) for pair, links in enumerate(pairs) for i, j in links]
        return cls.collect(len(pairs), *np.array(rows, np.int64).reshape(-1, 3).T)[0]

    @classmethod
    def none(cls, pairs: int) -> "Cells":
        return cls(np.zeros(pairs + 1, np.int32), np.zeros(0, np.int16), np.zeros(0, np.int16))

    @classmethod
    def collect(cls, pairs: int, pair: Ints, i: Ints, j: Ints) -> tuple["Cells", Ints]:
        """Sort and merge loose cells. Also returns the row that each of them became."""
        # One integer a cell, which sorts by pair, then i, then j.
        loose = pair.astype(np.int64) << 32 | i.astype(np.int64) << 16 | j.astype(np.int64)
        keys, rows = np.unique(loose, return_inverse=True)
        starts = starts_of(np.bincount(keys >> 32, minlength=pairs))
        return cls(starts, (keys >> 16).astype(np.int16), keys.astype(np.int16)), rows

    @classmethod
    def between(cls, text: Bitext, source: Ints, target: Ints) -> tuple["Cells", Ints]:
        """Like `collect`, but from source and target tokens that are counted through the shard."""
        pair = text.source.sentence_of[source]
        i, j = text.source.position[source], text.target.position[target]
        return cls.collect(len(text), pair, i, j)

    @classmethod
    def join(cls, parts: Sequence["Cells"]) -> "Cells":
        starts, i, j = zip(*(part.arrays for part in parts), strict=True)
        return cls(join_starts(starts), np.concatenate(i), np.concatenate(j))

    def __len__(self) -> int:
        return len(self.i)

    @property
    def pairs(self) -> int:
        """The number of pairs, with or without cells."""
        return len(self.starts) - 1

    @property
    def pair(self) -> Ints:
        """The pair that each cell is in."""
        return owners_of(self.starts)

    @property
    def arrays(self) -> "CellArrays":
        return self.starts, self.i, self.j

    def rows(self, pair: int) -> range:
        """The rows of one pair's cells."""
        return range(self.starts[pair], self.starts[pair + 1])

    def links(self, pair: int) -> list[Link]:
        rows = slice(self.starts[pair], self.starts[pair + 1])
        return list(zip(self.i[rows].tolist(), self.j[rows].tolist(), strict=True))

    def tokens(self, text: Bitext) -> tuple[Ints, Ints]:
        """Each cell's source and target token, counted through the shard."""
        return self.indices(text.source.starts, text.target.starts)

    def indices(self, src_starts: Ints, tgt_starts: Ints) -> tuple[Ints, Ints]:
        """Like `tokens`, for any two arrays whose sentences begin at these offsets."""
        counts = lengths_of(self.starts)
        source = src_starts[:-1].astype(np.intp).repeat(counts) + self.i
        return source, tgt_starts[:-1].astype(np.intp).repeat(counts) + self.j

    def select(self, keep: Flags) -> "Cells":
        rows = keep.nonzero()[0]
        starts = rows.searchsorted(self.starts).astype(np.int32)
        return Cells(starts, self.i[rows], self.j[rows])

    def in_pairs_of(self, other: "Cells") -> Flags:
        """Which of these cells are in a pair that has a cell of `other`."""
        return (lengths_of(other.starts) > 0).repeat(lengths_of(self.starts))

    def __or__(self, other: "Cells") -> "Cells":
        return Cells(*_union(self.arrays, other.arrays))

    def find(self, other: "Cells") -> Ints:
        """The row here of each cell of `other`, or -1."""
        return _find(self.arrays, other.arrays)

    def values_at(self, values: Floats, other: "Cells") -> Floats:
        """The `values` (..., cells) of these cells, at the cells of `other`; zero where absent."""
        padding = np.zeros((*values.shape[:-1], 1), values.dtype)
        return np.concatenate([values, padding], axis=-1).take(self.find(other), axis=-1)

    def in_user_tokens(self, text: Bitext) -> "Cells":
        """The same links over the user's own tokens."""
        rows, i, j = self.user_indices(text)
        if np.array_equal(i, self.i) and np.array_equal(j, self.j):
            return self
        return Cells.collect(self.pairs, self.pair[rows], i, j)[0]

    def user_indices(self, text: Bitext) -> tuple[Ints, Ints, Ints]:
        """Each cell's row, i and j over the user's own tokens, unsorted.

        A cell is repeated for all the user's tokens that its two tokens cover.
        """
        rows = np.arange(len(self))
        indices: list[Ints] = []
        for side, tokens in zip(text.sides, self.tokens(text), strict=True):
            index = side.user_index[tokens[rows]]
            if side.user_last is not None:
                counts = side.user_last[tokens[rows]] - index + 1
                index = np.repeat(index - starts_of(counts)[:-1], counts) + np.arange(counts.sum())
                rows, indices = rows.repeat(counts), [other.repeat(counts) for other in indices]
            indices.append(index)
        return rows, indices[0], indices[1]


_PAST_THE_END = 1 << 32


@inlined
def _order(cells: CellArrays, pair: int, row: int) -> int:
    """A number that sorts the cells of a pair. A row past the pair's last cell sorts last."""
    starts, i, j = cells
    return int(i[row]) << 16 | int(j[row]) if row < starts[pair + 1] else _PAST_THE_END


@kernel
def _find(cells: CellArrays, wanted: CellArrays) -> Ints:
    """Walk both sorted lists together, and note where each wanted cell is met."""
    found = np.empty(len(wanted[1]), np.intp)
    for pair in range(len(wanted[0]) - 1):
        row = cells[0][pair]
        for asked in range(wanted[0][pair], wanted[0][pair + 1]):
            order = _order(wanted, pair, asked)
            while _order(cells, pair, row) < order:
                row += 1
            found[asked] = row if _order(cells, pair, row) == order else -1
    return found


@kernel
def _union(first: CellArrays, second: CellArrays) -> CellArrays:
    """Merge two sorted lists of cells, and keep one of each cell that both have."""
    starts = np.zeros(len(first[0]), np.int32)
    i = np.empty(len(first[1]) + len(second[1]), np.int16)
    j, size = np.empty_like(i), 0
    for pair in range(len(starts) - 1):
        left, right = first[0][pair], second[0][pair]
        while True:
            one, other = _order(first, pair, left), _order(second, pair, right)
            order = min(one, other)
            if order == _PAST_THE_END:
                break
            i[size], j[size] = order >> 16, order & 0xFFFF
            left, right, size = left + (one == order), right + (other == order), size + 1
        starts[pair + 1] = size
    return starts, i[:size], j[:size]


def largest(values: Floats, rows: Ints, size: int) -> Floats:
    """For each of `size` rows, the largest of the non-negative values sent to it."""
    best = np.zeros(size, values.dtype)
    np.maximum.at(best, rows, values)
    return best


def partners(tokens: Ints, others: Ints, scores: Floats, size: int) -> tuple[Ints, Floats]:
    """For each of `size` tokens, the token that it scores best with (or -1), and that score."""
    best = largest(scores, tokens, size)
    wins = (scores == best[tokens]) & (scores > 0)
    partner = np.full(size, -1, np.intp)
    np.maximum.at(partner, tokens[wins], others[wins])
    return partner, best
