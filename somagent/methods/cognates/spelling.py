"""Spelling similarity across scripts: words are transliterated, then compared by their longest
common subsequence."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from anyascii import anyascii
from rapidfuzz.distance import Indel

from somagent.corpus.columns import Columns, Floats, Ints, Keys, starts_of
from somagent.corpus.compiled import inlined, kernel, most_cells
from somagent.corpus.links import Cells
from somagent.corpus.text import Bitext, Labels
from somagent.methods.kernels.simd import count_bits

MAX_LETTERS = 60  # that are compared; a word must fit the bits of one integer
# Letters that the Latin orthographies and transliterations use for the same sound.
_ALIKE = str.maketrans("kqyjwz", "cciivs")
_LINE_FEED = 10


@dataclass(frozen=True, eq=False)
class Spellings(Columns):
    """Transliterated words."""

    letters: Ints  # uint8
    starts: Ints
    bigrams: Keys  # a bit for each pair of adjacent letters, to rule most word pairs out at once


@cache
def _transliterate(point: int) -> bytes:
    letter = chr(point)
    latin = anyascii(letter).lower().translate(_ALIKE)
    return (latin if point < 128 or not letter.isalpha() else latin.replace("'", "")).encode()


class _FirstSounds(dict[int, str]):
    def __missing__(self, point: int) -> str:
        return self.setdefault(point, _transliterate(point)[:1].decode() or chr(point))


_FIRST_SOUNDS = _FirstSounds()


def sounds(word: str) -> str:
    """Each letter as the first of its transliteration, so that places in the word stay the same."""
    return word.translate(_FIRST_SOUNDS)


def similarity(first: str, second: str) -> float:
    """For a single pair of words; close to what `similar_cells` gives."""
    return Indel.normalized_similarity(sounds(first), sounds(second))


def spell(words: Labels) -> Spellings:
    """Spell each distinct word in one small alphabet, with doubled letters made single."""
    present = np.zeros(int(words.letters.max(initial=0)) + 1, np.bool_)
    present[words.letters] = True
    points = np.flatnonzero(present)
    latin = [_transliterate(point) for point in points.tolist()]
    lengths = np.zeros(len(present), np.int32)
    lengths[points] = [len(letters) for letters in latin]
    alphabet = np.frombuffer(b"".join(latin), np.uint8)
    return Spellings(*_spell(words.letters, len(words.names), alphabet, starts_of(lengths)))


@kernel
def _spell(points: Ints, words: int, alphabet: Ints, where: Ints) -> tuple[Ints, Ints, Keys]:
    letters = np.empty(words * MAX_LETTERS, np.uint8)
    starts, bigrams = np.zeros(words + 1, np.int32), np.zeros(words, np.uint64)
    word, size, last = 0, 0, 0
    for point in points:
        if point == _LINE_FEED:
            word, last = word + 1, 0
            starts[word] = size
            continue
        for at in range(where[point], where[point + 1]):
            letter = alphabet[at]
            if (letter != last or letter < ord("a")) and size - starts[word] < MAX_LETTERS:
                bit = np.uint64(last * 131 + letter) * np.uint64(0x9E3779B97F4A7C15)
                bigrams[word] |= np.uint64(1) << (bit >> np.uint64(58))
                letters[size] = last = letter
                size += 1
    return letters[:size].copy(), starts, bigrams


@inlined
def mark_letters(masks: Keys, letters: Ints, starts: Ints, word: int) -> int:
    """Set each letter's mask to the places where the word has it. Returns the word's length."""
    masks[:] = 0
    for at in range(starts[word], starts[word + 1]):
        masks[letters[at]] |= np.uint64(1) << np.uint64(at - starts[word])
    return int(starts[word + 1] - starts[word])


@inlined
def common_letters(masks: Keys, letters: Ints, begin: int, end: int) -> int:
    """The longest subsequence that the marked word shares with another, bit-parallel."""
    state = ~np.uint64(0)
    for at in range(np.uint64(begin), np.uint64(end)):
        matched = state & masks[letters[at]]
        state = (state + matched) | (state - matched)
    return int(count_bits(~state))


@kernel
def _similar_cells(
    source: tuple[Ints, Ints, Ints, Ints, Keys],
    target: tuple[Ints, Ints, Ints, Ints, Keys],
    floor: float,
) -> tuple[Ints, Ints, Ints, Floats]:
    src_starts, src_words, src_letters, src_where, src_bigrams = source
    tgt_starts, tgt_words, tgt_letters, tgt_where, tgt_bigrams = target
    room = most_cells(src_starts, tgt_starts)
    out_i, out_j = np.empty(room, np.int16), np.empty(room, np.int16)
    scores, starts = np.empty(room, np.float32), np.zeros(len(src_starts), np.int32)
    masks = np.zeros(128, np.uint64)
    found = 0
    for pair in range(len(src_starts) - 1):
        others = tgt_words[tgt_starts[pair] : tgt_starts[pair + 1]]
        bigrams = tgt_bigrams[others]
        lengths = tgt_where[others + 1] - tgt_where[others]
        shortlist = np.empty(len(others), np.int32)
        for i in range(src_starts[pair + 1] - src_starts[pair]):
            word = src_words[src_starts[pair] + i]
            length = src_where[word + 1] - src_where[word]
            listed = 0
            for j in range(len(others)):
                shared = count_bits(src_bigrams[word] & bigrams[j])
                shortlist[listed] = j
                listed += (shared > 0) & (4 * shared >= max(length, lengths[j]) + 2 * (length > 2))
            if listed:
                mark_letters(masks, src_letters, src_where, word)
            for j in shortlist[:listed]:
                common = common_letters(
                    masks, tgt_letters, tgt_where[others[j]], tgt_where[others[j] + 1]
                )
                score = 2 * common / (length + lengths[j])
                if score >= floor:
                    out_i[found], out_j[found], scores[found] = i, j, score
                    found += 1
        starts[pair + 1] = found
    return starts, out_i[:found].copy(), out_j[:found].copy(), scores[:found].copy()


def similar_cells(text: Bitext, floor: float) -> tuple[Cells, Floats]:
    """The cells whose words have 2 × common letters / all letters of `floor` or more."""
    sides = []
    for side in text.sides:
        spelled = spell(side.words)
        sides.append(
            (side.starts, side.words.ids, spelled.letters, spelled.starts, spelled.bigrams)
        )
    starts, i, j, scores = _similar_cells(sides[0], sides[1], floor)
    return Cells(starts, i, j), scores
