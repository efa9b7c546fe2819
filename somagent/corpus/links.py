"""Sparse cells of the alignment matrices of a shard: links, and anything scored like them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from somagent.corpus.columns import (
    Array,
    Columns,
    Flags,
    Floats,
    Ints,
    join_starts,
    lengths_of,
    owners_of,
    starts_of,
)
from somagent.corpus.compiled import in_place_kernel, inner_step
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
    def of(cls, pairs: Sequence[Iterable[Link]]) -> Cells:
        rows = [(pair, i, j) for pair, links in enumerate(pairs) for i, j in links]
        return cls.collect(len(pairs), *np.array(rows, np.int64).reshape(-1, 3).T)[0]

    @classmethod
    def none(cls, pairs: int) -> Cells:
        return cls(np.zeros(pairs + 1, np.int32), np.zeros(0, np.int16), np.zeros(0, np.int16))

    @classmethod
    def collect(cls, pairs: int, pair: Ints, i: Ints, j: Ints) -> tuple[Cells, Ints]:
        """Sort and merge loose cells. Also returns the row that each of them became."""
        keys, rows = np.unique(_keys_of(pair, i, j), return_inverse=True)
        return cls._of_keys(pairs, keys), rows

    @classmethod
    def _of_keys(cls, pairs: int, keys: Ints) -> Cells:
        starts = keys.searchsorted(np.arange(pairs + 1, dtype=np.int64) << 32).astype(np.int32)
        return cls(starts, (keys >> 16).astype(np.int16), keys.astype(np.int16))

    @classmethod
    def between(cls, text: Bitext, source: Ints, target: Ints) -> tuple[Cells, Ints]:
        """Like `collect`, but from source and target tokens that are counted through the shard."""
        pair = text.source.sentence_of[source]
        i, j = text.source.position[source], text.target.position[target]
        return cls.collect(len(text), pair, i, j)

    @classmethod
    def join(cls, parts: Sequence[Cells]) -> Cells:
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
    def arrays(self) -> CellArrays:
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
        source, target = np.empty((2, len(self)), np.intp)
        _offset(self.starts, self.i, _read_only(src_starts, np.int32), source)
        _offset(self.starts, self.j, _read_only(tgt_starts, np.int32), target)
        return source, target

    def select(self, keep: Flags) -> Cells:
        if len(keep) != len(self):
            raise ValueError(f"There are {len(keep)} flags for {len(self)} cells.")
        rows = keep.nonzero()[0]
        selected = _room_for(self.pairs, len(rows))
        _select(self.arrays, rows, selected)
        return Cells(*selected)

    def in_pairs_of(self, other: Cells) -> Flags:
        """Which of these cells are in a pair that has a cell of `other`."""
        return (lengths_of(other.starts) > 0).repeat(lengths_of(self.starts))

    def __or__(self, other: Cells) -> Cells:
        if not len(self) or not len(other):
            return Cells(*(self if len(self) else other).arrays)
        starts, i, j = _room_for(self.pairs, len(self) + len(other))
        _union(self.arrays, other.arrays, (starts, i, j))
        return Cells(starts, i[: starts[-1]], j[: starts[-1]])

    def find(self, other: Cells) -> Ints:
        """The row here of each cell of `other`, or -1."""
        if not len(self) or not len(other):
            return np.full(len(other), -1, np.intp)
        height, width = _extent(self.arrays, other.arrays)
        found = np.empty(len(other), np.intp)
        matrix = np.zeros(1 << (height * width).bit_length(), np.int32)
        _find(self.arrays, other.arrays, width, matrix, found)
        return found

    def values_at(self, values: Floats, other: Cells) -> Floats:
        """The `values` (..., cells) of these cells, at the cells of `other`; zero where absent."""
        if values.shape[-1] != len(self):
            raise ValueError(f"There are {values.shape[-1]} values for {len(self)} cells.")
        out = np.zeros((*values.shape[:-1], len(other)), values.dtype)
        if values.size and out.size:
            channels = _read_only(values, values.dtype).reshape(-1, len(self))
            _gather(channels, self.find(other), out.reshape(-1, len(other)))
        return out

    def in_user_tokens(self, text: Bitext) -> Cells:
        """The same links over the user's own tokens."""
        rows, i, j = self.user_indices(text)
        if np.array_equal(i, self.i) and np.array_equal(j, self.j):
            return self
        keys = np.sort(_keys_of(self.pair[rows], i, j))
        return Cells._of_keys(self.pairs, keys[np.diff(keys, prepend=-1) > 0])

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


def _keys_of(pair: Ints, i: Ints, j: Ints) -> Ints:
    """One integer a cell, which sorts by pair, then i, then j."""
    keys: Ints = pair.astype(np.int64) << 32 | i.astype(np.int64) << 16 | j.astype(np.int64)
    return keys


_PAST_THE_END = 1 << 32


@inner_step
def _order(cells: CellArrays, pair: int, row: int) -> int:
    """A number that sorts the cells of a pair. A row past the pair's last cell sorts last."""
    starts, i, j = cells
    return int(i[row]) << 16 | int(j[row]) if row < starts[pair + 1] else _PAST_THE_END


def _read_only(values: Array, kind: Any) -> Array:
    """A view of one type, since a kernel is compiled anew for each type that it is given."""
    view = np.ascontiguousarray(values, kind).view()
    view.setflags(write=False)
    return view


def _room_for(pairs: int, cells: int) -> CellArrays:
    """Arrays for a kernel to fill."""
    return np.zeros(pairs + 1, np.int32), np.empty(cells, np.int16), np.empty(cells, np.int16)


@in_place_kernel
def _offset(starts: Ints, positions: Ints, sentence_starts: Ints, out: Ints) -> None:
    """Add to each cell's position the start of its sentence."""
    for pair in range(len(starts) - 1):
        for row in range(np.uint64(starts[pair]), np.uint64(starts[pair + 1])):
            out[row] = sentence_starts[pair] + positions[row]


@in_place_kernel
def _select(cells: CellArrays, rows: Ints, out: CellArrays) -> None:
    """Copy the cells at these ascending rows."""
    (starts, i, j), (out_starts, out_i, out_j), at = cells, out, np.uint64(0)
    for pair in range(1, len(starts)):
        while at < np.uint64(len(rows)) and rows[at] < starts[pair]:
            out_i[at], out_j[at] = i[np.uint64(rows[at])], j[np.uint64(rows[at])]
            at += np.uint64(1)
        out_starts[pair] = at


@in_place_kernel
def _extent(first: CellArrays, second: CellArrays) -> tuple[int, int]:
    """The height and the width of a matrix that holds the cells of any pair of both lists."""
    last_i = last_j = np.int16(0)
    for _, i, j in (first, second):
        for row in range(len(i)):
            last_i, last_j = max(last_i, i[row]), max(last_j, j[row])
    return int(last_i + 1), int(last_j + 1)


@in_place_kernel
def _find(cells: CellArrays, wanted: CellArrays, width: int, matrix: Ints, found: Ints) -> None:
    """Note each pair's rows, from 1, in a matrix, and read it at the wanted cells.

    The matrix is never cleared, as what earlier pairs left is known by its lower rows. Its size is
    a power of two, so that a mask keeps even a faulty cell inside it.
    """
    (starts, i, j), (wanted_starts, wanted_i, wanted_j) = cells, wanted
    mask = len(matrix) - 1
    for pair in range(len(wanted_starts) - 1):
        first = starts[pair]
        for row in range(np.uint64(first), np.uint64(starts[pair + 1])):
            matrix[np.uint64((i[row] * width + j[row]) & mask)] = row + np.uint64(1)
        for asked in range(np.uint64(wanted_starts[pair]), np.uint64(wanted_starts[pair + 1])):
            noted = matrix[np.uint64((wanted_i[asked] * width + wanted_j[asked]) & mask)]
            found[asked] = noted * (noted > first) - 1


@in_place_kernel
def _gather(channels: Floats, rows: Ints, out: Floats) -> None:
    """Copy the values at `rows`, and leave the zeros of `out` where a row is -1."""
    for at in range(len(rows)):
        if rows[at] >= 0:
            for channel in range(len(channels)):
                out[channel, at] = channels[channel, np.uint64(rows[at])]


@in_place_kernel
def _union(first: CellArrays, second: CellArrays, out: CellArrays) -> None:
    """Merge two sorted lists of cells, and keep one of each cell that both have."""
    (starts, i, j), size = out, 0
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
