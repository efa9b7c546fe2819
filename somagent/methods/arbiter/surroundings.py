"""The features that place a cell among the others of its pair, and the kernel that writes rows.

Each group of features is a named tuple, built by the function below it. A field's name is the
feature's name in the stored weights, so renaming a field needs new weights.
"""

from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Flags, Floats, Ints
from somagent.corpus.compiled import inlined, kernel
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


class AroundCell(NamedTuple):
    """A cell's score in one channel, and the scores along its diagonal."""

    root: np.float32  # The square root of the score, which spreads the low ones.
    diagonal_minus_1: np.float32
    diagonal_plus_1: np.float32
    diagonal_plus_minus_2: np.float32


@inlined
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


@inlined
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


@inlined
def _in_sentence(
    anchors: Ints,
    tallies: Floats,
    lengths: tuple[int, int],
    side: int,
    token: np.uint64,
    partner: int,
) -> InSentence:
    linked, in_order = tallies[side, 0], tallies[side, 1]
    return InSentence(
        after_anchor=_nearness(partner - anchors[side, token, _PARTNER_BEFORE]),
        before_anchor=_nearness(anchors[side, token, _PARTNER_AFTER] - partner),
        sentence_linked=linked / np.float32(lengths[side]),
        # Laplace smoothing gives a sentence without anchors one half.
        sentence_in_order=np.float32((in_order + 1) / (linked + 2)),
        sentence_share=np.float32(lengths[side]) / np.float32(lengths[0] + lengths[1]),
    )


@kernel
def write_rows(inputs: Inputs, first: int, end: int, token_width: int, out: Floats) -> None:
    """Write a row for each wanted cell of the pairs `first:end`, in the order of
    `features.feature_names`. A row ends with `token_width` features of each of the two tokens."""
    (starts, i, j), (src_starts, tgt_starts) = inputs.cells, inputs.sentence_starts
    size = hmm.scratch_size(src_starts[first : end + 1], tgt_starts[first : end + 1])
    matrices = np.zeros((inputs.matrix_count, size), np.float32)  # One pair's, flattened.
    channels, sided_channels, traits = inputs.channels, inputs.sided_channels, inputs.traits
    cell_width, row = out.shape[1] - 2 * token_width, np.uint64(0)
    for pair in range(first, end):
        span = slice(starts[pair], starts[pair + 1])
        if not inputs.wanted[span].any():
            continue
        origins = src_starts[pair], tgt_starts[pair]
        lengths = src_starts[pair + 1] - origins[0], tgt_starts[pair + 1] - origins[1]
        down = lengths[1] + 2 * _MARGIN  # The step from one row of a matrix to the next.
        by_token, anchors = _survey((i[span], j[span]), channels, starts[pair], lengths, matrices)
        tallies = _find_nearest_anchors(anchors, lengths)
        for cell in range(starts[pair], starts[pair + 1]):
            if not inputs.wanted[cell]:
                continue
            at, ends = np.uint64(0), (i[cell], j[cell])
            centre = (ends[0] + _MARGIN) * down + ends[1] + _MARGIN
            # First come the features of the cell itself.
            for channel in range(len(channels)):
                at = _put(out, row, at, _at(channels, channel, cell))
            for channel in range(inputs.matrix_count):
                for value in _around_cell(matrices, channel, centre, down):
                    at = _put(out, row, at, value)
            off_diagonal = abs((ends[0] + 0.5) / lengths[0] - (ends[1] + 0.5) / lengths[1])
            _put(out, row, at, off_diagonal)

            # Then come those of each token, beginning with the one that has the stronger links.
            target_first = by_token[1, 0, ends[1] + 1, _SUM] > by_token[0, 0, ends[0] + 1, _SUM]
            for side in range(2):
                place = 1 - side if target_first else side
                at = np.uint64(cell_width + token_width * place)
                token = np.uint64(ends[side] + 1)
                for channel in range(len(sided_channels[side])):
                    at = _put(out, row, at, _at(sided_channels[side], channel, cell))
                for channel in range(inputs.matrix_count):
                    for value in _around_token(
                        matrices, by_token, channel, side, token, centre, down
                    ):
                        at = _put(out, row, at, value)
                for value in _in_sentence(anchors, tallies, lengths, side, token, ends[1 - side]):
                    at = _put(out, row, at, value)
                index = origins[side] + ends[side]
                for trait in range(len(traits[side])):
                    at = _put(out, row, at, _at(traits[side], trait, index))
                is_first, is_last = ends[side] == 0, ends[side] + 1 == lengths[side]
                for trait in range(inputs.neighbour_traits):
                    before = np.float32(0) if is_first else _at(traits[side], trait, index - 1)
                    after = np.float32(0) if is_last else _at(traits[side], trait, index + 1)
                    at = _put(out, row, _put(out, row, at, before), after)
            row += np.uint64(1)
        matrices[:, : (lengths[0] + 2 * _MARGIN) * down] = 0


@kernel
def _survey(
    ends: tuple[Ints, Ints], channels: Floats, first: int, lengths: tuple[int, int], out: Floats
) -> tuple[Floats, Ints]:
    """Spread one pair's scores, which begin at the cell `first`, over its matrices in `out`.

    Returns each token's scores by (side, channel, token), and its partner in the first channel by
    (side, token). Tokens count from 1 here, so that the first and the last have neighbours too.
    """
    by_token = np.zeros((2, len(out), max(lengths) + 2, 3), np.float32)
    anchors = np.full((2, max(lengths) + 2, 3), -1, np.int32)
    for cell in range(len(ends[0])):
        centre = (ends[0][cell] + _MARGIN) * (lengths[1] + 2 * _MARGIN) + ends[1][cell] + _MARGIN
        for channel in range(len(out)):
            score = channels[channel, first + cell]
            out[channel, centre] = score
            for side in range(2):
                token = ends[side][cell] + 1
                best = by_token[side, channel, token, _BEST]
                second_best = by_token[side, channel, token, _SECOND_BEST]
                if channel == 0 and score > max(best, _ANCHOR):
                    anchors[side, token, _PARTNER] = ends[1 - side][cell]
                by_token[side, channel, token, _BEST] = max(best, score)
                by_token[side, channel, token, _SECOND_BEST] = max(second_best, min(best, score))
                by_token[side, channel, token, _SUM] += score
    return by_token, anchors


@kernel
def _find_nearest_anchors(anchors: Ints, lengths: tuple[int, int]) -> Floats:
    """Note for each token the partners of the nearest anchors before and after it.

    Returns, for each side, the number of its anchors and how many of them keep the word order.
    """
    tallies = np.zeros((2, 2), np.float32)
    for side in range(2):
        before, after = -1, lengths[1 - side]
        for token in range(1, lengths[side] + 1):
            anchors[side, token, _PARTNER_BEFORE] = before
            if anchors[side, token, _PARTNER] >= 0:
                tallies[side, 0] += 1
                tallies[side, 1] += _nearness(anchors[side, token, _PARTNER] - before)
                before = anchors[side, token, _PARTNER]
        for token in range(lengths[side], 0, -1):
            anchors[side, token, _PARTNER_AFTER] = after
            if anchors[side, token, _PARTNER] >= 0:
                after = anchors[side, token, _PARTNER]
    return tallies


# Unsigned indices spare numba its check for negative ones.
@inlined
def _put(out: Floats, row: np.uint64, at: np.uint64, value: float | np.float32) -> np.uint64:
    """Write one feature, and return the place of the next."""
    out[row, at] = value
    return at + np.uint64(1)


@inlined
def _at(values: Floats, row: int, column: int) -> np.float32:
    value: np.float32 = values[row, np.uint64(column)]
    return value


@inlined
def _nearness(jump: int) -> np.float32:
    """One for a step forward by one token, and less for any other jump."""
    return np.float32(1) / np.float32(1 + abs(jump - 1))
