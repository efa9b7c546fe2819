"""The features of one pair's cells: a softmax over subwords' cosines both ways, pooled to tokens.

A matrix has a row for each source token or subword, and a column for each of the target's. The
shipped Arbiter was trained on these values, so a change to a constant calls for new weights.
"""

import numpy as np

from somagent.corpus.columns import Floats, Ints
from somagent.corpus.compiled import inner_step, kernel
from somagent.methods.contextual.matrices import (
    choices,
    products,
    scale_to_unit_length,
    unit_sums,
    write_best_of_subwords,
)
from somagent.methods.kernels import hmm
from somagent.methods.kernels.simd import WIDTH

_LEAST_SUPPORT = 0.03  # A cell with more support is reported.
_LEAST_CHOICE = 3 * _LEAST_SUPPORT  # So is a cell that either of its tokens chooses more often.
STRONG_SUPPORT = 0.25  # A cell with more support has its neighbours reported too.
# Support is the weighted sum of three means of the two directions.
_MEANS_WEIGHT = 0.35  # of the geometric mean, and again of the arithmetic one
_ORDERED_WEIGHT = 0.3  # of the geometric mean after the HMM
_GAIN_SCALE = 5  # It brings a difference of cosines to the scale of the other features.

# The HMM's jumps grow rarer with their distance from one step forward.
_JUMP_DECAY = 0.7
_FAR_JUMP_WEIGHT = 0.6  # of the jumps beyond the table's reach
_UNLINKED_EMISSION = 0.003
_NEAR_JUMPS = np.exp(-_JUMP_DECAY * abs(np.arange(hmm.BAND) - hmm.REACH - 1))
_JUMPS = np.append(_NEAR_JUMPS, _FAR_JUMP_WEIGHT).astype(np.float32)
_JUMPS /= _JUMPS.sum()
_HMM_PADDING = 3 * WIDTH  # The HMM's work space needs this many more rows and columns.

# The features of a cell. One named `@source` is the choice of the source token among the target's.
FEATURES = (
    "support",
    *("chooses@source", "chooses@target"),  # the mean over the compared layers
    *("shallow@source", "shallow@target"),  # in the first of them
    *("deep@source", "deep@target"),  # in the last of them
    *("whole@source", "whole@target"),  # between whole tokens, and not subwords
    *("ordered@source", "ordered@target"),  # after the HMM
    "cosine",
    "gain",  # how much the cosine rises from the first layer to the last
    *("cohesion@source", "cohesion@target"),  # likeness to the token that the other end prefers
)
# These are their places. A feature's `@target` comes straight after its `@source`.
_SUPPORT, _CHOOSES, _SHALLOW, _DEEP, _WHOLE, _ORDERED, _COSINE, _GAIN, _COHESION = (
    place for place, name in enumerate(FEATURES) if not name.endswith("@target")
)
_FEATURE_COUNT = len(FEATURES)


@kernel
def describe(
    source: Floats, source_starts: Ints, target: Floats, target_starts: Ints, asked: Ints
) -> tuple[Ints, Floats, Floats, Floats]:
    """Describe the likely cells of a pair, their neighbours, and the `asked` cells (2, cells).

    The sides' vectors (layers, subwords, dimensions) are overwritten. This returns the cells, their
    features (features, cells), and for each side what `_likenesses` gives.
    """
    features = np.zeros((_FEATURE_COUNT, len(source_starts) - 1, len(target_starts) - 1), "f4")
    _compare_subwords(source, source_starts, target, target_starts, features)
    _add_order(features)
    source_tokens = _token_vectors(source, source_starts)
    target_tokens = _token_vectors(target, target_starts)
    cosines = products(source_tokens, target_tokens)
    by_source, by_target = choices(cosines)
    within_source = products(source_tokens, source_tokens)
    within_target = products(target_tokens, target_tokens)
    _add_whole_tokens(by_source, by_target, within_source, within_target, features)
    cells, values = _reported(features, asked)
    return cells, values, *_likenesses(cosines, within_source, within_target)


@kernel
def _compare_subwords(
    source: Floats, source_starts: Ints, target: Floats, target_starts: Ints, features: Floats
) -> None:
    """Write the features that come from single layers, and the support that these give."""
    layers, (_, rows, columns) = len(source), features.shape
    best = np.empty((3, rows, columns), np.float32)
    for layer in range(layers):
        scale_to_unit_length(source[layer])
        scale_to_unit_length(target[layer])
        cosines = products(source[layer], target[layer])
        for n, scores in enumerate((*choices(cosines), cosines)):
            write_best_of_subwords(scores, source_starts, target_starts, best[n])
        for i in range(rows):
            for j in range(columns):
                by_source, by_target, cosine = best[0, i, j], best[1, i, j], best[2, i, j]
                means = np.sqrt(by_source * by_target) + (by_source + by_target) / 2
                features[_SUPPORT, i, j] += _MEANS_WEIGHT * means / layers
                features[_COSINE, i, j] += cosine / layers
                for side in range(2):
                    features[_CHOOSES + side, i, j] += best[side, i, j] / layers
                    if layer == 0:
                        features[_SHALLOW + side, i, j] = best[side, i, j]
                    if layer == layers - 1:
                        features[_DEEP + side, i, j] = best[side, i, j]
                features[_GAIN, i, j] += (
                    _GAIN_SCALE * cosine * ((layer == layers - 1) - (layer == 0))
                )


@kernel
def _add_order(features: Floats) -> None:
    """Write each token's choice after an HMM that prefers the same order, and add its support."""
    _, rows, columns = features.shape
    of_source = np.zeros((rows, hmm.stride(columns)), np.float32)
    of_target = np.zeros((columns, hmm.stride(rows)), np.float32)
    for i in range(rows):
        for j in range(columns):
            of_source[i, j], of_target[j, i] = (
                features[_CHOOSES, i, j],
                features[_CHOOSES + 1, i, j],
            )
    of_source, of_target = _ordered(of_source, columns), _ordered(of_target, rows)
    for i in range(rows):
        for j in range(columns):
            by_source, by_target = of_source[i, j], of_target[j, i]
            features[_ORDERED, i, j], features[_ORDERED + 1, i, j] = by_source, by_target
            features[_SUPPORT, i, j] += _ORDERED_WEIGHT * np.sqrt(by_source * by_target)


@kernel
def _ordered(emission: Floats, states: int) -> Floats:
    steps, posteriors = len(emission), np.empty_like(emission)
    work = np.empty((steps + _HMM_PADDING) * (states + _HMM_PADDING), np.float32)
    jumps, no_jump_counts = _JUMPS.copy(), work[:0]  # Numba makes a global array read-only.
    hmm.posteriors(
        emission.ravel(),
        _UNLINKED_EMISSION,
        steps,
        states,
        jumps,
        posteriors.ravel(),
        work,
        no_jump_counts,
    )
    return posteriors


@kernel
def _token_vectors(subwords: Floats, starts: Ints) -> Floats:
    """Pool all the layers' subwords to tokens. The layers are added up in the first."""
    for layer in range(1, len(subwords)):
        for subword in range(subwords.shape[1]):
            for n in range(subwords.shape[2]):
                subwords[0, subword, n] += subwords[layer, subword, n]
    return unit_sums(subwords[0], starts)


@kernel
def _add_whole_tokens(
    by_source: Floats,
    by_target: Floats,
    within_source: Floats,
    within_target: Floats,
    features: Floats,
) -> None:
    support, (rows, columns) = features[_SUPPORT], by_source.shape
    best_row, best_column = np.zeros(columns, np.intp), np.zeros(rows, np.intp)
    for i in range(rows):
        for j in range(columns):
            if support[i, j] > support[best_row[j], j]:
                best_row[j] = i
            if support[i, j] > support[i, best_column[i]]:
                best_column[i] = j
    for i in range(rows):
        for j in range(columns):
            features[_WHOLE, i, j], features[_WHOLE + 1, i, j] = by_source[i, j], by_target[i, j]
            features[_COHESION, i, j] = within_source[i, best_row[j]]
            features[_COHESION + 1, i, j] = within_target[best_column[i], j]


@kernel
def _likenesses(
    cosines: Floats, within_source: Floats, within_target: Floats
) -> tuple[Floats, Floats]:
    """Give each side's tokens their best cosine with the other side, and that with the next."""
    rows, columns = cosines.shape
    source, target = np.zeros((2, rows), np.float32), np.zeros((2, columns), np.float32)
    for i in range(rows):
        for j in range(columns):
            source[0, i] = max(source[0, i], cosines[i, j]) if j else cosines[i, j]
            target[0, j] = max(target[0, j], cosines[i, j]) if i else cosines[i, j]
    for likenesses, within in ((source, within_source), (target, within_target)):
        for token in range(len(within) - 1):
            likenesses[1, token] = within[token, token + 1]
    return source, target


@kernel
def _reported(features: Floats, asked: Ints) -> tuple[Ints, Floats]:
    _, rows, columns = features.shape
    is_reported, count = np.zeros((rows, columns), np.bool_), 0
    for n in range(asked.shape[1]):
        is_reported[asked[0, n], asked[1, n]] = True
    for i in range(rows):
        for j in range(columns):
            is_reported[i, j] |= _is_likely(features, i, j)
            count += is_reported[i, j]
    cells, values = np.empty((2, count), np.intp), np.empty((len(features), count), np.float32)
    cell = 0
    for i in range(rows):
        for j in range(columns):
            if is_reported[i, j]:
                cells[0, cell], cells[1, cell] = i, j
                for feature in range(len(features)):
                    values[feature, cell] = features[feature, i, j]
                cell += 1
    return cells, values


@inner_step
def _is_likely(features: Floats, i: int, j: int) -> bool:
    """Tell whether a cell has some support or choice, or lies beside a strong cell."""
    _, rows, columns = features.shape
    beside = max(
        features[_SUPPORT, max(i - 1, 0), j],
        features[_SUPPORT, min(i + 1, rows - 1), j],
        features[_SUPPORT, i, max(j - 1, 0)],
        features[_SUPPORT, i, min(j + 1, columns - 1)],
    )
    choice = max(features[_CHOOSES, i, j], features[_CHOOSES + 1, i, j])
    support = features[_SUPPORT, i, j]
    return bool(support > _LEAST_SUPPORT or choice > _LEAST_CHOICE or beside > STRONG_SUPPORT)
