"""Rare compounds are translated part by part (Koehn and Knight 2003)."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from somagent.corpus.aligned import Aligned, Sentences
from somagent.corpus.columns import Columns, Flags, Floats, Ints, gather_runs, starts_of
from somagent.corpus.links import largest
from somagent.corpus.text import Labels, fold
from somagent.methods.kernels.keys import combine, token_keys
from somagent.methods.kernels.tables import Tally
from somagent.methods.syntax import compounds
from somagent.translation.analysis import Analysis, Rewritten, linked_positions
from somagent.translation.orthography import Orthography

_COMMON = 5  # a compound that occurs this often is better learned whole
_SHORTEST_PART = 4  # in letters; shorter words turn up inside others by chance
_MOST_HYPHENATED_PARTS = 4
_STEM_LENGTH = 5  # parts are matched with translations by their stems, so inflection does no harm
_LEAST_ASSOCIATION = 0.01  # a Dice coefficient up to this is taken for chance
_LONGEST_FUNCTION_WORD = 3  # in letters; such a word is not taken to translate a part left over


@dataclass(frozen=True, eq=False)
class CompoundSplitter(Columns):
    """Splits rare compounds into words that the training text has."""

    words: tuple[str, ...]  # folded content words
    counts: Ints
    fillers: tuple[str, ...]  # the letters that may stand between two parts
    head_first: bool = False  # the parts are turned round, as in `aumento de impuestos`

    @classmethod
    def learn(cls, source: Analysis, fillers: tuple[str, ...]) -> CompoundSplitter:
        assert source.trees is not None
        content_words = np.flatnonzero(source.trees.tagged(("NOUN", "PROPN", "ADJ", "VERB")))
        counts = Counter(source.text.words.folded_at(content_words))
        return cls(tuple(counts), np.array(list(counts.values())), fillers)

    @cached_property
    def _counts(self) -> dict[str, int]:
        return dict(zip(self.words, self.counts.tolist(), strict=True))

    def _parts(self, word: str, hyphens_only: bool, casing: Orthography) -> list[str]:
        """Split one word, and give each part its usual case."""
        if self._counts.get(fold(word), 0) >= _COMMON or len(word) < _SHORTEST_PART:
            return [word]
        pieces = word.split("-")
        if 1 < len(pieces) <= _MOST_HYPHENATED_PARTS and all(pieces):
            if self._counts.get(fold(pieces[-1]), 0) < (_COMMON if hyphens_only else 1):
                return [word]  # such as a double name, or a range of years
            parts = [part for piece in pieces for part in self._parts(piece, hyphens_only, casing)]
            return list(map(casing.usual, parts))
        if hyphens_only:
            return [word]
        parts = compounds.split(fold(word), self._counts, self.fillers, _SHORTEST_PART)
        return list(map(casing.usual, parts)) if len(parts) > 1 else [word]

    def split(self, source: Rewritten, casing: Orthography) -> Rewritten:
        """Split a text's nouns and adjectives. Other words, such as names, only at hyphens."""
        assert source.analysis.trees is not None
        words = source.text.words
        hyphens_only = ~source.analysis.trees.tagged(("NOUN", "ADJ"))[source.origin]
        # Each type, a word with that flag, is split once.
        types, type_of = np.unique(2 * words.ids + hyphens_only, return_inverse=True)
        splits = [self._parts(words.names[n // 2], bool(n % 2), casing) for n in types.tolist()]
        if self.head_first:
            splits = [parts[::-1] for parts in splits]
        part_starts = starts_of([len(parts) for parts in splits])
        all_parts = Labels.of(part for parts in splits for part in parts)
        part_counts = np.diff(part_starts)[type_of]
        sentence_starts = starts_of(part_counts)[source.text.starts]
        text = Sentences(sentence_starts, all_parts.at(gather_runs(part_starts, type_of)))
        return Rewritten(text, source.origin.repeat(part_counts), source.analysis)


def heads_come_first(source: Rewritten, corpus: Aligned) -> bool:
    """Tell whether the translations of a compound's parts usually stand the other way round."""
    position_sums, link_counts = linked_positions(corpus)
    directions = np.sign(np.diff(position_sums / np.maximum(link_counts, 1)))
    same_compound = source.origin[1:] == source.origin[:-1]
    both_linked = (link_counts[1:] > 0) & (link_counts[:-1] > 0)
    return bool(directions[same_compound & both_linked].sum() < 0)


def relink(corpus: Aligned, source: Rewritten, target: Sentences) -> Aligned:
    """Carry the corpus's links over to the rewritten source.

    A word that is linked to a compound goes to the part that it translates elsewhere, or if there
    is none, to the parts that are left over. A compound's only link goes to all its parts.
    """
    # Each old link gives one candidate (i, j) for every part of its source word.
    (part_starts, parts), (old_i, old_j) = source.parts, corpus.ends
    link = np.arange(len(corpus.links)).repeat(np.diff(part_starts)[old_i])
    i, j = parts[gather_runs(part_starts, old_i)], old_j[link]
    is_whole = ~source.is_part[i]
    if is_whole.all():
        return Aligned.of(source.text, target, i, j)
    association = _association(source.text.words, target.words, i, j, is_whole)
    best = largest(association, link, len(corpus.links))[link]
    is_sure = (association == best) & (best > _LEAST_ASSOCIATION)
    is_taken = np.bincount(i[is_sure], minlength=len(source.origin)) > 0
    letters = np.array(list(map(len, target.words.names)))[target.words.ids[j]]
    is_left_over = (best <= _LEAST_ASSOCIATION) & ~is_taken[i] & (letters > _LONGEST_FUNCTION_WORD)
    is_only_link = np.bincount(old_i)[old_i][link] == 1
    kept = is_whole | is_sure | is_left_over | is_only_link
    return Aligned.of(source.text, target, i[kept], j[kept])


def _association(source: Labels, target: Labels, i: Ints, j: Ints, counted: Flags) -> Floats:
    """Score each (i, j) by Dice's coefficient of its stems, plus 1 if the words are the same.

    The coefficient comes from those of the pairs that are `counted`.
    """
    source_stems = token_keys(source, _STEM_LENGTH)[i]
    target_stems = combine(token_keys(target, _STEM_LENGTH)[j], 1)  # apart from the source's keys
    both_stems, tally, ones = source_stems + target_stems, Tally(), np.ones(int(counted.sum()))
    for keys in (source_stems, target_stems, both_stems):
        tally.add(keys[counted], ones)
    counts = tally.table()
    dice = 2 * counts[both_stems] / (counts[source_stems] + counts[target_stems] + 1)
    association: Floats = dice + (token_keys(source)[i] == token_keys(target)[j])
    return association
