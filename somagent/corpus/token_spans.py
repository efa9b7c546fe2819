"""The tokeniser's compiled loops, which run on many shards at once since they need no GIL.

They work on a shard's segments as one array of code points, with line feeds between them.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Flags, Ints, Keys
from somagent.corpus.compiled import in_place_kernel, inner_step
from somagent.corpus.text import Labels

THAI = "\u0e00"  # All scripts below it in Unicode use spaces.
_OTHER, _SPACE, _LETTER, _MARK, _STOP, _HYPHEN = range(6)  # These are the classes of characters.
_MARKS = ',;:!?()[]"«»„“”‚‘¿¡'  # At either end of a word, each of these is always a token.
_LAST_SPACE = 0x3000  # Unicode has no white space above this.
_LINE_FEED = ord("\n")
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # This odd number hashes a token, a letter at a time.
_HALF_BITS = np.uint64(32)


class Tokens(NamedTuple):
    """Tokens, by their places among the code points."""

    begins: Ints
    ends: Ints
    words: Ints  # Each token is a part of this word, counted through the shard by white space.


@cache
def _classes() -> Ints:
    """The class of each code point. The last entry stands for all higher ones."""
    characters = list(map(chr, range(_LAST_SPACE + 2)))
    classes = np.full(len(characters), _OTHER, np.uint8)
    classes[np.flatnonzero(list(map(str.isalpha, characters[: ord(THAI)])))] = _LETTER
    classes[np.flatnonzero(list(map(str.isspace, characters)))] = _SPACE
    classes[ord("0") : ord("9") + 1] = _LETTER  # Within a word, a digit is as good as a letter.
    classes[list(map(ord, _MARKS))] = _MARK
    classes[ord(".")], classes[ord("-")] = _STOP, _HYPHEN
    return classes


def find_tokens(points: Ints, cuts: Flags) -> Tokens:
    """Split at white space, as `str.split()` does, and before each character that `cuts` flags."""
    room = np.empty((3, len(points) // 2 + np.count_nonzero(cuts) + 1), np.int32)
    return Tokens(*room[:, : _find_tokens(points, _classes(), cuts, room)])


def cut_plain_words(points: Ints, words: Tokens, cuts: Flags) -> Flags:
    """Cut the punctuation off the words that are plain, and return which those are.

    The tokeniser's pattern would cut them in the same places, but it is far slower.
    """
    is_plain = np.empty(len(words.begins), np.bool_)
    _cut_plain_words(points, _classes(), words.begins, words.ends, cuts, is_plain)
    return is_plain


def labels_of(points: Ints, begins: Ints, ends: Ints) -> Labels:
    """The strings at these places, as `Labels.of` would give them."""
    ids, firsts = np.empty(len(begins), np.int32), np.empty(len(begins), np.int32)
    slots = np.empty(1 << (3 * len(begins) // 2).bit_length(), np.uint64)
    lines = np.empty(len(points) + len(begins), np.uint32)
    size = _intern(points, begins, ends, slots, ids, firsts, lines)
    return Labels.of_points(lines[:size].copy(), ids)


@inner_step
def _class_at(points: Ints, classes: Ints, at: int | np.int64) -> int:
    return int(classes[min(np.uint64(points[np.uint64(at)]), np.uint64(len(classes) - 1))])


@in_place_kernel
def _find_tokens(points: Ints, classes: Ints, cuts: Flags, out: Ints) -> int:
    """Write the fields of `Tokens` to the rows of `out`, and return the number of tokens."""
    at, found, word = 0, 0, -1
    while at < len(points):
        if _class_at(points, classes, at) == _SPACE:
            at += 1
            continue
        word += found == 0 or out[1, found - 1] < at
        out[0, found], out[2, found] = at, word
        at += 1
        while at < len(points) and _class_at(points, classes, at) != _SPACE and not cuts[at]:
            at += 1
        out[1, found] = at
        found += 1
    return found


@in_place_kernel
def _cut_plain_words(
    points: Ints, classes: Ints, begins: Ints, ends: Ints, cuts: Flags, is_plain: Flags
) -> None:
    """A plain word is marks, then letters with single hyphens between them, and then marks with at
    most one full stop."""
    for word in range(len(begins)):
        first, end = np.int64(begins[word]), np.int64(ends[word])
        while first < end and _class_at(points, classes, first) == _MARK:
            first += 1
        after = first
        while after < end and _class_at(points, classes, after) == _LETTER:
            after += 1
            if after + 1 < end and _class_at(points, classes, after) == _HYPHEN:
                after += _class_at(points, classes, after + 1) == _LETTER
        marks = stops = 0
        for at in range(after, end):
            marks += _class_at(points, classes, at) == _MARK
            stops += _class_at(points, classes, at) == _STOP
        is_plain[word] = stops <= 1 and marks + stops == end - after
        if is_plain[word]:
            for at in range(begins[word] + 1, min(first + 1, end)):
                cuts[at] = True
            for at in range(after, end):
                cuts[at] = True


@in_place_kernel
def _intern(
    points: Ints, begins: Ints, ends: Ints, slots: Keys, ids: Ints, firsts: Ints, lines: Ints
) -> int:
    """Give each token the id of its string, and write each new string as a line. Return their size.

    `slots` is a hash table. A slot holds the high half of a hash, and in its low half an id plus 1.
    `firsts` notes each string's first token.
    """
    for slot in range(len(slots)):  # Here, unlike in `np.zeros`, no GIL is held.
        slots[slot] = 0
    mask, distinct, size = np.uint64(len(slots) - 1), 0, 0
    for token in range(len(begins)):
        letters, key = points[begins[token] : ends[token]], np.uint64(0)
        for n in range(len(letters)):
            key = (key + np.uint64(letters[n])) * _MULTIPLIER
        high = key >> _HALF_BITS
        at = high & mask
        while slots[at]:
            known = np.int64(np.uint32(slots[at])) - 1
            first = firsts[known]
            if slots[at] >> _HALF_BITS == high and _same(
                letters, points[begins[first] : ends[first]]
            ):
                ids[token] = known
                break
            at = (at + np.uint64(1)) & mask
        else:
            ids[token], firsts[distinct] = distinct, token
            distinct += 1
            slots[at] = high << _HALF_BITS | np.uint64(distinct)
            for n in range(len(letters)):
                lines[size + n] = letters[n]
            lines[size + len(letters)] = _LINE_FEED
            size += len(letters) + 1
    return size


@inner_step
def _same(first: Ints, second: Ints) -> bool:
    differences = len(first) ^ len(second)
    for n in range(min(len(first), len(second))):
        differences |= first[n] ^ second[n]
    return differences == 0
