"""Spelling similarity across scripts: words are transliterated, then compared by their longest
common subsequence."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from anyascii import anyascii
from rapidfuzz.distance import Indel

from somagent.corpus.columns import Columns, Floats, Ints, Keys, starts_of
from somagent.corpus.compiled import in_place_kernel, inner_step
from somagent.corpus.links import CellArrays, Cells
from somagent.corpus.text import Bitext, Labels
from somagent.methods.kernels.keys import GOLDEN
from somagent.methods.kernels.simd import count_bits

MAX_LETTERS = 60  # Only so many letters are compared, as a word must fit the bits of one integer.
ALPHABET_SIZE = 128  # Transliterations are ASCII.
# Latin orthographies and transliterations use these letters for the same sounds.
_ALIKE = str.maketrans("kqyjwz", "cciivs")
_LINE_FEED, _FIRST_LETTER = b"\na"
_BIGRAM_BASE = 131  # This prime exceeds the alphabet's size, so each bigram has its own number.
_TOP_SIX_BITS = np.uint64(58)  # A hash shifted by this picks one of a signature's 64 bits.
_LETTERS_PER_BIGRAM = 4  # Words are compared only if they share a bigram for every so many letters.
_SHORT_WORD = 2  # A word with more letters than this needs half a shared bigram more.
# A source token keeps this many cells, or a repeated word would fill the square of a line's length.
_MOST_CELLS = 16


@dataclass(frozen=True, eq=False)
class Spellings(Columns):
    """Transliterated words, in ASCII: word n is `letters[starts[n]:starts[n + 1]]`."""

    letters: Ints
    starts: Ints
    bigrams: Keys  # A bit is set for each pair of adjacent letters, to rule most word pairs out.


class _SpelledSide(NamedTuple):
    """A side of a shard and the `Spellings` of its distinct words, as a kernel takes them."""

    sentence_starts: Ints
    word_ids: Ints
    letters: Ints
    word_starts: Ints
    bigrams: Keys


@cache
def _transliterate(point: int) -> bytes:
    """A character in lower-case ASCII, without the apostrophes that stand for signs such as ь."""
    letter = chr(point)
    latin = anyascii(letter).lower().translate(_ALIKE)
    if letter.isalpha() and not letter.isascii():
        latin = latin.replace("'", "")
    return latin.encode()


class _FirstSounds(dict[int, str]):
    """A table for `str.translate` that fills itself as characters turn up."""

    def __missing__(self, point: int) -> str:
        return self.setdefault(point, _transliterate(point)[:1].decode() or chr(point))


_FIRST_SOUNDS = _FirstSounds()


def sounds(word: str) -> str:
    """Replace each letter by the first of its transliteration, so that positions stay the same."""
    return word.translate(_FIRST_SOUNDS)


def similarity(first: str, second: str) -> float:
    """How alike two words are, from 0 to 1. It is close to what `similar_cells` gives."""
    return Indel.normalized_similarity(sounds(first), sounds(second))


def spell(words: Labels) -> Spellings:
    """Spell each distinct word in one small alphabet, with doubled letters made single."""
    present = np.zeros(int(words.letters.max(initial=0)) + 1, np.bool_)
    present[words.letters] = True
    points = np.flatnonzero(present)
    latin = [_transliterate(point) for point in points.tolist()]
    lengths = np.zeros(len(present), np.int32)
    lengths[points] = [len(letters) for letters in latin]
    latin_letters = np.frombuffer(b"".join(latin), np.uint8)
    letters = np.empty(words.distinct * MAX_LETTERS, np.uint8)
    starts, bigrams = (
        np.zeros(words.distinct + 1, np.int32),
        np.zeros(words.distinct, np.uint64),
    )
    _spell(words.letters, latin_letters, starts_of(lengths), letters, starts, bigrams)
    return Spellings(letters[: starts[-1]].copy(), starts, bigrams)


@in_place_kernel
def signature_bit(first: int, second: int, multiplier: np.uint64) -> np.uint64:
    """The one bit of 64 that stands for a pair of letters, by multiplicative hashing."""
    hashed = np.uint64(first * _BIGRAM_BASE + second) * multiplier
    return np.uint64(1) << (hashed >> _TOP_SIX_BITS)


@in_place_kernel
def _spell(
    points: Ints, latin: Ints, latin_starts: Ints, letters: Ints, starts: Ints, bigrams: Keys
) -> None:
    """Fill the fields of `Spellings`, from the code `points` of words that end in line feeds.

    Code point p is transliterated as `latin[latin_starts[p]:latin_starts[p + 1]]`.
    """
    word, size, previous = 0, 0, 0
    for point in points:
        if point == _LINE_FEED:
            word, previous = word + 1, 0
            starts[word] = size
            continue
        for at in range(latin_starts[point], latin_starts[point + 1]):
            letter = latin[at]
            is_doubled = letter == previous and letter >= _FIRST_LETTER  # Doubled digits stay.
            if not is_doubled and size - starts[word] < MAX_LETTERS:
                bigrams[word] |= signature_bit(previous, letter, GOLDEN)
                letters[size] = previous = letter
                size += 1


@inner_step
def mark_letters(masks: Keys, letters: Ints, starts: Ints, word: int) -> int:
    """Set each letter's mask to the places where the word has it. Returns the word's length."""
    for letter in range(len(masks)):
        masks[letter] = 0
    for at in range(starts[word], starts[word + 1]):
        masks[letters[at]] |= np.uint64(1) << np.uint64(at - starts[word])
    return int(starts[word + 1] - starts[word])


@inner_step
def common_letters(masks: Keys, letters: Ints, begin: int, end: int) -> int:
    """The length of the longest subsequence that the marked word shares with `letters[begin:end]`.

    This is the bit-parallel algorithm: `state` holds a row of the usual table, with a zero bit
    wherever the row rises.
    """
    state = ~np.uint64(0)
    for at in range(np.uint64(begin), np.uint64(end)):
        matched = state & masks[letters[at]]
        state = (state + matched) | (state - matched)
    return int(count_bits(~state))


@inner_step
def _share_bigrams(bigrams: np.uint64, length: int, other: np.uint64, other_length: int) -> bool:
    """Whether two words share enough bigrams to be compared."""
    margin = _LETTERS_PER_BIGRAM // 2 if length > _SHORT_WORD else 0
    needed = max(max(length, other_length) + margin, 1)
    return bool(_LETTERS_PER_BIGRAM * count_bits(bigrams & other) >= needed)


@inner_step
def _drop_worst(j: Ints, scores: Floats, first: int, end: int, diagonal: float) -> None:
    """Remove the least similar of the cells `first:end`, and move the later ones down.

    Of equally similar cells, the one whose `j` is furthest from `diagonal` goes.
    """
    worst = first
    for cell in range(first + 1, end):
        is_further = abs(j[cell] - diagonal) > abs(j[worst] - diagonal)
        if scores[cell] < scores[worst] or (scores[cell] == scores[worst] and is_further):
            worst = cell
    for cell in range(worst, end - 1):
        j[cell], scores[cell] = j[cell + 1], scores[cell + 1]


@in_place_kernel
def _similar_cells(
    source: _SpelledSide,
    target: _SpelledSide,
    floor: float,
    scratch: tuple[Keys, Keys, Ints],
    out: CellArrays,
    scores: Floats,
) -> None:
    """Fill `out` and `scores` with what `similar_cells` returns."""
    src_starts, src_words, src_letters, src_word_starts, src_bigrams = source
    tgt_starts, tgt_words, tgt_letters, tgt_word_starts, tgt_bigrams = target
    (masks, bigrams, lengths), (starts, out_i, out_j), found = scratch, out, 0
    for pair in range(len(src_starts) - 1):
        others = tgt_words[tgt_starts[pair] : tgt_starts[pair + 1]]
        for j in range(len(others)):
            bigrams[j] = tgt_bigrams[others[j]]
            lengths[j] = tgt_word_starts[others[j] + 1] - tgt_word_starts[others[j]]
        rows = src_starts[pair + 1] - src_starts[pair]
        for i in range(rows):
            word = src_words[src_starts[pair] + i]
            length, signature = src_word_starts[word + 1] - src_word_starts[word], src_bigrams[word]
            first, is_marked = found, False
            for j in range(len(others)):
                if not _share_bigrams(signature, length, bigrams[j], lengths[j]):
                    continue
                if not is_marked:
                    mark_letters(masks, src_letters, src_word_starts, word)
                    is_marked = True
                begin = tgt_word_starts[others[j]]
                common = common_letters(masks, tgt_letters, begin, begin + lengths[j])
                score = 2 * common / (length + lengths[j])
                if score >= floor:
                    out_i[found], out_j[found], scores[found] = i, j, score
                    found += 1
                    if found - first > _MOST_CELLS:
                        diagonal = (i + 0.5) * len(others) / rows - 0.5
                        _drop_worst(out_j, scores, first, found, diagonal)
                        found -= 1
        starts[pair + 1] = found


def similar_cells(text: Bitext, floor: float) -> tuple[Cells, Floats]:
    """The cells whose words have a similarity of `floor` or more, and those similarities.

    Similarity is 2 × common letters / all letters. Words that share few bigrams are not compared.
    A source token keeps only its most similar cells and, among equals, those nearest the diagonal.
    """
    sides = []
    for side in text.sides:
        words = spell(side.words)
        sides.append(
            _SpelledSide(side.starts, side.words.ids, words.letters, words.starts, words.bigrams)
        )
    room, longest = _MOST_CELLS * text.source.size + 1, text.target.lengths.max(initial=0)
    starts, (i, j) = np.zeros(len(text) + 1, np.int32), np.empty((2, room), np.int16)
    scores, masks = np.empty(room, np.float32), np.zeros(ALPHABET_SIZE, np.uint64)
    scratch = masks, np.empty(longest, np.uint64), np.empty(longest, np.int32)
    _similar_cells(sides[0], sides[1], floor, scratch, (starts, i, j), scores)
    found = slice(starts[-1])
    return Cells(starts, i[found].copy(), j[found].copy()), scores[found].copy()
