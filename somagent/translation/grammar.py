"""Synchronous rules with one or two gaps: learning them, and finding where they apply.

As in Chiang (2007), a rule is a phrase pair of up to ten words less one or two smaller pairs. Its
source side has at most five symbols, a linked word, and no gaps side by side.
"""

from dataclasses import dataclass

import numpy as np

from somagent.corpus.aligned import Aligned, Runs, Sentences
from somagent.corpus.columns import Columns, Ints, Keys
from somagent.corpus.compiled import kernel
from somagent.corpus.trees import Trees
from somagent.methods.kernels.keys import string_keys
from somagent.methods.phrases import phrase_scores
from somagent.methods.phrases.phrase_pairs import consistent, extended
from somagent.translation.labels import label_spans
from somagent.translation.options import Options
from somagent.translation.tables import RuleTable, best_rows

SPAN, _SYMBOLS = 10, 5
_LEAST_SEEN = 2  # nearly all rules occur once, and add nothing to the phrase pairs
_SMALL = 2000  # pairs; a smaller corpus keeps them
_GAP = np.uint64(0x5851F42D4C957F2D)  # the key of a gap; on the target side, the second is one more


@dataclass(frozen=True, eq=False)
class Grammar(Columns):
    rules: RuleTable
    prefixes: Keys  # of the source sides, ascending: the dotted rules of CKY+

    def options(self, text: Sentences, words: Keys) -> Options:
        spans, keys = _match(self.prefixes, text.starts, words)
        return self.rules.options(spans, self.rules.find(keys), shared=True)


def learn(corpus: Aligned, trees: Trees, limit: int) -> Grammar:
    """`trees` are the target's."""
    starts, pairs = (corpus.source.starts, corpus.target.starts), len(corpus.source)
    spans = consistent(*starts, corpus.links.arrays, SPAN, False)
    source = string_keys(corpus.source.words.names)[corpus.source.words.ids]
    found = _extract(spans, corpus.link_starts)  # (rules, 3): the pair and its gaps; -1 for none
    target = corpus.target.words.ids
    keys = [_keys(found, spans, source, 1), _keys(found, spans, target.astype(np.uint64), 3)]
    kept = phrase_scores.occurrences(keys[0] + keys[1]) >= (_LEAST_SEEN if pairs > _SMALL else 1)
    totals = [phrase_scores.occurrences(own)[kept] for own in keys[::-1]]
    found, keys = found[kept], [own[kept] for own in keys]
    of_spans = np.pad(
        phrase_scores.lexical_weights(phrase_scores.lexicon(corpus), spans), [(0, 1), (0, 0)]
    )
    weights = of_spans[found[:, 0]] - of_spans[found[:, 1]] - of_spans[found[:, 2]]
    scored = phrase_scores.score(keys[0], keys[1], weights, totals)

    labels, shifts = np.append(label_spans(trees, starts[1], spans), 0), np.array([32, 16, 0])
    packed = sum(labels[own].astype(np.int64) << n for own, n in zip(found.T, shifts, strict=True))
    usual, share = phrase_scores.commonest(scored.row_of, np.asarray(packed), len(scored.example))
    rules, rows = found[scored.example], best_rows(keys[0], scored, limit)
    two = rules[:, 2] >= 0
    inverted = two & (spans[rules[:, 2], 3] < spans[rules[:, 1], 3])
    values = {"gaps": 1 + two, "inverted": inverted, "labelling": np.log(share)}
    symbols, labels = _symbols(rules[rows], spans, target), usual[:, None] >> shifts & 0xFFFF
    table = RuleTable.of(keys[0], scored, rows, symbols, values, labels=labels)
    return Grammar(table, np.unique(_prefixes(rules[rows[table.starts[:-1]]], spans, source)))


@kernel
def _extract(spans: Ints, linked: Ints) -> Ints:
    """`spans` ascend by their source's begin and end; `linked` counts the links before a token."""
    found, size, low = np.empty((40 * len(spans) + 4096, 3), np.int32), 0, 0
    inner = np.empty(SPAN * SPAN, np.int32)
    for outer in range(len(spans)):
        begin, end, count = spans[outer, 1], spans[outer, 2], 0
        while spans[low, 1] < begin:
            low += 1
        for n in range(low, len(spans)):
            if spans[n, 1] >= end:
                break
            if spans[n, 2] <= end and n != outer:
                inner[count] = n
                count += 1
        if size + count * count > len(found):
            found = np.concatenate((found, np.empty_like(found)))
        for a in range(count):
            left, right = spans[inner[a], 1], spans[inner[a], 2]
            symbols = end - begin - (right - left) + 1
            links = linked[end] - linked[begin] - (linked[right] - linked[left])
            if symbols <= _SYMBOLS:
                found[size, 0], found[size, 1], found[size, 2] = outer, inner[a], -1
                size += 1
            for b in inner[a + 1 : count]:
                width, lost = spans[b, 2] - spans[b, 1], linked[spans[b, 2]] - linked[spans[b, 1]]
                if spans[b, 1] > right and symbols - width + 1 <= _SYMBOLS and links > lost:
                    found[size, 0], found[size, 1], found[size, 2] = outer, inner[a], b
                    size += 1
    return found[:size]


@kernel
def _walk(rules: Ints, n: int, spans: Ints, column: int, out: Ints) -> int:
    """Writes one side of a rule as tokens, and -1 and -2 for its gaps. Returns their number."""
    at, count = spans[rules[n, 0], column], 0
    while at < spans[rules[n, 0], column + 1]:
        out[count], following = at, at + 1
        for gap in range(1, 3):
            if rules[n, gap] >= 0 and spans[rules[n, gap], column] == at:
                out[count], following = -gap, spans[rules[n, gap], column + 1]
        at, count = following, count + 1
    return count


@kernel
def _keys(rules: Ints, spans: Ints, words: Keys, column: int) -> Keys:
    keys, symbols = np.zeros(len(rules), np.uint64), np.empty(SPAN, np.int64)
    for n in range(len(rules)):
        for at in range(_walk(rules, n, spans, column, symbols)):
            gap = _GAP + np.uint64(symbols[at] == -2 and column == 3)
            keys[n] = extended(keys[n], words[symbols[at]] if symbols[at] >= 0 else gap)
    return keys


@kernel
def _prefixes(rules: Ints, spans: Ints, words: Keys) -> Keys:
    keys, symbols, size = np.empty(_SYMBOLS * len(rules), np.uint64), np.empty(SPAN, np.int64), 0
    for n in range(len(rules)):
        key = np.uint64(0)
        for at in range(_walk(rules, n, spans, 1, symbols)):
            key = extended(key, words[symbols[at]] if symbols[at] >= 0 else _GAP)
            keys[size] = key
            size += 1
    return keys[:size]


@kernel
def _symbols(rules: Ints, spans: Ints, words: Ints) -> Runs:
    starts, found = np.zeros(len(rules) + 1, np.int32), np.empty(SPAN * len(rules), np.int32)
    symbols = np.empty(SPAN, np.int64)
    for n in range(len(rules)):
        count = _walk(rules, n, spans, 3, symbols)
        for at in range(count):
            found[starts[n] + at] = words[symbols[at]] if symbols[at] >= 0 else symbols[at]
        starts[n + 1] = starts[n] + count
    return starts, found[: starts[-1]].copy()


@kernel
def _match(prefixes: Keys, starts: Ints, words: Keys) -> tuple[Ints, Keys]:
    """The dotted rules of each sentence that have a gap and a word, with their keys. Each is a
    shorter one, extended by the next word or by a gap of any width, while some rule begins so."""
    found, keys = [(0, 0, 0, 0, 0, 0, 0)][:0], [np.uint64(0)][:0]
    for sentence in range(len(starts) - 1):
        first, length = starts[sentence], starts[sentence + 1] - starts[sentence]
        for begin in range(length):
            dotted, limit = [(np.uint64(0), begin, 0, 0, 0, 0)], min(begin + SPAN, length)
            while dotted:
                key, dot, a, b, c, d = dotted.pop()
                if b and dot - begin > b - a:
                    found.append((sentence, begin, dot, a, b, c, d))
                    keys.append(key)
                if dot == limit:
                    continue
                longer = extended(key, words[first + dot])
                if _has(prefixes, longer):
                    dotted.append((longer, dot + 1, a, b, c, d))
                longer = extended(key, _GAP)
                if not d and (not b or b < dot) and _has(prefixes, longer):
                    for end in range(dot + 1, limit + 1):
                        dotted.append(
                            (longer, end, a, b, dot, end) if b else (longer, end, dot, end, 0, 0)
                        )
    spans = np.empty((len(found), 7), np.int32)
    for n, span in enumerate(found):
        for column in range(7):
            spans[n, column] = span[column]
    return spans, np.array(keys, np.uint64)


@kernel
def _has(keys: Keys, key: np.uint64) -> bool:
    at = np.searchsorted(keys, key)
    return bool(at < len(keys) and keys[at] == key)
