"""Predicate-argument graphs from dependency trees, in the form that the rule learner takes."""

import re
from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Flags
from somagent.corpus.graphs import INTRINSIC, LABEL, Graph, Node
from somagent.corpus.links import Link
from somagent.corpus.text import Side, fold
from somagent.corpus.trees import ROOT, UPOS, Trees
from somagent.methods.transfer.predicates import MOD, ROLES, derive_graphs

# These are MRS's names for parts of speech, features and values. Any other word is an "a".
_CATEGORIES = {"NOUN": "n", "PROPN": "n", "PRON": "n", "NUM": "n", "VERB": "v", "AUX": "v"}
_EVENT_PROPERTIES = {"Tense": "TENSE", "Mood": "MOOD"}
_INDIVIDUAL_PROPERTIES = {"Person": "PERS", "Number": "NUM"}
_VALUES = {
    "sing": "sg",
    "plur": "pl",
    "ind": "indicative",
    "sub": "subjunctive",
    "imp": "imperative",
}
_RESERVED = re.compile(r"[\s_|<>\[\]\"':]")  # These characters have a meaning in MRS or in rules.
_TOP = "h0"


class SentenceGraph(NamedTuple):
    """The graph of a sentence. Its nodes are the predicate words, and then the relations.

    A relation is a node that ties a modifier to its head, such as a preposition.
    """

    graph: Graph
    tokens: list[int | None]  # each node's position in the sentence; None if it has no word
    modifier_of: dict[int, int]  # for the node of each relation, the node of its modifier


def predicate_name(lemma: str, category: str, particle: str = "") -> str:
    """Spell a predicate as MRS does, as in `_lehnen_v_ab`."""
    parts = [lemma, category, particle] if particle else [lemma, category]
    return "".join("_" + _RESERVED.sub("+", fold(part)) for part in parts)


def graphs(side: Side, trees: Trees) -> list[SentenceGraph]:
    """Return the graph of each sentence."""
    builder = _GraphBuilder(side, trees)
    return [builder.build(side.tokens(sentence)) for sentence in range(len(side.text))]


class _GraphBuilder:
    """Holds what the graphs of a shard's sentences are made from, by token.

    The word at position n has the variable numbered 2n + 1 and the label 2n + 2.
    """

    def __init__(self, side: Side, trees: Trees) -> None:
        edges = derive_graphs(trees)
        self._trees, self._particle = trees, edges.particle
        self._lemma, self._position = trees.lemma.tolist(), side.position.tolist()
        self._category = [_CATEGORIES.get(UPOS[tag], "a") for tag in trees.upos.tolist()]
        self._variable = [
            ("x" if category == "n" else "e") + str(2 * position + 1)
            for category, position in zip(self._category, self._position, strict=True)
        ]
        self._adposition = _by_head(trees, trees.related(("case",)))
        is_finite = trees.having("VerbForm=Fin")
        self._auxiliary = _by_head(trees, trees.related(("aux", "cop")) & is_finite)
        self._arguments: dict[int, dict[str, str]] = {
            token: {LABEL: f"h{2 * self._position[token] + 2}", INTRINSIC: self._variable[token]}
            for token in np.flatnonzero(edges.is_predicate).tolist()
        }
        # A dependent is an argument if it has a role that is still free, and else a modifier.
        self._modified: dict[int, int] = {}  # the head of each modifier
        for head, dependent, role in zip(
            edges.head.tolist(), edges.dependent.tolist(), edges.role.tolist(), strict=True
        ):
            if role != MOD and ROLES[role] not in self._arguments[head]:
                self._arguments[head][ROLES[role]] = self._variable[dependent]
            elif trees.head[dependent] == head:
                self._modified[dependent] = head

    def build(self, sentence: range) -> SentenceGraph:
        """An adjective or adverb takes its head as ARG1. Any other modifier needs a relation."""
        predicates = [token for token in sentence if token in self._arguments]
        positions: list[int | None] = [self._position[token] for token in predicates]
        relations: list[Node] = []
        modifier_of = {}
        for node, token in enumerate(predicates):
            if token not in self._modified:
                continue
            if self._category[token] == "a" and "ARG1" not in self._arguments[token]:
                self._arguments[token]["ARG1"] = self._variable[self._modified[token]]
            else:
                modifier_of[len(positions)] = node
                relations.append(self._relation(token, position=len(sentence) + node))
                adposition = self._adposition.get(token)
                positions.append(None if adposition is None else self._position[adposition])
        nodes = (*map(self._predicate, predicates), *relations)
        properties = {
            self._variable[token]: found
            for token in predicates
            if (found := self._properties(token))
        }
        root = next((token for token in predicates if self._trees.head[token] == ROOT), None)
        scopes = {} if root is None else {_TOP: self._arguments[root][LABEL]}
        index = None if root is None else self._variable[root]
        return SentenceGraph(Graph(nodes, scopes, properties, _TOP, index), positions, modifier_of)

    def _predicate(self, token: int) -> Node:
        particle = self._lemma[self._particle[token]] if self._particle[token] >= 0 else ""
        name = predicate_name(self._lemma[token], self._category[token], particle)
        return Node(name, None, tuple(sorted(self._arguments[token].items())))

    def _relation(self, modifier: int, position: int) -> Node:
        """Tie a modifier to its head by its adposition or, without one, its dependency relation.

        The node's variables are those of a word at `position`, which is beyond the sentence's end.
        """
        if modifier in self._adposition:
            name = predicate_name(self._lemma[self._adposition[modifier]], "p")
        else:
            name = self._trees.relation[modifier].partition(":")[0]
        arguments = {
            LABEL: f"h{2 * position + 2}",
            INTRINSIC: f"e{2 * position + 1}",
            "ARG1": self._variable[self._modified[modifier]],
            "ARG2": self._variable[modifier],
        }
        return Node(name, None, tuple(sorted(arguments.items())))

    def _properties(self, token: int) -> dict[str, str]:
        """Return a noun's person and number, or a predicate's tense and mood, by MRS's names."""
        if self._category[token] == "n":
            names, inflected = _INDIVIDUAL_PROPERTIES, token
        else:
            names, inflected = _EVENT_PROPERTIES, self._auxiliary.get(token, token)
        properties = {}
        for feature in self._trees.features[inflected].split("|"):
            key, _, value = feature.partition("=")
            if key in names:
                value = value.lower()
                # As a tense, `Imp` is the imperfect and not the imperative.
                properties[names[key]] = value if key == "Tense" else _VALUES.get(value, value)
        return properties


def _by_head(trees: Trees, wanted: Flags) -> dict[int, int]:
    return {int(trees.head[token]): token for token in np.flatnonzero(wanted).tolist()}


def node_links(source: SentenceGraph, target: SentenceGraph, links: list[Link]) -> list[Link]:
    """Link predicates as their words are linked, and relations as their modifiers are."""
    source_node, target_node = (
        {token: node for node, token in enumerate(side.tokens) if node not in side.modifier_of}
        for side in (source, target)
    )
    predicate_links = [
        (source_node[i], target_node[j]) for i, j in links if i in source_node and j in target_node
    ]
    linked = set(predicate_links)
    return predicate_links + [
        (source_relation, target_relation)
        for source_relation, i in source.modifier_of.items()
        for target_relation, j in target.modifier_of.items()
        if (i, j) in linked
    ]
