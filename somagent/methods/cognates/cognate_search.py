"""For each word of one list, the most alike words of another, without comparing all the letters.

Bit signatures of letter pairs rank the whole list at a few instructions a word; only the best
thousand or so are then compared letter by letter.
"""

from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Floats, Ints, Keys
from somagent.corpus.compiled import kernel
from somagent.corpus.text import Labels
from somagent.methods.cognates.spelling import common_letters, mark_letters, spell
from somagent.methods.kernels.simd import count_bits

_COMPARED = 1200
_SAMPLE_STEP = 16  # every so many words estimate the cut


class Index(NamedTuple):
    letters: Ints
    starts: Ints
    adjacent: Keys  # a bit for each pair of adjacent letters
    apart: Keys  # and for each pair with a letter between them


def index(words: list[str]) -> Index:
    spelled = spell(Labels(tuple(words), np.zeros(0, np.int32)))
    return Index(
        spelled.letters, spelled.starts, spelled.bigrams, _apart(spelled.letters, spelled.starts)
    )


@kernel
def _apart(letters: Ints, starts: Ints) -> Keys:
    bits = np.zeros(len(starts) - 1, np.uint64)
    for word in range(len(bits)):
        for at in range(starts[word], starts[word + 1] + 1):
            before = letters[at - 2] if at - 2 >= starts[word] else at - starts[word]
            pair = np.uint64(before * 131 + (letters[at] if at < starts[word + 1] else 0) + 1)
            bits[word] |= np.uint64(1) << (pair * np.uint64(0xD6E8FEB86659FD93) >> np.uint64(58))
    return bits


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
    """(source words `words[0]:words[1]`, size) target words, padded with -1.

    A source word has two `spellings`. It is compared with the target words in its row of `windows`
    (first, end) that are in the same block. `bonuses` are one for each target word, and a
    level for each source and each target word: a difference in level counts against a pair.
    """
    found = np.full((words[1] - words[0], size), -1, np.int32)
    adjacent, apart, block = target.adjacent, target.apart, blocks[1]
    weight = np.array(
        [count_bits(adjacent[n]) + count_bits(apart[n]) for n in range(len(block))], np.uint8
    )
    promise, masks = np.zeros(len(block) + 8, np.uint8), np.zeros((2, 128), np.uint64)
    chosen, best = np.empty(len(block) + 8, np.int32), np.empty(size, np.float32)
    for word in range(words[0], words[1]):
        first, end, own_block = (
            np.uint64(windows[word, 0]),
            np.uint64(windows[word, 1]),
            blocks[0][word],
        )
        near = spellings[0].adjacent[word] | spellings[1].adjacent[word]
        far = spellings[0].apart[word] | spellings[1].apart[word]
        for n in range(first, end):
            shared = count_bits(near & adjacent[n]) + count_bits(far & apart[n])
            promise[n] = min(max(3 * shared + 40 - weight[n], 1), 127) * (block[n] == own_block)
        tally = np.zeros(128, np.int32)
        for n in range(first, end, _SAMPLE_STEP):
            tally[promise[n]] += _SAMPLE_STEP
        cut, above = 127, 0
        while cut > 1 and above + tally[cut] // 2 < _COMPARED:
            cut, above = cut - 1, above + tally[cut]
        count = np.uint64(0)
        for n in range(first, end):
            chosen[count] = n
            count += np.uint64(promise[n] >= cut)

        lengths = [
            mark_letters(masks[n], spellings[n].letters, spellings[n].starts, word)
            for n in range(2)
        ]
        own, other = masks[0], masks[1]
        differ = not np.array_equal(own, other)
        best[:], row = -1, found[word - words[0]]
        for candidate in chosen[:count]:
            begin, stop = target.starts[candidate], target.starts[candidate + 1]
            score = (
                2
                * common_letters(own, target.letters, begin, stop)
                / (lengths[0] + stop - begin + 1e-9)
            )
            if differ:
                score = max(
                    score,
                    2
                    * common_letters(other, target.letters, begin, stop)
                    / (lengths[1] + stop - begin + 1e-9),
                )
            score += bonuses[0][candidate] - abs(bonuses[1][word] - bonuses[2][candidate])
            if score > best[size - 1]:
                at = size - 1
                while at and best[at - 1] < score:
                    best[at], row[at], at = best[at - 1], row[at - 1], at - 1
                best[at], row[at] = score, candidate
    return found
