"""Sentence alignment after Moore (2002): by length first, and then with a lexicon that is learned
from the surest pairs. Both passes search a band of the grid of sentence boundaries."""

from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Floats, Ints, Keys
from somagent.corpus.compiled import kernel
from somagent.corpus.text import Side
from somagent.methods.kernels.keys import token_keys
from somagent.methods.kernels.tables import look_up
from somagent.methods.lexical.lexical_model import LexicalModel, frequencies
from somagent.methods.lexical.units import word_units

# The sentences of each side in a bead, and how often such beads occur.
_SHAPES = np.array([(1, 1), (1, 0), (0, 1), (2, 1), (1, 2), (2, 2), (3, 1), (1, 3)])
_PRIORS = np.log([0.9, 0.015, 0.015, 0.03, 0.03, 0.002, 0.002, 0.002])
_WIDEST = 3
_FIRST_BAND, _SECOND_BAND, _MOST_CELLS = 40, 5, 60_000_000
_SPREAD = 3.0  # the variance of a translation's length, a character
_GOES_ON = np.log(0.6)  # after one sentence has been left out, the next is left out too
_LINKED, _HALF_KNOWN = 0.6, 4000  # the words that a lexicon explains; tokens that teach it half
_WORD_WEIGHT = 0.35  # words are not independent, and both directions are counted
_SAME = 0.5  # the chance that a word which both documents have is carried over


class Path(NamedTuple):
    ends: Ints  # (beads + 1, 2): the boundaries that it passes
    odds: Floats  # of each bead against its sentences being unrelated, as logarithms

    @property
    def confidence(self) -> Floats:
        shares: Floats = (1 + np.tanh(self.odds / 2)) / 2
        return shares


_Words = tuple[Ints, Keys, Keys, Floats, Floats]  # starts, keys, stems, scales, rarity


def by_length(source: Side, target: Side) -> Path:
    """Merged sentences distort the ratio of the mean lengths, and omitted ones that of the totals.
    So where they differ, both are tried."""
    totals = float(_lengths(source)[-1] / _lengths(target)[-1])
    means = totals * len(target.text) / len(source.text)
    ratios = [totals] if abs(means / totals - 1) < 0.03 else [totals, means]
    return max(
        (_by_length(source, target, own) for own in ratios), key=lambda path: path.odds.sum()
    )


def _by_length(source: Side, target: Side, ratio: float) -> Path:
    """The band around the diagonal widens until the path keeps away from its edges."""
    rows, columns = len(source.text), len(target.text)
    diagonal = np.arange(rows + 1) * columns // rows
    width = _FIRST_BAND + abs(rows - columns)
    while True:
        low, high = np.maximum(diagonal - width, 0), np.minimum(diagonal + width, columns)
        path = _search(source, target, ratio, (low, high), np.zeros(0, np.float32))
        strays = abs(path.ends[:, 1] - diagonal[path.ends[:, 0]]).max() > 0.7 * width
        if not strays or width >= columns or 4 * width * rows > _MOST_CELLS:
            return path
        width *= 2


def by_words(source: Side, target: Side, near: Path, model: LexicalModel, stem: int) -> Path:
    """The band around an earlier path widens wherever the new one comes close to its edge."""
    sides = _words(source, 0, model, stem), _words(target, 1, model, stem)
    rows, columns = len(source.text), len(target.text)
    width = np.full(rows + 1, _SECOND_BAND)
    linked = _LINKED * (model.tokens + 400) / (model.tokens + _HALF_KNOWN)
    for _ in range(8):
        first, last = np.full(rows + 1, columns), np.zeros(rows + 1, np.int64)
        np.minimum.at(first, near.ends[:, 0], near.ends[:, 1])
        np.maximum.at(last, near.ends[:, 0], near.ends[:, 1])
        first, last = np.minimum.accumulate(first[::-1])[::-1], np.maximum.accumulate(last)
        low = np.minimum.accumulate(np.maximum(first - width, 0)[::-1])[::-1]
        high = np.maximum.accumulate(np.minimum(last + width, columns))
        scores = _word_scores(*sides, model.pairs.slots, low, high, linked)
        near = _search(source, target, _ratio(source, target, near), (low, high), scores)
        i, j = near.ends.T
        close = ((j <= low[i] + 1) & (low[i] > 0)) | ((j >= high[i] - 1) & (high[i] < columns))
        if not close.any():
            break
        touched = np.bincount(i[close], minlength=rows + 1)
        reach = 4 * int(width.max())
        around = np.convolve(touched, np.ones(2 * reach + 1))[reach:-reach] > 0
        width = np.where(around, 3 * width, width)
    return near


def _words(side: Side, salt: int, model: LexicalModel, stem: int) -> _Words:
    units = word_units(side, salt, stem)
    scales = np.sqrt(max(model.tokens, 100)) / (frequencies(model, units)[-1] + 1)
    stems = token_keys(side.words, stem)
    _, kind, counts = np.unique(stems, return_inverse=True, return_counts=True)
    rarity = (_SAME * (side.size + 200) / counts[kind]).astype(np.float32)
    return side.starts, units.keys[-1].copy(), stems, scales[units.ids].astype(np.float32), rarity


def _search(
    source: Side, target: Side, ratio: float, band: tuple[Ints, Ints], words: Floats
) -> Path:
    own, other = _lengths(source), _lengths(target) * ratio
    return Path(*_decode(own, other, *band, words.reshape(-1, len(_SHAPES))))


def _lengths(side: Side) -> Floats:
    """The characters before each sentence, with one between every two."""
    return np.cumsum([0.0, *(len(text) + 1 for text in side.text)])


def _ratio(source: Side, target: Side, path: Path) -> float:
    """Of the lengths of what the path pairs."""
    paired = np.diff(path.ends, axis=0).all(axis=1)
    own, other = (
        np.diff(_lengths(s)[path.ends[:, n]]) @ paired for n, s in enumerate((source, target))
    )
    return float((own + 1) / (other + 1))


@kernel
def _word_scores(
    source: _Words, target: _Words, slots: Keys, low: Ints, high: Ints, linked: float
) -> Floats:
    """(cells, shapes): for the bead that ends at each cell, the log odds of IBM model 1 against
    unrelated sentences, in both directions."""
    rows, starts = len(low) - 1, np.append(0, np.cumsum(high - low + 1))
    scores = np.zeros((starts[-1], len(_SHAPES)), np.float32)
    # By source sentence, modulo _WIDEST: what it explains of each target token near it, and what
    # each target sentence near it explains of its tokens.
    firsts = np.zeros(_WIDEST, np.int64)
    of_target = [np.zeros(0, np.float32) for _ in range(_WIDEST)]
    of_source = [np.zeros((0, 0), np.float32) for _ in range(_WIDEST)]
    for i in range(rows):
        first, end, slot = max(low[i + 1] - _WIDEST, 0), high[min(i + _WIDEST, rows)], i % _WIDEST
        src, tgt = source[0][i], target[0][first]
        firsts[slot], of_target[slot] = first, np.zeros(target[0][end] - tgt, np.float32)
        of_source[slot] = np.zeros((end - first, source[0][i + 1] - src), np.float32)
        for s in range(src, source[0][i + 1]):
            explained = of_target[slot]
            for j in range(first, end):
                total = np.float32(0)
                for t in range(np.uint64(target[0][j]), np.uint64(target[0][j + 1])):
                    odds = look_up(slots, source[1][s] + target[1][t]) * source[3][s] * target[3][t]
                    odds += (source[2][s] == target[2][t]) * min(source[4][s], target[4][t])
                    explained[t - np.uint64(tgt)] += odds
                    total += odds
                of_source[slot][j - first, s - src] = total
        for j in range(low[i + 1], high[i + 1] + 1):
            for shape in range(len(_SHAPES)):
                begin_i, begin_j = i + 1 - _SHAPES[shape, 0], j - _SHAPES[shape, 1]
                if min(begin_i, begin_j) < 0 or begin_i > i or begin_j == j:
                    continue
                share = linked / max(source[0][i + 1] - source[0][begin_i], 1)
                score, product = 0.0, 1.0
                for t in range(target[0][begin_j], target[0][j]):
                    odds = 0.0
                    for k in range(begin_i, i + 1):
                        odds += of_target[k % _WIDEST][t - target[0][firsts[k % _WIDEST]]]
                    score, product = _times(score, product, 1 - linked + share * odds)
                share = linked / max(target[0][j] - target[0][begin_j], 1)
                for k in range(begin_i, i + 1):
                    table, offset = of_source[k % _WIDEST], firsts[k % _WIDEST]
                    for s in range(table.shape[1]):
                        odds = 0.0
                        for m in range(begin_j, j):
                            odds += table[m - offset, s]
                        score, product = _times(score, product, 1 - linked + share * odds)
                scores[starts[i + 1] + j - low[i + 1], shape] = score + np.log(product)
    return scores * np.float32(_WORD_WEIGHT)


@kernel
def _times(logarithm: float, product: float, factor: float) -> tuple[float, float]:
    """A long product, with a logarithm only now and then."""
    product *= factor
    return (logarithm, product) if 1e-99 < product < 1e99 else (logarithm + np.log(product), 1.0)


@kernel
def _bead(source: Floats, target: Floats, i: int, j: int, shape: int) -> float:
    """The log odds of the lengths of the bead that ends at (i, j), against unrelated sentences."""
    own, other = (
        source[i] - source[i - _SHAPES[shape, 0]],
        target[j] - target[j - _SHAPES[shape, 1]],
    )
    if not _SHAPES[shape, 0] or not _SHAPES[shape, 1]:
        return float(_PRIORS[shape])
    mean, usual = (own + other) / 2, source[-1] / (len(source) - 1)
    variance, pieces = _SPREAD * mean + 10, _SHAPES[shape, 0] + _SHAPES[shape, 1] - 2
    # Student's t, since loose translations are common; lengths by chance are exponential.
    fit = np.log(0.38 / np.sqrt(variance)) - 3 * np.log1p((own - other) ** 2 / (5 * variance))
    return float(
        _PRIORS[shape] + fit + np.log(usual) + mean / usual - pieces * np.log1p(mean / usual)
    )


@kernel
def _decode(
    source: Floats, target: Floats, low: Ints, high: Ints, words: Floats
) -> tuple[Ints, Floats]:
    """The best path, and the score of each of its beads."""
    rows, starts = len(low) - 1, np.append(0, np.cumsum(high - low + 1))
    best, shapes = np.full(starts[-1], -np.inf), np.zeros(starts[-1], np.int8)
    best[0] = 0
    for i in range(rows + 1):
        for j in range(low[i], high[i] + 1):
            cell = starts[i] + j - low[i]
            for shape in range(len(_SHAPES)):
                a, b = i - _SHAPES[shape, 0], j - _SHAPES[shape, 1]
                if a < 0 or not low[a] <= b <= high[a]:
                    continue
                before = starts[a] + b - low[a]
                score = _bead(source, target, i, j, shape)
                if len(words):
                    score += words[cell, shape]
                    if 0 < shape < 3 and shapes[before] == shape:
                        score = _GOES_ON
                if best[before] + score > best[cell]:
                    best[cell], shapes[cell] = best[before] + score, shape
    ends, odds = [(rows, high[rows])], [0.0][:0]
    while ends[-1] != (0, 0):
        i, j = ends[-1]
        cell = starts[i] + j - low[i]
        a, b = i - _SHAPES[shapes[cell], 0], j - _SHAPES[shapes[cell], 1]
        odds.append(best[cell] - best[starts[a] + b - low[a]])
        ends.append((a, b))
    return np.array(ends[::-1]), np.array(odds[::-1])
