"""Where Universal Dependencies fixes a head by rule, whatever the lender's scheme has."""

import numpy as np

from somagent.corpus.columns import Flags, Ints
from somagent.corpus.compiled import kernel
from somagent.corpus.trees import ROOT, UPOS

_PROPN, _PUNCT = UPOS.index("PROPN"), UPOS.index("PUNCT")


@kernel
def follow_conventions(heads: Ints, upos: Ints) -> None:
    """Rewrite one tree, in which no word depends on a punctuation mark."""
    _head_names_by_their_first_word(heads, upos)
    if (upos != _PUNCT).any():
        _attach_marks(heads, upos == _PUNCT)


@kernel
def _head_names_by_their_first_word(heads: Ints, upos: Ints) -> None:
    for first in range(len(heads) - 1):
        if upos[first] != _PROPN or (first and upos[first - 1] == _PROPN):
            continue
        end = first + 1
        while end < len(heads) and upos[end] == _PROPN:
            end += 1
        inside = (heads >= first) & (heads < end)
        outer_heads = heads[first:end][~inside[first:end]]
        if len(outer_heads) == 1:  # Otherwise these are several names, such as subject and object.
            heads[inside] = first
            heads[first:end] = first
            heads[first] = outer_heads[0]


@kernel
def _attach_marks(heads: Ints, is_mark: Flags) -> None:
    """Hang each mark from the phrase that it sets off, and those at either end from the root."""
    words = np.flatnonzero(~is_mark)
    first, last = np.arange(len(heads)), np.arange(len(heads))  # The ends of each word's phrase.
    for word in words:
        above = heads[word]
        while above != ROOT:
            first[above], last[above] = min(first[above], word), max(last[above], word)
            above = heads[above]
    root = np.argmin(heads)
    is_opened = np.zeros(len(heads), np.bool_)  # A mark stands before this word's phrase.
    for mark in np.flatnonzero(is_mark):
        place = np.searchsorted(words, mark)
        if place == 0 or mark == len(heads) - 1:
            heads[mark] = root
            continue
        before = words[place - 1]
        left, closed = before, -1
        while last[left] == before:
            if is_opened[left]:
                closed = left
            if heads[left] == ROOT or last[heads[left]] != before:
                break
            left = heads[left]
        if place == len(words):
            heads[mark] = closed if closed >= 0 else root
            continue
        after = right = words[place]
        while heads[right] != ROOT and first[heads[right]] == after:
            right = heads[right]
        follows_its_head = ROOT < heads[right] < mark
        if follows_its_head:
            heads[mark], is_opened[right] = right, True
        elif closed >= 0:
            heads[mark] = closed
        elif last[left] == before:
            heads[mark] = left
        else:
            heads[mark] = right
