"""64-bit keys for words and combinations of words. Models hold keys, so shards need no shared
vocabulary. Saved runs depend on these exact values."""

from collections.abc import Sequence

import numpy as np

from somagent.corpus.columns import Array, Ints, Keys
from somagent.corpus.compiled import in_place_kernel
from somagent.corpus.text import Labels, code_points

GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # Fibonacci hashing multiplies by 2^64 / golden ratio.
_WHOLE = 1 << 30  # No word is this long, so a prefix of this length is the whole word.
_LINE_FEED = ord("\n")


@in_place_kernel
def scramble(key: np.uint64) -> np.uint64:
    """Mix the bits of a key with the SplitMix64 finaliser."""
    key = (key ^ key >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    key = (key ^ key >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return key ^ key >> np.uint64(31)


def _hash_lines(letters: Ints, lines: int, length: int) -> Keys:
    """Hash the first `length` letters of each line, or its last ones if `length` is negative."""
    _write_line_keys(letters, length, keys := np.empty(lines, np.uint64))
    return keys


@in_place_kernel
def _write_line_keys(letters: Ints, length: int, keys: Keys) -> None:
    """`keys` first holds the ends of the lines, which are found with no branch to mispredict."""
    line = np.uint64(0)
    for at in range(len(letters)):
        if line < np.uint64(len(keys)):
            keys[line] = at
            line += np.uint64(letters[at] == _LINE_FEED)
    begin = 0
    for n in range(np.int64(line)):
        key, end = GOLDEN, int(np.int64(keys[n]))
        first = max(begin, end + length) if length < 0 else begin
        for place in range(np.uint64(first), np.uint64(min(end, first + abs(length)))):
            key = (key ^ np.uint64(letters[place])) * GOLDEN
            key ^= key >> np.uint64(32)
        keys[n], begin = scramble(key), end + 1


@in_place_kernel
def _mix_in(keys: Keys, others: Keys) -> None:
    for n in range(len(keys)):
        keys[n] = scramble(keys[n] * GOLDEN + others[n] + np.uint64(1))


def name_keys(labels: Labels, length: int = _WHOLE) -> Keys:
    """A key for each folded name, or for its first `length` letters (last, if negative)."""
    return _hash_lines(labels.letters, labels.distinct, length)


def token_keys(labels: Labels, length: int = _WHOLE) -> Keys:
    """For each token, the key that `name_keys` gives its name."""
    return name_keys(labels, length)[labels.ids]


def string_keys(strings: Sequence[str]) -> Keys:
    """A key for each string as it stands, unfolded."""
    return _hash_lines(code_points("\n".join((*strings, ""))), len(strings), _WHOLE)


def combine(first: Array, *others: Array | int) -> Keys:
    """One key for each row of several columns of keys or small integers; order matters."""
    keys = np.array(first, np.uint64)
    for other in others:
        _mix_in(keys, np.full(len(keys), other).astype(np.uint64))
    return keys
