"""Finding NP/PPs, and which of them translate one another.

An NP/PP is a largest noun or prepositional phrase that hangs from a clause, without its relative
clauses.
"""

from typing import NamedTuple

import numpy as np

from somagent.corpus.aligned import Aligned, Runs, ranges
from somagent.corpus.columns import Flags, Ints, owners_of, starts_of
from somagent.corpus.trees import Trees
from somagent.methods.syntax.chunking import climb

MAX_WORDS = 15  # a longer NP/PP is left to the sentence decoder
_INSIDE = ("det", "amod", "nummod", "compound", "flat", "fixed", "nmod", "case", "appos", "cc")
_CONTENT = ("NOUN", "PROPN", "ADJ", "NUM", "VERB", "ADV")
_UNLINKED = -2  # below every phrase's number, and below the -1 of a token outside all phrases


class NounPhrases(NamedTuple):
    """The NP/PPs of a text, in its order."""

    begins: Ints
    ends: Ints
    of_token: Ints  # the phrase that each token lies in, or -1

    def groups(self, chosen: Ints | slice = slice(None)) -> Runs:
        """Return the tokens of the chosen phrases."""
        return ranges(self.begins[chosen], self.ends[chosen])


class Translatability(NamedTuple):
    """How many of the source's NP/PPs are translated as NP/PPs."""

    phrases: int  # those that have a link
    nominal: int  # those whose content words all go into NP/PPs of the target
    paired: int  # those that are the translation of exactly one, and it of them

    def __str__(self) -> str:
        nominal, paired = (count / max(self.phrases, 1) for count in (self.nominal, self.paired))
        return (
            f"Of {self.phrases:,} NP/PPs, {nominal:.1%} are translated by NP/PPs, and "
            f"{paired:.1%} by exactly one."
        )


def find(trees: Trees) -> NounPhrases:
    """Find the NP/PPs that are in one piece, punctuation apart, and are not too long."""
    top, is_word = climb(trees, _joins_head(trees)), ~trees.tagged(("PUNCT",))
    tokens = np.flatnonzero(trees.tagged(("NOUN", "PROPN"))[top] & is_word)
    _, firsts, phrase_of = np.unique(top[tokens], return_index=True, return_inverse=True)
    begins, ends = tokens[firsts], np.zeros(len(firsts), np.int64)
    np.maximum.at(ends, phrase_of, tokens + 1)
    words_before = starts_of(is_word.astype(np.int32))
    is_whole = words_before[ends] - words_before[begins] == np.bincount(phrase_of)
    kept = np.flatnonzero(is_whole & (ends - begins <= MAX_WORDS))
    kept = kept[np.argsort(begins[kept])]
    phrases = NounPhrases(begins[kept], ends[kept], np.full(len(top), -1))
    starts, members = phrases.groups()
    phrases.of_token[members] = owners_of(starts)
    return phrases


def _joins_head(trees: Trees) -> Flags:
    """Tell which tokens lie in the same NP/PP as their head, if the head is in one."""
    head, is_noun = trees.head_or_self, trees.tagged(("NOUN", "PROPN"))
    is_clause = trees.heads_of(trees.related(("cop", "nsubj", "aux")))
    is_clause |= trees.tagged(("VERB", "AUX")) & ~trees.related(("amod",))
    is_conjunct = trees.related(("conj",)) & ~is_clause
    joins = trees.related(_INSIDE) & ~trees.related(("compound:prt",))
    # A conjunction joins only between phrases, and not where it links clauses.
    joins &= ~trees.related(("cc",)) | (is_conjunct & ~is_clause[head[head]])[head]
    joins |= is_conjunct & (is_noun | ~is_clause)[head]
    # What modifies an adjective or a number comes with it.
    joins |= trees.related(("advmod", "obl")) & trees.related(("amod", "nummod"))[head]
    return joins


def pair(
    corpus: Aligned, trees: tuple[Trees, Trees], phrases: tuple[NounPhrases, NounPhrases]
) -> tuple[Ints, Ints, Translatability]:
    """Return the source phrases that have a counterpart, those counterparts, and the counts.

    Links of function words do not count, since articles and prepositions come and go.
    """
    (i, j), (source, target) = corpus.ends, phrases
    counted = trees[0].tagged(_CONTENT)[i] & trees[1].tagged(_CONTENT)[j]
    source_of_link, target_of_link = source.of_token[i[counted]], target.of_token[j[counted]]
    lowest, highest = _linked_range(source_of_link, target_of_link, len(source.begins))
    lowest_back, highest_back = _linked_range(target_of_link, source_of_link, len(target.begins))
    sources = np.flatnonzero((lowest == highest) & (highest >= 0))
    targets = highest[sources]
    is_mutual, is_linked = lowest_back[targets] == highest_back[targets], highest > _UNLINKED
    counts = Translatability(
        phrases=int(is_linked.sum()),
        nominal=int((is_linked & (lowest >= 0)).sum()),
        paired=int(is_mutual.sum()),
    )
    return sources[is_mutual], targets[is_mutual], counts


def _linked_range(here: Ints, there: Ints, phrase_count: int) -> tuple[Ints, Ints]:
    """Return the lowest and highest phrase of the other side that each phrase is linked to.

    `here` and `there` are the phrases at each link's two ends.
    """
    # The extra, last place takes the links from outside all phrases, -1.
    lowest = np.full(phrase_count + 1, np.iinfo(np.int64).max)
    highest = np.full(phrase_count + 1, _UNLINKED)
    np.minimum.at(lowest, here, there)
    np.maximum.at(highest, here, there)
    return lowest[:-1], highest[:-1]
