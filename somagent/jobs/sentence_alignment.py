"""Sentence alignment after Moore (2002): by length first, and then with a lexicon that is learned
from the surest pairs.

An alignment is a path through the grid of sentence boundaries, where the point (i, j) comes after
i source and j target sentences. Each step is a bead: some sentences and their translation. Both
passes search only a band of the grid, in which row i has the points from `low[i]` to `high[i]`.
"""

from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Floats, Ints, Keys
from somagent.corpus.compiled import kernel
from somagent.corpus.text import Side
from somagent.methods.kernels.keys import token_keys
from somagent.methods.kernels.tables import look_up
from somagent.methods.lexical.lexical_model import LexicalModel, frequencies
from somagent.methods.lexical.units import word_units

# A bead's shape is its number of source and target sentences. The priors say how often each occurs.
_SHAPES = np.array([(1, 1), (1, 0), (0, 1), (2, 1), (1, 2), (2, 2), (3, 1), (1, 3)])
_LOG_PRIORS = np.log([0.9, 0.015, 0.015, 0.03, 0.03, 0.002, 0.002, 0.002])
_MOST_SENTENCES = 3  # on one side of a bead
_OMISSION_GOES_ON = np.log(0.6)  # After one sentence has been left out, the next often is too.

# The first pass has a wide band, which doubles while the path strays beyond a share of it.
_LENGTH_BAND = 40  # sentences on each side of the diagonal
_STRAYING = 0.7
_MOST_POINTS = 60_000_000  # This bounds the memory that the band takes.
_SAME_RATIO = 0.03  # Two ratios of lengths that differ by less need not both be tried.
# A translation's length follows Student's t, since loose translations are common.
_VARIANCE_PER_CHARACTER, _LEAST_VARIANCE = 3.0, 10
_DEGREES_OF_FREEDOM, _PEAK_DENSITY = 5, 0.38

# The second pass has a narrow band, which grows around the places where the path touches its edge.
_WORD_BAND = 5  # sentences on each side of the earlier path
_MOST_WIDENINGS, _WIDENING_FACTOR = 8, 3
_WIDENING_REACH = 4  # It grows this many band widths before and after such a place.
# A lexicon explains this share of a translation's words. One that was learned from few tokens
# explains less: a tenth as many with none, and about half as many with the second number.
_EXPLAINED_SHARE = 0.6
_TOKENS_KNOWN_ANYWAY, _TOKENS_FOR_HALF = 400, 4000
_LEAST_TRAINING_TOKENS = 100
_COPY_CHANCE = 0.5  # This is the chance that a word which both documents have is carried over.
_COPY_SMOOTHING = 200  # These tokens are added, as a short document overstates a word's frequency.
_WORD_WEIGHT = 0.35  # Words are not independent, and both directions are counted.


class Path(NamedTuple):
    """An alignment of two documents."""

    ends: Ints  # (beads + 1, 2): the points that it passes
    log_odds: Floats  # of each bead, against its sentences being unrelated

    @property
    def confidence(self) -> Floats:
        """This is each bead's probability. Unlike exp, tanh cannot overflow."""
        probability: Floats = (1 + np.tanh(self.log_odds / 2)) / 2
        return probability


class _Words(NamedTuple):
    """The tokens of a document, as the kernels take them."""

    starts: Ints  # sentence n has the tokens starts[n]:starts[n + 1]
    keys: Keys  # The sum of a source and a target key is the pair's key in the lexicon.
    scales: Floats  # The product of two turns the pair's count into its odds.
    stems: Keys
    copy_odds: Floats  # the odds of finding the same stem in the translation


def by_length(source: Side, target: Side) -> Path:
    """Align two documents by the lengths of their sentences.

    Merged sentences distort the ratio of the mean lengths, and omitted ones that of the totals. So
    where the two differ, both are tried.
    """
    of_totals = float(_offsets(source)[-1] / _offsets(target)[-1])
    of_means = of_totals * len(target.text) / len(source.text)
    ratios = [of_totals] if abs(of_means / of_totals - 1) < _SAME_RATIO else [of_totals, of_means]
    paths = (_search_around_diagonal(source, target, ratio) for ratio in ratios)
    return max(paths, key=lambda path: path.log_odds.sum())


def _search_around_diagonal(source: Side, target: Side, ratio: float) -> Path:
    """Widen the band around the diagonal until the path keeps away from its edges."""
    rows, columns = len(source.text), len(target.text)
    diagonal = np.arange(rows + 1) * columns // rows
    width = _LENGTH_BAND + abs(rows - columns)
    no_word_scores = np.zeros((0, len(_SHAPES)), np.float32)
    while True:
        low, high = np.maximum(diagonal - width, 0), np.minimum(diagonal + width, columns)
        path = _search(source, target, ratio, low, high, no_word_scores)
        i, j = path.ends.T
        strays = abs(j - diagonal[i]).max() > _STRAYING * width
        points_if_doubled = 4 * width * rows
        if not strays or width >= columns or points_if_doubled > _MOST_POINTS:
            return path
        width *= 2


def by_words(source: Side, target: Side, path: Path, model: LexicalModel, stem: int) -> Path:
    """Improve on a path with a lexicon, whose stems have `stem` letters.

    The band around the path widens wherever the new one comes close to its edge.
    """
    words = _words(source, 0, model, stem), _words(target, 1, model, stem)
    rows, columns = len(source.text), len(target.text)
    widths = np.full(rows + 1, _WORD_BAND)
    explained = (
        _EXPLAINED_SHARE * (model.tokens + _TOKENS_KNOWN_ANYWAY) / (model.tokens + _TOKENS_FOR_HALF)
    )
    for _ in range(_MOST_WIDENINGS):
        low, high = _band_around(path, widths, columns)
        scores = _word_scores(*words, model.pairs.slots, low, high, explained)
        path = _search(source, target, _length_ratio(source, target, path), low, high, scores)
        i, j = path.ends.T
        at_edge = ((j <= low[i] + 1) & (low[i] > 0)) | ((j >= high[i] - 1) & (high[i] < columns))
        if not at_edge.any():
            break
        touches = np.bincount(i[at_edge], minlength=rows + 1)
        reach = _WIDENING_REACH * int(widths.max())
        near_touch = np.convolve(touches, np.ones(2 * reach + 1))[reach:-reach] > 0
        widths = np.where(near_touch, _WIDENING_FACTOR * widths, widths)
    return path


def _band_around(path: Path, widths: Ints, columns: int) -> tuple[Ints, Ints]:
    """Return the lowest and the highest column of each row. Neither falls from row to row."""
    i, j = path.ends.T
    first, last = np.full(len(widths), columns), np.zeros(len(widths), np.int64)
    np.minimum.at(first, i, j)
    np.maximum.at(last, i, j)
    # A row that a bead skips takes its bounds from the rows after and before it.
    first, last = np.minimum.accumulate(first[::-1])[::-1], np.maximum.accumulate(last)
    low = np.minimum.accumulate(np.maximum(first - widths, 0)[::-1])[::-1]
    return low, np.maximum.accumulate(np.minimum(last + widths, columns))


def _words(side: Side, side_number: int, model: LexicalModel, stem: int) -> _Words:
    units = word_units(side, side_number, stem)
    training_tokens = max(model.tokens, _LEAST_TRAINING_TOKENS)
    scales = np.sqrt(training_tokens) / (frequencies(model, units)[-1] + 1)
    stems = token_keys(side.words, stem)
    _, stem_ids, stem_counts = np.unique(stems, return_inverse=True, return_counts=True)
    copy_odds = _COPY_CHANCE * (side.size + _COPY_SMOOTHING) / stem_counts[stem_ids]
    return _Words(
        starts=side.starts,
        keys=units.keys[-1].copy(),
        scales=scales[units.ids].astype(np.float32),
        stems=stems,
        copy_odds=copy_odds.astype(np.float32),
    )


def _search(
    source: Side, target: Side, ratio: float, low: Ints, high: Ints, word_scores: Floats
) -> Path:
    """Find the best path in a band, where a source is `ratio` times as long as its translation."""
    return Path(*_best_path(_offsets(source), _offsets(target) * ratio, low, high, word_scores))


def _offsets(side: Side) -> Floats:
    """Return the number of characters before each boundary, counting one after every sentence."""
    return np.cumsum([0.0, *(len(text) + 1 for text in side.text)])


def _length_ratio(source: Side, target: Side, path: Path) -> float:
    """Compare the lengths of the sentences that a path pairs, leaving out the omitted ones."""
    is_paired = np.diff(path.ends, axis=0).all(axis=1)
    i, j = path.ends.T
    source_length = np.diff(_offsets(source)[i]) @ is_paired
    target_length = np.diff(_offsets(target)[j]) @ is_paired
    return float((source_length + 1) / (target_length + 1))


class _SentenceOdds(NamedTuple):
    """The summed odds of the word pairs between a source sentence and the target ones near it."""

    first_sentence: int  # the first of those target sentences
    first_token: int  # the first of their tokens
    of_target: Floats  # one for each of their tokens
    of_source: Floats  # (target sentences, tokens of the source sentence)


@kernel
def _sentence_odds(
    source: _Words, target: _Words, lexicon: Keys, i: int, first: int, end: int
) -> _SentenceOdds:
    """Compare source sentence `i` with the target sentences `first:end`."""
    first_source, first_target = source.starts[i], target.starts[first]
    of_target = np.zeros(target.starts[end] - first_target, np.float32)
    of_source = np.zeros((end - first, source.starts[i + 1] - first_source), np.float32)
    for s in range(first_source, source.starts[i + 1]):
        for j in range(first, end):
            total = np.float32(0)
            # Unsigned indices spare the innermost loop a test for negative ones.
            for t in range(np.uint64(target.starts[j]), np.uint64(target.starts[j + 1])):
                count = look_up(lexicon, source.keys[s] + target.keys[t])
                odds = count * source.scales[s] * target.scales[t]
                if source.stems[s] == target.stems[t]:
                    odds += min(source.copy_odds[s], target.copy_odds[t])
                of_target[t - np.uint64(first_target)] += odds
                total += odds
            of_source[j - first, s - first_source] = total
    return _SentenceOdds(first, first_target, of_target, of_source)


@kernel
def _word_scores(
    source: _Words, target: _Words, lexicon: Keys, low: Ints, high: Ints, explained: float
) -> Floats:
    """Score the words of the bead of each shape that ends at each point of the band.

    The score is the log odds of IBM model 1 against unrelated sentences, in both directions. A word
    is explained by the bead's other side with the probability `explained`, and else is chance.
    """
    rows, row_starts = len(low) - 1, np.append(0, np.cumsum(high - low + 1))
    scores = np.zeros((row_starts[-1], len(_SHAPES)), np.float32)
    # This holds the odds of the latest source sentences, by their number modulo its length.
    recent = [_sentence_odds(source, target, lexicon, rows - 1, low[0], low[0])] * _MOST_SENTENCES
    for i in range(1, rows + 1):
        first, end = max(low[i] - _MOST_SENTENCES, 0), high[min(i - 1 + _MOST_SENTENCES, rows)]
        recent[(i - 1) % _MOST_SENTENCES] = _sentence_odds(
            source, target, lexicon, i - 1, first, end
        )
        for j in range(low[i], high[i] + 1):
            for shape in range(len(_SHAPES)):
                from_i, from_j = i - _SHAPES[shape, 0], j - _SHAPES[shape, 1]
                if 0 <= from_i < i and 0 <= from_j < j:
                    scores[row_starts[i] + j - low[i], shape] = _bead_word_score(
                        source.starts, target.starts, recent, (from_i, from_j), (i, j), explained
                    )
    return scores * np.float32(_WORD_WEIGHT)


@kernel
def _bead_word_score(
    source_starts: Ints,
    target_starts: Ints,
    recent: list[_SentenceOdds],
    start: tuple[int, int],
    end: tuple[int, int],
    explained: float,
) -> float:
    """Sum the log odds of the target tokens between two points, and then of the source tokens."""
    (from_i, from_j), (to_i, to_j) = start, end
    logarithm, product = 0.0, 1.0
    first_token = target_starts[from_j]
    target_odds = np.zeros(target_starts[to_j] - first_token)
    for i in range(from_i, to_i):
        sentence = recent[i % _MOST_SENTENCES]
        for t in range(len(target_odds)):
            target_odds[t] += sentence.of_target[first_token + t - sentence.first_token]
    per_token = explained / max(source_starts[to_i] - source_starts[from_i], 1)
    for odds in target_odds:
        logarithm, product = _multiply(logarithm, product, 1 - explained + per_token * odds)
    per_token = explained / max(len(target_odds), 1)
    for i in range(from_i, to_i):
        sentence = recent[i % _MOST_SENTENCES]
        for s in range(sentence.of_source.shape[1]):
            odds = 0.0
            for j in range(from_j, to_j):
                odds += sentence.of_source[j - sentence.first_sentence, s]
            logarithm, product = _multiply(logarithm, product, 1 - explained + per_token * odds)
    return float(logarithm + np.log(product))


@kernel
def _multiply(logarithm: float, product: float, factor: float) -> tuple[float, float]:
    """Extend a long product, moving it into its slow logarithm only before it could overflow."""
    product *= factor
    return (logarithm, product) if 1e-99 < product < 1e99 else (logarithm + np.log(product), 1.0)


@kernel
def _is_omission(shape: int) -> bool:
    return bool(_SHAPES[shape, 0] == 0 or _SHAPES[shape, 1] == 0)


@kernel
def _bead_length_score(
    shape: int, source_length: float, target_length: float, usual_length: float
) -> float:
    """Return the log odds of a bead by its shape and its lengths, against unrelated sentences.

    `usual_length` is that of an average sentence. All lengths are on the scale of the source.
    """
    if _is_omission(shape):
        return float(_LOG_PRIORS[shape])
    length = (source_length + target_length) / 2
    variance = _VARIANCE_PER_CHARACTER * length + _LEAST_VARIANCE
    deviation = (source_length - target_length) ** 2 / (_DEGREES_OF_FREEDOM * variance)
    peak = np.log(_PEAK_DENSITY / np.sqrt(variance))
    as_translation = peak - (_DEGREES_OF_FREEDOM + 1) / 2 * np.log1p(deviation)
    # By chance, lengths are exponential, and a long text is likelier if it has more sentences.
    relative_length = length / usual_length
    extra_sentences = _SHAPES[shape, 0] + _SHAPES[shape, 1] - 2
    log_odds = _LOG_PRIORS[shape] + as_translation + np.log(usual_length) + relative_length
    return float(log_odds - extra_sentences * np.log1p(relative_length))


@kernel
def _best_path(
    source: Floats, target: Floats, low: Ints, high: Ints, word_scores: Floats
) -> tuple[Ints, Floats]:
    """Return the points of the best path through the band, and the score of each of its beads.

    `source` and `target` are the offsets of the boundaries, on the same scale. `word_scores` is
    empty in the pass by length.
    """
    rows, row_starts = len(low) - 1, np.append(0, np.cumsum(high - low + 1))
    best, last_shape = np.full(row_starts[-1], -np.inf), np.zeros(row_starts[-1], np.int8)
    best[0] = 0
    usual_length = source[-1] / (len(source) - 1)
    for i in range(rows + 1):
        for j in range(low[i], high[i] + 1):
            point = row_starts[i] + j - low[i]
            for shape in range(len(_SHAPES)):
                from_i, from_j = i - _SHAPES[shape, 0], j - _SHAPES[shape, 1]
                if from_i < 0 or not low[from_i] <= from_j <= high[from_i]:
                    continue
                previous = row_starts[from_i] + from_j - low[from_i]
                source_length, target_length = (
                    source[i] - source[from_i],
                    target[j] - target[from_j],
                )
                score = _bead_length_score(shape, source_length, target_length, usual_length)
                if len(word_scores):
                    score += word_scores[point, shape]
                    if _is_omission(shape) and last_shape[previous] == shape:
                        score = _OMISSION_GOES_ON
                if best[previous] + score > best[point]:
                    best[point], last_shape[point] = best[previous] + score, shape
    ends, scores = [(rows, high[rows])], []
    while ends[-1] != (0, 0):
        i, j = ends[-1]
        point = row_starts[i] + j - low[i]
        from_i, from_j = i - _SHAPES[last_shape[point], 0], j - _SHAPES[last_shape[point], 1]
        scores.append(best[point] - best[row_starts[from_i] + from_j - low[from_i]])
        ends.append((from_i, from_j))
    return np.array(ends[::-1]), np.array(scores[::-1])
