"""Aligning the nodes of graph pairs, from nothing but the pairs themselves.

Two nodes match if their predicates occur together, if they are of a kind, and if their neighbours
match in the same roles. Matches sharpen the counts, and the counts the matches.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import product

import numpy as np
from scipy.optimize import linear_sum_assignment

from somagent.corpus.columns import Floats
from somagent.corpus.graphs import INTRINSIC, Graph, Node
from somagent.corpus.links import Link

_Name = tuple[str, str]  # a node's predicate and constant

_PASSES = 3  # over the corpus
_DICE_SMOOTHING = 0.5  # This makes rare predicates less sure of each other.
_LEAST_SCORE = 0.35  # A pair of nodes must score more to be linked.

# Two nodes are of a kind by these points, of which the same part of speech gives one.
_KIND_WEIGHT = 0.3
_SAME_SORT, _OTHER_SORT = 0.5, -2  # whether both or neither stand for an individual
_ONE_IS_NAMED = -3
_ONE_IS_QUANTIFIER = -10

# A pair of nodes gains from the belief that their neighbours match.
_PROPAGATION_STEPS = 4
_NEIGHBOUR_WEIGHT = 0.5
_OTHER_ROLE_WEIGHT = 0.3  # Neighbours in the same roles weigh 1.
_HOPELESS = -1  # Pairs with no more affinity than this take no part.
_FIRST_SHARPNESS = 2  # The beliefs grow sharper by one with each step.
_BALANCING_STEPS = 5


def lemma(node: Node) -> str:
    """Return the word of a node: its constant, or else the `dog` of `_dog_n_1`."""
    return (node.constant or node.predicate.lstrip("_").partition("_")[0]).lower()


def align_graphs(
    pairs: Sequence[tuple[Graph, Graph]], dictionary: Sequence[tuple[str, str]] = ()
) -> list[list[Link]]:
    """Return each pair's links between nodes. `dictionary` has lemmas that translate each other."""
    names = [[{node.name for node in graph.nodes} for graph in pair] for pair in pairs]
    source_counts = Counter(name for source, _ in names for name in source)
    target_counts = Counter(name for _, target in names for name in target)
    cooccurrences = Counter(both for source, target in names for both in product(source, target))
    entries, link_counts = set(dictionary), Counter[tuple[_Name, _Name]]()

    def affinity(source: Node, target: Node) -> float:
        both = source.name, target.name
        occurrences = source_counts[source.name] + target_counts[target.name]
        score = (cooccurrences[both] + link_counts[both]) / (occurrences + _DICE_SMOOTHING)
        if (lemma(source), lemma(target)) in entries or lemma(source) == lemma(target):
            score += 1
        return score + _KIND_WEIGHT * _likeness_of_kind(source, target)

    def align(source: Graph, target: Graph) -> list[Link]:
        matrix = [[affinity(node, other) for other in target.nodes] for node in source.nodes]
        return _link_nodes(source, target, np.array(matrix))

    alignments: list[list[Link]] = []
    for _ in range(_PASSES):
        alignments = [align(*pair) for pair in pairs]
        link_counts = Counter()
        for (source, target), links in zip(pairs, alignments, strict=True):
            link_counts.update({(source.nodes[i].name, target.nodes[j].name) for i, j in links})
    return alignments


def _likeness_of_kind(source: Node, target: Node) -> float:
    if source.is_quantifier != target.is_quantifier:
        return _ONE_IS_QUANTIFIER
    points = _SAME_SORT if _is_individual(source) == _is_individual(target) else _OTHER_SORT
    if source.category == target.category:
        points += 1
    if (source.constant is None) != (target.constant is None):
        points += _ONE_IS_NAMED
    return points


def _is_individual(node: Node) -> bool:
    return (node.get(INTRINSIC) or "").startswith("x")


def _link_nodes(source: Graph, target: Graph, affinity: Floats) -> list[Link]:
    """Link the nodes of one pair, one to one, so that the sum of their scores is greatest."""
    if not affinity.size:
        return []
    scores = _with_neighbours(source, target, affinity)
    rows, columns = linear_sum_assignment(np.maximum(scores, 0), maximize=True)
    links = [
        (i, j)
        for i, j in zip(rows.tolist(), columns.tolist(), strict=True)
        if scores[i, j] > _LEAST_SCORE and not source.nodes[i].is_quantifier
    ]
    return links + _quantifier_links(source, target, links)


def _with_neighbours(source: Graph, target: Graph, affinity: Floats) -> Floats:
    """Add to the affinity of each two nodes the belief that their neighbours match."""
    neighbours = [
        (i, j, next_i, next_j, 1.0 if source_roles & target_roles else _OTHER_ROLE_WEIGHT)
        for (i, next_i), source_roles in source.relations.items()
        for (j, next_j), target_roles in target.relations.items()
        if min(affinity[i, j], affinity[next_i, next_j]) > _HOPELESS
    ]
    *nodes, weights = np.array(neighbours).reshape(-1, 5).T
    i, j, next_i, next_j = (column.astype(int) for column in nodes)
    scores = affinity
    for step in range(_PROPAGATION_STEPS):
        belief = np.exp((_FIRST_SHARPNESS + step) * (scores - scores.max()))
        for _ in range(_BALANCING_STEPS):  # Each node comes to have about one match.
            belief /= belief.sum(axis=1, keepdims=True) + 1e-30
            belief /= np.maximum(belief.sum(axis=0), 1)
        scores = affinity.copy()
        np.add.at(scores, (i, j), _NEIGHBOUR_WEIGHT * weights * belief[next_i, next_j])
    return scores


def _quantifier_links(source: Graph, target: Graph, links: list[Link]) -> list[Link]:
    """Link quantifiers as their nouns are linked, since they are too much alike to tell apart."""
    source_quantifier, target_quantifier = (
        {node.get(INTRINSIC): n for n, node in enumerate(graph.nodes) if node.is_quantifier}
        for graph in (source, target)
    )
    variables = [(source.nodes[i].get(INTRINSIC), target.nodes[j].get(INTRINSIC)) for i, j in links]
    return [
        (source_quantifier[x], target_quantifier[y])
        for x, y in variables
        if x in source_quantifier and y in target_quantifier
    ]
