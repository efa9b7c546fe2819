"""Phrase pairs that agree with the links (Och and Ney 2004): no link leaves them."""

import numpy as np

from somagent.corpus.columns import Ints, Keys
from somagent.corpus.compiled import kernel
from somagent.corpus.links import CellArrays
from somagent.methods.kernels.keys import scramble


@kernel
def consistent(
    src_starts: Ints, tgt_starts: Ints, links: CellArrays, longest: int, loose: bool
) -> Ints:
    """(pairs, 5): the sentence pair, and each side's begin and end, counted through the shard.
    Only `loose` pairs may have unlinked words at their edges."""
    found, size = np.empty((8 * src_starts[-1] + 64, 5), np.int32), 0
    for pair in range(len(src_starts) - 1):
        src, tgt = src_starts[pair], tgt_starts[pair]
        rows, columns = src_starts[pair + 1] - src, tgt_starts[pair + 1] - tgt
        low, high = reach(links, pair, rows, columns)
        for i in range(rows):
            first, last = columns, -1
            for end in range(i + 1, min(i + longest, rows) + 1):
                first, last = min(first, low[end - 1]), max(last, high[end - 1])
                if last - first >= longest:
                    break
                if last < 0 or not (loose or min(high[i], high[end - 1]) >= 0):
                    continue
                if not _stays_within(low[rows:], high[rows:], first, last, i, end):
                    continue
                begin = first
                while begin == first or (loose and begin >= 0 and high[rows + begin] < 0):
                    stop = last + 1
                    while stop - begin <= longest:
                        if size == len(found):
                            found = np.concatenate((found, np.empty_like(found)))
                        found[size, 0], found[size, 1], found[size, 2] = pair, src + i, src + end
                        found[size, 3], found[size, 4] = tgt + begin, tgt + stop
                        size += 1
                        if not loose or stop == columns or high[rows + stop] >= 0:
                            break
                        stop += 1
                    begin -= 1
    return found[:size].copy()


@kernel
def reach(links: CellArrays, pair: int, rows: int, columns: int) -> tuple[Ints, Ints]:
    """The first and the last partner of each source token, and then of each target token. The last
    is -1 where there is none."""
    low, high = np.full(rows + columns, rows + columns), np.full(rows + columns, -1)
    for row in range(links[0][pair], links[0][pair + 1]):
        i, j = np.int64(links[1][row]), np.int64(links[2][row])
        low[i], high[i] = min(low[i], j), max(high[i], j)
        low[rows + j], high[rows + j] = min(low[rows + j], i), max(high[rows + j], i)
    return low, high


@kernel
def _stays_within(low: Ints, high: Ints, first: int, last: int, begin: int, end: int) -> bool:
    outside = False
    for j in range(first, last + 1):
        outside |= low[j] < begin or high[j] >= end
    return not outside


@kernel
def extended(key: np.uint64, word: int | np.uint64) -> np.uint64:
    """The key of a sequence that is one word longer. That of the empty sequence is 0."""
    return scramble(key * np.uint64(0x9E3779B97F4A7C15) + np.uint64(word) + np.uint64(1))


@kernel
def span_keys(words: Ints | Keys, begins: Ints, ends: Ints) -> Keys:
    keys = np.zeros(len(begins), np.uint64)
    for n in range(len(begins)):
        for at in range(begins[n], ends[n]):
            keys[n] = extended(keys[n], words[at])
    return keys
