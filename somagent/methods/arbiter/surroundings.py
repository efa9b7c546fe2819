"""The features that place a cell among the others of its pair, and the kernel that writes rows.

Each group of features is a named tuple, built by the function below it. A field's name is the
feature's name in the stored weights, so renaming a field needs new weights.
"""

from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Flags, Floats, Ints, lengths_of
from somagent.corpus.compiled import in_place_kernel, inner_step
from somagent.corpus.links import CellArrays
from somagent.methods.kernels import hmm

_MARGIN = 2  # A pair's matrix has this many rows and columns of zeros on every side.
_ANCHOR = 0.5  # A token is an anchor if its best cell scores more than this.
_SHARE_SMOOTHING = np.float32(0.02)  # Keeps a weak cell from seeming strong among weaker ones.
_LARGEST_SUM = np.float32(2)  # More than two further partners say nothing more.
_BEST, _SECOND_BEST, _SUM = range(3)  # What is kept of each token's scores.
_PARTNER, _PARTNER_BEFORE, _PARTNER_AFTER = range(3)  # What is kept of each token's anchors.


class Inputs(NamedTuple):
    """What the kernel reads of a shard. A channel is one row of one source's evidence."""

    sentence_starts: tuple[Ints, Ints]
    cells: CellArrays
    wanted: Flags  # The cells to describe. The others only surround them.
    channels: Floats  # (channels, cells)
    sided_channels: tuple[Floats, Floats]  # (channels, cells), as each of a cell's tokens sees it
    traits: tuple[Floats, Floats]  # (traits, tokens)
    matrix_count: int  # The first so many channels cover whole pairs, and so have surroundings.
    neighbour_traits: int  # The first so many traits are also given for the adjacent tokens.


class Scratch(NamedTuple):
    """What the kernel notes about one pair at a time. Tokens count from 1 here, so that the first
    and the last have neighbours too."""

    matrices: Floats  # (channels, cells), each flattened, with margins
    by_token: Floats  # (side, channel, token, _BEST to _SUM)
    anchors: Ints  # (side, token, _PARTNER to _PARTNER_AFTER)
    by_sentence: Floats  # (side, the last three fields of `InSentence`)

    @classmethod
    def suiting(cls, inputs: Inputs) -> Scratch:
        longest = max(int(lengths_of(starts).max(initial=0)) for starts in inputs.sentence_starts)
        size = hmm.scratch_size(*inputs.sentence_starts)
        return cls(
            matrices=np.zeros((inputs.matrix_count, size), np.float32),
            by_token=np.empty((2, inputs.matrix_count, longest + 2, 3), np.float32),
            anchors=np.empty((2, longest + 2, 3), np.int32),
            by_sentence=np.empty((2, 3), np.float32),
        )


class AroundCell(NamedTuple):
    """A cell's score in one channel, and the scores along its diagonal."""

    root: np.float32  # The square root of the score, which spreads the low ones.
    diagonal_minus_1: np.float32
    diagonal_plus_1: np.float32
    diagonal_plus_minus_2: np.float32


@inner_step
def _around_cell(matrices: Floats, channel: int, centre: int, down: int) -> AroundCell:
    diagonal = down + 1
    return AroundCell(
        root=np.sqrt(_at(matrices, channel, centre)),
        diagonal_minus_1=_at(matrices, channel, centre - diagonal),
        diagonal_plus_1=_at(matrices, channel, centre + diagonal),
        diagonal_plus_minus_2=_at(matrices, channel, centre - 2 * diagonal)
        + _at(matrices, channel, centre + 2 * diagonal),
    )


class AroundToken(NamedTuple):
    """How a cell's score in one channel compares with the other cells of one of its tokens."""

    rival: np.float32  # The token's best other cell.
    share: np.float32  # The cell's score as a share of the token's best.
    sum: np.float32  # The sum of the token's other cells.
    previous: np.float32  # The nearby tokens' scores with the same partner.
    next: np.float32
    second_previous: np.float32
    second_next: np.float32
    previous_best: np.float32  # The adjacent tokens' best scores with any partner.
    next_best: np.float32
    crossing: np.float32  # The previous token's score with the partner's next token.


@inner_step
def _around_token(
    matrices: Floats,
    by_token: Floats,
    channel: int,
    side: int,
    token: np.uint64,
    centre: int,
    down: int,
) -> AroundToken:
    step, across = (1, down) if side else (down, 1)
    score, best = _at(matrices, channel, centre), by_token[side, channel, token, _BEST]
    second_best = by_token[side, channel, token, _SECOND_BEST]
    return AroundToken(
        rival=second_best if score == best else best,
        share=score / (best + _SHARE_SMOOTHING),
        sum=min(by_token[side, channel, token, _SUM] - score, _LARGEST_SUM),
        previous=_at(matrices, channel, centre - step),
        next=_at(matrices, channel, centre + step),
        second_previous=_at(matrices, channel, centre - 2 * step),
        second_next=_at(matrices, channel, centre + 2 * step),
        previous_best=by_token[side, channel, token - np.uint64(1), _BEST],
        next_best=by_token[side, channel, token + np.uint64(1), _BEST],
        crossing=_at(matrices, channel, centre - step + across),
    )


class InSentence(NamedTuple):
    """Where a token's partner stands between those of the nearest anchors, and how well the
    token's whole sentence is linked."""

    after_anchor: np.float32
    before_anchor: np.float32
    sentence_linked: np.float32  # The share of its tokens that are anchors.
    sentence_in_order: np.float32  # How far the anchors keep the other side's word order.
    sentence_share: np.float32  # Its share of the pair's tokens.


@inner_step
def _in_sentence(
    anchors: Ints,
    by_sentence: Floats,
    side: int,
    token: np.uint64,
    partner: int,
) -> InSentence:
    return InSentence(
        after_anchor=_nearness(partner - anchors[side, token, _PARTNER_BEFORE]),
        before_anchor=_nearness(anchors[side, token, _PARTNER_AFTER] - partner),
        sentence_linked=by_sentence[side, 0],
        sentence_in_order=by_sentence[side, 1],
        sentence_share=by_sentence[side, 2],
    )


@in_place_kernel
def write_rows(
    inputs: Inputs, scratch: Scratch, first: int, end: int, token_width: int, out: Floats
) -> None:
    """Write a row for each wanted cell of the pairs `first:end`, in the order of
    `features.feature_names`. A row ends with `token_width` features of each of the two tokens."""
    (starts, i, j), (src_starts, tgt_starts) = inputs.cells, inputs.sentence_starts
    cell_width, row = out.shape[1] - 2 * token_width, 0
    for pair in range(first, end):
        cells = range(np.uint64(starts[pair]), np.uint64(starts[pair + 1]))
        wanted = 0
        for cell in cells:
            wanted += inputs.wanted[cell]
        if not wanted:
            continue
        origins = src_starts[pair], tgt_starts[pair]
        lengths = src_starts[pair + 1] - origins[0], tgt_starts[pair + 1] - origins[1]
        _survey(inputs, cells, lengths, scratch)
        _find_nearest_anchors(scratch.anchors, lengths, scratch.by_sentence)
        for cell in cells:
            if not inputs.wanted[cell]:
                continue
            place = _Place(np.uint64(cell), (i[cell], j[cell]), origins, lengths)
            _write_cell(inputs, scratch.matrices, place, out[row])
            # The token that has the stronger links comes first.
            src_sum = scratch.by_token[0, 0, np.uint64(i[cell] + 1), _SUM]
            target_first = scratch.by_token[1, 0, np.uint64(j[cell] + 1), _SUM] > src_sum
            src_at = cell_width + token_width * target_first
            tgt_at = cell_width + token_width * (1 - target_first)
            _write_token(inputs, scratch, place, 0, out[row], np.uint64(src_at))
            _write_token(inputs, scratch, place, 1, out[row], np.uint64(tgt_at))
            row += 1
        for cell in cells:
            for channel in range(inputs.matrix_count):
                scratch.matrices[channel, _centre((i[cell], j[cell]), lengths)] = 0


class _Place(NamedTuple):
    """Where a cell is. Each field but the first has a number for either side."""

    cell: np.uint64  # Its row in the channels.
    ends: tuple[int, int]  # The positions of its tokens.
    origins: tuple[int, int]  # Where the sentences start among the shard's tokens.
    lengths: tuple[int, int]


@inner_step
def _down(lengths: tuple[int, int]) -> int:
    """The step from one row of a pair's matrix to the next."""
    return lengths[1] + 2 * _MARGIN


@inner_step
def _centre(ends: tuple[int, int], lengths: tuple[int, int]) -> int:
    """Where a cell is in its pair's matrix."""
    return (ends[0] + _MARGIN) * _down(lengths) + ends[1] + _MARGIN


@inner_step
def _write_cell(inputs: Inputs, matrices: Floats, place: _Place, row: Floats) -> None:
    """Begin a row with the features of the cell itself."""
    (cell, ends, _, lengths), at = place, np.uint64(0)
    for channel in range(len(inputs.channels)):
        at = _put(row, at, inputs.channels[channel, cell])
    for channel in range(inputs.matrix_count):
        at = _put_all(
            row, at, _around_cell(matrices, channel, _centre(ends, lengths), _down(lengths))
        )
    off_diagonal = abs((ends[0] + 0.5) / lengths[0] - (ends[1] + 0.5) / lengths[1])
    _put(row, at, off_diagonal)


@inner_step
def _write_token(
    inputs: Inputs, scratch: Scratch, place: _Place, side: int, row: Floats, at: np.uint64
) -> None:
    """Write the features of a cell's token on one side, from `at` on."""
    (cell, ends, origins, lengths), (matrices, by_token, anchors, by_sentence) = place, scratch
    sided_channels, traits = inputs.sided_channels[side], inputs.traits[side]
    token, centre, down = np.uint64(ends[side] + 1), _centre(ends, lengths), _down(lengths)
    for channel in range(len(sided_channels)):
        at = _put(row, at, sided_channels[channel, cell])
    for channel in range(inputs.matrix_count):
        around = _around_token(matrices, by_token, channel, side, token, centre, down)
        at = _put_all(row, at, around)
    at = _put_all(row, at, _in_sentence(anchors, by_sentence, side, token, ends[1 - side]))
    index = origins[side] + ends[side]
    for trait in range(len(traits)):
        at = _put(row, at, _at(traits, trait, index))
    is_first, is_last = ends[side] == 0, ends[side] + 1 == lengths[side]
    for trait in range(inputs.neighbour_traits):
        at = _put(row, at, np.float32(0) if is_first else _at(traits, trait, index - 1))
        at = _put(row, at, np.float32(0) if is_last else _at(traits, trait, index + 1))


@inner_step
def _survey(inputs: Inputs, cells: range, lengths: tuple[int, int], scratch: Scratch) -> None:
    """Spread the scores of a pair's `cells` over its matrices, and note each token's scores, and
    its partner in the first channel."""
    (_, i, j), (matrices, by_token, anchors, _) = inputs.cells, scratch
    for side in range(2):
        for token in range(lengths[side] + 2):
            anchors[side, token, _PARTNER] = -1
            for channel in range(len(matrices)):
                for kept in range(_SUM + 1):
                    by_token[side, channel, token, kept] = 0
    for channel in range(len(matrices)):
        for cell in cells:
            score, ends = inputs.channels[channel, cell], (i[cell], j[cell])
            matrices[channel, np.uint64(_centre(ends, lengths))] = score
            for side in range(2):
                scored = np.uint64(ends[side] + 1)
                scores, partner = by_token[side, channel, scored], anchors[side, scored, _PARTNER]
                best = scores[_BEST]
                is_anchor = (channel == 0) & (score > best) & (score > _ANCHOR)
                anchors[side, scored, _PARTNER] += is_anchor * (ends[1 - side] - partner)
                scores[_BEST] = max(best, score)
                scores[_SECOND_BEST] = max(scores[_SECOND_BEST], min(best, score))
                scores[_SUM] += score


@inner_step
def _find_nearest_anchors(anchors: Ints, lengths: tuple[int, int], by_sentence: Floats) -> None:
    """Note for each token the partners of the nearest anchors before and after it, and fill in
    `Scratch.by_sentence`."""
    for side in range(2):
        before, after = -1, lengths[1 - side]
        linked = in_order = np.float32(0)
        for token in range(1, lengths[side] + 1):
            anchors[side, token, _PARTNER_BEFORE] = before
            if anchors[side, token, _PARTNER] >= 0:
                linked += np.float32(1)
                in_order += _nearness(anchors[side, token, _PARTNER] - before)
                before = anchors[side, token, _PARTNER]
        by_sentence[side, 0] = linked / np.float32(lengths[side])
        # Laplace smoothing gives a sentence without anchors one half.
        by_sentence[side, 1] = (in_order + 1) / (linked + 2)
        by_sentence[side, 2] = np.float32(lengths[side]) / np.float32(lengths[0] + lengths[1])
        for token in range(lengths[side], 0, -1):
            anchors[side, token, _PARTNER_AFTER] = after
            if anchors[side, token, _PARTNER] >= 0:
                after = anchors[side, token, _PARTNER]


# Unsigned indices spare numba its check for negative ones.
@inner_step
def _put(row: Floats, at: np.uint64, value: float | np.float32) -> np.uint64:
    """Write one feature, and return the place of the next."""
    row[at] = value
    return at + np.uint64(1)


@inner_step
def _put_all(row: Floats, at: np.uint64, values: tuple[np.float32, ...]) -> np.uint64:
    """Write a group of features, and return the place of the next."""
    for value in values:
        at = _put(row, at, value)
    return at


@inner_step
def _at(values: Floats, row: int, column: int) -> np.float32:
    value: np.float32 = values[row, np.uint64(column)]
    return value


@inner_step
def _nearness(jump: int) -> np.float32:
    """One for a step forward by one token, and less for any other jump."""
    return np.float32(1) / np.float32(1 + abs(jump - 1))
