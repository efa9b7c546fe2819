"""Pairs of catenae that agree with the links: no link leaves either catena.

A minimal pair is the smallest one around a link. A composed pair is a smaller pair grown by a
neighbour in either tree. Growth is breadth first and bounded, since catenae are exponentially many.

The kernels see both sides as one graph, whose nodes are the source's tokens and then the target's.
They hold a pair as `members` (2, max_size) and `sizes` (2), with each side's top word first.
"""

from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Flags, Floats, Ints, starts_of
from somagent.corpus.compiled import inlined, kernel
from somagent.corpus.evidence import Verdict
from somagent.corpus.findings import Groups
from somagent.corpus.links import largest
from somagent.corpus.text import Bitext, Labels
from somagent.corpus.trees import ROOT, Trees
from somagent.methods.kernels.keys import scramble

KINDS = ("minimal", "composed")
_MINIMAL, _COMPOSED = range(2)


class _Forest(NamedTuple):
    """The trees of both sides."""

    first_target: int  # the node of the first target token
    heads: Ints
    depths: Ints
    dependent_starts: Ints  # node n has the dependents dependent_starts[n]:dependent_starts[n + 1]
    dependents: Ints  # without punctuation


class _NodeCells(NamedTuple):
    """The cells that the Arbiter considered, listed once from each end."""

    starts: Ints  # node n has the cells starts[n]:starts[n + 1]
    partners: Ints  # the node at the other end
    confidence: Floats
    accepted: Flags


def aligned_catenae(
    text: Bitext,
    trees: tuple[Trees, Trees],
    verdict: Verdict,
    max_size: int,
    most_composed: int,
    least_confidence: tuple[float, float],
) -> Groups:
    """Find the minimal pairs and up to `most_composed` others in each sentence.

    A catena has up to `max_size` tokens. A pair's confidence is the probability that a link is
    inside it and none leaves it. `least_confidence` is what a minimal and a composed pair need.
    """
    is_word = ~np.concatenate([side.tagged(("PUNCT",)) for side in trees])
    source, target = verdict.cells.tokens(text)
    target = target + text.source.size
    nodes, partners = np.concatenate([source, target]), np.concatenate([target, source])
    order = np.argsort(nodes, kind="stable")
    cells = _NodeCells(
        starts=starts_of(np.bincount(nodes, minlength=len(is_word))),
        partners=partners[order],
        confidence=np.tile(verdict.confidence, 2)[order],
        accepted=np.tile(verdict.accepted, 2)[order],
    )
    is_linked = largest(cells.confidence * cells.accepted, nodes[order], len(is_word)) > 0
    starts, members, confidence, kinds = _find_pairs(
        (text.source.starts.astype(np.int64), text.target.starts.astype(np.int64)),
        _forest(trees, is_word),
        cells,
        is_linked & is_word,
        max_size,
        most_composed,
        (float(least_confidence[_MINIMAL]), float(least_confidence[_COMPOSED])),
    )
    return Groups(starts, members[:, 0], members[:, 1], confidence, Labels(KINDS, kinds))


def _forest(trees: tuple[Trees, Trees], is_word: Flags) -> _Forest:
    source, target = trees
    first_target = len(source.head)
    heads = np.concatenate(
        [source.head, np.where(target.head == ROOT, ROOT, target.head + first_target)]
    )
    dependents = np.flatnonzero((heads != ROOT) & is_word)
    dependents = dependents[np.argsort(heads[dependents], kind="stable")]
    starts = starts_of(np.bincount(heads[dependents], minlength=len(heads)))
    return _Forest(first_target, heads.astype(np.int64), _depths(heads), starts, dependents)


def _depths(heads: Ints) -> Ints:
    """Return each node's distance from its root, by jumps that double in length."""
    distance = (heads != ROOT).astype(np.int32)
    ancestor = np.where(heads == ROOT, np.arange(len(heads)), heads)
    while distance[ancestor].any():
        distance, ancestor = distance + distance[ancestor], ancestor[ancestor]
    return np.asarray(distance)


@inlined
def _contains(members: Ints, size: int, node: int) -> bool:
    found = False
    for at in range(size):
        found |= members[at] == node
    return found


@kernel
def _grow(members: Ints, sizes: Ints, node: int, forest: _Forest, cells: _NodeCells) -> bool:
    """Add a node to a pair, with the nodes that are linked to it and those that connect them.

    Return False if a side grows too large, or cannot be connected.
    """
    pending = [node]
    while pending:
        node = pending.pop()
        side = int(node >= forest.first_target)
        if not _contains(members[side], sizes[side], node):
            if sizes[side] == members.shape[1]:
                return False
            members[side, sizes[side]] = node
            if forest.depths[node] < forest.depths[members[side, 0]]:  # It is the new top.
                members[side, 0], members[side, sizes[side]] = node, members[side, 0]
            sizes[side] += 1
            for cell in range(cells.starts[node], cells.starts[node + 1]):
                if cells.accepted[cell]:
                    pending.append(cells.partners[cell])
        if pending:
            continue
        for side in range(2):  # In a catena, only the top lacks its head.
            for at in range(1, sizes[side]):
                head = forest.heads[members[side, at]]
                if head == ROOT:
                    return False
                if not _contains(members[side], sizes[side], head):
                    pending.append(head)
    return True


@kernel
def _neighbours(members: Ints, sizes: Ints, forest: _Forest) -> list[int]:
    """List the nodes that a pair may grow by: its tops' heads and its members' dependents."""
    nodes = []
    for side in range(2):
        if forest.heads[members[side, 0]] != ROOT:
            nodes.append(forest.heads[members[side, 0]])
        for node in members[side, : sizes[side]]:
            for at in range(forest.dependent_starts[node], forest.dependent_starts[node + 1]):
                nodes.append(forest.dependents[at])
    return nodes


@inlined
def _pair_key(members: Ints, sizes: Ints) -> np.uint64:
    """Hash the members of a pair, whatever their order."""
    key = np.uint64(0)
    for side in range(2):
        for at in range(sizes[side]):
            key += scramble(np.uint64(members[side, at] + 1))
    return key


@kernel
def _pair_confidence(members: Ints, sizes: Ints, cells: _NodeCells) -> float:
    """Return the probability that a link is inside the pair, and that none leaves it."""
    none_leaves, none_inside = 1.0, 1.0
    for side in range(2):
        for node in members[side, : sizes[side]]:
            for cell in range(cells.starts[node], cells.starts[node + 1]):
                if not _contains(members[1 - side], sizes[1 - side], cells.partners[cell]):
                    none_leaves *= 1 - cells.confidence[cell]
                elif side == 1:  # A cell inside is met from both ends, and counts once.
                    none_inside *= 1 - cells.confidence[cell]
    return none_leaves * (1 - none_inside)


@kernel
def _find_pairs(
    sentence_starts: tuple[Ints, Ints],
    forest: _Forest,
    cells: _NodeCells,
    is_seed: Flags,
    max_size: int,
    most_composed: int,
    least_confidence: tuple[float, float],
) -> tuple[Ints, Ints, Floats, Ints]:
    """Search each sentence breadth first, and return the columns of a `Groups`.

    The queue begins with the empty pair. That grows by each linked source word, the seeds, into the
    minimal pairs. Every later pair grows by its neighbours into composed ones.
    """
    sentences = len(sentence_starts[0]) - 1
    capacity = forest.first_target + sentences * most_composed + 1
    positions = np.empty((capacity, 2, max_size), np.int16)
    confidence, kinds = np.empty(capacity, np.float32), np.empty(capacity, np.int32)
    starts, kept = np.zeros(sentences + 1, np.int32), 0
    for sentence in range(sentences):
        first, end = sentence_starts[0][sentence], sentence_starts[0][sentence + 1]
        queue = np.zeros((end - first + most_composed + 2, 2, max_size), np.int64)
        queue_sizes = np.zeros((len(queue), 2), np.int64)
        seen, queued, composed = {np.uint64(0)}, 1, 0
        for parent in range(len(queue)):
            if parent == queued or (parent > 0 and composed == most_composed):
                break
            if parent == 0:
                kind, additions = _MINIMAL, [node for node in range(first, end) if is_seed[node]]
            else:
                kind, additions = _COMPOSED, _neighbours(queue[parent], queue_sizes[parent], forest)
            for node in additions:
                if kind == _COMPOSED and composed == most_composed:
                    break
                members, sizes = queue[queued], queue_sizes[queued]
                members[:], sizes[:] = queue[parent], queue_sizes[parent]
                if not _grow(members, sizes, node, forest, cells):
                    continue
                key = _pair_key(members, sizes)
                if key in seen:
                    continue
                seen.add(key)
                queued += 1
                if kind == _COMPOSED:
                    composed += 1
                confidence[kept], kinds[kept] = _pair_confidence(members, sizes, cells), kind
                if confidence[kept] >= least_confidence[kind]:
                    positions[kept] = -1
                    for side in range(2):
                        first_node = sentence_starts[side][sentence] + side * forest.first_target
                        nodes = np.sort(members[side, : sizes[side]])
                        positions[kept, side, : sizes[side]] = nodes - first_node
                    kept += 1
        starts[sentence + 1] = kept
    return starts, positions[:kept].copy(), confidence[:kept].copy(), kinds[:kept].copy()
