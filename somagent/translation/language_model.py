"""An n-gram model with interpolated, modified Kneser-Ney smoothing (Chen and Goodman 1998)."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from somagent.corpus.aligned import Sentences
from somagent.corpus.columns import Array, Columns, Floats, Ints, lengths_of
from somagent.corpus.compiled import inlined, kernel
from somagent.methods.kernels.keys import combine, scramble
from somagent.methods.phrases.phrase_scores import number

MARKS = ("<unk>", "<s>", "</s>")  # the first words of every vocabulary
UNKNOWN, BEGIN, END = range(3)
NEVER = -99 * np.log(10)  # as ARPA files say that <s> is not predicted
_SLOT = np.dtype([("key", np.uint64), ("score", np.float32), ("state", np.int32)])
_BACK = np.dtype([("weight", np.float32), ("suffix", np.int32)])
_CACHED = 1 << 13

Lookup = tuple[Array, Array, Array]  # slots by word, slots by hash, and back-offs by n-gram


@dataclass(frozen=True, eq=False)
class LanguageModel(Columns):
    """Row 0 is the empty n-gram, and row `1 + w` the word `w`. Scores are natural logarithms.

    A state is the row of the longest end of the text so far that matters to what follows.
    """

    ends: Ints  # the n-grams of length n are the rows ends[n - 1]:ends[n]
    context: Ints  # the row of each n-gram without its last word
    word: Ints
    suffix: Ints  # the row of its longest shorter end
    score: Floats
    backoff: Floats

    @property
    def order(self) -> int:
        return len(self.ends) - 1

    @cached_property
    def lookup(self) -> Lookup:
        backs = np.empty(len(self.word), _BACK)
        backs["weight"], backs["suffix"] = self.backoff, self.suffix
        matters = (np.bincount(self.context, minlength=len(backs)) > 0) | (self.backoff != 0)
        states = np.arange(len(backs), dtype=np.int32)
        for begin, end in zip(self.ends[:-1], self.ends[1:], strict=True):
            rows = slice(begin, end)
            states[rows] = np.where(matters[rows], states[rows], states[self.suffix[rows]])
        entries = np.empty(len(backs), _SLOT)
        entries["key"] = self.context.astype(np.int64) << 32 | self.word
        entries["score"], entries["state"] = self.score, states
        slots = np.zeros(1 << (2 * len(backs)).bit_length(), _SLOT)
        _fill(slots, entries[self.ends[1] :])
        return entries[1 : self.ends[1]].copy(), slots, backs

    def log_probabilities(self, starts: Ints, words: Ints) -> Floats:
        """Of each sentence, with its end."""
        return _sentences(self.lookup, new_cache(), starts, words)


def estimate(text: Sentences, order: int) -> LanguageModel:
    """The text's vocabulary begins with `MARKS`. Words that it does not use score as unknown."""
    size, starts = len(text.words.names), text.starts[np.append(lengths_of(text.starts) > 0, True)]
    words = np.insert(
        text.words.ids, starts.repeat(2)[1:-1], np.tile([BEGIN, END], len(starts) - 1)
    )
    places, row_at = np.arange(len(words)), words + 1  # of the n-gram that ends at each place
    parts = [
        (np.zeros(size + 1, np.int32), np.arange(-1, size).clip(0), np.zeros(size + 1, np.int32))
    ]
    raw, opening = [np.bincount(row_at, minlength=size + 1)], [np.arange(size + 1) == BEGIN + 1]
    ends, opens = [1, size + 1], words == BEGIN
    for _ in range(1, order):
        places = places[words[places] != END] + 1
        kind, first = number(combine(row_at[places - 1], words[places]))
        at = places[first]
        parts.append((row_at[at - 1], words[at], row_at[at]))
        raw.append(np.bincount(kind, minlength=len(first)))
        opening.append(opens[at - 1])
        row_at[places], opens[places] = ends[-1] + kind, opens[places - 1]
        ends.append(ends[-1] + len(first))
    context, word, suffix = (
        np.concatenate(own).astype(np.int32) for own in zip(*parts, strict=True)
    )
    # Below the highest order, an n-gram counts the different words that come before it.
    counts = np.where(
        np.concatenate(opening), np.concatenate(raw), np.bincount(suffix, minlength=ends[-1])
    )
    counts[ends[-2] :], counts[[0, BEGIN + 1]] = np.concatenate(raw)[ends[-2] :], 0
    probability, backoff = np.zeros(ends[-1]), np.ones(ends[-1])
    probability[0] = 1 / (np.count_nonzero(counts[: ends[1]]) + 1)
    for rows in map(slice, ends[:-1], ends[1:]):
        taken = _discounts(counts[rows])[np.minimum(counts[rows], 3)]
        totals = np.bincount(context[rows], counts[rows])
        used = np.flatnonzero(totals)
        backoff[used] = np.bincount(context[rows], taken)[used] / totals[used]
        probability[rows] = (counts[rows] - taken) / np.maximum(totals, 1)[context[rows]]
        probability[rows] += backoff[context[rows]] * probability[suffix[rows]]
    score = np.log(probability).astype(np.float32)
    score[BEGIN + 1] = NEVER
    return LanguageModel(np.array(ends), context, word, suffix, score, np.log(backoff).astype("f"))


def _discounts(counts: Ints) -> Floats:
    """For the counts 0, 1, 2 and more. A text too small to estimate them gets usual ones."""
    seen = np.bincount(np.minimum(counts, 5), minlength=6)[1:5]
    if seen.all():
        own = np.arange(1, 4)
        found = own - (own + 1) * seen[0] / (seen[0] + 2 * seen[1]) * seen[1:] / seen[:-1]
        if (found > 0).all():
            return np.append(0, found)
    return np.array([0, 0.5, 1, 1.5])


@kernel
def _fill(slots: Array, entries: Array) -> None:
    mask = np.uint64(len(slots) - 1)
    for n in range(len(entries)):
        at = scramble(entries[n].key) & mask
        while slots[at].key:
            at = (at + np.uint64(1)) & mask
        slots[at] = entries[n]


@kernel
def new_cache() -> Array:
    """A search asks the same few questions again and again."""
    return np.zeros(_CACHED, _SLOT)


@inlined
def advance(model: Lookup, cache: Array, state: Any, word: int) -> tuple[np.float32, Any]:
    """The word's score, and the state after it. A word past the vocabulary is unknown."""
    by_word, slots, backs = model
    known, score = np.uint64(word if word < len(by_word) else UNKNOWN), np.float32(0)
    asked = np.uint64(state) << np.uint64(32) | known
    home = asked * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(51)
    if state and cache[home].key == asked:
        return cache[home].score, cache[home].state
    mask, context, following = np.uint64(len(slots) - 1), np.uint64(state), np.int32(-1)
    while context and following < 0:
        key = context << np.uint64(32) | known
        at = scramble(key) & mask
        while slots[at].key and slots[at].key != key:
            at = (at + np.uint64(1)) & mask
        if slots[at].key:
            score, following = score + slots[at].score, slots[at].state
        else:
            score, context = score + backs[context].weight, np.uint64(backs[context].suffix)
    if following < 0:
        score, following = score + by_word[known].score, by_word[known].state
    if state:
        cache[home].key, cache[home].score, cache[home].state = asked, score, following
    return score, following


@kernel
def estimates(model: Lookup, cache: Array, starts: Ints, words: Ints) -> Floats:
    """Of each phrase without a context. A negative word is a gap, which has none either."""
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
def _sentences(model: Lookup, cache: Array, starts: Ints, words: Ints) -> Floats:
    scores = np.zeros(len(starts) - 1)
    for sentence in range(len(scores)):
        state = model[0][BEGIN].state
        for at in range(starts[sentence], starts[sentence + 1] + 1):
            word = words[at] if at < starts[sentence + 1] else END
            score, state = advance(model, cache, state, word)
            scores[sentence] += score
    return scores
