"""SAMT's labels (Zollmann and Venugopal 2006), from constituents projected from dependencies."""

import numpy as np

from somagent.corpus.columns import Ints
from somagent.corpus.compiled import kernel
from somagent.corpus.trees import ROOT, UPOS, Trees

_PHRASES = {"NOUN": "NP", "PROPN": "NP", "PRON": "NP", "NUM": "NP", "VERB": "VP", "AUX": "VP"}
_PHRASES |= {"ADJ": "ADJP", "ADV": "ADVP"}
_BASE = ("X", *UPOS[:-1], "NP", "PP", "VP", "S", "SBAR", "ADJP", "ADVP", "XP")
_NP, _PP, _VP, _S, _SBAR = (_BASE.index(name) for name in ("NP", "PP", "VP", "S", "SBAR"))
_FORMS = ("{1}", "{0}+{1}", "{0}/{1}", "{1}\\{0}")
_SIZE = 32  # a label is (form × _SIZE + A) × _SIZE + B
# What a dependent is to the constituents of its head: one of its own, or the reason for another.
_INNER, _OUTSIDE, _SUBJECT, _ADPOSITION, _SUBORDINATOR = range(5)


def name_of(label: int) -> str:
    r"""`A+B` is A and then B; `A/B` is an A that lacks a B on its right, and `B\A` on its left."""
    form, (first, second) = label // _SIZE**2, divmod(label % _SIZE**2, _SIZE)
    return _FORMS[form].format(_BASE[first], _BASE[second])


def label_spans(trees: Trees, starts: Ints, spans: Ints) -> Ints:
    """The label of each phrase pair's target. `spans` are in the order of their sentences."""
    tags = np.array([_BASE.index(tag) for tag in UPOS])[trees.upos]
    phrases = np.array([_BASE.index(_PHRASES.get(tag, "XP")) for tag in UPOS])[trees.upos]
    phrases[trees.heads_of(trees.related(("cop",)))] = _VP
    relations = (("punct", "cc"), ("nsubj", "csubj"), ("case",), ("mark",))
    kinds = np.select([trees.related(own) for own in relations], [1, 2, 3, 4], _INNER)
    return _label_spans(trees.head, tags, phrases, kinds, starts, spans)


@kernel
def _constituents(
    heads: Ints, tags: Ints, phrases: Ints, kinds: Ints, first: int, end: int
) -> Ints:
    """(begin, end) → label, or 0. A head takes its dependents on the right and then on the left. It
    is a constituent with all of them, and before each that makes it a PP, an S or an SBAR."""
    size = end - first
    found = np.zeros((size + 1, size + 1), np.int8)
    low, high, words = np.arange(size), np.arange(size) + 1, np.ones(size, np.int64)
    for token in range(size):
        found[token, token + 1], head = tags[first + token], heads[first + token]
        while head != ROOT:
            own = head - first
            low[own], high[own] = min(low[own], token), max(high[own], token + 1)
            words[own], head = words[own] + 1, heads[head]
    for head in range(size):
        label, begin, stop, count = phrases[first + head], head, head + 1, 1
        if high[head] - low[head] == 1 and label == _NP:
            found[head, head + 1] = label
        for step in range(1, size):
            token = head + step if head + step < size else size - 1 - step
            if heads[first + token] != first + head:
                continue
            kind = kinds[first + token]
            if kind == _OUTSIDE and (low[token] == low[head] or high[token] == high[head]):
                continue
            if kind != _INNER and 1 < count == stop - begin and not found[begin, stop]:
                found[begin, stop] = label
            if kind > _OUTSIDE:
                label = _S if kind == _SUBJECT else _PP if kind == _ADPOSITION else _SBAR
            begin, stop, count = (
                min(begin, low[token]),
                max(stop, high[token]),
                count + words[token],
            )
            if kind > _OUTSIDE and count == stop - begin:
                found[begin, stop] = label
        if 1 < count == stop - begin:
            found[begin, stop] = label
        if count < words[head] == high[head] - low[head]:  # with the marks at its edges
            found[low[head], high[head]] = label
    return found


@kernel
def _label(found: Ints, begin: int, end: int) -> int:
    if found[begin, end]:
        return int(found[begin, end])
    for cut in range(begin + 1, end):
        if found[begin, cut] and found[cut, end]:
            return int((_SIZE + found[begin, cut]) * _SIZE + found[cut, end])
    for stop in range(end + 1, len(found)):
        if found[begin, stop] and found[end, stop]:
            return int((2 * _SIZE + found[begin, stop]) * _SIZE + found[end, stop])
    for start in range(begin - 1, -1, -1):
        if found[start, end] and found[start, begin]:
            return int((3 * _SIZE + found[start, end]) * _SIZE + found[start, begin])
    return 0


@kernel
def _label_spans(
    heads: Ints, tags: Ints, phrases: Ints, kinds: Ints, starts: Ints, spans: Ints
) -> Ints:
    found: Ints = np.zeros((0, 0), np.int8)
    labels, pair = np.zeros(len(spans), np.int16), -1
    for n in range(len(spans)):
        if spans[n, 0] != pair:
            pair = spans[n, 0]
            found = _constituents(heads, tags, phrases, kinds, starts[pair], starts[pair + 1])
        labels[n] = _label(found, spans[n, 3] - starts[pair], spans[n, 4] - starts[pair])
    return labels
