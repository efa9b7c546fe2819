"""The source, put into the target's word order before it is translated.

A head and its dependents change places where their translations usually do. Subject, verb and
object always take the target's usual order, so that a fronted object does not become the subject.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from somagent.corpus.aligned import Aligned, Sentences
from somagent.corpus.columns import Columns, Flags, Floats, Ints, Keys, owners_of
from somagent.corpus.compiled import kernel
from somagent.corpus.trees import ROOT, Trees
from somagent.methods.kernels.keys import combine, string_keys, token_keys
from somagent.methods.kernels.tables import Table, Tally
from somagent.methods.syntax.chunking import climb
from somagent.translation.analysis import Analysis
from somagent.translation.knowledge.roles import CaseMarkers

_LONGEST, _MOST_SIBLINGS = 200, 14  # a longer sentence or a wider clause stays as it is
_BACK_OFF = 6.0  # occurrences that a more general pattern counts for
_RELUCTANCE = 0.55  # the probability of a swap from which it is made
_USUAL, _FORCE = 0.7, 10.0  # the share that makes an order of two roles binding; its weight
_CLAUSES = ("advcl", "ccomp", "acl", "parataxis", "conj", "csubj", "cc", "appos")


@dataclass(frozen=True, eq=False)
class WordOrder(Columns):
    seen: Table  # by pattern of two siblings
    swapped: Table
    markers: CaseMarkers

    @classmethod
    def learn(cls, source: Analysis, corpus: Aligned) -> "WordOrder":
        assert source.trees is not None
        markers = CaseMarkers.learn(source.text.words, source.trees)
        families, seen, swapped = _Families(source, markers), Tally(), Tally()
        size = len(source.text.words.ids)
        sums = [
            np.append(0, np.cumsum(np.bincount(corpus.ends[0], own, size)))
            for own in (corpus.ends[1], None)
        ]
        total, links = (own[families.ends] - own[families.begins] for own in sums)
        first, second = (total / np.maximum(links, 1))[families.pairs]
        known = (links[families.pairs] > 0).all(axis=0) & (first != second)
        swaps = (first > second)[known]
        for keys in families.patterns:
            seen.add(keys[known], np.ones(len(swaps)))
            swapped.add(keys[known], swaps)
        for keys, reversed_ in zip(families.roles, (swaps, ~swaps), strict=True):
            seen.add(keys[known], np.ones(len(swaps)))
            swapped.add(keys[known], reversed_)
        return cls(seen.table(1), swapped.table(), markers)

    def apply(self, source: Analysis, fixed: Flags | None = None) -> Ints:
        """The tokens in their new order. The sentences that are `fixed` keep theirs."""
        families = _Families(source, self.markers)
        share: Floats = np.full(families.pairs.shape[1], 0.1, np.float32)
        for keys in families.patterns:
            seen = self.seen[keys]
            share = (self.swapped[keys] * (seen > 0) + _BACK_OFF * share) / (
                seen + (seen > 0) + _BACK_OFF
            )
        usual = (self.swapped[families.roles[0]] + 1) / (self.seen[families.roles[0]] + 3)
        binding = families.is_core & (abs(usual - 0.5) > _USUAL - 0.5)
        gains = np.where(binding, _FORCE * np.sign(usual - 0.5), share - _RELUCTANCE)
        if fixed is not None:
            gains[fixed[source.text.sentence_of[families.begins[families.pairs[0]]]]] = -1
        return np.argsort(
            _places(families.starts, families.begins, families.ends, gains, len(families.heads))
        )


class _Families:
    """Each head with its dependents, cut into runs at punctuation and at other clauses. A member is
    a head's own word, or a dependent with all that hangs from it."""

    def __init__(self, source: Analysis, markers: CaseMarkers) -> None:
        assert source.trees is not None
        self._trees, text = markers.corrected(source.text.words, source.trees), source.text
        self.heads = _projective(_with_commas(source.trees, text), text.starts)
        low, high = _extents(self.heads)
        dependents = np.flatnonzero(self.heads != ROOT)
        governors = np.unique(self.heads[dependents])
        word, family = (
            np.append(dependents, governors),
            np.append(self.heads[dependents], governors),
        )
        order = np.argsort(family.astype(np.int64) << 32 | word)
        self._word, self._family = word, family = word[order], family[order]
        self._is_head = word == family
        self.begins, self.ends = (
            np.where(self._is_head, a, b) for a, b in ((word, low[word]), (word + 1, high[word]))
        )
        is_clause = source.trees.related(_CLAUSES) | source.trees.tagged(("PUNCT",))
        apart = is_clause[word] & ~self._is_head
        new = np.append(True, (family[1:] != family[:-1]) | apart[1:] | apart[:-1])[: len(word)]
        self.starts = np.append(np.flatnonzero(new), len(word))
        self.pairs = _pairs(self.starts)

    @cached_property
    def _roles(self) -> Keys:
        """A relative or interrogative phrase has a role of its own, since it stays in front."""
        trees, relations = self._trees, self._trees.relation
        names = [
            name if name == "compound:prt" else name.partition(":")[0] for name in relations.names
        ]
        asks = np.append(0, np.cumsum(trees.having("PronType=Rel") | trees.having("PronType=Int")))
        fronted = asks[np.minimum(self.begins + 2, self.ends)] > asks[self.begins]
        roles = string_keys(names)[relations.ids][self._word] * ~self._is_head
        return combine(roles, fronted, trees.tagged(("PRON",))[self._word])

    @cached_property
    def patterns(self) -> list[Keys]:
        """For each pair, from the general to the particular."""
        trees, word, (first, second) = self._trees, self._word, self.pairs
        general = combine(self._roles[first], self._roles[second], trees.upos[self._family[first]])
        sizes = np.log2(self.ends - self.begins).astype(np.int64).clip(0, 3)
        tags = combine(trees.upos[word], sizes)
        middle = combine(general, tags[first], tags[second])
        lemmas = (
            token_keys(trees.lemma)[word]
            * trees.tagged(("PRON", "AUX", "PART", "ADV", "ADJ", "DET"))[word]
        )
        return [general, middle, combine(middle, lemmas[first], lemmas[second])]

    @cached_property
    def is_core(self) -> Flags:
        """Whether a pair is two of subject, verb group and object, in a clause that has all."""
        trees, run = self._trees, owners_of(self.starts)
        subject, is_object = (
            trees.related(own)[self._word] & ~self._is_head for own in (("nsubj",), ("obj", "iobj"))
        )
        transitive = (np.bincount(run, subject) * np.bincount(run, is_object) > 0)[run]
        verb = self._is_head | trees.related(("aux", "compound:prt"))[self._word]
        first, second = self.pairs
        core = (subject | is_object | verb) & transitive
        return core[first] & core[second] & ~(verb[first] & verb[second])  # type: ignore[no-any-return]

    @cached_property
    def roles(self) -> tuple[Keys, Keys]:
        """A key for each pair's two roles as they stand, and one for them the other way round."""
        first, second = self._roles[self.pairs]
        return combine(first, second, self.is_core, 0), combine(second, first, self.is_core, 0)


def _with_commas(trees: Trees, text: Sentences) -> Ints:
    """The heads, with the commas around an inserted clause hanging from that clause, and the mark
    that ends a sentence from nothing. A sentence that is too long has no tree."""
    inserted, is_mark = trees.related(("acl", "appos")), trees.tagged(("PUNCT",))
    top, heads = climb(trees, ~inserted), trees.head.copy()
    commas = np.flatnonzero(text.words.equal(",") & ~trees.heads_of(np.ones(len(top), np.bool_)))
    for step in (1, -1):
        beside = np.clip(commas + step, 0, len(top) - 1)
        moves = inserted[top[beside]] & (text.sentence_of[beside] == text.sentence_of[commas])
        moves &= (top[commas] != top[beside]) & (top[beside] != commas)
        heads[commas[moves]] = top[beside[moves]]
    last = text.starts[1:][np.diff(text.starts) > 0] - 1
    heads[last[is_mark[last]]] = ROOT
    heads[(np.diff(text.starts) > _LONGEST)[text.sentence_of]] = ROOT
    return heads


@kernel
def _projective(heads: Ints, starts: Ints) -> Ints:
    """Lifts each word until all the words between it and its head hang from that head too."""
    for sentence in range(len(starts) - 1):
        lifted = True
        while lifted:
            lifted = False
            for token in range(starts[sentence], starts[sentence + 1]):
                head = heads[token]
                for between in range(min(token, head) + 1, max(token, head) if head != ROOT else 0):
                    above = between
                    while above >= 0 and above != head:
                        above = heads[above]
                    if above == ROOT:
                        heads[token], lifted = heads[head], True
                        break
    return heads


@kernel
def _extents(heads: Ints) -> tuple[Ints, Ints]:
    low, high = np.arange(len(heads)), np.arange(len(heads)) + 1
    for token in range(len(heads)):
        head = heads[token]
        while head != ROOT:
            low[head], high[head] = min(low[head], token), max(high[head], token + 1)
            head = heads[head]
    return low, high


@kernel
def _pairs(starts: Ints) -> Ints:
    sizes = np.diff(starts)
    pairs, found = (
        np.empty((2, (sizes * (sizes - 1) // 2 * (sizes <= _MOST_SIBLINGS)).sum()), np.int64),
        0,
    )
    for run in np.flatnonzero(sizes <= _MOST_SIBLINGS):
        for first in range(starts[run], starts[run + 1]):
            for second in range(first + 1, starts[run + 1]):
                pairs[0, found], pairs[1, found] = first, second
                found += 1
    return pairs


@kernel
def _places(starts: Ints, begins: Ints, ends: Ints, gains: Floats, tokens: int) -> Ints:
    """Each token's new place. A run's order is improved by moving one member at a time."""
    shifts, found = np.zeros(tokens + 1, np.int64), 0
    ahead = np.zeros((_MOST_SIBLINGS, _MOST_SIBLINGS))  # the gain if one passes the other leftwards
    for run in np.flatnonzero(np.diff(starts) <= _MOST_SIBLINGS):
        size = starts[run + 1] - starts[run]
        for first in range(size):
            for second in range(first + 1, size):
                ahead[second, first], ahead[first, second] = gains[found], -gains[found]
                found += 1
        order = list(range(size))
        while True:
            best, move = 1e-6, (0, 0)
            for old in range(size):
                for step in (-1, 1):
                    gain = 0.0
                    for new in range(old + step, size if step > 0 else -1, step):
                        gain -= step * ahead[order[old], order[new]]
                        if gain > best:
                            best, move = gain, (old, new)
            if move == (0, 0):
                break
            order.insert(move[1], order.pop(move[0]))
        place = begins[starts[run]]
        for member in order:
            begin, end = begins[starts[run] + member], ends[starts[run] + member]
            shifts[begin] += place - begin
            shifts[end] -= place - begin
            place += end - begin
    return np.arange(tokens) + np.cumsum(shifts)[:-1]
