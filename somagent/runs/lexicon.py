"""What a run's links say about words: how often each is translated by which."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from somagent.blackboard import topics
from somagent.blackboard.board import View
from somagent.corpus.columns import Flags, Ints
from somagent.corpus.text import Labels, fold
from somagent.corpus.trees import UPOS, Parse
from somagent.runs.run import Run

NO_TAG, _PROPN = len(UPOS), UPOS.index("PROPN")
_USUAL_ONE_IN = 3  # A translation is a usual one if it has one in so many of a word's links.


@dataclass(frozen=True)
class Words:
    """The folded words of one side of a run, or its lemmas if it has a parse."""

    names: tuple[str, ...]
    links: Ints  # Each word has so many links.
    upos: Ints  # This is each word's commonest tag, or NO_TAG without a parse.
    is_name: Flags


@dataclass(frozen=True)
class Dictionary:
    """The distinct pairs of linked words, commonest first."""

    source: Words
    target: Words
    i: Ints  # Each pair has this source word,
    j: Ints  # and this target word,
    links: Ints  # and so many links.

    def of_source(self, i: int) -> dict[str, int]:
        """Give the links of each translation of a source word, commonest first."""
        return self._translations(self.i == i, self.j, self.target)

    def of_target(self, j: int) -> dict[str, int]:
        """Give the links of each translation of a target word, commonest first."""
        return self._translations(self.j == j, self.i, self.source)

    def _translations(self, rows: Flags, ids: Ints, words: Words) -> dict[str, int]:
        names = (words.names[word] for word in ids[rows].tolist())
        return dict(zip(names, self.links[rows].tolist(), strict=True))


class _LinkEnds(NamedTuple):
    """What stands at one end of each link."""

    words: Labels
    upos: Ints
    capitalised: Flags


def dictionary(run: Run) -> Dictionary:
    """Gather what a run's links show about its words. The run must have a shard."""
    source, target = (_link_ends(run, side) for side in (0, 1))
    # One side cannot tell a name: German has capitals on all nouns, and taggers err on rare ones.
    joins_names = (source.capitalised & target.capitalised) | (
        (source.upos == _PROPN) & (target.upos == _PROPN)
    )
    target_size = len(target.words.names)
    cells = source.words.ids.astype(np.int64) * target_size + target.words.ids
    pairs, links = np.unique(cells, return_counts=True)
    order = np.argsort(-links, kind="stable")
    i, j = np.divmod(pairs[order], target_size)
    return Dictionary(_words(source, joins_names), _words(target, joins_names), i, j, links[order])


def _link_ends(run: Run, side: int) -> _LinkEnds:
    words, tags, capitals = [], [], []
    for view in run.views():
        forms, tokens = (
            view.text.sides[side].words,
            view[topics.LINKS].links.tokens(view.text)[side],
        )
        trees = (view.get(topics.PARSE) or Parse(None, None)).sides[side]
        lemmas = trees.lemma if trees else forms
        words.append(Labels(tuple(map(fold, lemmas.names)), lemmas.ids[tokens]))
        tags.append(trees.upos[tokens] if trees else np.full(len(tokens), NO_TAG))
        has_capital = np.array([name != name.lower() for name in forms.names], np.bool_)
        capitals.append(has_capital[forms.ids[tokens]])
    return _LinkEnds(Labels.join(words), np.concatenate(tags), np.concatenate(capitals))


def _words(ends: _LinkEnds, joins_names: Flags) -> Words:
    ids, size = ends.words.ids, len(ends.words.names)
    tag_counts = np.bincount(ids * (NO_TAG + 1) + ends.upos, minlength=size * (NO_TAG + 1))
    by_tag = tag_counts.reshape(size, NO_TAG + 1)
    links = by_tag.sum(axis=1)
    is_name = 2 * np.bincount(ids[joins_names], minlength=size) > links
    return Words(ends.words.names, links, by_tag.argmax(axis=1), is_name)


def lexicon(run: Run, *, lemmas: bool = False) -> Counter[tuple[str, str]]:
    """How often two folded words, or lemmas where the run has them, are linked."""
    counts: Counter[tuple[str, str]] = Counter()
    for view in run.views():
        counts.update(linked_words(view, lemmas=lemmas))
    return counts


def linked_words(view: View, *, lemmas: bool) -> Iterator[tuple[str, str]]:
    """Give the two folded words of each link of a shard, or its lemmas where it has them."""
    parse = view.get(topics.PARSE) if lemmas else None
    parse = parse or Parse(None, None)
    source, target = (
        trees.lemma if trees else side.words
        for side, trees in zip(view.text.sides, parse.sides, strict=True)
    )
    source_tokens, target_tokens = view[topics.LINKS].links.tokens(view.text)
    return zip(source.folded_at(source_tokens), target.folded_at(target_tokens), strict=True)


def by_source(counts: Counter[tuple[str, str]]) -> dict[str, Counter[str]]:
    """Each source word's translations, commonest first. Only words of letters alone are kept."""
    translations: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for (source, target), count in counts.most_common():
        if source.isalpha() and target.isalpha():
            translations[source][target] = count
    return translations


def best_translations(run: Run) -> list[tuple[str, str]]:
    """Each word with the translations that have a third of its links, most frequent first."""
    return [
        (source, target)
        for source, targets in by_source(lexicon(run)).items()
        for target, count in targets.items()
        if _USUAL_ONE_IN * count >= targets.total()
    ]
