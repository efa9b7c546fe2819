"""A log-linear model of each word's head, over hashed features of the arc."""

from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Flags, Floats, Ints, Keys
from somagent.corpus.compiled import inlined, kernel
from somagent.corpus.trees import ROOT, UPOS
from somagent.methods.kernels.keys import GOLDEN, combine, token_keys
from somagent.methods.syntax.lending.classifier import feature_rows
from somagent.methods.syntax.lending.projection import Projection

# Each template joins something of the head, something of the dependent, and one of these facts
# about the arc. All of them include its direction.
_DIRECTION = 0  # This is its direction alone.
_LENGTH = 1  # From `_EXACT_LENGTHS` on, lengths are told apart by their logarithm only.
_BARRIERS = 2  # These are the verbs, punctuation marks and conjunctions under it.
_RIVALS = 3  # These are the words under it that have the head's tag.
_EXACT_LENGTHS = 5
_NEGLIGIBLE = 1e-3  # An arc whose probability is off by less than this teaches nothing.
_VERB, _PUNCT, _CCONJ = (UPOS.index(tag) for tag in ("VERB", "PUNCT", "CCONJ"))
_FUNCTION_TAGS = ("ADP", "DET", "AUX", "CCONJ", "SCONJ", "PART", "PUNCT")  # UD's usual leaves.
_UNFIT = -8.0  # This is the logit of a function word as a head.
_PER_LOG_LENGTH = -1.0  # Even before any training, short arcs are the likelier ones.


class ArcFeatures(NamedTuple):
    """All that the features of any arc between some tokens are made of."""

    as_head: Keys  # (tokens, templates)
    as_dependent: Keys
    facts: Ints  # One a template.
    upos: Ints
    tags_before: Ints  # (tokens + 1, tags): how many of the earlier tokens have each tag.
    can_head: Flags

    @classmethod
    def of(cls, projection: Projection, upos: Ints) -> ArcFeatures:
        near, tag = projection.neighbours, combine(upos, 0)
        word, ending = token_keys(projection.words), token_keys(projection.words, -2)
        before, after = combine(tag, near(tag, -1)), combine(tag, near(tag, 1))
        two_before = combine(before, near(tag, -2))
        word_before, tagged_ending = combine(tag, near(word, -1)), combine(tag, ending)
        nothing = np.zeros_like(tag)
        templates = [
            (tag, tag, _DIRECTION),
            (tag, tag, _LENGTH),
            (tag, tag, _BARRIERS),
            (tag, tag, _RIVALS),
            (nothing, tag, _LENGTH),
            (tag, word, _RIVALS),
            (word, tag, _DIRECTION),
            (tagged_ending, tag, _DIRECTION),
            (tag, tagged_ending, _DIRECTION),
            (tag, word_before, _DIRECTION),
            (word_before, tag, _DIRECTION),
            (tag, before, _BARRIERS),
            (before, tag, _RIVALS),
            (tag, two_before, _RIVALS),
            (two_before, tag, _DIRECTION),
            (before, before, _DIRECTION),
            (before, after, _DIRECTION),
            (after, before, _DIRECTION),
            (after, after, _DIRECTION),
        ]
        heads, dependents, facts = zip(*templates, strict=True)
        tags_before = np.zeros((len(upos) + 1, len(UPOS)), np.int32)
        np.cumsum(np.eye(len(UPOS), dtype=np.int32)[upos], axis=0, out=tags_before[1:])
        return cls(
            feature_rows(*heads),
            feature_rows(*(combine(keys, 1) for keys in dependents)),  # Not the keys of heads.
            np.array(facts),
            upos.astype(np.intp),
            tags_before,
            ~np.isin(UPOS, _FUNCTION_TAGS)[upos],
        )


@inlined
def _between(tags_before: Ints, head: int, dependent: int, tag: int) -> int:
    """How many tokens between the two have a tag, counted up to two."""
    first, last = min(head, dependent), max(head, dependent)
    return min(int(tags_before[last, tag] - tags_before[first + 1, tag]), 2)


@kernel
def _weigh_heads(
    weights: Floats, arcs: ArcFeatures, span: tuple[int, int], dependent: int, slots: Ints
) -> Floats:
    """The log probability of each token of the span as the dependent's head; of itself, as root.

    Each row of `slots` is filled with the slots of an arc's features, unless its head is unfit.
    """
    as_head, as_dependent, fact_of_template, upos, before, can_head = arcs
    begin, end = span
    logits, facts = np.full(end - begin, _UNFIT), np.zeros(4, np.uint64)
    mask = np.uint64(len(weights) - 1)
    for head in range(begin, end):
        if not can_head[head]:
            continue
        length = abs(head - dependent)
        facts[:] = 0
        if length:
            verbs = _between(before, head, dependent, _VERB)
            marks = _between(before, head, dependent, _PUNCT)
            conjunctions = _between(before, head, dependent, _CCONJ)
            facts[_LENGTH] = min(length, _EXACT_LENGTHS) + int(np.log2(length))
            facts[_BARRIERS] = (verbs * 3 + marks) * 3 + conjunctions  # Three digits in base 3.
            facts[_RIVALS] = _between(before, head, dependent, upos[head])
        direction = np.uint64(1 + np.sign(head - dependent))
        logit = _PER_LOG_LENGTH * np.log(max(length, 1))
        for template in range(len(fact_of_template)):
            fact = np.uint64(3) * facts[fact_of_template[template]] + direction
            key = (as_head[head, template] + as_dependent[dependent, template] + fact) * GOLDEN
            slots[head - begin, template] = slot = (key >> np.uint64(32)) & mask
            logit += weights[slot]
        logits[head - begin] = logit
    logits -= logits.max()
    logits -= np.log(np.exp(logits).sum())
    return logits


@kernel
def log_probabilities(weights: Floats, arcs: ArcFeatures, begin: int, end: int) -> Floats:
    """For the tokens `begin:end`, a row a dependent and a column a head. Roots are the diagonal."""
    slots = np.empty((end - begin, len(arcs.facts)), np.int32)
    scores = np.empty((end - begin, end - begin))
    for dependent in range(begin, end):
        scores[dependent - begin] = _weigh_heads(weights, arcs, (begin, end), dependent, slots)
    return scores


@kernel
def descend(weights: Floats, arcs: ArcFeatures, spans: Ints, heads: Ints, rate: float) -> None:
    """One pass of stochastic gradient descent over the known `heads`, span by span."""
    for begin, end in spans:
        slots = np.empty((end - begin, len(arcs.facts)), np.int32)
        for dependent in range(begin, end):
            known = dependent if heads[dependent] == ROOT else heads[dependent]
            if not (begin <= known < end and arcs.can_head[known]):
                continue
            errors = -np.exp(_weigh_heads(weights, arcs, (begin, end), dependent, slots))
            errors[known - begin] += 1
            for head in range(end - begin):
                if arcs.can_head[begin + head] and abs(errors[head]) > _NEGLIGIBLE:
                    for template in range(slots.shape[1]):
                        weights[slots[head, template]] += rate * errors[head]
