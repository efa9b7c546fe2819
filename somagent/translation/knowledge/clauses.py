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
from somagent.translation.analysis import Analysis, linked_positions
from somagent.translation.knowledge.roles import CaseMarkers
from somagent.translation.subtrees import subtrees

_LONGEST_SENTENCE, _MOST_SIBLINGS = 200, 14  # a longer sentence or a larger group stays as it is
_PRIOR_SWAP_RATE = 0.1  # of siblings that match no known pattern
_BACK_OFF = 6.0  # the number of occurrences that a more general pattern's rate counts for
_SWAP_THRESHOLD = 0.55  # a swap is a gain if its rate is above this
_BINDING_RATE = 0.7  # an order of two core roles is binding if it is as usual as this
_BINDING_GAIN = 10.0  # which outweighs the other pairs, whose gains are below 1
_LEAST_GAIN = 1e-6  # a smaller one may be rounding, and could make the search cycle
_LARGEST_SIZE_CLASS = 3  # siblings have 1, 2 to 3, 4 to 7, or more words
_FRONTING_WORDS = 2  # a relative or question word may follow a preposition
_CLAUSES = ("advcl", "ccomp", "acl", "parataxis", "conj", "csubj", "cc", "appos")
_ORDERED_BY_LEMMA = ("PRON", "AUX", "PART", "ADV", "ADJ", "DET")  # their place depends on the word


@dataclass(frozen=True, eq=False)
class WordOrder(Columns):
    """How often two siblings change places in translation, by the pattern that they make."""

    seen: Table
    swapped: Table
    markers: CaseMarkers

    @classmethod
    def learn(cls, source: Analysis, corpus: Aligned) -> WordOrder:
        """Count a pair as swapped if the mean positions of its links are in the reverse order."""
        assert source.trees is not None
        markers = CaseMarkers.learn(source.text.words, source.trees)
        siblings, seen, swapped = _Siblings(source, markers), Tally(), Tally()
        position_sums, link_counts = map(siblings.sums, linked_positions(corpus))
        first, second = (position_sums / np.maximum(link_counts, 1))[siblings.pairs]
        known = (link_counts[siblings.pairs] > 0).all(axis=0) & (first != second)
        swaps = (first > second)[known]
        as_they_stand, turned_round = siblings.role_patterns
        evidence = [(keys, swaps) for keys in (*siblings.patterns, as_they_stand)]
        for keys, is_swap in (*evidence, (turned_round, ~swaps)):
            seen.add(keys[known], np.ones(len(swaps)))
            swapped.add(keys[known], is_swap)
        return cls(seen.table(1), swapped.table(), markers)

    def apply(self, source: Analysis, fixed: Flags | None = None) -> Ints:
        """Return the tokens in their new order. The sentences that are `fixed` keep theirs."""
        siblings = _Siblings(source, self.markers)
        gains = self._swap_gains(siblings)
        if fixed is not None:
            sentences = source.text.sentence_of[siblings.begins[siblings.pairs[0]]]
            gains[fixed[sentences]] = -1
        token_count = len(source.text.words.ids)
        places = _new_places(siblings.starts, siblings.begins, siblings.ends, gains, token_count)
        return np.argsort(places)

    def _swap_gains(self, siblings: _Siblings) -> Floats:
        """Score a swap of each pair: above zero if it should be made."""
        rate: Floats = np.full(siblings.pairs.shape[1], _PRIOR_SWAP_RATE, np.float32)
        for keys in siblings.patterns:
            # `seen` holds each count less one, so that patterns seen only once take no room.
            seen = self.seen[keys]
            is_known = seen > 0
            swaps = np.where(is_known, self.swapped[keys], 0)
            rate = (swaps + _BACK_OFF * rate) / (seen + is_known + _BACK_OFF)
        roles = siblings.role_patterns[0]
        role_rate = (self.swapped[roles] + 1) / (self.seen[roles] + 3)  # with add-one smoothing
        binding = siblings.is_core & (abs(role_rate - 0.5) > _BINDING_RATE - 0.5)
        return np.where(binding, _BINDING_GAIN * np.sign(role_rate - 0.5), rate - _SWAP_THRESHOLD)


class _Siblings:
    """The spans that may change places, in groups.

    A sibling is a head's word alone, or one of its dependents with all that hangs from it. A head's
    siblings are cut into groups at punctuation and at other clauses. Sibling n has the tokens
    `begins[n]:ends[n]`, group n the siblings `starts[n]:starts[n + 1]`, and `pairs` lists each
    two siblings of a group.
    """

    def __init__(self, source: Analysis, markers: CaseMarkers) -> None:
        assert source.trees is not None
        self._trees, text = markers.corrected(source.text.words, source.trees), source.text
        heads = _make_projective(_attach_punctuation(source.trees, text), text.starts)
        dependents = np.flatnonzero(heads != ROOT)
        governors = np.unique(heads[dependents])
        word, head = np.append(dependents, governors), np.append(heads[dependents], governors)
        order = np.argsort(head.astype(np.int64) << 32 | word)
        word, head = word[order], head[order]
        self._word, self._head, self._is_head = word, head, word == head
        extents = subtrees(heads)
        self.begins = np.where(self._is_head, word, extents.begins[word])
        self.ends = np.where(self._is_head, word + 1, extents.ends[word])

        is_boundary = source.trees.related(_CLAUSES) | source.trees.tagged(("PUNCT",))
        alone = is_boundary[word] & ~self._is_head
        opens_group = np.append(True, (head[1:] != head[:-1]) | alone[1:] | alone[:-1])[: len(word)]
        self.starts = np.append(np.flatnonzero(opens_group), len(word))
        self.pairs = _pairs(self.starts)

    def sums(self, by_token: Floats) -> Floats:
        """Add up some value over each sibling's tokens."""
        before = np.append(0, np.cumsum(by_token))
        sums: Floats = before[self.ends] - before[self.begins]
        return sums

    @cached_property
    def _roles(self) -> Keys:
        """A key for each sibling's relation to its head, and for whether it is a pronoun.

        A relative or interrogative phrase has a role apart, since it stays in front.
        """
        trees, relations = self._trees, self._trees.relation
        names = [
            name if name == "compound:prt" else name.partition(":")[0] for name in relations.names
        ]
        is_wh_word = trees.having("PronType=Rel") | trees.having("PronType=Int")
        wh_words_before = np.append(0, np.cumsum(is_wh_word))
        front_ends = np.minimum(self.begins + _FRONTING_WORDS, self.ends)
        is_fronted = wh_words_before[front_ends] > wh_words_before[self.begins]
        relation = np.where(self._is_head, 0, string_keys(names)[relations.ids][self._word])
        return combine(relation, is_fronted, trees.tagged(("PRON",))[self._word])

    @cached_property
    def patterns(self) -> list[Keys]:
        """Three keys for each pair, from the general to the particular."""
        trees, word, (first, second) = self._trees, self._word, self.pairs
        by_role = combine(self._roles[first], self._roles[second], trees.upos[self._head[first]])
        sizes = np.log2(self.ends - self.begins).astype(np.int64).clip(0, _LARGEST_SIZE_CLASS)
        tags = combine(trees.upos[word], sizes)
        by_tag = combine(by_role, tags[first], tags[second])
        lemmas = np.where(trees.tagged(_ORDERED_BY_LEMMA), token_keys(trees.lemma), 0)[word]
        return [by_role, by_tag, combine(by_tag, lemmas[first], lemmas[second])]

    @cached_property
    def is_core(self) -> Flags:
        """Whether each pair is two of subject, verb group and object, in a clause that has all."""
        trees, group = self._trees, owners_of(self.starts)
        is_subject = trees.related(("nsubj",))[self._word] & ~self._is_head
        is_object = trees.related(("obj", "iobj"))[self._word] & ~self._is_head
        is_verb = self._is_head | trees.related(("aux", "compound:prt"))[self._word]
        is_transitive = (np.bincount(group, is_subject) > 0) & (np.bincount(group, is_object) > 0)
        has_role = (is_subject | is_object | is_verb) & is_transitive[group]
        first, second = self.pairs
        is_core: Flags = has_role[first] & has_role[second] & ~(is_verb[first] & is_verb[second])
        return is_core

    @cached_property
    def role_patterns(self) -> tuple[Keys, Keys]:
        """A key for each pair's two roles as they stand, and one for them the other way round."""
        first, second = self._roles[self.pairs]
        return combine(first, second, self.is_core, 0), combine(second, first, self.is_core, 0)


def _attach_punctuation(trees: Trees, text: Sentences) -> Ints:
    """Return the heads, changed so that punctuation ends up in the right place.

    The commas around an inserted clause hang from that clause, and a sentence's last mark from
    nothing. A sentence that is too long loses its tree.
    """
    is_inserted = trees.related(("acl", "appos"))
    clause_of, heads = climb(trees, ~is_inserted), trees.head.copy()
    has_dependents = trees.heads_of(np.ones(len(heads), np.bool_))
    commas = np.flatnonzero(text.words.equal(",") & ~has_dependents)
    for step in (1, -1):
        neighbours = np.clip(commas + step, 0, len(heads) - 1)
        clauses = clause_of[neighbours]
        moves = is_inserted[clauses] & (text.sentence_of[neighbours] == text.sentence_of[commas])
        moves &= (clauses != clause_of[commas]) & (clauses != commas)
        heads[commas[moves]] = clauses[moves]
    lengths = np.diff(text.starts)
    last_tokens = text.starts[1:][lengths > 0] - 1
    heads[last_tokens[trees.tagged(("PUNCT",))[last_tokens]]] = ROOT
    heads[(lengths > _LONGEST_SENTENCE)[text.sentence_of]] = ROOT
    return heads


@kernel
def _make_projective(heads: Ints, starts: Ints) -> Ints:
    """Lift each word until all the words between it and its head hang from that head too."""
    for sentence in range(len(starts) - 1):
        lifted = True
        while lifted:
            lifted = False
            for token in range(starts[sentence], starts[sentence + 1]):
                head = heads[token]
                if head == ROOT:
                    continue
                for between in range(min(token, head) + 1, max(token, head)):
                    ancestor = between
                    while ancestor >= 0 and ancestor != head:
                        ancestor = heads[ancestor]
                    if ancestor == ROOT:
                        heads[token], lifted = heads[head], True
                        break
    return heads


@kernel
def _pairs(starts: Ints) -> Ints:
    """List each two siblings of every group that is not too large, in the shape (2, pairs)."""
    sizes = np.diff(starts)
    groups = np.flatnonzero(sizes <= _MOST_SIBLINGS)
    pairs, pair = np.empty((2, (sizes * (sizes - 1) // 2)[groups].sum()), np.int64), 0
    for group in groups:
        for first in range(starts[group], starts[group + 1]):
            for second in range(first + 1, starts[group + 1]):
                pairs[0, pair], pairs[1, pair] = first, second
                pair += 1
    return pairs


@kernel
def _new_places(starts: Ints, begins: Ints, ends: Ints, gains: Floats, token_count: int) -> Ints:
    """Return each token's new place. `gains` are those of a swap, in the order of `_pairs`."""
    # A token moves with every sibling that holds it: by the running sum of these changes.
    shift_changes, pair = np.zeros(token_count + 1, np.int64), 0
    passing_gains = np.zeros((_MOST_SIBLINGS, _MOST_SIBLINGS))
    for group in np.flatnonzero(np.diff(starts) <= _MOST_SIBLINGS):
        size = starts[group + 1] - starts[group]
        for first in range(size):
            for second in range(first + 1, size):
                passing_gains[second, first] = gains[pair]
                passing_gains[first, second] = -gains[pair]
                pair += 1
        place = begins[starts[group]]
        for sibling in _best_order(passing_gains, size):
            begin, end = begins[starts[group] + sibling], ends[starts[group] + sibling]
            shift_changes[begin] += place - begin
            shift_changes[end] -= place - begin
            place += end - begin
    return np.arange(token_count) + np.cumsum(shift_changes)[:-1]


@kernel
def _best_order(passing_gains: Floats, size: int) -> list[int]:
    """Order a group by making the best move of a single sibling, until no move is a gain.

    `passing_gains[a, b]` is the gain if `a` passes `b` leftwards.
    """
    order = list(range(size))
    while True:
        best_gain, best_old, best_new = _LEAST_GAIN, 0, 0
        for old in range(size):
            for step in (-1, 1):
                gain = 0.0
                for new in range(old + step, size if step > 0 else -1, step):
                    gain -= step * passing_gains[order[old], order[new]]
                    if gain > best_gain:
                        best_gain, best_old, best_new = gain, old, new
        if best_old == best_new:
            return order
        order.insert(best_new, order.pop(best_old))
