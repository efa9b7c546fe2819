"""NP/PPs: the largest noun and prepositional phrases that hang from a clause, without their
relative clauses. And which of them are translated by one another."""

from typing import NamedTuple

import numpy as np

from somagent.corpus.aligned import Aligned, Runs, ranges
from somagent.corpus.columns import Ints, owners_of, starts_of
from somagent.corpus.trees import Trees
from somagent.methods.syntax.chunking import climb

MAX_WORDS = 15
_INSIDE = ("det", "amod", "nummod", "compound", "flat", "fixed", "nmod", "case", "appos", "cc")


class NounPhrases(NamedTuple):
    begins: Ints  # tokens, ascending
    ends: Ints
    of_token: Ints  # or -1

    def groups(self, chosen: Ints | slice = slice(None)) -> Runs:
        return ranges(self.begins[chosen], self.ends[chosen])


class Translatability(NamedTuple):
    phrases: int  # of the source, that have a link
    nominal: int  # those whose content words all go into NP/PPs of the target
    paired: int  # those that are the translation of exactly one, and it of them

    def __str__(self) -> str:
        nominal, paired = (count / max(self.phrases, 1) for count in self[1:])
        return (
            f"Of {self.phrases:,} NP/PPs, {nominal:.1%} are translated by NP/PPs, and "
            f"{paired:.1%} by exactly one."
        )


def find(trees: Trees) -> NounPhrases:
    head, is_noun = trees.head_or_self, trees.tagged(("NOUN", "PROPN"))
    is_clause = trees.heads_of(trees.related(("cop", "nsubj", "aux")))
    is_clause |= trees.tagged(("VERB", "AUX")) & ~trees.related(("amod",))
    joins = trees.related(_INSIDE) & ~trees.related(("compound:prt",))
    joins &= (
        ~trees.related(("cc",))
        | (trees.related(("conj",)) & ~is_clause & ~is_clause[head[head]])[head]
    )
    joins |= trees.related(("conj",)) & ~is_clause & (is_noun | ~is_clause)[head]
    joins |= trees.related(("advmod", "obl")) & trees.related(("amod", "nummod"))[head]
    top = climb(trees, joins)
    tokens = np.flatnonzero(is_noun[top] & ~trees.tagged(("PUNCT",)))
    _, first, phrase = np.unique(top[tokens], return_index=True, return_inverse=True)
    begins, ends = tokens[first], np.zeros(len(first), np.int64)
    np.maximum.at(ends, phrase, tokens + 1)
    words = starts_of((~trees.tagged(("PUNCT",))).astype(np.int32))
    whole = np.flatnonzero(
        (words[ends] - words[begins] == np.bincount(phrase)) & (ends - begins <= MAX_WORDS)
    )
    whole = whole[np.argsort(begins[whole])]
    found = NounPhrases(begins[whole], ends[whole], np.full(len(top), -1))
    starts, members = found.groups()
    found.of_token[members] = owners_of(starts)
    return found


def pair(
    corpus: Aligned, trees: tuple[Trees, Trees], phrases: tuple[NounPhrases, NounPhrases]
) -> tuple[Ints, Ints, Translatability]:
    """The source phrases that have a counterpart, and those. Links of function words do not count,
    since articles and prepositions come and go."""
    content = [own.tagged(("NOUN", "PROPN", "ADJ", "NUM", "VERB", "ADV")) for own in trees]
    counted = content[0][corpus.ends[0]] & content[1][corpus.ends[1]]
    ends = [own.of_token[tokens[counted]] for own, tokens in zip(phrases, corpus.ends, strict=True)]
    lows, highs = [], []
    for side, own in enumerate(phrases):
        lows.append(np.full(len(own.begins) + 1, len(content[1 - side])))
        highs.append(np.full(len(own.begins) + 1, -2))
        np.minimum.at(lows[side], ends[side], ends[1 - side])
        np.maximum.at(highs[side], ends[side], ends[1 - side])
    source = np.flatnonzero((lows[0] == highs[0])[:-1] & (highs[0][:-1] >= 0))
    target = highs[0][source]
    mutual = lows[1][target] == highs[1][target]
    linked = highs[0][:-1] > -2
    counts = int(linked.sum()), int((linked & (lows[0][:-1] >= 0)).sum()), int(mutual.sum())
    return source[mutual], target[mutual], Translatability(*counts)
