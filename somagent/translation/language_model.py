"""An n-gram model with interpolated, modified Kneser-Ney smoothing (Chen and Goodman 1998)."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from somagent.corpus.aligned import Sentences
from somagent.corpus.columns import Array, Columns, Flags, Floats, Ints, lengths_of
from somagent.corpus.compiled import inner_step, kernel
from somagent.methods.kernels.keys import combine, scramble
from somagent.methods.phrases.phrase_scores import number

MARKS = ("<unk>", "<s>", "</s>")  # the first words of every vocabulary
UNKNOWN, BEGIN, END = range(3)
NEVER = -99 * np.log(10)  # the score by which ARPA files say that <s> is not predicted
_BEGIN_ROW = 1 + BEGIN
_USUAL_DISCOUNTS = (0, 0.5, 1, 1.5)  # for a text that is too small to estimate its own
_CACHE_BITS = 13  # 8,192 entries of 16 bytes stay in the processor's cache
_FIBONACCI = 0x9E3779B97F4A7C15  # 2⁶⁴ over the golden ratio, for multiplicative hashing
# An entry's key is `context << 32 | word`, and its state is the one after that word.
_ENTRY = np.dtype([("key", np.uint64), ("score", np.float32), ("state", np.int32)])
_BACKOFF = np.dtype([("weight", np.float32), ("suffix", np.int32)])

# A model as kernels read it: the 1-grams' entries by word, a hash table of the longer n-grams'
# entries, and the back-offs by row.
Lookup = tuple[Array, Array, Array]


@dataclass(frozen=True, eq=False)
class LanguageModel(Columns):
    """A table with a row for each n-gram. Scores are natural logarithms.

    Row 0 is the empty n-gram, and row `1 + w` is the word `w`. A state is the row of the longest
    end of the text so far that matters to what follows.
    """

    ends: Ints  # the n-grams of length n are the rows ends[n - 1]:ends[n]
    context: Ints  # the row of each n-gram without its last word
    word: Ints  # its last word
    suffix: Ints  # the row of its longest shorter end
    score: Floats
    backoff: Floats

    @property
    def order(self) -> int:
        return len(self.ends) - 1

    @cached_property
    def lookup(self) -> Lookup:
        """The model in the form that `advance` reads."""
        size = len(self.word)
        backoffs, entries = np.empty(size, _BACKOFF), np.empty(size, _ENTRY)
        backoffs["weight"], backoffs["suffix"] = self.backoff, self.suffix
        entries["key"] = self.context.astype(np.int64) << 32 | self.word
        entries["score"], entries["state"] = self.score, self._states()
        table = np.zeros(1 << (2 * size).bit_length(), _ENTRY)
        _insert_all(table, entries[self.ends[1] :])
        return entries[1 : self.ends[1]].copy(), table, backoffs

    def _states(self) -> Ints:
        """Find the state after each n-gram: itself if it affects a later word, or its suffix's."""
        size = len(self.word)
        matters = (np.bincount(self.context, minlength=size) > 0) | (self.backoff != 0)
        states = np.arange(size, dtype=np.int32)
        for rows in map(slice, self.ends[:-1], self.ends[1:], strict=True):
            states[rows] = np.where(matters[rows], states[rows], states[self.suffix[rows]])
        return states

    def log_probabilities(self, starts: Ints, words: Ints) -> Floats:
        """Score each sentence, its `</s>` included."""
        return _score_sentences(self.lookup, new_cache(), starts, words)


class _Ngrams(NamedTuple):
    """Some rows of a model before smoothing. The first three columns are `LanguageModel`'s."""

    context: Ints
    word: Ints
    suffix: Ints
    occurrences: Ints
    opens_sentence: Flags  # whether the n-gram begins with <s>


def estimate(text: Sentences, order: int) -> LanguageModel:
    """Learn a model from a text whose vocabulary begins with `MARKS`.

    Words of the vocabulary that the text does not use score as unknown words do.
    """
    ngrams, ends = _count_ngrams(text, order)
    context, word, suffix = (
        column.astype(np.int32) for column in (ngrams.context, ngrams.word, ngrams.suffix)
    )
    # Below the highest order, an n-gram counts the different words that come before it.
    continuations = np.bincount(suffix, minlength=ends[-1])
    counts = np.where(ngrams.opens_sentence, ngrams.occurrences, continuations)
    counts[ends[-2] :] = ngrams.occurrences[ends[-2] :]
    counts[[0, _BEGIN_ROW]] = 0

    probability, backoff = np.zeros(ends[-1]), np.ones(ends[-1])
    probability[0] = 1 / (np.count_nonzero(counts[: ends[1]]) + 1)  # uniform, with <unk>
    for rows in map(slice, ends[:-1], ends[1:], strict=True):
        discounts = _discounts(counts[rows])[np.minimum(counts[rows], 3)]
        totals = np.bincount(context[rows], counts[rows])
        used = np.flatnonzero(totals)
        backoff[used] = np.bincount(context[rows], discounts)[used] / totals[used]
        probability[rows] = (counts[rows] - discounts) / np.maximum(totals, 1)[context[rows]]
        probability[rows] += backoff[context[rows]] * probability[suffix[rows]]
    score, log_backoff = np.log(probability).astype(np.float32), np.log(backoff).astype(np.float32)
    score[_BEGIN_ROW] = NEVER
    return LanguageModel(np.array(ends), context, word, suffix, score, log_backoff)


def _count_ngrams(text: Sentences, order: int) -> tuple[_Ngrams, list[int]]:
    """Count the n-grams of every length up to `order`. Also return where each length's rows end."""
    starts = text.starts[np.append(lengths_of(text.starts) > 0, True)]  # without empty sentences
    boundaries = np.tile([BEGIN, END], len(starts) - 1)
    words = np.insert(text.words.ids, starts.repeat(2)[1:-1], boundaries)
    # For each place in the text, these describe the longest n-gram so far that ends there.
    row_at, opens_at = words + 1, words == BEGIN
    rows = np.arange(len(text.words.names) + 1)
    empty, occurrences = np.zeros(len(rows), np.int32), np.bincount(row_at, minlength=len(rows))
    by_length = [_Ngrams(empty, (rows - 1).clip(0), empty, occurrences, rows == _BEGIN_ROW)]
    ends, places = [1, len(rows)], np.arange(len(words))
    for _ in range(1, order):
        places = places[words[places] != END] + 1
        ngram_at, firsts = number(combine(row_at[places - 1], words[places]))
        at, occurrences = places[firsts], np.bincount(ngram_at, minlength=len(firsts))
        by_length.append(
            _Ngrams(row_at[at - 1], words[at], row_at[at], occurrences, opens_at[at - 1])
        )
        row_at[places], opens_at[places] = ends[-1] + ngram_at, opens_at[places - 1]
        ends.append(ends[-1] + len(firsts))
    return _Ngrams(*map(np.concatenate, zip(*by_length, strict=True))), ends


def _discounts(counts: Ints) -> Floats:
    """Estimate what is taken from an n-gram that has the count 0, 1, 2, or 3 and more."""
    n = np.bincount(np.minimum(counts, 5), minlength=6)[1:5]  # how many have the counts 1 to 4
    if n.all():
        count = np.arange(1, 4)
        discounts = count - (count + 1) * n[0] / (n[0] + 2 * n[1]) * n[1:] / n[:-1]
        if (discounts > 0).all():
            return np.append(0, discounts)
    return np.array(_USUAL_DISCOUNTS)


@kernel
def _insert_all(table: Array, entries: Array) -> None:
    """Put entries into a hash table with linear probing, in which the key 0 marks a free slot."""
    mask = np.uint64(len(table) - 1)
    for n in range(len(entries)):
        at = scramble(entries[n].key) & mask
        while table[at].key:
            at = (at + np.uint64(1)) & mask
        table[at] = entries[n]


@kernel
def new_cache() -> Array:
    """Make a cache for `advance`, since a search asks the same few questions again and again."""
    return np.zeros(1 << _CACHE_BITS, _ENTRY)


@inner_step
def start_state(model: Lookup) -> Any:
    """Return the state at the start of a sentence."""
    return model[0][BEGIN].state


@inner_step
def advance(model: Lookup, cache: Array, state: Any, word: int) -> tuple[np.float32, Any]:
    """Return a word's score, and the state after it. A word past the vocabulary is unknown."""
    known = np.uint64(word if word < len(model[0]) else UNKNOWN)
    query = np.uint64(state) << np.uint64(32) | known
    cached = cache[query * np.uint64(_FIBONACCI) >> np.uint64(64 - _CACHE_BITS)]
    if state and cached.key == query:
        return cached.score, cached.state
    score, next_state = _back_off(model, np.uint64(state), known)
    if state:
        cached.key, cached.score, cached.state = query, score, next_state
    return score, next_state


@inner_step
def _back_off(model: Lookup, context: np.uint64, word: np.uint64) -> tuple[np.float32, Any]:
    """Score a word by ever shorter contexts, until one has been seen before it."""
    unigrams, table, backoffs = model
    mask, score, state = np.uint64(len(table) - 1), np.float32(0), np.int32(-1)
    while context and state < 0:
        key = context << np.uint64(32) | word
        at = scramble(key) & mask
        while table[at].key and table[at].key != key:
            at = (at + np.uint64(1)) & mask
        if table[at].key:
            score, state = score + table[at].score, table[at].state
        else:
            score, context = score + backoffs[context].weight, np.uint64(backoffs[context].suffix)
    if state < 0:
        score, state = score + unigrams[word].score, unigrams[word].state
    return score, state


@kernel
def estimates(model: Lookup, cache: Array, starts: Ints, words: Ints) -> Floats:
    """Score each phrase without a context. A negative word is a gap, which ends the context too."""
    scores = np.zeros(len(starts) - 1, np.float32)
    for phrase in range(len(scores)):
        state = 0
        for at in range(starts[phrase], starts[phrase + 1]):
            if words[at] < 0:
                state = 0
            else:
                score, state = advance(model, cache, state, words[at])
                scores[phrase] += score
    return scores


@kernel
def _score_sentences(model: Lookup, cache: Array, starts: Ints, words: Ints) -> Floats:
    scores = np.zeros(len(starts) - 1)
    for sentence in range(len(scores)):
        state = start_state(model)
        for at in range(starts[sentence], starts[sentence + 1] + 1):
            word = words[at] if at < starts[sentence + 1] else END
            score, state = advance(model, cache, state, word)
            scores[sentence] += score
    return scores
