"""Contrastive rules: where a predicate is not translated word for word and slot for slot.

A rule holds if its input gets its output far more often than a more general rule would have it:
`warten auf` loses a preposition that `auf` elsewhere keeps.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Flags, Floats, Ints, Keys, starts_of
from somagent.corpus.findings import Groups
from somagent.corpus.text import Bitext, Labels
from somagent.methods.kernels.keys import combine
from somagent.methods.kernels.tables import Table, Tally
from somagent.methods.transfer.candidates import (
    NONE,
    Candidates,
    Events,
    Links,
    Sides,
    find_candidates,
)
from somagent.methods.transfer.valency import Valency

# One text repeats its topic and its translator's habits, so a rule must occur in two passages.
_LONGEST_PASSAGE = 80  # pairs: a long news article
_LEAST_PASSAGES = 100  # A small corpus is cut into shorter passages, so that it has this many.
_PASSAGES = 1  # This is mixed into a rule's key for the count of its passages.
_LEAST_COUNT = 2
# An adposition that so many of all objects have marks objects, as the Spanish `a` does for persons.
_OBJECT_MARKING_SHARE = 0.04


class Place(NamedTuple):
    """One side of a rule's instance: a row of `Places`."""

    slot: int
    head: int
    argument: int

    def with_both_words(self, side: Valency) -> Place:
        """Return the place with the head and the argument that its slot has here."""
        if self.slot == NONE:
            return self
        return Place(self.slot, int(side.head[self.slot]), int(side.argument[self.slot]))

    def tokens(self, side: Valency) -> list[int]:
        """Return the tokens that the rule spells out, in the order of the sentence."""
        tokens = [self.argument]
        if self.head != NONE:
            tokens += [self.head, int(side.graphs.particle[self.head])]
            tokens += [int(side.reflexive[self.head])]
        if self.slot != NONE:
            tokens += side.adposition.get(int(side.argument[self.slot]), [])
        return sorted(set(tokens) - {NONE})


class Instance(NamedTuple):
    """A place where a contrastive rule holds."""

    kind: str
    key: int  # All instances of a rule have the same one.
    source: Place
    target: Place
    seen: int  # how often the corpus has the rule
    chances: int  # how often it has the rule's input
    surprise: float  # the log-likelihood ratio against the more general rule


def passage_length(pairs: int) -> int:
    """Return how many adjacent pairs count as one passage, in a corpus of this size."""
    return max(1, min(pairs // _LEAST_PASSAGES, _LONGEST_PASSAGE))


def count_candidates(text: Bitext, sides: Sides, links: Links, passage: int) -> Table:
    """Count the events of a shard's candidates, and the passages in which each rule occurs."""
    passage_of = (text.first_pair + text.source.sentence_of) // passage
    keys: list[Keys] = []
    occurrences: list[Keys] = []
    counted: set[int] = set()  # Several kinds of candidate share their events.
    found = list(find_candidates(sides, links))
    for candidates in found:
        for events in candidates.events:
            if id(events) not in counted:
                counted.add(id(events))
                keys += events
        source = candidates.places[0]
        passages = passage_of[np.maximum(source.head, source.argument)].astype(np.uint64)
        rules = combine(candidates.rule.outcome, _PASSAGES)
        occurrences.append(np.stack([rules, passages])[:, candidates.is_eligible])
    rules, passages = np.concatenate(occurrences, axis=1)
    _, firsts = np.unique(combine(rules, passages), return_index=True)
    every_key = np.concatenate([*keys, rules[firsts]])
    return Tally().add(every_key, np.ones(len(every_key), np.float32)).table()


def instances(sides: Sides, links: Links, counts: Table) -> Iterator[Instance]:
    """Yield the places of a shard where a rule holds.

    `counts` is the sum of `count_candidates` over the corpus, less one occurrence.
    """
    for candidates in find_candidates(sides, links):
        seen, chances = _counts_of(candidates.rule, counts).astype(np.int64)
        holds, surprise = _test(candidates, counts)
        for row in np.flatnonzero(holds).tolist():
            source, target = (
                Place._make(int(column[row]) for column in places) for places in candidates.places
            )
            yield Instance(
                candidates.kind,
                int(candidates.rule.outcome[row]),
                source,
                target,
                int(seen[row]),
                int(chances[row]),
                float(surprise[row]),
            )


def _counts_of(events: Events, counts: Table) -> Floats:
    """Return two rows: how often each outcome was seen, and how often its condition."""
    return np.stack([counts[events.outcome], counts[events.condition]]) + 1


def _share_elsewhere(general: Floats, specific: Floats, prior: Floats | float) -> Floats:
    """Return the outcome's share in the general event, apart from the specific one within it.

    The `prior` share weighs as much as one occurrence.
    """
    hits, chances = np.maximum(general - specific, 0)
    share: Floats = (hits + prior) / (np.maximum(chances, hits) + 1)
    return share


def _test(candidates: Candidates, counts: Table) -> tuple[Flags, Floats]:
    """Flag the candidates whose rule holds, and give each its surprise."""
    seen = _counts_of(candidates.rule, counts)
    expected = _share_elsewhere(_counts_of(candidates.general, counts), seen, prior=0.5)
    if candidates.rivals:
        # The slot's other word may explain the outcome, as `Montag` does in `sagte am Montag`.
        # The occurrences with that word therefore count as one.
        rival, with_both = (_counts_of(events, counts) for events in candidates.rivals)
        expected = np.maximum(expected, _share_elsewhere(rival, with_both, prior=expected))
        seen = np.maximum(seen - with_both, 0) + 1
    hits, chances = seen
    share, demands = np.minimum(hits / chances, 1), candidates.demands
    surprise = chances * _divergence(share, expected)
    holds = candidates.is_eligible & (hits >= _LEAST_COUNT) & (surprise >= demands.least_surprise)
    holds &= (share >= demands.least_share) & (expected <= demands.most_expected)
    holds &= counts[combine(candidates.rule.outcome, _PASSAGES)] > 0
    if candidates.object_marking:
        marked, objects = _counts_of(candidates.object_marking, counts)
        marked_elsewhere = marked - _counts_of(candidates.rule, counts)[0]
        holds &= marked_elsewhere < _OBJECT_MARKING_SHARE * objects
    return holds, surprise


def _divergence(share: Floats, expected: Floats) -> Floats:
    """Return the Kullback-Leibler divergence of two Bernoulli distributions."""
    found, wanted = (np.stack([p, 1 - p]).clip(min=1e-9) for p in (share, expected))
    divergence: Floats = (found * np.log(found / wanted)).sum(axis=0)
    return divergence


def matches(text: Bitext, sides: Sides, links: Links, counts: Table) -> Groups:
    """Return the tokens of the rules that hold in each pair, in the order of the source."""
    found = sorted(
        (*_tokens_shown(instance, sides), instance.seen / (instance.chances + 1), instance.kind)
        for instance in instances(sides, links, counts)
    )
    source, target, confidence, kinds = zip(*found, strict=True) if found else ((), (), (), ())
    pairs = text.source.sentence_of[[tokens[0] for tokens in source]]
    return Groups(
        starts_of(np.bincount(pairs, minlength=len(text))),
        _padded_positions(source, text.source.position),
        _padded_positions(target, text.target.position),
        np.array(confidence, np.float32),
        Labels.of(kinds),
    )


def _tokens_shown(instance: Instance, sides: Sides) -> tuple[list[int], list[int]]:
    """A rule that spells out only one link, as a switch does, is shown with its slot's words."""
    source, target = instance.source, instance.target
    if len(source.tokens(sides[0])) == len(target.tokens(sides[1])) == 1:
        source, target = source.with_both_words(sides[0]), target.with_both_words(sides[1])
    return source.tokens(sides[0]), target.tokens(sides[1])


def _padded_positions(groups: Sequence[list[int]], position: Ints) -> Ints:
    padded = np.full((len(groups), max(map(len, groups), default=1)), -1, np.int16)
    for row, tokens in enumerate(groups):
        padded[row, : len(tokens)] = position[tokens]
    return padded
