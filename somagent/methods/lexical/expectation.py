"""The compiled E-step: from emissions to the link posteriors of a shard, in both directions.

Indices are cast to `uint64` in the inner loops, which spares Numba's check for negative ones.
"""

from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Floats, Ints, Keys, lengths_of
from somagent.corpus.compiled import in_place_kernel, inner_step
from somagent.corpus.links import CellArrays, Cells
from somagent.methods.kernels import hmm
from somagent.methods.kernels.simd import (
    TILE,
    WIDTH,
    above,
    load,
    lowest_bit,
    minimum,
    spread,
    store,
    total,
    transpose_tile,
)
from somagent.methods.kernels.tables import Table, fetch, look_up, may_hold

FORWARD, BACKWARD = 0, 1  # Forward, target units choose source units; backward, the reverse.
_NULL = 0.09  # This is the emission of a unit that stays unlinked.
_JUMP_SAMPLE = 200  # Jumps are counted in only this many pairs of a shard, as they are few.
_NEGLIGIBLE = 0.02  # A cell is dropped unless its two posteriors sum to more than this.
_USUAL_CELLS = 5  # A unit seldom has more likely cells than this, on average over a shard.
_ROW_SHIFT = np.uint64(16)  # A listed cell is one number, with its row above so many bits.
_COLUMN_MASK = np.uint64(0xFFFF)
_BITS = 64  # A word of `_Scratch.passed` stands for so many cells of a row.
_WORD_AND_STEM = 2  # These are the levels of units without a parse.


class EmissionFactors(NamedTuple):
    """What the units of one side contribute to emissions.

    Two units emit the product of their floors, plus, at each level, their count as a pair times
    both their scales.
    """

    starts: Ints  # Pair n has the units starts[n]:starts[n + 1].
    ids: Ints  # Each unit has this type.
    tags: Ints  # Each unit has this tag.
    keys: Keys  # (levels, types)
    scales: Floats  # (levels, types)
    floors: Floats  # (types)


class Posteriors(NamedTuple):
    """The likely cells of units in a shard, and the expected jumps in each direction."""

    cells: Cells
    forward: Floats  # P(target unit j chooses i)
    backward: Floats  # P(source unit i chooses j)
    jump_counts: Floats


class _Parameters(NamedTuple):
    """The model, as the kernel takes it."""

    pair_counts: Ints  # These are `Table.slots`,
    pair_filter: Keys  # and this is the same table's `filter`.
    tag_affinity: Floats
    weighs_tags: bool  # Without a parse, the one affinity that applies is 1.
    jumps: Floats
    tension: float
    least_product: float


class _Scratch(NamedTuple):
    """Room for one pair at a time. Matrices are flat, with rows that `hmm.stride` pads."""

    by_i: Floats  # These emissions have a row for each source unit,
    by_j: Floats  # and these are their transpose.
    backward: Floats  # These posteriors are laid out like `by_i`,
    forward: Floats  # and these like `by_j`.
    work: Floats
    passed: Keys  # A bit is set for each cell whose word pair may have a count,
    listed: Ints  # and these are the same cells as a list.
    keys: Keys  # (side, unit), at one level
    factors: Floats  # (side, unit)


class _Found(NamedTuple):
    """The arrays that the kernel fills."""

    starts: Ints
    i: Ints
    j: Ints
    forward: Floats
    backward: Floats
    jump_counts: Floats


def link_posteriors(
    source: EmissionFactors,
    target: EmissionFactors,
    priors: Cells,
    prior_emissions: Floats,
    pair_counts: Table,
    tag_affinity: Floats,
    jumps: Floats,
    tension: float,
    least_product: float,
) -> Posteriors:
    """Align a shard in both directions.

    IBM 1 has a `tension` above zero, which is its preference for the diagonal, and has no jumps.
    Cells whose two posteriors have a product below `least_product` are left out.
    """
    weighs_tags = bool(source.tags.any() or target.tags.any() or tag_affinity[0, 0] != 1)
    model = _Parameters(
        pair_counts.slots,
        pair_counts.filter,
        tag_affinity,
        weighs_tags,
        jumps.copy(),
        tension,
        least_product,
    )
    scratch, units = _scratch_for(source.starts, target.starts), len(source.ids) + len(target.ids)
    found = _room_for(_USUAL_CELLS * units, priors.pairs)
    while not _align(source, target, priors.arrays, prior_emissions, model, scratch, found):
        found = _room_for(_USUAL_CELLS * len(found.i), priors.pairs)
    size = found.starts[-1]
    cells = Cells(found.starts, found.i[:size].copy(), found.j[:size].copy())
    return Posteriors(cells, found.forward[:size], found.backward[:size], found.jump_counts)


def _scratch_for(src_starts: Ints, tgt_starts: Ints) -> _Scratch:
    size = hmm.stride(hmm.scratch_size(src_starts, tgt_starts))
    longest = max(int(lengths_of(starts).max(initial=0)) for starts in (src_starts, tgt_starts))
    by_i, by_j, backward, forward, work = np.zeros((5, size), np.float32)
    by_unit = 2, hmm.stride(longest)
    keys, factors = np.zeros(by_unit, np.uint64), np.zeros(by_unit, np.float32)
    passed, listed = np.empty(longest, np.uint64), np.empty(size, np.uint32)
    return _Scratch(by_i, by_j, backward, forward, work, passed, listed, keys, factors)


def _room_for(cells: int, pairs: int) -> _Found:
    (i, j), (forward, backward) = np.empty((2, cells), np.int16), np.empty((2, cells), np.float32)
    jump_counts = np.zeros((2, hmm.BAND + 1), np.float32)
    return _Found(np.zeros(pairs + 1, np.int32), i, j, forward, backward, jump_counts)


@in_place_kernel
def _align(
    source: EmissionFactors,
    target: EmissionFactors,
    prior_cells: CellArrays,
    prior_emissions: Floats,
    model: _Parameters,
    scratch: _Scratch,
    found: _Found,
) -> bool:
    """Fill `found`, or return false if the likely cells do not fit."""
    prior_starts, prior_i, prior_j = prior_cells
    by_i, by_j, backward, forward, work = scratch[:5]
    for pair in range(len(source.starts) - 1):
        rows = source.starts[pair + 1] - source.starts[pair]
        columns = target.starts[pair + 1] - target.starts[pair]
        found.starts[pair + 1] = found.starts[pair]
        if not rows or not columns:
            continue
        _emit_floors(source, target, pair, scratch)
        _emit_counts(source, target, pair, model, scratch)
        for cell in range(prior_starts[pair], prior_starts[pair + 1]):
            by_i[prior_i[cell] * hmm.stride(columns) + prior_j[cell]] += prior_emissions[cell]
        if model.tension:
            _prefer_diagonal(by_i, rows, columns, model.tension, scratch.factors)
        if model.weighs_tags:
            _weigh_tags(source, target, pair, model.tag_affinity, by_i)
        _transpose(by_i, rows, columns, by_j)

        for direction in (FORWARD, BACKWARD):
            emission, out = (by_j, forward) if direction == FORWARD else (by_i, backward)
            steps, states = (columns, rows) if direction == FORWARD else (rows, columns)
            if model.tension:
                _ibm1_posteriors(emission, steps, states, out)
            else:
                counts = found.jump_counts[direction, : hmm.BAND + 1 if pair < _JUMP_SAMPLE else 0]
                jumps = model.jumps[direction]
                hmm.posteriors(emission, _NULL, steps, states, jumps, out, work, counts)

        _transpose(forward, columns, rows, work)
        if not _keep_likely(work, backward, rows, columns, pair, model.least_product, found):
            return False
    return True


@inner_step
def _emit_floors(
    source: EmissionFactors, target: EmissionFactors, pair: int, scratch: _Scratch
) -> None:
    """Start a pair's emissions in `by_i` as the products of the floors, with zeros for padding."""
    first, columns = target.starts[pair], target.starts[pair + 1] - target.starts[pair]
    width, floors = hmm.stride(columns), scratch.factors[0]
    for j in range(width):
        floors[j] = target.floors[np.uint64(target.ids[first + j])] if j < columns else 0
    for i in range(source.starts[pair + 1] - source.starts[pair]):
        floor = spread(source.floors[np.uint64(source.ids[source.starts[pair] + i])])
        for at in range(0, width, WIDTH):
            store(scratch.by_i, i * width + at, floor * load(floors, at))


@inner_step
def _emit_counts(
    source: EmissionFactors,
    target: EmissionFactors,
    pair: int,
    model: _Parameters,
    scratch: _Scratch,
) -> None:
    """Add each level's counts to a pair's emissions.

    Without a parse, two words have a count only if their stems do, so one list serves both levels.
    """
    keys, scales, listed, levels = scratch.keys, scratch.factors, scratch.listed, len(source.keys)
    width, size = np.uint64(hmm.stride(target.starts[pair + 1] - target.starts[pair])), np.uint64(0)
    for level in range(levels - 1, -1, -1):
        rows = _gather(source, pair, level, keys[0], scales[0])
        columns = _gather(target, pair, level, keys[1], scales[1])
        if levels != _WORD_AND_STEM or level == levels - 1:
            size = _list_known(keys[0, :rows], keys[1, :columns], model.pair_filter, scratch)
        for n in range(size):  # Asking for all buckets first lets their waits for memory overlap.
            i, j = listed[n] >> _ROW_SHIFT, listed[n] & _COLUMN_MASK
            fetch(model.pair_counts, keys[0, i] + keys[1, j])
        for n in range(size):
            i, j = listed[n] >> _ROW_SHIFT, listed[n] & _COLUMN_MASK
            scratch.work[n] = look_up(model.pair_counts, keys[0, i] + keys[1, j])
        for n in range(size):  # These stores would hold up the loads of the loop above.
            i, j = listed[n] >> _ROW_SHIFT, listed[n] & _COLUMN_MASK
            scratch.by_i[i * width + j] += scratch.work[n] * scales[0, i] * scales[1, j]


@inner_step
def _list_known(src_keys: Keys, tgt_keys: Keys, pair_filter: Keys, scratch: _Scratch) -> np.uint64:
    """List the cells that may have a count, and return their number.

    The filter fits the processor's cache, as the table does not. Its answers are first gathered as
    bits, so that no load has to wait for a branch or for the address of a store.
    """
    passed, listed, rows, columns = scratch.passed, scratch.listed, len(src_keys), len(tgt_keys)
    size = np.uint64(0)
    for first in range(0, columns, _BITS):
        backwards = tgt_keys[first : first + _BITS][::-1]
        for i in range(rows):
            src_key, bits = src_keys[i], np.uint64(0)
            for j in range(len(backwards)):
                bits = bits + bits + may_hold(pair_filter, src_key + backwards[j])
            passed[i] = bits
        for i in range(rows):
            bits = passed[i]
            while bits:
                listed[size] = np.uint64(i) << _ROW_SHIFT | np.uint64(first + lowest_bit(bits))
                size, bits = size + np.uint64(1), bits & (bits - np.uint64(1))
    return size


@inner_step
def _gather(side: EmissionFactors, pair: int, level: int, keys: Keys, scales: Floats) -> np.uint64:
    """Copy the keys and scales of a sentence's units at one level, and return their number."""
    ids = side.ids[side.starts[pair] : side.starts[pair + 1]]
    for unit in range(len(ids)):
        keys[unit] = side.keys[level, np.uint64(ids[unit])]
        scales[unit] = side.scales[level, np.uint64(ids[unit])]
    return np.uint64(len(ids))


@inner_step
def _prefer_diagonal(matrix: Floats, rows: int, columns: int, tension: float, room: Floats) -> None:
    """Multiply each cell by exp(-tension × its distance from the diagonal), as fast_align does.

    That is the ratio of an exponential for the row and one for the column, so a cell needs none.
    The factor `tension / 2` keeps a row's mean near one.
    """
    rising, falling, width = room[0], room[1], hmm.stride(columns)
    by_column, growth = np.exp(tension * 0.5 / columns), np.exp(tension / columns)
    for j in range(columns):
        rising[j], falling[j] = by_column, 1 / by_column
        by_column *= growth
    by_row, growth = np.exp(tension * 0.5 / rows), np.exp(tension / rows)
    for i in range(rows):
        row_rising, row_falling = spread(by_row * tension / 2), spread(tension / 2 / by_row)
        for at in range(0, width, WIDTH):
            closeness = minimum(row_rising * load(falling, at), row_falling * load(rising, at))
            store(matrix, i * width + at, load(matrix, i * width + at) * closeness)
        by_row *= growth


@inner_step
def _weigh_tags(
    source: EmissionFactors, target: EmissionFactors, pair: int, affinity: Floats, by_i: Floats
) -> None:
    """Multiply each emission of a pair by the affinity of its two tags."""
    src_tags = source.tags[source.starts[pair] : source.starts[pair + 1]]
    tgt_tags = target.tags[target.starts[pair] : target.starts[pair + 1]]
    width = hmm.stride(len(tgt_tags))
    for i in range(len(src_tags)):
        for j in range(len(tgt_tags)):
            by_i[np.uint64(i * width + j)] *= affinity[np.uint8(src_tags[i]), np.uint8(tgt_tags[j])]


@inner_step
def _transpose(matrix: Floats, rows: int, columns: int, out: Floats) -> None:
    """Write a matrix's transpose. The rows past its last are cleared, and become the padding."""
    width, out_width = hmm.stride(columns), hmm.stride(rows)
    for at in range(rows * width, out_width * width, WIDTH):
        store(matrix, at, spread(0.0))
    for i in range(0, out_width, TILE):
        for j in range(0, columns, TILE):
            transpose_tile(matrix, i * width + j, width, out, j * out_width + i, out_width)


@inner_step
def _ibm1_posteriors(emission: Floats, steps: int, states: int, out: Floats) -> None:
    """Write P(step chooses state) where every state is as likely as any other beforehand."""
    width = hmm.stride(states)
    for row in range(0, steps * width, width):
        mass = spread(0.0)
        for at in range(row, row + width, WIDTH):
            mass = mass + load(emission, at)
        normaliser = spread(np.float32(1) / (total(mass) + np.float32(_NULL * states)))
        for at in range(row, row + width, WIDTH):
            store(out, at, load(emission, at) * normaliser)


@inner_step
def _keep_likely(
    forward: Floats,
    backward: Floats,
    rows: int,
    columns: int,
    pair: int,
    least_product: float,
    found: _Found,
) -> bool:
    """Append a pair's likely cells to `found`, if they fit. Both matrices have a row for each i."""
    width, size = hmm.stride(columns), np.uint64(found.starts[pair])
    for i in range(rows):
        if np.int64(size) + columns > len(found.i):
            return False
        for first in range(0, width, WIDTH):
            at = i * width + first
            j_chooses_i, i_chooses_j = load(forward, at), load(backward, at)
            likely = above(j_chooses_i + i_chooses_j, spread(_NEGLIGIBLE))
            likely &= ~above(spread(least_product), j_chooses_i * i_chooses_j)
            while likely:
                offset = lowest_bit(likely)
                found.i[size], found.j[size] = i, first + offset
                found.forward[size] = forward[np.uint64(at + offset)]
                found.backward[size] = backward[np.uint64(at + offset)]
                size, likely = size + np.uint64(1), likely & (likely - np.uint64(1))
    found.starts[pair + 1] = size
    return True
