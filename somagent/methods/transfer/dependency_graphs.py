"""Predicate-argument graphs from dependency trees, in the form that the rule learner takes."""

import re
from typing import NamedTuple

import numpy as np

from somagent.corpus.graphs import INTRINSIC, LABEL, Graph, Node
from somagent.corpus.text import Side, fold
from somagent.corpus.trees import ROOT, UPOS, Trees
from somagent.methods.transfer.predicates import MOD, ROLES, derive_graphs

_CATEGORIES = {"NOUN": "n", "PROPN": "n", "PRON": "n", "NUM": "n", "VERB": "v", "AUX": "v"}
_EVENT = {"Tense": "TENSE", "Mood": "MOOD"}
_INDIVIDUAL = {"Person": "PERS", "Number": "NUM"}
_VALUES = {
    "sing": "sg",
    "plur": "pl",
    "ind": "indicative",
    "sub": "subjunctive",
    "imp": "imperative",
}


class Derived(NamedTuple):
    graph: Graph
    tokens: list[int | None]  # each node's position in the sentence; None for a bare relation
    below: dict[int, int]  # for the node of a relation, the node that it introduces


def predicate_name(lemma: str, category: str, particle: str = "") -> str:
    word, particle = (re.sub(r"[\s_|<>\[\]\"':]", "+", fold(text)) for text in (lemma, particle))
    return f"_{word}_{category}" + f"_{particle}" * bool(particle)


def graphs(side: Side, trees: Trees) -> list[Derived]:
    """A modifier takes its head as ARG1; a noun is tied to what it modifies by its adposition."""
    edges, lemmas, position = derive_graphs(trees), trees.lemma.tolist(), side.position.tolist()
    category = [_CATEGORIES.get(UPOS[tag], "a") for tag in trees.upos.tolist()]
    variable = [
        ("x" if kind == "n" else "e") + str(2 * at + 1)
        for kind, at in zip(category, position, strict=True)
    ]
    adposition = {int(trees.head[t]): int(t) for t in np.flatnonzero(trees.related(("case",)))}
    finite = np.flatnonzero(trees.related(("aux", "cop")) & trees.having("VerbForm=Fin"))
    inflected = {int(trees.head[token]): int(token) for token in finite}
    arguments: dict[int, dict[str, str]] = {
        token: {LABEL: f"h{2 * position[token] + 2}", INTRINSIC: variable[token]}
        for token in np.flatnonzero(edges.is_predicate).tolist()
    }
    relations: dict[int, int] = {}
    for head, dependent, role in zip(
        edges.head.tolist(), edges.dependent.tolist(), edges.role.tolist(), strict=True
    ):
        if role != MOD and ROLES[role] not in arguments[head]:
            arguments[head][ROLES[role]] = variable[dependent]
        elif trees.head[dependent] == head:
            relations[dependent] = head

    def sentence_graph(sentence: int) -> Derived:
        own = [token for token in side.tokens(sentence) if token in arguments]
        ties: list[tuple[Node, int | None, int]] = []
        for number, token in enumerate(own):
            if (head := relations.get(token)) is None:
                continue
            if category[token] == "a" and "ARG1" not in arguments[token]:
                arguments[token]["ARG1"] = variable[head]
                continue
            word, fresh = adposition.get(token), 2 * (len(side.tokens(sentence)) + number) + 1
            name = (
                trees.relation[token].partition(":")[0]
                if word is None
                else predicate_name(lemmas[word], "p")
            )
            roles = {
                LABEL: f"h{fresh + 1}",
                INTRINSIC: f"e{fresh}",
                "ARG1": variable[head],
                "ARG2": variable[token],
            }
            ties.append(
                (
                    Node(name, None, tuple(sorted(roles.items()))),
                    None if word is None else position[word],
                    number,
                )
            )
        nodes, properties = [], {}
        for token in own:
            particle = lemmas[edges.particle[token]] if edges.particle[token] >= 0 else ""
            name = predicate_name(lemmas[token], category[token], particle)
            nodes.append(Node(name, None, tuple(sorted(arguments[token].items()))))
            features = trees.features[
                token if category[token] == "n" else inflected.get(token, token)
            ]
            if found := _properties(features, _INDIVIDUAL if category[token] == "n" else _EVENT):
                properties[variable[token]] = found
        root = next((token for token in own if trees.head[token] == ROOT), None)
        scopes, index = (
            ({}, None) if root is None else ({"h0": arguments[root][LABEL]}, variable[root])
        )
        graph = Graph((*nodes, *(tie[0] for tie in ties)), scopes, properties, "h0", index)
        tokens = [*(position[token] for token in own), *(tie[1] for tie in ties)]
        return Derived(graph, tokens, {len(own) + n: tie[2] for n, tie in enumerate(ties)})

    return [sentence_graph(sentence) for sentence in range(len(side.text))]


def _properties(features: str, names: dict[str, str]) -> dict[str, str]:
    found = (feature.partition("=")[::2] for feature in features.split("|"))
    return {
        names[key]: value.lower() if key == "Tense" else _VALUES.get(value.lower(), value.lower())
        for key, value in found
        if key in names
    }


def node_links(
    source: Derived, target: Derived, links: list[tuple[int, int]]
) -> list[tuple[int, int]]:
    """Predicates are linked as their words are; relations, if they introduce linked predicates."""
    own, other = (
        {token: n for n, token in enumerate(side.tokens) if n not in side.below}
        for side in (source, target)
    )
    found = [(own[i], other[j]) for i, j in links if i in own and j in other]
    linked = set(found)
    return found + [
        (first, second)
        for first, i in source.below.items()
        for second, j in target.below.items()
        if (i, j) in linked
    ]
