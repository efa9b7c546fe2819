"""For each word of one list, the most alike words of another, without comparing all the letters.

The search for one source word has three steps:

1. Estimate its similarity to every target word from bit signatures of their letter pairs, at a few
   instructions a word.
2. Take the thousand or so target words with the highest estimates.
3. Compare those letter by letter, and keep the best as the word's shortlist.
"""

from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Floats, Ints, Keys
from somagent.corpus.compiled import inlined, kernel
from somagent.corpus.text import Labels
from somagent.methods.cognates.spelling import (
    ALPHABET_SIZE,
    common_letters,
    mark_letters,
    signature_bit,
    spell,
)
from somagent.methods.kernels.simd import count_bits

_COMPARED = 1200  # About this many target words are compared letter by letter with a source word.
_SAMPLE_STEP = 16  # The estimate that so many words reach is found from one word in this many.
# Two words' similarity is estimated from their signatures. Each bit that the target's signature has
# costs one point, and each that both have earns this many.
_SHARED_GAIN = 3
_BASE_ESTIMATE = 40  # Estimates start here, so that they are positive even for long target words.
_TOP_ESTIMATE = 127  # Estimates fit a byte. Zero is kept for the words of another block.
_SKIP_HASH = np.uint64(0xD6E8FEB86659FD93)  # Any odd number with well-mixed bits would do.
_NO_LETTERS = 1e-9  # This stands in for the length of two words that transliterate to nothing.


class Index(NamedTuple):
    """Transliterated words, each with two signatures of 64 bits."""

    letters: Ints
    starts: Ints  # Word n has the letters starts[n]:starts[n + 1].
    adjacent: Keys  # A bit is set for each pair of adjacent letters.
    apart: Keys  # A bit is set for each pair of letters with one letter between them.


class Bonuses(NamedTuple):
    """What counts besides spelling: a pair gains its target's bonus, and loses the difference
    between the frequencies of its words. All are on the scale of the similarity."""

    target_bonus: Floats
    source_frequency: Floats
    target_frequency: Floats

    @classmethod
    def none(cls, source_words: int, target_words: int) -> Bonuses:
        """Bonuses that leave the spelling to decide alone."""
        by_target = np.zeros(target_words, np.float32)
        return cls(by_target, np.zeros(source_words, np.float32), by_target)


def index(words: list[str]) -> Index:
    """Prepare a list of words for either side of a search."""
    spelled = spell(Labels(tuple(words), np.zeros(0, np.int32)))
    apart = _skip_bigrams(spelled.letters, spelled.starts)
    return Index(spelled.letters, spelled.starts, spelled.bigrams, apart)


@kernel
def _skip_bigrams(letters: Ints, starts: Ints) -> Keys:
    """Each word's signature of the letters that are two apart, counting its start and its end."""
    signatures = np.zeros(len(starts) - 1, np.uint64)
    for word in range(len(signatures)):
        begin, end = starts[word], starts[word + 1]
        for at in range(begin, end + 1):
            first = letters[at - 2] if at - 2 >= begin else at - begin
            second = letters[at] if at < end else 0
            signatures[word] |= signature_bit(first, second + 1, _SKIP_HASH)
    return signatures


@kernel
def shortlists(
    spellings: tuple[Index, Index],
    target: Index,
    bonuses: tuple[Floats, Floats, Floats],
    blocks: tuple[Keys, Keys],
    windows: Ints,
    words: tuple[int, int],
    size: int,
) -> Ints:
    """For each source word in `range(*words)`, a row of `size` target words, best first.

    A source word has two `spellings`: as written, and as the target language would write it. It is
    compared only with the target words from the first to the end of its row of `windows`, and only
    with those that have its key in `blocks` (source, target). `bonuses` are as in `Bonuses`. Rows
    are padded with -1.
    """
    written, respelled = spellings
    source_blocks, target_blocks = blocks
    target_bits = np.empty(len(target_blocks), np.uint8)
    for n in range(len(target_bits)):
        target_bits[n] = count_bits(target.adjacent[n]) + count_bits(target.apart[n])
    estimates = np.zeros(len(target_blocks), np.uint8)
    candidates = np.empty(len(target_blocks), np.int32)
    found = np.full((words[1] - words[0], size), -1, np.int32)
    for word in range(words[0], words[1]):
        first, end = np.uint64(windows[word, 0]), np.uint64(windows[word, 1])

        adjacent = written.adjacent[word] | respelled.adjacent[word]
        apart = written.apart[word] | respelled.apart[word]
        block = source_blocks[word]
        _estimate(adjacent, apart, block, target, target_bits, target_blocks, first, end, estimates)

        cutoff = _cutoff(estimates, first, end)
        count = np.uint64(0)
        for n in range(
            first, end
        ):  # Every word is written and only some are kept, to save a branch.
            candidates[count] = n
            count += np.uint64(estimates[n] >= cutoff)

        _keep_best(spellings, word, target, candidates[:count], bonuses, found[word - words[0]])
    return found


@inlined
def _estimate(
    adjacent: np.uint64,
    apart: np.uint64,
    block: np.uint64,
    target: Index,
    target_bits: Ints,
    target_blocks: Keys,
    first: np.uint64,
    end: np.uint64,
    estimates: Ints,
) -> None:
    """Write how well the target words `first:end` match a source word's signatures and block."""
    target_adjacent, target_apart = target.adjacent, target.apart
    for n in range(first, end):
        shared = count_bits(adjacent & target_adjacent[n]) + count_bits(apart & target_apart[n])
        estimate = _BASE_ESTIMATE + _SHARED_GAIN * shared - target_bits[n]
        clipped = min(max(estimate, 1), _TOP_ESTIMATE)
        estimates[n] = clipped if target_blocks[n] == block else 0


@kernel
def _cutoff(estimates: Ints, first: np.uint64, end: np.uint64) -> int:
    """The estimate that about `_COMPARED` of the words `first:end` reach. It is at least 1."""
    histogram = np.zeros(_TOP_ESTIMATE + 1, np.int32)
    for n in range(first, end, _SAMPLE_STEP):
        histogram[estimates[n]] += _SAMPLE_STEP
    cutoff, words_above = _TOP_ESTIMATE, 0
    while cutoff > 1 and words_above + histogram[cutoff] // 2 < _COMPARED:
        words_above += histogram[cutoff]
        cutoff -= 1
    return cutoff


@kernel
def _keep_best(
    spellings: tuple[Index, Index],
    word: int,
    target: Index,
    candidates: Ints,
    bonuses: tuple[Floats, Floats, Floats],
    shortlist: Ints,
) -> None:
    """Fill a source word's `shortlist` with the best candidates, by its nearer spelling."""
    written, respelled = spellings
    target_bonus, source_frequency, target_frequency = bonuses
    letters, starts = target.letters, target.starts
    written_masks = np.empty(ALPHABET_SIZE, np.uint64)
    respelled_masks = np.empty(ALPHABET_SIZE, np.uint64)
    written_length = mark_letters(written_masks, written.letters, written.starts, word)
    respelled_length = mark_letters(respelled_masks, respelled.letters, respelled.starts, word)
    spellings_differ = not np.array_equal(written_masks, respelled_masks)
    scores = np.full(len(shortlist), -1, np.float32)
    for candidate in candidates:
        begin, end = starts[candidate], starts[candidate + 1]
        common = common_letters(written_masks, letters, begin, end)
        score = 2 * common / (written_length + end - begin + _NO_LETTERS)
        if spellings_differ:
            common = common_letters(respelled_masks, letters, begin, end)
            score = max(score, 2 * common / (respelled_length + end - begin + _NO_LETTERS))
        frequency_gap = abs(source_frequency[word] - target_frequency[candidate])
        score += target_bonus[candidate] - frequency_gap
        if score > scores[-1]:
            _insert(scores, shortlist, score, candidate)


@inlined
def _insert(scores: Floats, shortlist: Ints, score: float, candidate: int) -> None:
    """Put a candidate in its place by falling score. The last one drops out."""
    at = len(scores) - 1
    while at > 0 and scores[at - 1] < score:
        scores[at], shortlist[at] = scores[at - 1], shortlist[at - 1]
        at -= 1
    scores[at], shortlist[at] = score, candidate


def most_alike(written: list[str], respelled: list[str], target: Index, size: int) -> Ints:
    """`shortlists` for all the source words among all the target words, by spelling alone."""
    source_words, target_words = len(written), len(target.adjacent)
    return shortlists(
        (index(written), index(respelled)),
        target,
        Bonuses.none(source_words, target_words),
        (np.zeros(source_words, np.uint64), np.zeros(target_words, np.uint64)),
        np.tile([0, target_words], (source_words, 1)),
        (0, source_words),
        size,
    )
