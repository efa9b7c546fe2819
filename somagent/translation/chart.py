"""The chart decoder: CKY+ with cube pruning (Chiang 2007), and glue rules from left to right.

A gap takes an item of any label; one that is not the label it was learned with costs a feature.
"""

import numpy as np

from somagent.corpus.columns import Floats, Ints
from somagent.corpus.compiled import kernel
from somagent.methods.phrases.phrase_pairs import extended
from somagent.translation import language_model
from somagent.translation.arpa import MAX_ORDER
from somagent.translation.features import GLUE, LANGUAGE_MODEL, MISMATCH
from somagent.translation.forest import (
    EDGE,
    Derivations,
    Ranked,
    add_edge,
    derivations,
    join,
    node_for,
    pop,
    push,
    table_size,
)
from somagent.translation.language_model import Lookup, advance
from somagent.translation.options import BEGIN, END, FIRST_GAP, GROUP, SECOND_GAP, Options

# The first words of an item have been scored without their context, as `guess`. Once there are
# enough of them it is `closed`, and its `state` no longer depends on what comes before.
_ITEM = np.dtype(
    [
        *(("score", np.float32), ("guess", np.float32), ("state", np.int32), ("label", np.int16)),
        *(("closed", np.bool_), ("count", np.int8), ("words", np.int32, MAX_ORDER - 1)),
    ]
)
# A corner of a cube: a rule's place in its group (-1 for glue), and an item in each of two cells.
_CORNER = np.dtype(
    [("at", np.int32), ("end", np.int32), ("cells", np.int32, 2), ("ranks", np.int32, 2)]
)
GLUED = 4  # times the pops of another cell, for one that begins the sentence


@kernel
def search(
    model: Lookup,
    offer: Options,
    ranked: Ranked,
    matches: Ints,
    length: int,
    weights: Floats,
    limits: tuple[int, int, int],
    most: int,
) -> Derivations:
    """For one sentence. `limits` are the beam, the pops a cell and the model's order."""
    (beam, pops, ngram), cache = limits, language_model.new_cache()
    longest = (matches[:, END] - matches[:, BEGIN]).max()
    # Cell `end * row + width` holds the items that end there; width 0 those glued from the start.
    row = longest + 1
    cell_of = matches[:, END] * row + matches[:, END] - matches[:, BEGIN]
    by_cell, cells = np.argsort(cell_of, kind="mergesort"), (length + 1) * row
    match_starts = np.searchsorted(cell_of[by_cell], np.arange(cells + 1))
    chart, heights = np.zeros((cells, beam), np.int32), np.zeros(cells, np.int32)
    room = length * (longest + GLUED) * pops + beam + 2
    edges, items, best = np.empty(room, EDGE), np.empty(room, _ITEM), np.empty(room, np.int32)
    corners = np.empty(np.diff(match_starts).max() + row + 3 * GLUED * pops, _CORNER)
    heap, queue = np.empty(len(corners) + 1, np.float32), np.empty(len(corners) + 1, np.int32)
    keys = np.zeros(table_size(GLUED * pops), np.uint64)
    slots = np.full(len(keys), -1, np.int32)
    order, estimates, word_starts, words = (
        ranked.order,
        ranked.estimates,
        offer.word_starts,
        offer.words,
    )

    start = items[0]
    start.score, start.guess, start.count, start.closed, start.label = 0, 0, 0, True, 0
    start.state = model[0][language_model.BEGIN].state
    join(edges, 0, -1, 0.0, 0.0)
    best[0], heights[0], made, built = 0, 1, 1, 1
    for turn in range(length * row):
        end, width = turn // row + 1, (turn + 1) % row
        cell, first, count = end * row + width, made, 0
        if width:
            for match in by_cell[match_starts[cell] : match_starts[cell + 1]]:
                corner, group = corners[count], matches[match, GROUP]
                corner.at, corner.end = offer.group_starts[group], offer.group_starts[group + 1]
                count += 1
                for tail, column in enumerate((FIRST_GAP, SECOND_GAP)):
                    left, right = matches[match, column], matches[match, column + 1]
                    corner.cells[tail], corner.ranks[tail] = (
                        right * row + right - left if right else -1,
                        0,
                    )
        else:
            for last in range(1, min(longest, end) + 1):
                corner = corners[count]
                corner.at, corner.end, corner.ranks[0], corner.ranks[1] = -1, 0, 0, 0
                corner.cells[0], corner.cells[1] = (end - last) * row, end * row + last
                count += 1
        size, queued = 0, 0
        for _ in range(pops if width else GLUED * pops):
            for number in range(queued, count):
                corner, fits = corners[number], True
                promise = estimates[order[corner.at]] if width else np.float32(0)
                for tail in range(2):
                    if corner.cells[tail] >= 0:
                        fits &= corner.ranks[tail] < heights[corner.cells[tail]]
                        if fits:
                            promise += items[chart[corner.cells[tail], corner.ranks[tail]]].score
                if fits:
                    size = push(heap, queue, size, promise, number)
            if not size:
                break
            number, queued = queue[0], count
            corner, size = corners[number], pop(heap, queue, size)
            # Each neighbour in the cube is reached by one path only.
            for way in range(1, -2, -1):
                if corner.cells[way] >= 0 if way >= 0 else corner.at + 1 < corner.end:
                    corners[count] = corners[number]
                    if way >= 0:
                        corners[count].ranks[way] += 1
                    else:
                        corners[count].at += 1
                    count += 1
                if way >= 0 and corner.ranks[way]:
                    break

            edge, rule, new = edges[built], order[corner.at] if width else -1, items[made]
            edge.rule, edge.score, mismatches = rule, ranked.scores[rule] if width else 0, 0
            for tail in range(2):
                edge.tails[tail] = -1
                if corner.cells[tail] >= 0:
                    edge.tails[tail] = chart[corner.cells[tail], corner.ranks[tail]]
                    edge.score += items[edge.tails[tail]].score
                    if width:
                        mismatches += items[edge.tails[tail]].label != offer.labels[rule, 1 + tail]
            fluency, state, key = np.float32(0), np.int32(0), np.uint64(0)
            new.guess, new.count, new.closed = 0, 0, ngram == 1
            for at in range(
                word_starts[rule] if width else 0, word_starts[rule + 1] if width else 2
            ):
                symbol = words[at] if width else -1 - at
                inner = items[edge.tails[-1 - symbol] if symbol < 0 else 0]
                for place in range(inner.count if symbol < 0 else 1):
                    word = inner.words[place] if symbol < 0 else symbol
                    score, state = advance(model, cache, state, word)
                    fluency += score
                    if not new.closed:
                        new.words[new.count], key = word, extended(key, word)
                        new.guess, new.count = new.guess + score, new.count + 1
                        new.closed = new.count == ngram - 1
                if symbol < 0:
                    fluency -= inner.guess
                    if inner.closed:
                        state, new.closed = inner.state, True
            new.state, new.label = state, offer.labels[rule, 0] if width else 0
            edge.names[0], edge.values[0] = LANGUAGE_MODEL, fluency
            edge.names[1], edge.values[1] = MISMATCH, mismatches
            edge.names[2], edge.values[2] = GLUE, width == 0
            edge.names[3], edge.values[3] = GLUE, 0
            for extra in range(3):
                edge.score += weights[edge.names[extra]] * edge.values[extra]
            key = extended(key, np.int64(state) << 16 | new.label)
            target = node_for(keys, slots, key, first, made)
            if target == made:
                best[made] = -1
                made += 1
            if add_edge(edges, best, target, built):
                items[target].score = edge.score
            built += 1
        size = 0
        for number in range(first, made):
            size = push(heap, queue, size, items[number].score, number)
        heights[cell] = min(size, beam)
        for height in range(heights[cell]):
            chart[cell, height] = queue[0]
            size = pop(heap, queue, size)

    best[made] = -1
    for number in chart[length * row, : heights[length * row]]:
        fluency, _ = advance(model, cache, items[number].state, language_model.END)
        join(edges, built, number, items[number].score + weights[LANGUAGE_MODEL] * fluency, fluency)
        add_edge(edges, best, made, built)
        built += 1
    return derivations(edges, best, made, offer, length, most, True)
