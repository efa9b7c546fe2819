"""Where a shard has candidate terms, and their translations."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from os.path import commonprefix
from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Flags, Floats, Ints, Keys
from somagent.corpus.evidence import Verdict
from somagent.corpus.links import largest
from somagent.corpus.text import Bitext, Side, fold
from somagent.corpus.trees import Parse, Trees
from somagent.methods.cognates.spelling import sounds
from somagent.methods.kernels.keys import combine, name_keys, string_keys, token_keys
from somagent.methods.kernels.shapes import shapes
from somagent.methods.phrases.phrase_pairs import consistent, span_keys

_STEM = 5  # letters that the forms of a word are taken to share, where there is no parse
_NOUNS = ("NOUN", "PROPN")
_FREQUENT, _NOUN_LIKE = 0.001, 0.15  # shares: of all tokens, and of a word's own
_LONGER = 3  # tokens that a translation may have more than the longest term


@dataclass(frozen=True)
class Occurrences:
    spans: Ints  # as `consistent` gives them
    term: Keys
    translation: Keys  # the same for its inflections
    confidence: Floats

    @property
    def pair_keys(self) -> Keys:
        return combine(self.term, self.translation)


def occurrences(
    text: Bitext, parse: Parse, verdict: Verdict, function_words: tuple[Keys, Keys], longest: int
) -> Occurrences:
    """A term begins and ends with a content word, holds no punctuation and, if it is parsed, has a
    noun and no verb, or is a verb alone. Its translation is cut to content words too."""
    starts = text.source.starts, text.target.starts
    spans = consistent(*starts, verdict.links.arrays, longest + _LONGER, False)
    sides = zip(text.sides, parse.sides, function_words, strict=True)
    content, marks = zip(*(_kinds(*side) for side in sides), strict=True)
    linked, sure = verdict.links.tokens(text), verdict.confidence[verdict.accepted]
    if not parse.target:  # what alone translates a content word is one too
        alone = content[0][linked[0]] & (np.bincount(linked[0])[linked[0]] == 1)
        content[1][linked[1][alone]] |= ~marks[1][linked[1][alone]]
    for side, (begin, end) in enumerate(((1, 2), (3, 4))):
        words = np.concatenate([[-1], np.flatnonzero(content[side]), [len(content[side])]])
        spans[:, begin] = words[np.searchsorted(words, spans[:, begin])]
        spans[:, end] = words[np.searchsorted(words, spans[:, end]) - 1] + 1
        spans = spans[spans[:, begin] < spans[:, end]]
        spans = spans[_count(marks[side], spans[:, begin], spans[:, end]) == 0]
    spans = spans[np.unique(spans[:, 1].astype(np.int64) << 32 | spans[:, 2], return_index=True)[1]]
    begins, ends = spans[:, 1], spans[:, 2]
    keep = ends - begins <= longest
    if trees := parse.source:
        nouns, verbs = (_count(trees.tagged(t), begins, ends) for t in (_NOUNS, ("VERB",)))
        inner = trees.tagged((*_NOUNS, "ADJ", "VERB", "ADP", "DET", "X"))
        keep &= np.where(ends - begins == 1, nouns + verbs > 0, (nouns > 0) & (verbs == 0))
        keep &= _count(~inner, begins, ends) == 0
    begins, ends, first, stop = np.ascontiguousarray((spans := spans[keep])[:, 1:].T)
    sure = largest(sure, linked[0], text.source.size)
    lemmas = parse.source.lemma if parse.source else text.source.words
    stems = token_keys(parse.target.lemma) if parse.target else token_keys(text.target.words, _STEM)
    sums = np.append(np.uint64(0), np.cumsum(stems * content[1]))  # so order does not matter
    return Occurrences(
        spans,
        span_keys(token_keys(lemmas), begins, ends),
        sums[stop] - sums[first],
        (_count(sure * content[0], begins, ends) / _count(content[0], begins, ends)).astype("f"),
    )


def noun_like(side: Side) -> Counter[tuple[str, bool]]:
    """Folded words, by whether they come last, before punctuation, or inside with a capital."""
    shape, ids = shapes(side.words), side.words.ids
    last = np.append(shape.punctuation[ids][1:] | (side.position[1:] == 0), True)[: side.size]
    kinds = 2 * ids + (last | (shape.capital[ids] & (side.position > 0)))
    counts: Counter[tuple[str, bool]] = Counter()
    for kind, count in zip(
        *(own.tolist() for own in np.unique(kinds, return_counts=True)), strict=True
    ):
        counts[fold(side.words.names[kind // 2]), bool(kind % 2)] += count
    return counts


def function_words(counts: Counter[tuple[str, bool]]) -> Keys:
    """Without a parse: the shortest words, and frequent ones that are seldom `noun_like`."""
    frequent, found = max(_FREQUENT * counts.total(), 8), []
    for word in {
        word for word, _ in counts if len(word) < 6 and max(word) < "\u2e80"
    }:  # no ideographs
        total = counts[word, True] + counts[word, False]
        if len(word) < 3 or (total > frequent and counts[word, True] < _NOUN_LIKE * total):
            found.append(word)
    return string_keys(found)


def _kinds(side: Side, trees: Trees | None, function_words: Keys) -> tuple[Flags, Flags]:
    """Content words, and punctuation or numbers."""
    shape, ids = shapes(side.words), side.words.ids
    marks = (shape.punctuation | shape.digit)[ids]
    if trees:
        return trees.tagged((*_NOUNS, "ADJ", "VERB", "X")) & ~marks, marks
    return ~np.isin(name_keys(side.words), function_words)[ids] & ~marks, marks


def _count(values: Flags | Floats, begins: Ints, ends: Ints) -> Floats:
    sums = np.append(0, np.cumsum(values, dtype=np.float64))
    counts: Floats = sums[ends] - sums[begins]
    return counts


class Ranked(NamedTuple):
    occurrences: int
    score: float
    translations: list[tuple[int, int]]  # `pair_keys` and counts, the commonest first


def rank(
    shards: Sequence[Occurrences], least_count: int, least_share: float, sure: float
) -> list[Ranked]:
    """By C-value (Frantzi et al. 2000) and confidence: frequent and long terms come first, and an
    occurrence inside a longer term counts for little. A translation other than the commonest needs
    `least_share` of the occurrences, and two of them or one that is `sure`."""
    if not sum(len(shard.term) for shard in shards):
        return []
    term = np.unique(np.concatenate([shard.term for shard in shards]), return_inverse=True)[1]
    keys, first, pair = np.unique(
        np.concatenate([shard.pair_keys for shard in shards]),
        return_index=True,
        return_inverse=True,
    )
    confidence = np.concatenate([shard.confidence for shard in shards])
    counts, pair_counts = np.bincount(term), np.bincount(pair)
    by_shard = np.split(counts[term], np.cumsum([len(shard.term) for shard in shards])[:-1])
    free = np.concatenate(list(map(_freedom, shards, by_shard)))
    lengths = np.concatenate([shard.spans[:, 2] - shard.spans[:, 1] for shard in shards])
    scores = np.bincount(term, np.log2(1 + lengths) ** 2 * (1 - np.sqrt(1 - free)) * confidence)
    support = np.bincount(pair, free**8)  # inside a fixed phrase, links are often crossed
    certain = np.bincount(pair, confidence) >= np.where(pair_counts > 1, 0.6 * pair_counts, sure)
    found: dict[int, Ranked] = {}
    rows = np.flatnonzero(certain & (counts[term[first]] >= least_count))
    for row in rows[np.argsort(-support[rows], kind="stable")].tolist():
        own, count = int(term[first[row]]), int(pair_counts[row])
        ranked = found.setdefault(own, Ranked(int(counts[own]), float(scores[own]), []))
        other = count >= least_share * ranked.occurrences and support[row] >= max(0.25 * count, 0.5)
        if other or not ranked.translations:
            ranked.translations.append((int(keys[row]), count))
    return sorted(found.values(), key=lambda ranked: -ranked.score)


def _freedom(shard: Occurrences, counts: Ints) -> Floats:
    """One, less the share of the term's `counts` that the commonest term around it accounts for."""
    begins, ends = shard.spans[:, 1].astype(np.int64), shard.spans[:, 2]
    places, around = begins << 32 | ends, np.zeros(len(counts))  # the places ascend
    longest = int((ends - begins).max(initial=0))
    for left, right in product(range(longest), repeat=2):
        wider = begins - left << 32 | ends + right
        rows = np.minimum(np.searchsorted(places, wider), len(places) - 1)
        around = np.maximum(
            around, (counts[rows] - 1) * (places[rows] == wider) * bool(left + right)
        )
    freedom: Floats = 1 - np.minimum(around / counts, 1)
    return freedom


def are_variants(first: str, second: str) -> bool:
    """Whether each longer word of one has a word in the other that differs in its ending only."""
    shorter, longer = sorted((sounds(fold(text)).split() for text in (first, second)), key=len)
    return (
        all(
            any(
                len(commonprefix([word, own])) >= max(min(len(word), len(own)) - 2, 3)
                for own in longer
            )
            for word in shorter
            if len(word) > 2 or word == max(shorter, key=len)
        )
        or shorter == longer
    )
