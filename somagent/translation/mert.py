"""Minimum error rate training (Och 2003): exact line searches for BLEU over n-best lists.

A few hundred sentences let a single search overfit, so several run on bootstrap samples of the
sentences, and their weights are averaged.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Floats, Ints, starts_of
from somagent.corpus.compiled import inlined, kernel
from somagent.methods.phrases.phrase_pairs import extended
from somagent.runtime.workers import Workers
from somagent.translation.containers import new_table, number_for
from somagent.translation.forest import Derivations

_ORDERS = 4  # BLEU counts n-grams of up to this length
_STATISTICS = 2 * _ORDERS + 1  # matched n-grams and all n-grams by length; the reference's length
_MATCHED_SMOOTHING, _TOTAL_SMOOTHING = 0.01, 0.1  # so that a tiny set does not score 0 everywhere
_SAMPLES = 6  # bootstrap samples in each round
_SWEEPS = 3  # over the features in each search: singly, in random pairs, and singly again
_LONGEST_STEP = 0.3  # the lists say little about weights far from those that made them
_AVERAGED_ROUNDS = 4  # the last ones, which evens out their noise
_NARROWEST_INTERVAL = 1e-5  # a narrower range of steps may be an artefact of rounding
_STAYING_BONUS = 1e-5  # BLEU added for not moving, which breaks ties


class _Pool(NamedTuple):
    """The translations of all rounds so far."""

    starts: Ints  # by sentence
    values: Floats  # (features, translations)
    counts: Floats  # (translations, _STATISTICS)


def tune(
    decode: Callable[[Floats], Sequence[Derivations]],
    references: Sequence[Ints],
    weights: Floats,
    rounds: int,
    seed: int,
    workers: Workers,
) -> tuple[Floats, list[float]]:
    """Return the tuned weights, and the BLEU that each round began with."""
    # Each sentence has an ordered set of rows: a translation's features and statistics, as bytes.
    merged_lists: list[dict[bytes, None]] = [{} for _ in references]
    bleu_by_round, weights_by_round = [], [weights]
    for round_number in range(rounds):
        workers.progress("tuning", round_number, rounds)
        current = weights_by_round[-1]
        bleu_by_round.append(_merge_lists(merged_lists, decode(current), references))
        pool, varying = _pool(merged_lists, len(weights))
        if not len(varying):
            break
        seeds = [(seed, round_number, sample) for sample in range(_SAMPLES)]
        optima = workers.quietly(partial(_optimise, pool, current[varying]), seeds)
        improved = current.copy()
        improved[varying] = np.mean(list(optima), axis=0)
        weights_by_round.append(improved)
    later_half = weights_by_round[len(weights_by_round) // 2 :]
    return np.mean(later_half[-_AVERAGED_ROUNDS:], axis=0), bleu_by_round


def _merge_lists(
    merged_lists: Sequence[dict[bytes, None]],
    n_best_lists: Sequence[Derivations],
    references: Sequence[Ints],
) -> float:
    """Add a round's translations to the earlier ones, and return the BLEU of its best."""
    totals = np.zeros(_STATISTICS)
    for merged, n_best, reference in zip(merged_lists, n_best_lists, references, strict=True):
        counts = ngram_counts(n_best.word_starts, n_best.words, reference)
        totals += counts[0]
        rows = np.hstack([n_best.values, counts])
        merged |= dict.fromkeys(rows.view(f"V{rows[0].nbytes}").ravel().tolist())
    return 100 * _bleu(totals)


def _pool(merged_lists: Sequence[dict[bytes, None]], feature_count: int) -> tuple[_Pool, Ints]:
    """Return a pool with only the features that vary within some list, and those features."""
    rows = np.frombuffer(b"".join(b"".join(merged) for merged in merged_lists), np.float32)
    table = rows.reshape(-1, feature_count + _STATISTICS)
    values, counts = table[:, :feature_count], table[:, feature_count:]
    starts = starts_of([len(merged) for merged in merged_lists])
    first_of_list = values[starts[:-1]].repeat(np.diff(starts), axis=0)
    varying = np.flatnonzero((values != first_of_list).any(axis=0))
    return _Pool(starts, np.ascontiguousarray(values.T[varying]), counts.copy()), varying


def _optimise(pool: _Pool, start: Floats, seed: tuple[int, ...]) -> Floats:
    """Improve the weights on one bootstrap sample, by line searches in a random order."""
    random, weights, sentences = np.random.default_rng(seed), start.copy(), len(pool.starts) - 1
    sample = np.bincount(random.integers(sentences, size=sentences), minlength=sentences)
    scores = weights @ pool.values
    for sweep in range(_SWEEPS):
        for feature in random.permutation(len(weights)).tolist():
            partner, drawn_share = random.integers(len(weights)), random.normal()
            share = np.float32(drawn_share if sweep % 2 else 0)
            slopes = pool.values[feature]
            if share:
                slopes = slopes + share * pool.values[partner]
            best_step = line_search(pool.starts, scores, slopes, pool.counts, sample, _LONGEST_STEP)
            if step := np.float32(best_step):
                scores += step * slopes
                weights[feature] += step
                weights[partner] += step * share
    # Scale does not change which translation wins, but it would skew the mean of the samples.
    rescaled: Floats = weights * (abs(start).sum() / abs(weights).sum())
    return rescaled


@kernel
def _bleu(counts: Floats) -> float:
    """Compute a slightly smoothed BLEU, from 0 to 1, from summed statistics."""
    log_precision = 0.0
    for n in range(_ORDERS):
        precision = (counts[n] + _MATCHED_SMOOTHING) / (counts[_ORDERS + n] + _TOTAL_SMOOTHING)
        log_precision += np.log(precision) / _ORDERS
    log_brevity_penalty = min(1 - counts[-1] / (counts[_ORDERS] + 1e-9), 0)
    return float(np.exp(log_precision + log_brevity_penalty))


@kernel
def line_search(
    starts: Ints, scores: Floats, slopes: Floats, counts: Floats, sample: Ints, reach: float
) -> float:
    """Find the step within ±`reach` at which `scores + step × slopes` gives the best BLEU.

    Each translation is a line over the step, and the line on top is chosen. `sample` says how
    often each sentence counts.
    """
    # A change is (step, the line on top before it, the line after it, its sentence's weight).
    changes = [(0.0, 0, 0, 0)][:0]  # Numba infers the type from the example
    totals, contenders = np.zeros(counts.shape[1]), np.empty(np.diff(starts).max(), np.int64)
    for sentence in range(len(sample)):
        if not sample[sentence]:
            continue
        first, end = starts[sentence], starts[sentence + 1]
        top, contender_count = _contenders(scores, slopes, first, end, reach, contenders)
        totals += sample[sentence] * counts[top]
        while True:  # follow the upper envelope from left to right
            next_top, step = -1, reach
            for line in contenders[:contender_count]:
                if slopes[line] > slopes[top] and _crossing(scores, slopes, top, line) < step:
                    next_top, step = line, _crossing(scores, slopes, top, line)
            if next_top < 0:
                break
            changes.append((step, top, next_top, sample[sentence]))
            top = next_top
    changes.sort()
    changes.append((reach, 0, 0, 0))
    return _best_step(changes, totals, counts, -reach)


@inlined
def _contenders(
    scores: Floats, slopes: Floats, first: int, end: int, reach: float, contenders: Ints
) -> tuple[int, int]:
    """Write into `contenders` those of one sentence's lines that may be on top within ±`reach`.

    Returns the line on top at `-reach`, and the number of contenders.
    """
    left = middle = right = first  # the lines on top at -reach, 0 and reach
    left_height = middle_height = right_height = -np.inf
    for line in range(first, end):
        if scores[line] - reach * slopes[line] > left_height:
            left, left_height = line, scores[line] - reach * slopes[line]
        if scores[line] > middle_height:
            middle, middle_height = line, scores[line]
        if scores[line] + reach * slopes[line] > right_height:
            right, right_height = line, scores[line] + reach * slopes[line]
    # Another line is on top somewhere only if it passes above a crossing of those three.
    low, high = _crossing(scores, slopes, left, middle), _crossing(scores, slopes, middle, right)
    low_height = scores[middle] + low * slopes[middle]
    high_height = scores[middle] + high * slopes[middle]
    contenders[0], count = middle, 1
    for line in range(first, end):
        passes_above = (
            scores[line] + low * slopes[line] > low_height
            or scores[line] + high * slopes[line] > high_height
        )
        if (passes_above or line == right) and line != middle:
            contenders[count] = line
            count += 1
    return left, count


@kernel
def _best_step(
    changes: list[tuple[float, int, int, int]], totals: Floats, counts: Floats, begin: float
) -> float:
    """Return the middle of the interval between changes that has the best BLEU, or 0 if inside it.

    `totals` are the statistics at the step `begin`, and are updated at each change.
    """
    best_bleu, best_step = -1.0, 0.0
    for end, old_top, new_top, weight in changes:
        if end - begin > _NARROWEST_INTERVAL:
            bleu, step = _bleu(totals), (begin + end) / 2
            if begin < 0 < end:
                bleu, step = bleu + _STAYING_BONUS, 0.0
            if bleu > best_bleu:
                best_bleu, best_step = bleu, step
        for n in range(len(totals)):
            totals[n] += weight * (counts[new_top, n] - counts[old_top, n])
        begin = end
    return best_step


@kernel
def _crossing(scores: Floats, slopes: Floats, flatter: int, steeper: int) -> float:
    """Return the step at which two lines cross, or 0 if they are parallel."""
    rise = np.float64(slopes[steeper]) - slopes[flatter]
    return float((np.float64(scores[flatter]) - scores[steeper]) / rise) if rise else 0.0


@kernel
def ngram_counts(starts: Ints, words: Ints, reference: Ints) -> Floats:
    """Count BLEU's statistics for each translation of one sentence."""
    most_ngrams = _ORDERS * len(reference) + 1
    keys, ngrams_by_key = new_table(most_ngrams)
    in_reference, distinct = np.zeros(most_ngrams, np.int32), 0
    for begin in range(len(reference)):
        key = np.uint64(0)
        for word in reference[begin : begin + _ORDERS]:
            key = extended(key, word)
            ngram = number_for(keys, ngrams_by_key, key, 0, distinct)
            in_reference[ngram] += 1
            if ngram == distinct:
                distinct += 1

    counts, unmatched = np.zeros((len(starts) - 1, _STATISTICS), np.float32), in_reference.copy()
    mask = np.uint64(len(keys) - 1)
    for row in range(len(counts)):
        unmatched[:], counts[row, -1] = in_reference, len(reference)
        for n in range(_ORDERS):
            counts[row, _ORDERS + n] = max(starts[row + 1] - starts[row] - n, 0)
        for begin in range(starts[row], starts[row + 1]):
            key = np.uint64(0)
            for n in range(min(_ORDERS, starts[row + 1] - begin)):
                key = extended(key, words[begin + n])
                at = key & mask
                while ngrams_by_key[at] >= 0 and keys[at] != key:
                    at = (at + np.uint64(1)) & mask
                if ngrams_by_key[at] < 0:  # the reference lacks this n-gram, and so all longer ones
                    break
                counts[row, n] += unmatched[ngrams_by_key[at]] > 0
                unmatched[ngrams_by_key[at]] -= 1
    return counts
