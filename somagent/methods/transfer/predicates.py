"""Predicate-argument graphs as arrays, derived from dependency trees.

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
_SUBJECTS = ("nsubj", "csubj")
_FUNCTION_RELATIONS = ("expl", "fixed", "compound:prt", "aux", "cop", "mark", "case")
_LONGEST_CHAIN = 3  # A subject is handed down this many verbs, as in "seems to want to leave".


class Graphs(NamedTuple):
    """The graphs of one side of a shard."""

    # These have one row a token.
    is_predicate: Flags
    keys: Keys  # made of the lemma, the verb particle and the part of speech
    particle: Ints  # the token of the verb particle, or -1
    # These have one row an edge, in the order of the heads.
    head: Ints
    dependent: Ints
    role: Ints  # an index into ROLES


def passives(trees: Trees) -> Flags:
    """Flag the verbs that are passive, by their own features or by those of a dependent."""
    marks = trees.related(("aux:pass", "nsubj:pass", "expl:pass", "obl:agent"))
    return trees.having("Voice=Pass") | trees.heads_of(marks)


def derive_graphs(trees: Trees) -> Graphs:
    """Keep the dependencies between predicates, give them roles, and add the shared subjects."""
    is_predicate = trees.tagged((*CONTENT_TAGS, "PRON", "NUM")) | (trees.head == ROOT)
    is_predicate &= ~trees.related(_FUNCTION_RELATIONS) & ~trees.tagged(("PUNCT",))
    is_passive, is_subject = passives(trees), trees.related(_SUBJECTS)

    attached = np.flatnonzero(trees.head != ROOT)
    verbs, subjects = _shared_subjects(trees, is_subject)
    heads, dependents = np.append(trees.head[attached], verbs), np.append(attached, subjects)
    shared_roles = np.where(is_passive[verbs], ARG2, ARG1)
    roles = np.append(_roles(trees, is_subject, is_passive)[attached], shared_roles)
    edges = np.flatnonzero(is_predicate[heads] & is_predicate[dependents])
    edges = edges[np.argsort(heads[edges], kind="stable")]

    lemmas = token_keys(trees.lemma)
    particle = last_dependent(trees, trees.related(("compound:prt",)))
    keys = combine(lemmas, np.where(particle >= 0, lemmas[particle], np.uint64(0)), trees.upos)
    return Graphs(is_predicate, keys, particle, heads[edges], dependents[edges], roles[edges])


def _roles(trees: Trees, is_subject: Flags, is_passive: Flags) -> Ints:
    """Return the role that each token would have under its head in the active voice."""
    cases = [
        (is_subject & is_passive[trees.head_or_self], ARG2),
        (is_subject | trees.related(("obl:agent",)), ARG1),
        (trees.related(("obj", "ccomp", "xcomp")), ARG2),
        (trees.related(("iobj", "obl:arg")), ARG3),
    ]
    return np.select([holds for holds, _ in cases], [role for _, role in cases], MOD)


def _shared_subjects(trees: Trees, is_subject: Flags) -> tuple[Ints, Ints]:
    """Return the controlled or coordinated verbs that lack a subject, and the one that each shares.

    That is the subject of the verb's head, or its object under control, as in "tell him to go".
    """
    subject_of = last_dependent(trees, is_subject)
    object_of = last_dependent(trees, trees.related(("obj",)))
    is_controlled = trees.related(("xcomp",))
    may_share = (is_controlled | trees.related(("conj",))) & trees.tagged(("VERB",))
    verbs = np.flatnonzero(may_share & (subject_of < 0))
    heads = trees.head_or_self[verbs]
    object_control = is_controlled[verbs] & (object_of[heads] >= 0)
    for _ in range(_LONGEST_CHAIN):
        subject_of[verbs] = np.where(object_control, object_of[heads], subject_of[heads])
    verbs = verbs[subject_of[verbs] >= 0]
    return verbs, subject_of[verbs]


def last_dependent(trees: Trees, wanted: Flags) -> Ints:
    """Return each token's last dependent among the `wanted` tokens, or -1."""
    last = np.full(len(trees.head), -1)
    tokens = np.flatnonzero(wanted & (trees.head != ROOT))
    np.maximum.at(last, trees.head[tokens], tokens)
    return last
