"""Minimum error rate training (Och 2003): exact line searches for BLEU over n-best lists.

A few hundred sentences let a single search overfit, so several run on bootstrap samples of the
sentences, and their weights are averaged.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Floats, Ints, starts_of
from somagent.corpus.compiled import kernel
from somagent.methods.phrases.phrase_pairs import extended
from somagent.runtime.workers import Workers
from somagent.translation.forest import Derivations, node_for, table_size

_ORDERS = 4
_SAMPLES, _SWEEPS = 6, 2
_REACH = 0.3  # of one step: the lists say little about weights far from those that made them
_AVERAGED = 4  # last rounds


class _Pool(NamedTuple):
    starts: Ints  # by sentence
    values: Floats  # (features, translations)
    counts: Floats  # (translations, 9): matched n-grams, all n-grams, the reference's length


def tune(
    decode: Callable[[Floats], Sequence[Derivations]],
    references: Sequence[Ints],
    weights: Floats,
    rounds: int,
    seed: int,
    workers: Workers,
) -> tuple[Floats, list[float]]:
    """The weights, and the BLEU that each round began with."""
    lists: list[dict[bytes, None]] = [{} for _ in references]
    width, history, reached = len(weights) + 2 * _ORDERS + 1, [], [weights]
    for turn in range(rounds):
        workers.progress("tuning", turn, rounds)
        total = np.zeros(2 * _ORDERS + 1)
        for own, found, reference in zip(lists, decode(reached[-1]), references, strict=True):
            counts = ngram_counts(found.word_starts, found.words, reference)
            total += counts[0]
            rows = np.hstack([found.values, counts]).view(f"V{4 * width}")
            own |= dict.fromkeys(rows.ravel().tolist())
        history.append(100 * _bleu(total))
        table = np.frombuffer(b"".join(b"".join(own) for own in lists), np.float32).reshape(
            -1, width
        )
        starts, values = starts_of([len(own) for own in lists]), table[:, : len(weights)]
        active = np.flatnonzero(
            (values != values[starts[:-1]].repeat(np.diff(starts), axis=0)).any(axis=0)
        )
        if not len(active):
            break
        pool = _Pool(
            starts, np.ascontiguousarray(values.T[active]), table[:, len(weights) :].copy()
        )
        seeds = [(seed, turn, sample) for sample in range(_SAMPLES)]
        found_weights = workers.quietly(partial(_optimise, pool, reached[-1][active]), seeds)
        reached.append(reached[-1].copy())
        reached[-1][active] = np.mean(list(found_weights), axis=0)
    return np.mean(reached[len(reached) // 2 :][-_AVERAGED:], axis=0), history


def _optimise(pool: _Pool, start: Floats, seed: tuple[int, ...]) -> Floats:
    """Along each feature, and along random pairs of them, in random order."""
    chance, weights, sentences = np.random.default_rng(seed), start.copy(), len(pool.starts) - 1
    sample = np.bincount(chance.integers(sentences, size=sentences), minlength=sentences)
    scores = weights @ pool.values
    for sweep in range(2 * _SWEEPS - 1):
        for feature in chance.permutation(len(weights)).tolist():
            other, share = chance.integers(len(weights)), np.float32(chance.normal() * (sweep % 2))
            slopes = (
                pool.values[feature] + share * pool.values[other] if share else pool.values[feature]
            )
            if step := np.float32(
                line_search(pool.starts, scores, slopes, pool.counts, sample, _REACH)
            ):
                scores += step * slopes
                weights[feature] += step
                weights[other] += step * share
    scaled: Floats = weights * (abs(start).sum() / abs(weights).sum())
    return scaled


@kernel
def _bleu(counts: Floats) -> float:
    """A little smoothing keeps a tiny set from scoring zero everywhere."""
    precision = 0.0
    for n in range(_ORDERS):
        precision += np.log((counts[n] + 0.01) / (counts[_ORDERS + n] + 0.1)) / _ORDERS
    return float(np.exp(precision + min(1 - counts[-1] / (counts[_ORDERS] + 1e-9), 0)))


@kernel
def line_search(
    starts: Ints, scores: Floats, slopes: Floats, counts: Floats, sample: Ints, reach: float
) -> float:
    """The step within `reach` at which `scores + step × slopes` chooses the best translations."""
    turns, total = [(0.0, 0, 0, 0)][:0], np.zeros(counts.shape[1])
    near = np.empty(np.diff(starts).max(), np.int64)
    for sentence in range(len(sample)):
        if not sample[sentence]:
            continue
        first, end = starts[sentence], starts[sentence + 1]
        left = middle = right = first
        tops = np.full(3, -np.inf)
        for n in range(first, end):
            if scores[n] - reach * slopes[n] > tops[0]:
                left, tops[0] = n, scores[n] - reach * slopes[n]
            if scores[n] > tops[1]:
                middle, tops[1] = n, scores[n]
            if scores[n] + reach * slopes[n] > tops[2]:
                right, tops[2] = n, scores[n] + reach * slopes[n]
        # Another line is on top somewhere only if it passes above a crossing of those three.
        low, high = (
            _crossing(scores, slopes, left, middle),
            _crossing(scores, slopes, middle, right),
        )
        floors = scores[middle] + low * slopes[middle], scores[middle] + high * slopes[middle]
        near[0], size = middle, 1
        for n in range(first, end):
            above = (
                scores[n] + low * slopes[n] > floors[0] or scores[n] + high * slopes[n] > floors[1]
            )
            if (above or n == right) and n != middle:
                near[size] = n
                size += 1
        total += sample[sentence] * counts[left]
        while True:
            following, where = -1, reach
            for n in near[:size]:
                if slopes[n] > slopes[left] and _crossing(scores, slopes, left, n) < where:
                    following, where = n, _crossing(scores, slopes, left, n)
            if following < 0:
                break
            turns.append((where, left + 0, following, sample[sentence] + 0))
            left = following
    turns.sort()
    turns.append((reach, 0, 0, 0))
    best, step, begin = -1.0, 0.0, -reach
    for where, old, new, weight in turns:
        stays = begin < 0 < where
        bleu = _bleu(total) + 1e-5 * stays if where - begin > 1e-5 else -1
        if bleu > best:
            best, step = bleu, 0.0 if stays else (begin + where) / 2
        for n in range(len(total)):
            total[n] += weight * (counts[new, n] - counts[old, n])
        begin = where
    return step


@kernel
def _crossing(scores: Floats, slopes: Floats, flatter: int, steeper: int) -> float:
    rise = np.float64(slopes[steeper]) - slopes[flatter]
    return float((np.float64(scores[flatter]) - scores[steeper]) / rise) if rise else 0.0


@kernel
def ngram_counts(starts: Ints, words: Ints, reference: Ints) -> Floats:
    """BLEU's statistics for each translation."""
    size = table_size(_ORDERS * len(reference) + 1)
    keys, slots, mask = np.zeros(size, np.uint64), np.full(size, -1, np.int32), np.uint64(size - 1)
    allowed, kinds = np.zeros(_ORDERS * len(reference) + 1, np.int32), 0
    for begin in range(len(reference)):
        key = np.uint64(0)
        for word in reference[begin : begin + _ORDERS]:
            key = extended(key, word)
            kind = node_for(keys, slots, key, 0, kinds)
            kinds += kind == kinds
            allowed[kind] += 1
    counts, left = np.zeros((len(starts) - 1, 2 * _ORDERS + 1), np.float32), allowed.copy()
    for row in range(len(counts)):
        left[:], counts[row, -1] = allowed, len(reference)
        for n in range(_ORDERS):
            counts[row, _ORDERS + n] = max(starts[row + 1] - starts[row] - n, 0)
        for begin in range(starts[row], starts[row + 1]):
            key = np.uint64(0)
            for n in range(min(_ORDERS, starts[row + 1] - begin)):
                key = extended(key, words[begin + n])
                at = key & mask
                while slots[at] >= 0 and keys[at] != key:
                    at = (at + np.uint64(1)) & mask
                if slots[at] < 0:
                    break
                counts[row, n] += left[slots[at]] > 0
                left[slots[at]] -= 1
    return counts
