"""Aligning the nodes of graph pairs, from nothing but the pairs themselves.

Two nodes match if their predicates occur together, if they are of a kind, and if their neighbours
match in the same roles. Matches sharpen the counts, and the counts the matches.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from somagent.corpus.columns import Floats
from somagent.corpus.graphs import INTRINSIC, Graph, Node
from somagent.corpus.links import Link

_Name = tuple[str, str]
_PASSES, _SPREADING = 3, 4
_STRUCTURE, _KIND, _LEAST = 0.5, 0.3, 0.35


def lemma(node: Node) -> str:
    return (node.constant or node.predicate.lstrip("_").partition("_")[0]).lower()


def align_graphs(
    pairs: Sequence[tuple[Graph, Graph]], dictionary: Sequence[tuple[str, str]] = ()
) -> list[list[Link]]:
    names = [[{node.name for node in graph.nodes} for graph in pair] for pair in pairs]
    seen = [Counter(name for pair in names for name in pair[side]) for side in (0, 1)]
    together = Counter(
        (own, other) for source, target in names for own in source for other in target
    )
    known, matched = set(dictionary), Counter[tuple[_Name, _Name]]()

    def affinity(own: Node, other: Node) -> float:
        key, both = (own.name, other.name), seen[0][own.name] + seen[1][other.name]
        dice = (together[key] + matched[key]) / (both + 0.5)
        listed = (lemma(own), lemma(other)) in known or lemma(own) == lemma(other)
        return dice + listed + _KIND * _kinship(own, other)

    found: list[list[Link]] = []
    for _ in range(_PASSES):
        found = [
            _match(
                source,
                target,
                np.array([[affinity(a, b) for b in target.nodes] for a in source.nodes]),
            )
            for source, target in pairs
        ]
        matched = Counter(
            key
            for (source, target), links in zip(pairs, found, strict=True)
            for key in {(source.nodes[i].name, target.nodes[j].name) for i, j in links}
        )
    return found


def _kinship(own: Node, other: Node) -> float:
    if own.is_quantifier != other.is_quantifier:
        return -10
    sorts = [(node.get(INTRINSIC) or "u")[0] == "x" for node in (own, other)]
    named = (own.constant is None) == (other.constant is None)
    return (
        (own.category == other.category) + (0.5 if sorts[0] == sorts[1] else -2) - 3 * (not named)
    )


def _match(source: Graph, target: Graph, affinity: Floats) -> list[Link]:
    if not affinity.size:
        return []
    neighbours = [
        (i, j, k, m, 1.0 if roles & other_roles else 0.3)
        for (i, k), roles in source.relations.items()
        for (j, m), other_roles in target.relations.items()
        if min(affinity[i, j], affinity[k, m]) > -1
    ]
    *places, weights = np.array(neighbours).reshape(-1, 5).T
    i, j, k, m = (place.astype(int) for place in places)
    scores = affinity
    for step in range(_SPREADING):
        belief = np.exp((2 + step) * (scores - scores.max()))
        for _ in range(5):  # each node has about one match
            belief /= belief.sum(axis=1, keepdims=True) + 1e-30
            belief /= np.maximum(belief.sum(axis=0), 1)
        scores = affinity.copy()
        np.add.at(scores, (i, j), _STRUCTURE * weights * belief[k, m])
    rows, columns = linear_sum_assignment(np.maximum(scores, 0), maximize=True)
    links = [(int(a), int(b)) for a, b in zip(rows, columns, strict=True) if scores[a, b] > _LEAST]
    links = [(a, b) for a, b in links if not source.nodes[a].is_quantifier]
    # Quantifiers are too much alike to be told apart: they go with their nouns.
    own, other = (
        {node.get(INTRINSIC): n for n, node in enumerate(graph.nodes) if node.is_quantifier}
        for graph in (source, target)
    )
    bound = [(source.nodes[a].get(INTRINSIC), target.nodes[b].get(INTRINSIC)) for a, b in links]
    return links + [(own[x], other[y]) for x, y in bound if x in own and y in other]
