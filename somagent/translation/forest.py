"""What both decoders build, a forest of derivations, and reading the best ones from it."""

from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Array, Floats, Ints
from somagent.corpus.compiled import inlined, kernel
from somagent.methods.phrases.phrase_pairs import extended
from somagent.translation import features
from somagent.translation.options import Options

EXTRAS = 4
# An edge makes a node from a rule (or none, -1) and up to two earlier nodes. `score` is that of the
# best derivation through it, and `rival` the node's next best edge. `values` are those of its
# features that depend on the context, and `names` their numbers.
EDGE = np.dtype(
    [
        *(("score", np.float32), ("rule", np.int32), ("rival", np.int32)),
        *(("tails", np.int32, 2), ("values", np.float32, EXTRAS), ("names", np.int8, EXTRAS)),
    ]
)


class Ranked(NamedTuple):
    """An offer's rules under some weights."""

    scores: Floats  # of the features that need no context
    estimates: Floats  # with the language model's guess
    order: Ints  # each group's rules by falling estimate


class Derivations(NamedTuple):
    """Best first, each with different words."""

    word_starts: Ints
    words: Ints
    values: Floats  # (derivations, features)
    scores: Floats


@kernel
def rank(offer: Options, guesses: Floats, weights: Floats) -> Ranked:
    scores = np.zeros(len(guesses), np.float32)
    for rule in range(len(scores)):
        for feature in range(len(weights)):
            scores[rule] += offer.values[rule, feature] * weights[feature]
    estimates = scores + weights[features.LANGUAGE_MODEL] * guesses
    order = np.arange(len(scores)).astype(np.int32)
    for group in range(len(offer.group_starts) - 1):
        for rule in range(offer.group_starts[group], offer.group_starts[group + 1]):
            at = rule
            while at > offer.group_starts[group] and estimates[order[at - 1]] < estimates[rule]:
                order[at] = order[at - 1]
                at -= 1
            order[at] = rule
    return Ranked(scores, estimates, order)


@inlined
def push(scores: Floats, items: Ints, size: int, score: float | np.float32, item: int) -> int:
    """Onto a heap with the highest score on top. Returns its new size."""
    at = size
    while at and scores[at - 1 >> 1] < score:
        scores[at], items[at] = scores[at - 1 >> 1], items[at - 1 >> 1]
        at = at - 1 >> 1
    scores[at], items[at] = score, item
    return size + 1


@inlined
def pop(scores: Floats, items: Ints, size: int) -> int:
    """Removes the top. Returns the new size."""
    size -= 1
    at, score, item = 0, scores[size], items[size]
    while 2 * at + 1 < size:
        child = 2 * at + 1
        child += scores[child + 1] > scores[child]
        if scores[child] <= score:
            break
        scores[at], items[at] = scores[child], items[child]
        at = child
    scores[at], items[at] = score, item
    return size


@inlined
def node_for(keys: Array, nodes: Ints, key: np.uint64, first: int, new: int) -> int:
    """Recombination: the node from `first` on that has this key, or else `new`, which gets it."""
    mask = np.uint64(len(keys) - 1)
    at = key & mask
    while nodes[at] >= first and keys[at] != key:
        at = (at + np.uint64(1)) & mask
    if nodes[at] < first:
        keys[at], nodes[at] = key, new
    return int(nodes[at])


@inlined
def add_edge(edges: Array, best: Ints, node: int, edge: int) -> bool:
    """To the node's edges, which are linked by falling score. True if it is the best now."""
    before, after = -1, best[node]
    while after >= 0 and edges[after].score >= edges[edge].score:
        before, after = after, edges[after].rival
    edges[edge].rival = after
    if before < 0:
        best[node] = edge
    else:
        edges[before].rival = edge
    return before < 0


@kernel
def table_size(entries: int) -> int:
    size = 16
    while size < 2 * entries:
        size *= 2
    return size


@kernel
def derivations(
    edges: Array, best: Ints, goal: int, offer: Options, length: int, most: int, gapped: bool
) -> Derivations:
    """The `most` best derivations, less those that repeat a better one's words.

    Each is an earlier one up to some edge, then that edge's rival, and the best edges from there
    on (Lawler 1972). A rule places its tails in its gaps if `gapped`, and else follows them.
    """
    longest = 3 * length + 3  # edges in a derivation
    widest = length * max(np.diff(offer.word_starts).max(), 1) if len(offer.words) else 1
    chosen, stack = np.empty((most, longest), np.int32), np.empty(widest + 2 * longest, np.int32)
    room = most * longest + 1
    heap, items, turns = (
        np.empty(room, np.float32),
        np.empty(room, np.int32),
        np.empty((room, 3), np.int32),
    )
    words, word_starts = np.empty(most * 2 * widest, np.int32), np.zeros(most + 1, np.int32)
    values, scores = np.zeros((most, offer.values.shape[1]), np.float32), np.empty(most, np.float32)
    keys, seen = np.zeros(table_size(most), np.uint64), np.full(table_size(most), -1, np.int32)
    turns[0, :2], turns[0, 2] = 0, best[goal]
    size, made, found = push(heap, items, 0, edges[best[goal]].score, 0), 1, 0
    for number in range(most):
        if not size:
            break
        score, (parent, place, turn) = heap[0], turns[items[0]]
        size = pop(heap, items, size)
        # The stack holds words, and nodes as -1 - node.
        stack[0], depth, count, written, key = -1 - goal, 1, 0, word_starts[found], np.uint64(0)
        while depth:
            depth -= 1
            if stack[depth] >= 0:
                words[written], key = stack[depth], extended(key, stack[depth])
                written += 1
                continue
            edge = best[-1 - stack[depth]]
            if count <= place:
                edge = turn if count == place else chosen[parent, count]
            chosen[number, count], rule, rival = edge, edges[edge].rule, edges[edge].rival
            if count >= place and rival >= 0 and most > 1:
                turns[made, 0], turns[made, 1], turns[made, 2] = number, count, rival
                size = push(heap, items, size, score - edges[edge].score + edges[rival].score, made)
                made += 1
            count += 1
            if rule >= 0:
                for at in range(offer.word_starts[rule + 1] - 1, offer.word_starts[rule] - 1, -1):
                    word = offer.words[at]
                    stack[depth] = word if word >= 0 else -1 - edges[edge].tails[-1 - word]
                    depth += 1
            for tail in range(1, -1, -1):
                if edges[edge].tails[tail] >= 0 and (rule < 0 or not gapped):
                    stack[depth] = -1 - edges[edge].tails[tail]
                    depth += 1
        if node_for(keys, seen, key, 0, found) == found:
            for edge in chosen[number, :count]:
                for feature in range(offer.values.shape[1] if edges[edge].rule >= 0 else 0):
                    values[found, feature] += offer.values[edges[edge].rule, feature]
                for extra in range(EXTRAS):
                    values[found, edges[edge].names[extra]] += edges[edge].values[extra]
            scores[found], word_starts[found + 1] = score, written
            found += 1
    spelled = words[: word_starts[found]].copy()
    return Derivations(word_starts[: found + 1], spelled, values[:found].copy(), scores[:found])


@kernel
def join(edges: Array, number: int, tail: int, score: float, fluency: float | np.float32) -> None:
    """Makes an edge without a rule, such as that of a sentence's start or end."""
    edge = edges[number]
    edge.score, edge.rule, edge.rival, edge.tails[0], edge.tails[1] = score, -1, -1, tail, -1
    edge.names[:], edge.values[:] = features.LANGUAGE_MODEL, 0
    edge.values[0] = fluency
