"""Phrase pairs that agree with the links (Och and Ney 2004): no link leaves them."""

import numpy as np

from somagent.corpus.columns import Ints, Keys
from somagent.corpus.compiled import inlined, kernel
from somagent.corpus.links import CellArrays
from somagent.methods.kernels.keys import GOLDEN, scramble

# These are the columns of an array of spans. Tokens are counted through the shard.
PAIR, SRC_BEGIN, SRC_END, TGT_BEGIN, TGT_END = range(5)
_SPANS_PER_TOKEN = 8  # There is room for this many at first, and it doubles when it runs out.


@kernel
def consistent(
    src_starts: Ints, tgt_starts: Ints, links: CellArrays, longest: int, loose: bool
) -> Ints:
    """The phrase pairs with up to `longest` tokens a side, as rows of spans (see `PAIR`).

    Only with `loose` may they have unlinked words at their edges.
    """
    spans = np.empty((_SPANS_PER_TOKEN * (src_starts[-1] + 1), TGT_END + 1), np.int32)
    found = 0
    for pair in range(len(src_starts) - 1):
        src, tgt = src_starts[pair], tgt_starts[pair]
        rows, columns = src_starts[pair + 1] - src, tgt_starts[pair + 1] - tgt
        first_j, last_j, first_i, last_i = _partners(links, pair, rows, columns)
        for begin in range(rows):
            first, last = columns, -1  # The links of the source phrase reach these target tokens.
            for end in range(begin + 1, min(begin + longest, rows) + 1):
                first, last = min(first, first_j[end - 1]), max(last, last_j[end - 1])
                if last - first >= longest:
                    break
                has_unlinked_edge = last_j[begin] < 0 or last_j[end - 1] < 0
                if last < 0 or (has_unlinked_edge and not loose):
                    continue
                if not _links_stay_within(first_i, last_i, first, last, begin, end):
                    continue
                earliest, latest = first, last
                if loose:
                    earliest, latest = _widen_over_unlinked(last_i, first, last, longest)
                for tgt_begin in range(first, earliest - 1, -1):
                    for tgt_end in range(last + 1, min(latest + 1, tgt_begin + longest) + 1):
                        if found == len(spans):
                            spans = np.concatenate((spans, np.empty_like(spans)))
                        spans[found, PAIR] = pair
                        spans[found, SRC_BEGIN], spans[found, SRC_END] = src + begin, src + end
                        spans[found, TGT_BEGIN] = tgt + tgt_begin
                        spans[found, TGT_END] = tgt + tgt_end
                        found += 1
    return spans[:found].copy()


@kernel
def _partners(
    links: CellArrays, pair: int, rows: int, columns: int
) -> tuple[Ints, Ints, Ints, Ints]:
    """The first and the last partner of each source token, and then those of each target token.

    An unlinked token's first is past the end of either side, and its last is -1.
    """
    starts, link_i, link_j = links
    first_j, last_j = np.full(rows, rows + columns), np.full(rows, -1)
    first_i, last_i = np.full(columns, rows + columns), np.full(columns, -1)
    for link in range(starts[pair], starts[pair + 1]):
        i, j = np.int64(link_i[link]), np.int64(link_j[link])
        first_j[i], last_j[i] = min(first_j[i], j), max(last_j[i], j)
        first_i[j], last_i[j] = min(first_i[j], i), max(last_i[j], i)
    return first_j, last_j, first_i, last_i


@kernel
def _links_stay_within(
    first_i: Ints, last_i: Ints, first: int, last: int, begin: int, end: int
) -> bool:
    """Whether the target tokens `first` to `last` link only to the source tokens `begin:end`."""
    outside = False
    for j in range(first, last + 1):
        outside |= first_i[j] < begin or last_i[j] >= end
    return not outside


@inlined
def _widen_over_unlinked(last_i: Ints, first: int, last: int, longest: int) -> tuple[int, int]:
    """How far each end of a target phrase can move out over unlinked tokens, within `longest`."""
    earliest, latest = first, last
    while earliest > max(0, last + 1 - longest) and last_i[earliest - 1] < 0:
        earliest -= 1
    while latest + 1 < min(len(last_i), first + longest) and last_i[latest + 1] < 0:
        latest += 1
    return earliest, latest


@kernel
def extended(key: np.uint64, word: int | np.uint64) -> np.uint64:
    """The key of a sequence that is one word longer. That of the empty sequence is 0."""
    return scramble(key * GOLDEN + np.uint64(word) + np.uint64(1))


@kernel
def span_keys(words: Ints | Keys, begins: Ints, ends: Ints) -> Keys:
    """The key of each sequence `words[begins[n]:ends[n]]`."""
    keys = np.zeros(len(begins), np.uint64)
    for n in range(len(begins)):
        for at in range(begins[n], ends[n]):
            keys[n] = extended(keys[n], words[at])
    return keys
