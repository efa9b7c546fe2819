"""Synchronous rules with one or two gaps: learning them, and finding where they apply.

As in Chiang (2007), a rule is a phrase pair of up to ten words less one or two smaller pairs. Its
source side has at most five symbols, a linked word, and no gaps side by side. While it is learned,
a rule is a row of three phrase pairs: the whole, and its gaps. An absent second gap is -1.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from somagent.corpus.aligned import Aligned, Runs, Sentences
from somagent.corpus.columns import Columns, Floats, Ints, Keys
from somagent.corpus.compiled import inner_step, kernel
from somagent.corpus.trees import Trees
from somagent.methods.kernels.keys import string_keys
from somagent.methods.phrases import phrase_scores
from somagent.methods.phrases.phrase_pairs import (
    SRC_BEGIN,
    SRC_END,
    TGT_BEGIN,
    consistent,
    extended,
)
from somagent.translation.labels import label_spans
from somagent.translation.options import BEGIN, END, FIRST_GAP, GROUP, SECOND_GAP, SENTENCE, Options
from somagent.translation.tables import RuleTable, best_rows

_WIDEST_SPAN, _MOST_SYMBOLS = 10, 5
_LEAST_SEEN = 2  # nearly all rules occur once, and those add nothing to the phrase pairs
_SMALL_CORPUS = 2000  # up to this many sentence pairs, rules that occur once are kept too
_RULES_PER_PHRASE = 40  # a first guess at the room that they need
_SPARE_RULES = 4096  # more than one phrase pair can give, so doubling the room once is enough
_GAP_KEY = np.uint64(0x5851F42D4C957F2D)  # arbitrary; a target side's second gap has the next one
_LABEL_SHIFTS, _LABEL_MASK = np.array([32, 16, 0]), 0xFFFF  # a rule's three labels in one number


@dataclass(frozen=True, eq=False)
class Grammar(Columns):
    """The rules with gaps. Those without are in the phrase table."""

    rules: RuleTable
    prefixes: Keys  # of the source sides, ascending: the dotted rules of CKY+

    def options(self, text: Sentences, words: Keys) -> Options:
        """Find the rules that apply to a text, whose tokens have the keys `words`."""
        spans, keys = _match(self.prefixes, text.starts, words)
        return self.rules.options(spans, self.rules.find(keys), shared=True)


def learn(corpus: Aligned, trees: Trees, limit: int) -> Grammar:
    """Extract and score the rules, and label them by the target's `trees`.

    Each source side keeps its `limit` best rules.
    """
    target_starts, target = corpus.target.starts, corpus.target.words.ids
    source = string_keys(corpus.source.words.names)[corpus.source.words.ids]
    spans = consistent(
        corpus.source.starts, target_starts, corpus.links.arrays, _WIDEST_SPAN, loose=False
    )
    rules = _extract(spans, corpus.link_starts)
    source_keys = _side_keys(rules, spans, source, SRC_BEGIN)
    target_keys = _side_keys(rules, spans, target.astype(np.uint64), TGT_BEGIN)

    least_seen = _LEAST_SEEN if len(corpus.source) > _SMALL_CORPUS else 1
    kept = phrase_scores.occurrences(source_keys + target_keys) >= least_seen
    totals = [phrase_scores.occurrences(keys)[kept] for keys in (target_keys, source_keys)]
    rules, source_keys, target_keys = rules[kept], source_keys[kept], target_keys[kept]
    weights = _lexical_weights(corpus, spans, rules)
    scored = phrase_scores.score(source_keys, target_keys, weights, totals)
    labels, label_share = _usual_labels(label_spans(trees, target_starts, spans), rules, scored)

    examples, rows = rules[scored.example], best_rows(source_keys, scored, limit)
    _, first_gap, second_gap = examples.T
    has_two_gaps = second_gap >= 0
    inverted = has_two_gaps & (spans[second_gap, TGT_BEGIN] < spans[first_gap, TGT_BEGIN])
    values = {"gaps": 1 + has_two_gaps, "inverted": inverted, "labelling": np.log(label_share)}
    target_sides = _target_sides(examples[rows], spans, target)
    table = RuleTable.of(source_keys, scored, rows, target_sides, values, labels=labels)
    one_for_each_source = examples[rows[table.starts[:-1]]]
    return Grammar(table, np.unique(_prefixes(one_for_each_source, spans, source)))


def _lexical_weights(corpus: Aligned, spans: Ints, rules: Ints) -> Floats:
    """Compute the rules' log lexical weights: those of the whole pair, less those of its gaps."""
    by_phrase = phrase_scores.lexical_weights(phrase_scores.lexicon(corpus), spans)
    by_phrase = np.pad(by_phrase, [(0, 1), (0, 0)])  # an absent gap, -1, reads this row of zeros
    weights: Floats = by_phrase[rules[:, 0]] - by_phrase[rules[:, 1]] - by_phrase[rules[:, 2]]
    return weights


def _usual_labels(
    phrase_labels: Ints, rules: Ints, scored: phrase_scores.Scored
) -> tuple[Ints, Floats]:
    """Return the three labels that each distinct rule has most often, and how often that is."""
    phrase_labels = np.append(phrase_labels, 0)  # an absent gap, -1, reads this X
    packed = np.zeros(len(rules), np.int64)
    for phrases, shift in zip(rules.T, _LABEL_SHIFTS, strict=True):
        packed += phrase_labels[phrases].astype(np.int64) << shift
    usual, share = phrase_scores.commonest(scored.row_of, packed, len(scored.example))
    return (usual[:, None] >> _LABEL_SHIFTS) & _LABEL_MASK, share


@kernel
def _extract(spans: Ints, link_starts: Ints) -> Ints:
    """List every occurrence of a rule. `spans` ascend by their source's begin and end."""
    rules, size = np.empty((_RULES_PER_PHRASE * len(spans) + _SPARE_RULES, 3), np.int32), 0
    inner, first_candidate = np.empty(_WIDEST_SPAN**2, np.int32), 0
    for whole in range(len(spans)):
        # Collect the phrase pairs that lie inside this one.
        begin, end, inner_count = spans[whole, SRC_BEGIN], spans[whole, SRC_END], 0
        while spans[first_candidate, SRC_BEGIN] < begin:
            first_candidate += 1
        for candidate in range(first_candidate, len(spans)):
            if spans[candidate, SRC_BEGIN] >= end:
                break
            if spans[candidate, SRC_END] <= end and candidate != whole:
                inner[inner_count] = candidate
                inner_count += 1
        if size + inner_count * inner_count > len(rules):
            rules = np.concatenate((rules, np.empty_like(rules)))

        # Cut out each of them, and each two.
        for n in range(inner_count):
            first = inner[n]
            first_begin, first_end = spans[first, SRC_BEGIN], spans[first, SRC_END]
            symbols = end - begin - (first_end - first_begin) + 1
            links = link_starts[end] - link_starts[begin]
            links -= link_starts[first_end] - link_starts[first_begin]
            if symbols <= _MOST_SYMBOLS:
                rules[size, 0], rules[size, 1], rules[size, 2] = whole, first, -1
                size += 1
            for second in inner[n + 1 : inner_count]:
                second_begin, second_end = spans[second, SRC_BEGIN], spans[second, SRC_END]
                is_short = symbols - (second_end - second_begin) + 1 <= _MOST_SYMBOLS
                keeps_a_link = links > link_starts[second_end] - link_starts[second_begin]
                if second_begin > first_end and is_short and keeps_a_link:
                    rules[size, 0], rules[size, 1], rules[size, 2] = whole, first, second
                    size += 1
    return rules[:size]


@kernel
def _write_side(rules: Ints, rule: int, spans: Ints, side: int, symbols: Ints) -> int:
    """Write one side of a rule as tokens, with -1 and -2 for its gaps, and return their number.

    `side` is `SRC_BEGIN` or `TGT_BEGIN`: the column of `spans` in which that side begins.
    """
    token, count = spans[rules[rule, 0], side], 0
    while token < spans[rules[rule, 0], side + 1]:
        symbols[count], next_token = token, token + 1
        for gap in range(1, 3):
            if rules[rule, gap] >= 0 and spans[rules[rule, gap], side] == token:
                symbols[count], next_token = -gap, spans[rules[rule, gap], side + 1]
        token, count = next_token, count + 1
    return count


@kernel
def _side_keys(rules: Ints, spans: Ints, words: Keys, side: int) -> Keys:
    """Hash one side of each rule. Only on the target side can the gaps come in either order."""
    keys, symbols = np.zeros(len(rules), np.uint64), np.empty(_WIDEST_SPAN, np.int64)
    for rule in range(len(rules)):
        for at in range(_write_side(rules, rule, spans, side, symbols)):
            gap_key = _GAP_KEY + np.uint64(symbols[at] == -2 and side == TGT_BEGIN)
            keys[rule] = extended(keys[rule], words[symbols[at]] if symbols[at] >= 0 else gap_key)
    return keys


@kernel
def _prefixes(rules: Ints, spans: Ints, words: Keys) -> Keys:
    """Hash every prefix of each rule's source side."""
    keys, size = np.empty(_MOST_SYMBOLS * len(rules), np.uint64), 0
    symbols = np.empty(_WIDEST_SPAN, np.int64)
    for rule in range(len(rules)):
        key = np.uint64(0)
        for at in range(_write_side(rules, rule, spans, SRC_BEGIN, symbols)):
            key = extended(key, words[symbols[at]] if symbols[at] >= 0 else _GAP_KEY)
            keys[size] = key
            size += 1
    return keys[:size]


@kernel
def _target_sides(rules: Ints, spans: Ints, words: Ints) -> Runs:
    """Spell each rule's target side in word ids, with -1 and -2 for its gaps."""
    starts = np.zeros(len(rules) + 1, np.int32)
    sides, symbols = np.empty(_WIDEST_SPAN * len(rules), np.int32), np.empty(_WIDEST_SPAN, np.int64)
    for rule in range(len(rules)):
        count = _write_side(rules, rule, spans, TGT_BEGIN, symbols)
        for at in range(count):
            sides[starts[rule] + at] = words[symbols[at]] if symbols[at] >= 0 else symbols[at]
        starts[rule + 1] = starts[rule] + count
    return starts, sides[: starts[-1]].copy()


class _DottedRule(NamedTuple):
    """A prefix of some source side that matches the words of a sentence from `begin` to `dot`."""

    key: np.uint64
    sentence: int
    begin: int
    dot: int
    first_gap_begin: int  # a gap's begin and end are both 0 until the rule has that gap
    first_gap_end: int
    second_gap_begin: int
    second_gap_end: int


@kernel
def _match(prefixes: Keys, starts: Ints, words: Keys) -> tuple[Ints, Keys]:
    """Find the dotted rules of each sentence that have a gap and a word, and their keys.

    A dotted rule grows by the next word, or by a gap of any width. The result has the columns of a
    match, except for the group.
    """
    found = [_empty_rule(0, 0)][:0]  # Numba infers an empty list's type from an example.
    for sentence in range(len(starts) - 1):
        first_token, length = starts[sentence], starts[sentence + 1] - starts[sentence]
        for begin in range(length):
            growing, last_dot = [_empty_rule(sentence, begin)], min(begin + _WIDEST_SPAN, length)
            while growing:
                rule = growing.pop()
                first_gap_width = rule.first_gap_end - rule.first_gap_begin
                if 0 < first_gap_width < rule.dot - begin:
                    found.append(rule)
                if rule.dot == last_dot:
                    continue
                key = extended(rule.key, words[first_token + rule.dot])
                if _contains(prefixes, key):
                    growing.append(_after_word(rule, key))
                key = extended(rule.key, _GAP_KEY)
                if _gap_may_follow(rule) and _contains(prefixes, key):
                    for gap_end in range(rule.dot + 1, last_dot + 1):
                        growing.append(_after_gap(rule, key, gap_end))
    return _as_matches(found)


@inner_step
def _empty_rule(sentence: int, begin: int) -> _DottedRule:
    """Make the dotted rule that has matched nothing yet."""
    return _DottedRule(np.uint64(0), sentence, begin, begin, 0, 0, 0, 0)


@inner_step
def _after_word(rule: _DottedRule, key: np.uint64) -> _DottedRule:
    """Move the dot over one word. `key` is that of the longer prefix."""
    return _DottedRule(
        key,
        rule.sentence,
        rule.begin,
        rule.dot + 1,
        rule.first_gap_begin,
        rule.first_gap_end,
        rule.second_gap_begin,
        rule.second_gap_end,
    )


@inner_step
def _after_gap(rule: _DottedRule, key: np.uint64, gap_end: int) -> _DottedRule:
    """Move the dot over a new gap. `key` is that of the longer prefix."""
    if rule.first_gap_end:
        gaps = rule.first_gap_begin, rule.first_gap_end, rule.dot, gap_end
    else:
        gaps = rule.dot, gap_end, 0, 0
    return _DottedRule(key, rule.sentence, rule.begin, gap_end, *gaps)


@inner_step
def _gap_may_follow(rule: _DottedRule) -> bool:
    """Tell whether a new gap would be at most the second, and not beside the first."""
    return rule.second_gap_end == 0 and (rule.first_gap_end == 0 or rule.first_gap_end < rule.dot)


@kernel
def _as_matches(rules: list[_DottedRule]) -> tuple[Ints, Keys]:
    """Turn dotted rules into the rows of matches without a group, and their keys."""
    rows, keys = np.empty((len(rules), GROUP), np.int32), np.empty(len(rules), np.uint64)
    for n, rule in enumerate(rules):
        keys[n] = rule.key
        rows[n, SENTENCE], rows[n, BEGIN], rows[n, END] = rule.sentence, rule.begin, rule.dot
        rows[n, FIRST_GAP], rows[n, FIRST_GAP + 1] = rule.first_gap_begin, rule.first_gap_end
        rows[n, SECOND_GAP], rows[n, SECOND_GAP + 1] = rule.second_gap_begin, rule.second_gap_end
    return rows, keys


@kernel
def _contains(sorted_keys: Keys, key: np.uint64) -> bool:
    at = np.searchsorted(sorted_keys, key)
    return bool(at < len(sorted_keys) and sorted_keys[at] == key)
