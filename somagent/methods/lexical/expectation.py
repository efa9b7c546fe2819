"""The compiled E-step: from emissions to the link posteriors of a shard, in both directions.

Indices are cast to `uint64` in the inner loops, which spares Numba's check for negative ones.
"""

from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Floats, Ints, Keys
from somagent.corpus.compiled import inlined, kernel
from somagent.corpus.links import CellArrays
from somagent.methods.kernels import hmm
from somagent.methods.kernels.tables import look_up

FORWARD, BACKWARD = 0, 1  # Forward, target units choose source units; backward, the reverse.
_NULL = 0.09  # This is the emission of a unit that stays unlinked.
_JUMP_SAMPLE = 200  # Jumps are counted in only this many pairs of a shard, as they are few.
_NEGLIGIBLE = 0.02  # A cell is dropped unless its two posteriors sum to more than this.


class EmissionFactors(NamedTuple):
    """What the units of one side contribute to emissions.

    Two units emit the product of their floors, plus, at each level, their count as a pair times
    both their scales.
    """

    starts: Ints  # Pair n has the units starts[n]:starts[n + 1].
    keys: Keys  # (levels, units)
    scales: Floats  # (levels, units)
    floors: Floats
    tags: Ints


@kernel
def link_posteriors(
    source: EmissionFactors,
    target: EmissionFactors,
    prior_cells: CellArrays,
    prior_emissions: Floats,
    pair_counts: Keys,
    tag_affinity: Floats,
    jumps: Floats,
    tension: float,
) -> tuple[CellArrays, Floats, Floats, Floats]:
    """Return the likely cells, their forward and backward posteriors, and the expected jumps.

    `pair_counts` are the slots of a `Table`. IBM 1 has a `tension` above zero, which is its
    preference for the diagonal, and counts no jumps.
    """
    prior_starts, prior_i, prior_j = prior_cells
    # `by_i` holds a pair's emissions with a row for each source unit, and `by_j` is its transpose.
    scratch = np.empty((5, hmm.scratch_size(source.starts, target.starts)), np.float32)
    by_i, by_j, backward, forward, work = scratch[0], scratch[1], scratch[2], scratch[3], scratch[4]
    # A unit's posteriors sum to one, which bounds the cells. Untouched pages cost nothing.
    room = int((len(source.tags) + len(target.tags)) / _NEGLIGIBLE) + 1
    out_i, out_j = np.empty(room, np.int16), np.empty(room, np.int16)
    out_forward, out_backward = np.empty(room, np.float32), np.empty(room, np.float32)
    starts, jump_counts = np.zeros(len(source.starts), np.int32), np.zeros_like(jumps)
    found = 0
    for pair in range(len(source.starts) - 1):
        rows = source.starts[pair + 1] - source.starts[pair]
        columns = target.starts[pair + 1] - target.starts[pair]
        starts[pair + 1] = found
        if not rows or not columns:
            continue
        i_stride, j_stride = hmm.stride(columns), hmm.stride(rows)
        by_i[: rows * i_stride] = 0
        by_j[: columns * j_stride] = 0

        _emit(source, target, pair, pair_counts, by_i)
        for cell in range(prior_starts[pair], prior_starts[pair + 1]):
            by_i[prior_i[cell] * i_stride + prior_j[cell]] += prior_emissions[cell]
        if tension:
            _prefer_diagonal(by_i, rows, columns, tension)
        src_tags = source.tags[source.starts[pair] : source.starts[pair + 1]]
        tgt_tags = target.tags[target.starts[pair] : target.starts[pair + 1]]
        _weigh_tags_and_transpose(src_tags, tgt_tags, tag_affinity, by_i, by_j)

        counted = jump_counts.shape[1] if pair < _JUMP_SAMPLE and not tension else 0
        counts = jump_counts[FORWARD, :counted]
        hmm.posteriors(by_j, _NULL, columns, rows, jumps[FORWARD], forward, work, counts)
        counts = jump_counts[BACKWARD, :counted]
        hmm.posteriors(by_i, _NULL, rows, columns, jumps[BACKWARD], backward, work, counts)

        for i in range(rows):  # Every cell is written and only some are kept, to save a branch.
            for j in range(columns):
                j_chooses_i = forward[np.uint64(j * j_stride + i)]
                i_chooses_j = backward[np.uint64(i * i_stride + j)]
                at = np.uint64(found)
                out_i[at], out_j[at] = i, j
                out_forward[at], out_backward[at] = j_chooses_i, i_chooses_j
                found += j_chooses_i + i_chooses_j > _NEGLIGIBLE
        starts[pair + 1] = found
    cells = starts, out_i[:found].copy(), out_j[:found].copy()
    return cells, out_forward[:found].copy(), out_backward[:found].copy(), jump_counts


@kernel
def _emit(
    source: EmissionFactors, target: EmissionFactors, pair: int, pair_counts: Keys, out: Floats
) -> None:
    """Write a sentence pair's emissions, without priors, with a row for each source unit."""
    src_starts, src_keys, src_scales, src_floors, _ = source
    tgt_starts, tgt_keys, tgt_scales, tgt_floors, _ = target
    first, end = tgt_starts[pair], tgt_starts[pair + 1]
    width = hmm.stride(end - first)
    for i in range(src_starts[pair + 1] - src_starts[pair]):
        unit, row = src_starts[pair] + i, np.uint64(i * width)
        for j in range(np.uint64(end - first)):
            out[row + j] = src_floors[unit] * tgt_floors[np.uint64(first) + j]
        for level in range(len(src_keys)):
            key, scale = src_keys[level, unit], src_scales[level, unit]
            for j in range(np.uint64(end - first)):
                count = look_up(pair_counts, key + tgt_keys[level, np.uint64(first) + j])
                out[row + j] += count * scale * tgt_scales[level, np.uint64(first) + j]


@kernel
def _prefer_diagonal(matrix: Floats, rows: int, columns: int, tension: float) -> None:
    """Multiply each cell by exp(-tension × its distance from the diagonal), as fast_align does.

    That is the ratio of an exponential for the row and one for the column, so a cell needs none.
    The factor `tension / 2` keeps a row's mean near one.
    """
    by_column = np.exp(tension * (np.arange(columns) + 0.5) / columns).astype(np.float32)
    width = hmm.stride(columns)
    for i in range(rows):
        by_row = np.float32(np.exp(tension * (i + 0.5) / rows))
        for j in range(columns):
            closeness = min(by_row, by_column[j]) / max(by_row, by_column[j])
            matrix[np.uint64(i * width + j)] *= closeness * np.float32(tension / 2)


@inlined
def _weigh_tags_and_transpose(
    src_tags: Ints, tgt_tags: Ints, tag_affinity: Floats, by_i: Floats, by_j: Floats
) -> None:
    """Multiply each emission in `by_i` by the affinity of its two tags, and copy it to `by_j`."""
    i_stride, j_stride = hmm.stride(len(tgt_tags)), hmm.stride(len(src_tags))
    for i in range(len(src_tags)):
        for j in range(len(tgt_tags)):
            affinity = tag_affinity[np.uint8(src_tags[i]), np.uint8(tgt_tags[np.uint64(j)])]
            at = np.uint64(i * i_stride + j)
            by_i[at] = by_j[np.uint64(j * j_stride + i)] = by_i[at] * affinity
