"""The features that only a whole phrase shows, and the maximum entropy model over them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from somagent.corpus.aligned import Aligned, Runs, Sentences
from somagent.corpus.columns import Array, Columns, Flags, Floats, Ints, owners_of
from somagent.corpus.compiled import kernel
from somagent.corpus.trees import Trees
from somagent.methods.kernels.keys import combine
from somagent.methods.kernels.shapes import shapes
from somagent.methods.kernels.tables import Table, Tally, look_up
from somagent.methods.phrases.phrase_pairs import extended, span_keys
from somagent.translation.analysis import Rewritten

_LONGEST_NGRAM, _OFTEN = 7, 10  # an n-gram has a feature for occurring, and one for so many times
# The columns of the syntactic features.
_SYNTAX_FEATURES = 5
_NUMBER_KEPT, _NUMBER_CHANGED, _PREPOSITIONS_DROPPED, _PREPOSITIONS_ADDED, _DISAGREEMENTS = range(5)
_NOUN, _MODIFIER, _ADPOSITION = 1, 2, 3  # word classes; any other word has 0
_SINGULAR, _PLURAL = 1, 2  # a word without number has 0
_CODES = 4  # every word class and number is below this
_MAJORITY = 0.8  # the share of its occurrences in which a word must have a class or number
_PRIOR_STRENGTH = 2.0  # of the Gaussian prior, which keeps weights near the decoder's


def count_ngrams(text: Sentences) -> Table:
    """Count the n-grams that hold no punctuation, as noun phrases hardly do."""
    tally, words = Tally(), text.words.ids.astype(np.uint64)
    is_mark = shapes(text.words).punctuation[text.words.ids]
    stretch = np.cumsum(is_mark) + text.sentence_of  # the same from one mark to the next
    begins = np.flatnonzero(~is_mark)
    for size in range(1, _LONGEST_NGRAM + 1):
        begins = begins[begins + size <= len(words)]
        begins = begins[stretch[begins + size - 1] == stretch[begins]]
        tally.add(span_keys(words, begins, begins + size), np.ones(len(begins), np.float32))
    return tally.table()


@kernel
def ngram_features(ngram_counts: Ints, starts: Ints, words: Ints) -> Floats:
    """Tell whether each whole candidate occurs, and whether all its 2- to 7-grams do.

    Each of those has two features: for occurring at all, and often. `ngram_counts` are the slots
    of the table from `count_ngrams`.
    """
    values = np.zeros((len(starts) - 1, 2 * _LONGEST_NGRAM), np.float32)
    for row in range(len(values)):
        rarest = np.full(_LONGEST_NGRAM, np.inf)  # the least count among the (n + 1)-grams
        for begin in range(starts[row], starts[row + 1]):
            key, count = np.uint64(0), np.float32(1)
            for n in range(min(_LONGEST_NGRAM, starts[row + 1] - begin)):
                key = extended(key, words[begin + n])
                if count:
                    count = look_up(ngram_counts, key)
                rarest[n] = min(rarest[n], count)
        # Single words say nothing, so their place is given to the whole candidate.
        length = starts[row + 1] - starts[row]
        rarest[0] = rarest[length - 1] if 0 < length <= _LONGEST_NGRAM else 0
        for n in range(_LONGEST_NGRAM):
            values[row, 2 * n], values[row, 2 * n + 1] = rarest[n] >= 1, rarest[n] >= _OFTEN
    return values


class _Phrases(NamedTuple):
    """Phrases of either language. All but `starts` is by token."""

    starts: Ints
    words: Array  # keys in the source, and ids in the target
    classes: Ints
    numbers: Ints


@dataclass(frozen=True, eq=False)
class Syntax(Columns):
    """What the syntactic features know of the target language.

    A candidate is not parsed: each word has the class and number that it nearly always has.
    """

    tags: Ints  # the word class, by target word
    numbers: Ints
    linked: Table  # how often a source word's key was linked to each target noun

    @classmethod
    def learn(cls, source: Rewritten, corpus: Aligned, trees: Trees) -> Syntax:
        """Learn from the links, and from the target's `trees`."""
        words, size = corpus.target.words.ids, len(corpus.target.words.names)
        classes, numbers = (
            _usual_codes(words[: len(codes)], codes, size) for codes in _classes_and_numbers(trees)
        )
        i, j = corpus.ends
        to_noun = classes[words[j]] == _NOUN
        keys = combine(source.keys[i[to_noun]], words[j[to_noun]])
        return cls(classes, numbers, Tally().add(keys, np.ones(len(keys))).table())

    def features(
        self, source: Rewritten, phrases: Runs, phrase_of: Ints, candidates: Runs
    ) -> Floats:
        """Compute the features of candidates, each of which translates one of the `phrases`."""
        assert source.analysis.trees is not None
        (phrase_starts, tokens), (word_starts, words) = phrases, candidates
        classes, numbers = (
            codes[source.origin[tokens]] for codes in _classes_and_numbers(source.analysis.trees)
        )
        numbers[source.is_part[tokens]] = 0  # the number is the whole compound's
        known = np.where(words < len(self.tags), words, 0)
        sources = _Phrases(phrase_starts, source.keys[tokens], classes, numbers)
        targets = _Phrases(word_starts, known, self.tags[known], self.numbers[known])
        return _syntax_features(self.linked.slots, sources, targets, phrase_of)


def _classes_and_numbers(trees: Trees) -> tuple[Ints, Ints]:
    """Return each token's word class and grammatical number."""
    tags = {_NOUN: ("NOUN",), _MODIFIER: ("DET", "ADJ"), _ADPOSITION: ("ADP",)}
    classes = np.select(list(map(trees.tagged, tags.values())), list(tags))
    return classes, _SINGULAR * trees.having("Number=Sing") + _PLURAL * trees.having("Number=Plur")


def _usual_codes(words: Ints, codes: Ints, vocabulary_size: int) -> Ints:
    """Return the code that each word nearly always has, or else 0."""
    cells = _CODES * words.astype(np.int64) + codes
    counts = np.bincount(cells, minlength=_CODES * vocabulary_size).reshape(-1, _CODES)
    is_usual = counts.max(axis=1) >= _MAJORITY * counts.sum(axis=1)
    return np.where(is_usual, counts.argmax(axis=1), 0).astype(np.int8)


@kernel
def _syntax_features(linked: Ints, source: _Phrases, target: _Phrases, phrase_of: Ints) -> Floats:
    values = np.zeros((len(phrase_of), _SYNTAX_FEATURES), np.float32)
    for row in range(len(phrase_of)):
        begin, end, lost_prepositions = target.starts[row], target.starts[row + 1], 0
        for token in range(source.starts[phrase_of[row]], source.starts[phrase_of[row] + 1]):
            if source.classes[token] == _ADPOSITION:
                lost_prepositions += 1
            if source.classes[token] != _NOUN or not source.numbers[token]:
                continue
            # A noun's translation is the word of the candidate that it was linked to most often.
            most_links, number = np.float32(0), 0
            for at in range(begin, end):
                links = look_up(linked, extended(source.words[token], target.words[at]))
                if links > most_links:
                    most_links, number = links, target.numbers[at]
            if number:
                values[
                    row, _NUMBER_KEPT if number == source.numbers[token] else _NUMBER_CHANGED
                ] += 1

        # A base NP is a run of modifiers and a noun, which should agree in number.
        number_so_far = 0
        for at in range(begin, end):
            word_class, number = target.classes[at], target.numbers[at]
            if word_class == _ADPOSITION:
                lost_prepositions -= 1
            if word_class in (_NOUN, _MODIFIER) and number * number_so_far == _SINGULAR * _PLURAL:
                values[row, _DISAGREEMENTS] += 1  # one of the two is singular and the other plural
            if word_class != _MODIFIER:
                number_so_far = 0
            elif number:
                number_so_far = number
        values[row, _PREPOSITIONS_DROPPED] = max(lost_prepositions, 0)
        values[row, _PREPOSITIONS_ADDED] = max(-lost_prepositions, 0)
    return values


def log_softmax(scores: Floats, starts: Ints) -> Floats:
    """Turn the scores within each list into log probabilities."""
    list_of = owners_of(starts)
    scores = scores - np.maximum.reduceat(scores, starts[:-1])[list_of]
    logs: Floats = scores - np.log(np.add.reduceat(np.exp(scores), starts[:-1]))[list_of]
    return logs


def fit(values: Floats, starts: Ints, is_right: Flags, prior: Floats) -> Floats:
    """Find the weights that make the right candidates likeliest. A list with none is ignored."""
    from scipy.optimize import minimize

    list_of, table = owners_of(starts), values.astype(np.float64)
    useful_lists = np.unique(list_of[is_right])
    is_counted = np.isin(list_of, useful_lists)

    def loss_and_gradient(weights: Floats) -> tuple[float, Floats]:
        probabilities = np.exp(log_softmax(table @ weights, starts))
        right_mass = np.bincount(list_of, probabilities * is_right) + 1e-300  # never log(0)
        excess = probabilities * is_counted - probabilities * is_right / right_mass[list_of]
        shift = weights - prior
        loss = -np.log(right_mass[useful_lists]).sum() + _PRIOR_STRENGTH * shift @ shift / 2
        return float(loss), excess @ table + _PRIOR_STRENGTH * shift

    optimum: Floats = minimize(loss_and_gradient, prior, jac=True, method="L-BFGS-B").x
    return optimum.astype(np.float32)
