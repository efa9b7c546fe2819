"""SAMT's labels (Zollmann and Venugopal 2006), from constituents projected from dependencies."""

from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Ints
from somagent.corpus.compiled import inlined, kernel
from somagent.corpus.trees import UPOS, Trees
from somagent.methods.phrases.phrase_pairs import PAIR, TGT_BEGIN, TGT_END
from somagent.translation.subtrees import Subtrees, subtrees

_PHRASE_OF_TAG = {
    **dict.fromkeys(("NOUN", "PROPN", "PRON", "NUM"), "NP"),
    **dict.fromkeys(("VERB", "AUX"), "VP"),
    "ADJ": "ADJP",
    "ADV": "ADVP",
}
# The category 0, X, is that of a span which is no constituent.
_CATEGORIES = ("X", *UPOS[:-1], "NP", "PP", "VP", "S", "SBAR", "ADJP", "ADVP", "XP")
_NP, _PP, _VP, _S, _SBAR = (_CATEGORIES.index(name) for name in ("NP", "PP", "VP", "S", "SBAR"))
# A label packs a form and two categories into one number, as digits to the base `_BASE`.
_BASE = 32
_FORMS = ("{1}", "{0}+{1}", "{0}/{1}", "{1}\\{0}")
_CONCATENATED, _LACKS_RIGHT, _LACKS_LEFT = 1, 2, 3
# What a dependent does to its head's constituent. It extends it; or it is punctuation or a
# conjunction, which is left out at the edge; or it makes a new one around it: an S, PP or SBAR.
_EXTENDS, _AT_EDGE, _SUBJECT, _ADPOSITION, _SUBORDINATOR = range(5)
_RELATIONS = {
    _AT_EDGE: ("punct", "cc"),
    _SUBJECT: ("nsubj", "csubj"),
    _ADPOSITION: ("case",),
    _SUBORDINATOR: ("mark",),
}


class _Tokens(NamedTuple):
    heads: Ints
    tags: Ints  # as categories
    phrases: Ints  # the category of the phrase that the token heads
    roles: Ints  # what it does as a dependent
    subtrees: Subtrees


def name_of(label: int) -> str:
    r"""Spell out a label.

    `A+B` is A and then B; `A/B` is an A that lacks a B on its right, and `B\A` on its left.
    """
    form, categories = divmod(label, _BASE**2)
    first, second = divmod(categories, _BASE)
    return _FORMS[form].format(_CATEGORIES[first], _CATEGORIES[second])


def label_spans(trees: Trees, starts: Ints, spans: Ints) -> Ints:
    """Label each phrase pair's target side. `spans` are in the order of their sentences."""
    tags = np.array([_CATEGORIES.index(tag) for tag in UPOS])[trees.upos]
    phrase_of_tag = np.array([_CATEGORIES.index(_PHRASE_OF_TAG.get(tag, "XP")) for tag in UPOS])
    phrases = phrase_of_tag[trees.upos]
    phrases[trees.heads_of(trees.related(("cop",)))] = _VP
    roles = np.select(list(map(trees.related, _RELATIONS.values())), list(_RELATIONS), _EXTENDS)
    tokens = _Tokens(trees.head, tags, phrases, roles, subtrees(trees.head))
    return _label_spans(tokens, starts, spans)


@kernel
def _label_spans(tokens: _Tokens, starts: Ints, spans: Ints) -> Ints:
    categories: Ints = np.zeros((0, 0), np.int8)
    labels, pair = np.zeros(len(spans), np.int16), -1
    for n in range(len(spans)):
        if spans[n, PAIR] != pair:
            pair = spans[n, PAIR]
            categories = _constituents(tokens, starts[pair], starts[pair + 1])
        begin, end = spans[n, TGT_BEGIN] - starts[pair], spans[n, TGT_END] - starts[pair]
        labels[n] = _label(categories, begin, end)
    return labels


@kernel
def _constituents(tokens: _Tokens, first: int, stop: int) -> Ints:
    """Return the category of each (begin, end) in the sentence that has the tokens `first:stop`.

    A head takes its dependents on the right, and then those on the left, nearest first. It makes a
    constituent with all of them, and also before and after each that turns it into a PP, S or SBAR.
    A constituent has to be in one piece: its number of words equals its width.
    """
    length, heads = stop - first, tokens.heads[first:stop] - first
    phrases, roles = tokens.phrases[first:stop], tokens.roles[first:stop]
    begins = tokens.subtrees.begins[first:stop] - first
    ends, sizes = tokens.subtrees.ends[first:stop] - first, tokens.subtrees.sizes[first:stop]
    categories = np.zeros((length + 1, length + 1), np.int8)
    for token in range(length):
        is_lone_noun = sizes[token] == 1 and phrases[token] == _NP
        categories[token, token + 1] = _NP if is_lone_noun else tokens.tags[first + token]
    for head in range(length):
        category, begin, end, words = phrases[head], head, head + 1, 1
        for step in range(1, length):
            token = head + step if head + step < length else length - 1 - step
            if heads[token] != head:
                continue
            role = roles[token]
            if role == _AT_EDGE and (begins[token] == begins[head] or ends[token] == ends[head]):
                continue
            if role != _EXTENDS and 1 < words == end - begin and not categories[begin, end]:
                categories[begin, end] = category
            begin, end = min(begin, begins[token]), max(end, ends[token])
            words += sizes[token]
            if role > _AT_EDGE:
                category = _S if role == _SUBJECT else _PP if role == _ADPOSITION else _SBAR
                if words == end - begin:
                    categories[begin, end] = category
        if 1 < words == end - begin:
            categories[begin, end] = category
        if words < sizes[head] == ends[head] - begins[head]:  # again, with the marks at its edges
            categories[begins[head], ends[head]] = category
    return categories


@kernel
def _label(categories: Ints, begin: int, end: int) -> int:
    """Label a span with the first form that fits it, or else with X."""
    if categories[begin, end]:
        return int(categories[begin, end])
    for cut in range(begin + 1, end):
        if categories[begin, cut] and categories[cut, end]:
            return _pack(_CONCATENATED, categories[begin, cut], categories[cut, end])
    for later in range(end + 1, len(categories)):
        if categories[begin, later] and categories[end, later]:
            return _pack(_LACKS_RIGHT, categories[begin, later], categories[end, later])
    for earlier in range(begin - 1, -1, -1):
        if categories[earlier, end] and categories[earlier, begin]:
            return _pack(_LACKS_LEFT, categories[earlier, end], categories[earlier, begin])
    return 0


@inlined
def _pack(form: int, first: int, second: int) -> int:
    return (form * _BASE + first) * _BASE + second
