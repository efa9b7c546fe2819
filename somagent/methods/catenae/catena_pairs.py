"""Pairs of catenae that agree with the links: no link leaves either catena.

A minimal pair is the smallest one around a link. A composed pair is a smaller pair grown by a
neighbour in either tree. Growth is breadth first and bounded, since catenae are exponentially many.
"""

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
_Adjacency = tuple[Ints, Ints]  # node n has the neighbours items[starts[n]:starts[n + 1]]


def aligned_catenae(
    text: Bitext,
    trees: tuple[Trees, Trees],
    verdict: Verdict,
    size: int,
    most: int,
    floors: tuple[float, float],
) -> Groups:
    """Up to `most` composed pairs a sentence, of up to `size` tokens a side.

    A pair's confidence is the probability that none of its tokens has a link that leaves it.
    `floors` are the least that a minimal and a composed pair need.
    """
    # Both sides are one graph: the target's tokens are numbered after the source's.
    shift = text.source.size
    heads = np.concatenate(
        [trees[0].head, np.where(trees[1].head < 0, ROOT, trees[1].head + shift)]
    )
    source, target = verdict.cells.tokens(text)
    ends = np.concatenate([source, target + shift]), np.concatenate([target + shift, source])
    order = np.argsort(ends[0], kind="stable")
    cells = starts_of(np.bincount(ends[0], minlength=len(heads))), ends[1][order]
    confidence, accepted = (
        np.tile(verdict.confidence, 2)[order],
        np.tile(verdict.accepted, 2)[order],
    )
    usable = ~np.concatenate([side.tagged(("PUNCT",)) for side in trees])
    below = np.flatnonzero((heads != ROOT) & usable)
    below = below[np.argsort(heads[below], kind="stable")]
    dependents = starts_of(np.bincount(heads[below], minlength=len(heads))), below
    strength = largest(confidence * accepted, ends[0][order], len(heads)) * usable
    starts, members, scores, kinds = _pairs(
        (text.source.starts, text.target.starts),
        (heads, _depths(heads), dependents),
        (cells, confidence, accepted, strength),
        (size, most, (float(floors[0]), float(floors[1]))),
    )
    return Groups(starts, members[:, 0], members[:, 1], scores, Labels(KINDS, kinds))


def _depths(heads: Ints) -> Ints:
    depth, above = (
        (heads != ROOT).astype(np.int32),
        np.where(heads < 0, np.arange(len(heads)), heads),
    )
    while depth[above].any():
        depth, above = depth + depth[above], above[above]
    return np.asarray(depth)


@inlined
def _has(members: Ints, count: int, node: int) -> bool:
    found = False
    for at in range(count):
        found |= members[at] == node
    return found


@kernel
def _close(
    members: Ints,
    sizes: Ints,
    node: int,
    shift: int,
    heads: Ints,
    depths: Ints,
    cells: _Adjacency,
    accepted: Flags,
) -> bool:
    """Add a node to a pair (side, slot), with all that links and trees then demand.

    Each side's first member is its top. False if a side outgrows its slots or is not connected.
    """
    pending = [node]
    while pending:
        node = pending.pop()
        side = int(node >= shift)
        if not _has(members[side], sizes[side], node):
            if sizes[side] == members.shape[1]:
                return False
            members[side, sizes[side]] = node
            if depths[node] < depths[members[side, 0]]:
                members[side, 0], members[side, sizes[side]] = node, members[side, 0]
            sizes[side] += 1
            for cell in range(cells[0][node], cells[0][node + 1]):
                if accepted[cell]:
                    pending.append(cells[1][cell])
        for side in range(0 if pending else 2):  # in a catena only the top lacks its head
            for at in range(1, sizes[side]):
                head = heads[members[side, at]]
                if head == ROOT:
                    return False
                if not _has(members[side], sizes[side], head):
                    pending.append(head)
    return True


@kernel
def _confidence(members: Ints, sizes: Ints, cells: _Adjacency, confidence: Floats) -> float:
    contained, empty = 1.0, 1.0
    for side in range(2):
        for node in members[side, : sizes[side]]:
            for cell in range(cells[0][node], cells[0][node + 1]):
                if not _has(members[1 - side], sizes[1 - side], cells[1][cell]):
                    contained *= 1 - confidence[cell]
                elif side:
                    empty *= 1 - confidence[cell]
    return contained * (1 - empty)


@kernel
def _pairs(
    sentences: tuple[Ints, Ints],
    trees: tuple[Ints, Ints, _Adjacency],
    links: tuple[_Adjacency, Floats, Flags, Floats],
    limits: tuple[int, int, tuple[float, float]],
) -> tuple[Ints, Ints, Floats, Ints]:
    heads, depths, (dependent_starts, dependents) = trees
    cells, confidence, accepted, strength = links
    size, most, floors = limits
    shift, pairs = sentences[0][-1], len(sentences[0]) - 1
    room = shift + pairs * most + 1
    out = np.empty((room, 2, size), np.int16)
    scores, kinds = np.empty(room, np.float32), np.empty(room, np.int32)
    starts, kept = np.zeros(pairs + 1, np.int32), 0
    for pair in range(pairs):
        first, end = sentences[0][pair], sentences[0][pair + 1]
        found = np.zeros((end - first + most + 2, 2, size), np.int64)
        sizes = np.zeros((len(found), 2), np.int64)
        seen, count, composed = {np.uint64(0)}, 1, 0  # the first entry is the empty pair
        for parent in range(len(found)):
            if parent == count:
                break
            growth = [node for node in range(first, end) if not parent and strength[node] > 0]
            for side in range(2 if parent else 0):
                if heads[found[parent, side, 0]] != ROOT:
                    growth.append(heads[found[parent, side, 0]])
                for node in found[parent, side, : sizes[parent, side]]:
                    for at in range(dependent_starts[node], dependent_starts[node + 1]):
                        growth.append(dependents[at])
            for node in growth:
                if parent and composed == most:
                    break
                members, filled = found[count], sizes[count]
                members[:], filled[:] = found[parent], sizes[parent]
                if not _close(members, filled, node, shift, heads, depths, cells, accepted):
                    continue
                key = np.uint64(0)
                for side in range(2):
                    for member in members[side, : filled[side]]:
                        key += scramble(np.uint64(member + 1))
                if key in seen:
                    continue
                seen.add(key)
                count, composed = count + 1, composed + (parent > 0)
                scores[kept], kinds[kept] = (
                    _confidence(members, filled, cells, confidence),
                    parent > 0,
                )
                if scores[kept] >= floors[kinds[kept]]:
                    out[kept] = -1
                    for side in range(2):
                        origin = sentences[side][pair] + side * shift
                        out[kept, side, : filled[side]] = (
                            np.sort(members[side, : filled[side]]) - origin
                        )
                    kept += 1
        starts[pair + 1] = kept
    return starts, out[:kept].copy(), scores[:kept].copy(), kinds[:kept].copy()
