"""Predicate-argument graphs, derived from dependency trees.

Content words and pronouns are predicates. Passives are made active, and a controlled or coordinated
verb gets the argument that it shares, so that a sentence and its translation agree more often than
their trees do.
"""

from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Flags, Ints, Keys
from somagent.corpus.trees import CONTENT_TAGS, ROOT, Trees
from somagent.methods.kernels.keys import combine, token_keys

ROLES = ("ARG1", "ARG2", "ARG3", "MOD")
ARG1, ARG2, ARG3, MOD = range(4)


class Graphs(NamedTuple):
    """The graphs of one side of a shard. Edges are ordered by their head."""

    is_predicate: Flags  # one a token
    keys: Keys  # one a token: lemma, verb particle and part of speech
    particle: Ints  # one a token: its particle's token, or -1
    head: Ints
    dependent: Ints
    role: Ints


def passives(trees: Trees) -> Flags:
    marks = trees.related(("aux:pass", "nsubj:pass", "expl:pass", "obl:agent"))
    return trees.having("Voice=Pass") | trees.heads_of(marks)


def derive(trees: Trees) -> Graphs:
    size, head = len(trees.head), trees.head_or_self
    is_predicate = trees.tagged((*CONTENT_TAGS, "PRON", "NUM")) | (trees.head == ROOT)
    is_predicate &= ~trees.related(("expl", "fixed", "compound:prt", "aux", "cop", "mark", "case"))
    is_predicate &= ~trees.tagged(("PUNCT",))

    def dependent_with(flags: Flags) -> Ints:
        found = np.full(size, -1)
        tokens = np.flatnonzero(flags & (trees.head != ROOT))
        np.maximum.at(found, head[tokens], tokens)
        return found

    passive = passives(trees)
    subject = trees.related(("nsubj", "csubj"))
    role = np.select(
        [
            subject & passive[head],
            subject | trees.related(("obl:agent",)),
            trees.related(("obj", "ccomp", "xcomp")),
            trees.related(("iobj", "obl:arg")),
        ],
        [ARG2, ARG1, ARG2, ARG3],
        MOD,
    )
    subject_of, object_of = dependent_with(subject), dependent_with(trees.related(("obj",)))
    controlled, verb = trees.related(("xcomp",)), trees.tagged(("VERB",))
    sharing = np.flatnonzero((controlled | trees.related(("conj",))) & verb & (subject_of < 0))
    above = head[sharing]
    for _ in range(3):  # a chain such as "seems to want to leave"
        by_object = controlled[sharing] & (object_of[above] >= 0)
        subject_of[sharing] = np.where(by_object, object_of[above], subject_of[above])
    sharing = sharing[subject_of[sharing] >= 0]

    own = np.flatnonzero(trees.head != ROOT)
    heads, dependents = np.append(head[own], sharing), np.append(own, subject_of[sharing])
    roles = np.append(role[own], np.where(passive[sharing], ARG2, ARG1))
    edges = np.flatnonzero(is_predicate[heads] & is_predicate[dependents])
    edges = edges[np.argsort(heads[edges], kind="stable")]
    lemmas, particle = token_keys(trees.lemma), dependent_with(trees.related(("compound:prt",)))
    keys = combine(lemmas, lemmas[particle] * (particle >= 0), trees.upos)
    return Graphs(is_predicate, keys, particle, heads[edges], dependents[edges], roles[edges])
