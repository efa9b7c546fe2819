"""The forest of derivations that both decoders build, and reading the n best from it.

A node is a hypothesis of the phrase decoder or an item of the chart decoder. Each of its edges is
one way to make it, from a rule and up to two earlier nodes, the edge's tails.
"""

from typing import Any, NamedTuple

import numpy as np

from somagent.corpus.columns import Array, Floats, Ints, Keys
from somagent.corpus.compiled import inner_step, kernel
from somagent.methods.phrases.phrase_pairs import extended
from somagent.translation.containers import new_table, number_for, pop, push
from somagent.translation.features import LANGUAGE_MODEL
from somagent.translation.options import Options

Record = Any  # one element of a structured array, whose fields a kernel reads as attributes

START = 0  # the node of the empty translation
NODES, EDGES = 0, 1  # the indices of `Forest.sizes`
_CONTEXT_FEATURES = 4  # the most that an edge has: the language model, distortion, two orientations
_EDGE = np.dtype(
    [
        ("score", np.float32),  # of the best derivation that ends in this edge
        ("rule", np.int32),  # or -1, for glue and for the sentence's start and end
        ("next_best", np.int32),  # among the edges of the same node, or -1
        ("tails", np.int32, 2),  # -1 where there is none
        ("values", np.float32, _CONTEXT_FEATURES),  # of the features that depend on the context
        ("features", np.int8, _CONTEXT_FEATURES),  # which features those are
    ]
)
# A derivation follows its parent's first `place` edges, then takes `edge`, then only best edges.
_DEVIATION = np.dtype([("parent", np.int32), ("place", np.int32), ("edge", np.int32)])


class Forest(NamedTuple):
    """The edges of a search. Each decoder keeps its own records of the nodes."""

    edges: Array
    best_edges: Ints  # by node
    sizes: Ints  # how many nodes and edges have been made
    keys: Keys  # with `nodes_by_key`, the hash table for recombination
    nodes_by_key: Ints


class Derivations(NamedTuple):
    """The translations of one sentence, best first, each with different words."""

    word_starts: Ints
    words: Ints
    values: Floats  # (derivations, features)
    scores: Floats


@kernel
def new_forest(most_edges: int, most_pops: int) -> Forest:
    """Make a forest that holds only `START`. No stack or cell may take more than `most_pops`."""
    edges, best_edges = np.empty(most_edges, _EDGE), np.empty(most_edges, np.int32)
    set_boundary_edge(edges[0], -1, 0.0, 0.0)
    best_edges[START] = 0
    keys, nodes_by_key = new_table(most_pops)
    return Forest(edges, best_edges, np.ones(2, np.int64), keys, nodes_by_key)


@inner_step
def set_boundary_edge(edge: Record, tail: int, score: float, lm_score: float | np.float32) -> None:
    """Fill in the edge of a sentence's start or end, which only the language model scores."""
    edge.score, edge.rule, edge.next_best = score, -1, -1
    edge.tails[0], edge.tails[1] = tail, -1
    for slot in range(_CONTEXT_FEATURES):
        edge.features[slot], edge.values[slot] = LANGUAGE_MODEL, 0
    edge.values[0] = lm_score


@inner_step
def add_feature(edge: Record, slot: int, feature: int, value: Any, weights: Floats) -> None:
    """Record a feature that depends on the context, and add it to the edge's score."""
    edge.features[slot], edge.values[slot] = feature, value
    edge.score += weights[feature] * edge.values[slot]


@inner_step
def add_edge(edges: Array, best_edges: Ints, node: int, edge: int) -> bool:
    """Link an edge into its node's list, which falls by score. Return whether it is the best."""
    better, worse = -1, best_edges[node]
    while worse >= 0 and edges[worse].score >= edges[edge].score:
        better, worse = worse, edges[worse].next_best
    edges[edge].next_best = worse
    if better < 0:
        best_edges[node] = edge
    else:
        edges[better].next_best = edge
    return better < 0


@kernel
def n_best(
    forest: Forest, goal: int, options: Options, length: int, most: int, gapped: bool
) -> Derivations:
    """Read the `most` best derivations, and drop those that repeat a better one's words.

    Each derivation deviates from an earlier one at a single edge (Lawler 1972). If `gapped`, a rule
    puts its tails into its gaps; otherwise its words follow its tail's.
    """
    edges, best_edges = forest.edges, forest.best_edges
    rule_starts, rule_words, rule_values = options.word_starts, options.words, options.values
    most_edges = 3 * length + 3  # two rules and glue for each word, and the sentence's boundaries
    most_words = length * max(np.diff(rule_starts).max(), 1) if len(rule_words) else 1
    paths = np.empty((most, most_edges), np.int32)  # each derivation's edges, from the goal down
    pending = np.empty(most_words + 2 * most_edges, np.int32)
    deviations = np.empty(most * most_edges + 1, _DEVIATION)
    priorities, heap = np.empty(len(deviations), np.float32), np.empty(len(deviations), np.int32)
    words, word_starts = np.empty(most * 2 * most_words, np.int32), np.zeros(most + 1, np.int32)
    values, scores = np.zeros((most, rule_values.shape[1]), np.float32), np.empty(most, np.float32)
    keys, rows_by_key = new_table(most)

    _set_deviation(deviations[0], 0, 0, best_edges[goal])
    queued = push(priorities, heap, 0, edges[best_edges[goal]].score, 0)
    deviation_count, found = 1, 0
    for derivation in range(most):
        if not queued:
            break
        score, deviation = priorities[0], deviations[heap[0]]
        queued = pop(priorities, heap, queued)

        # Walk down from the goal, left to right. `pending` holds words, and nodes as -1 - node.
        pending[0], depth = -1 - goal, 1
        edge_count, words_end, key = 0, word_starts[found], np.uint64(0)
        while depth:
            depth -= 1
            symbol = pending[depth]
            if symbol >= 0:
                words[words_end], key = symbol, extended(key, symbol)
                words_end += 1
                continue
            if edge_count < deviation.place:
                edge = paths[deviation.parent, edge_count]
            elif edge_count == deviation.place:
                edge = deviation.edge
            else:
                edge = best_edges[-1 - symbol]
            paths[derivation, edge_count] = edge
            edge_count += 1
            depth = _unfold(edges[edge], rule_starts, rule_words, gapped, pending, depth)

        # Queue the derivations that deviate from this one, at its own deviation or later.
        for place in range(deviation.place, edge_count):
            taken = edges[paths[derivation, place]]
            if taken.next_best >= 0 and most > 1:
                _set_deviation(deviations[deviation_count], derivation, place, taken.next_best)
                lower_score = score - taken.score + edges[taken.next_best].score
                queued = push(priorities, heap, queued, lower_score, deviation_count)
                deviation_count += 1

        if number_for(keys, rows_by_key, key, 0, found) == found:  # these words are new
            _sum_features(edges, paths[derivation, :edge_count], rule_values, values[found])
            scores[found], word_starts[found + 1] = score, words_end
            found += 1
    used_words = words[: word_starts[found]].copy()
    return Derivations(word_starts[: found + 1], used_words, values[:found].copy(), scores[:found])


@inner_step
def _set_deviation(deviation: Record, parent: int, place: int, edge: int) -> None:
    deviation.parent, deviation.place, deviation.edge = parent, place, edge


@inner_step
def _unfold(
    edge: Record, rule_starts: Ints, rule_words: Ints, gapped: bool, pending: Ints, depth: int
) -> int:
    """Put an edge's words and tails onto `pending`, the leftmost on top. Return the new depth."""
    top = depth
    if edge.rule >= 0:
        for at in range(rule_starts[edge.rule + 1] - 1, rule_starts[edge.rule] - 1, -1):
            word = rule_words[at]
            pending[top] = word if word >= 0 else -1 - edge.tails[-1 - word]
            top += 1
    for tail in range(1, -1, -1):
        if edge.tails[tail] >= 0 and (edge.rule < 0 or not gapped):
            pending[top] = -1 - edge.tails[tail]
            top += 1
    return top


@inner_step
def _sum_features(edges: Array, path: Ints, rule_values: Floats, totals: Floats) -> None:
    """Add the features of a derivation's edges, and of their rules, to `totals`."""
    for place in range(len(path)):
        edge = edges[path[place]]
        rule = edge.rule
        if rule >= 0:
            for feature in range(len(totals)):
                totals[feature] += rule_values[rule, feature]
        for slot in range(_CONTEXT_FEATURES):
            totals[edge.features[slot]] += edge.values[slot]
