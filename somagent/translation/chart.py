"""The chart decoder: CKY+ with cube pruning (Chiang 2007), and glue rules from left to right.

An item translates one span of the source, and a cell holds a span's best items. A match's rules
and the items for its two gaps, each sorted best first, are the three axes of a cube. The cells are
filled from short spans to long ones, each in three steps:

1. Take the best corner of each of the cell's cubes.
2. Score the best corner in full, queue its neighbours, and repeat. Items that no larger span could
   tell apart are recombined into one.
3. Prune the cell to the `beam` best items.

A gap takes an item of any label; one that is not the label it was learned with costs a feature.
"""

from typing import Any, NamedTuple

import numpy as np

from somagent.corpus.columns import Array, Floats, Ints
from somagent.corpus.compiled import inlined, inner_step, kernel
from somagent.methods.phrases.phrase_pairs import extended
from somagent.translation.arpa import MAX_ORDER
from somagent.translation.containers import number_for, pop, push
from somagent.translation.features import GLUE, LANGUAGE_MODEL, MISMATCH
from somagent.translation.forest import (
    EDGES,
    NODES,
    START,
    Derivations,
    Forest,
    Record,
    add_edge,
    add_feature,
    n_best,
    new_forest,
)
from somagent.translation.language_model import Lookup, advance, new_cache, start_state
from somagent.translation.options import BEGIN, END, FIRST_GAP, GROUP, SECOND_GAP, Ranked
from somagent.translation.search import Problem, end_sentence, prune

_GLUED = 0  # the width under which the chart keeps the items that are glued from the first word on
_POPS_DIVISOR = 4  # the cells that are not glued are many, so each gets only a part of the pops
_AXES = 3  # of a cube, so a corner has at most this many neighbours

# An item's first words, its prefix, were scored without the words that will come before them.
_ITEM = np.dtype(
    [
        ("score", np.float32),
        ("prefix_score", np.float32),  # the language model's, to be replaced in context
        ("state", np.int32),  # of the language model, after the last word
        ("label", np.int16),
        ("prefix_is_full", np.bool_),  # if so, `state` does not depend on what comes before
        ("prefix_length", np.int8),
        ("prefix", np.int32, MAX_ORDER - 1),
    ]
)
# A corner of a cube chooses a rule, and an item for each of its tails.
_CORNER = np.dtype(
    [
        ("rank", np.int32),  # the rule's place in `Ranked.order`, or -1 for glue
        ("rank_end", np.int32),  # where the match's rules end there
        ("cells", np.int32, 2),  # of the tails, or -1
        ("places", np.int32, 2),  # of the chosen items in those cells
    ]
)


class _Chart(NamedTuple):
    items: Array  # by node of the forest
    members: Ints  # (cells, beam): each cell's items, best first
    sizes: Ints


class _Queue(NamedTuple):
    """The corners that have been reached in one cell, with a heap of their numbers."""

    corners: Array
    priorities: Floats
    heap: Ints


@kernel
def search(problem: Problem, most: int) -> Derivations:
    """Translate one sentence, and return the different translations among the `most` best."""
    length, matches, cache = problem.length, problem.matches, new_cache()
    pops = -(-problem.limits.pops // _POPS_DIVISOR)
    glue_pops = _POPS_DIVISOR * pops
    widest = int((matches[:, END] - matches[:, BEGIN]).max())
    cell_count = _cell(length, widest, widest) + 1
    cell_of_match = _cell(matches[:, END], matches[:, END] - matches[:, BEGIN], widest)
    by_cell = np.argsort(cell_of_match, kind="mergesort")
    match_starts = np.searchsorted(cell_of_match[by_cell], np.arange(cell_count + 1))
    forest = new_forest(length * (widest * pops + glue_pops) + problem.limits.beam + 2, glue_pops)
    chart = _new_chart(problem, len(forest.edges), cell_count)
    queue = _new_queue(np.diff(match_starts).max() + widest + 1 + _AXES * glue_pops)

    for end in range(1, length + 1):
        for width in range(1, widest + 1):
            cell = _cell(end, width, widest)
            cubes = by_cell[match_starts[cell] : match_starts[cell + 1]]
            if len(cubes):
                _rule_corners(matches, cubes, problem.options.group_starts, widest, queue.corners)
                _fill_cell(problem, cache, forest, chart, cell, queue, len(cubes), pops)
        cube_count = _glue_corners(end, widest, queue.corners)
        cell = _cell(end, _GLUED, widest)
        _fill_cell(problem, cache, forest, chart, cell, queue, cube_count, glue_pops)

    whole = _cell(length, _GLUED, widest)
    complete = chart.members[whole, : chart.sizes[whole]]
    goal = end_sentence(problem, cache, forest, chart.items, complete)
    return n_best(forest, goal, problem.options, length, most, True)


@inlined
def _cell(end: Any, width: Any, widest: int) -> Any:
    """Number the cell of a span, or of each span in two arrays."""
    return end * (widest + 1) + width


@inlined
def _new_chart(problem: Problem, most_items: int, cell_count: int) -> _Chart:
    """Make the chart, with the empty item that the first glue rule continues."""
    items = np.empty(most_items, _ITEM)
    empty = items[START]
    empty.score, empty.state, empty.label = 0, start_state(problem.model), 0
    empty.prefix_score, empty.prefix_length, empty.prefix_is_full = 0, 0, True
    members = np.zeros((cell_count, problem.limits.beam), np.int32)
    sizes = np.zeros(cell_count, np.int32)
    members[0, 0], sizes[0] = START, 1
    return _Chart(items, members, sizes)


@inlined
def _new_queue(room: int) -> _Queue:
    priorities, heap = np.empty(room + 1, np.float32), np.empty(room + 1, np.int32)
    return _Queue(np.empty(room, _CORNER), priorities, heap)


@inner_step
def _rule_corners(
    matches: Ints, chosen: Ints, group_starts: Ints, widest: int, corners: Array
) -> None:
    """Write the best corner of each chosen match's cube into `corners`."""
    for n in range(len(chosen)):
        corner, match = corners[n], chosen[n]
        group = matches[match, GROUP]
        corner.rank, corner.rank_end = group_starts[group], group_starts[group + 1]
        for tail, column in enumerate((FIRST_GAP, SECOND_GAP)):
            gap_begin, gap_end = matches[match, column], matches[match, column + 1]
            corner.cells[tail] = _cell(gap_end, gap_end - gap_begin, widest) if gap_end else -1
            corner.places[tail] = 0


@inner_step
def _glue_corners(end: int, widest: int, corners: Array) -> int:
    """Write a corner for each way to glue a last span onto all before it. Return their number."""
    count = min(widest, end)
    for width in range(1, count + 1):
        corner = corners[width - 1]
        corner.rank, corner.rank_end = -1, 0
        corner.cells[0] = _cell(end - width, _GLUED, widest)
        corner.cells[1] = _cell(end, width, widest)
        corner.places[0], corner.places[1] = 0, 0
    return count


@inner_step
def _fill_cell(
    problem: Problem,
    cache: Array,
    forest: Forest,
    chart: _Chart,
    cell: int,
    queue: _Queue,
    corner_count: int,
    pops: int,
) -> None:
    """Fill a cell by cube pruning, starting from the first `corner_count` corners of the queue."""
    edges, best_edges, sizes, keys, nodes_by_key = forest
    corners, priorities, heap = queue
    first_new, queued, first_unqueued = sizes[NODES], 0, 0
    for _ in range(pops):
        # Queue the new corners, take the best of all, and reach its neighbours.
        for number in range(first_unqueued, corner_count):
            if _has_items(corners[number], chart):
                estimate = _estimate(corners[number], chart, problem.ranked)
                queued = push(priorities, heap, queued, estimate, number)
        if not queued:
            break
        best, first_unqueued = heap[0], corner_count
        queued = pop(priorities, heap, queued)
        corner_count = _add_neighbours(corners, best, corner_count)

        edge, item = edges[sizes[EDGES]], chart.items[sizes[NODES]]
        _apply_rule(problem, cache, chart, corners[best], edge, item)

        # Recombine the item with one of this cell that has the same key, or keep it as a new one.
        node = number_for(keys, nodes_by_key, _recombination_key(item), first_new, sizes[NODES])
        if node == sizes[NODES]:
            best_edges[node] = -1
            sizes[NODES] += 1
        if add_edge(edges, best_edges, node, sizes[EDGES]):
            chart.items[node].score = edge.score
        sizes[EDGES] += 1
    scores = chart.items[first_new : sizes[NODES]]["score"]
    chart.sizes[cell] = prune(scores, first_new, chart.members[cell], priorities, heap)


@inner_step
def _has_items(corner: Record, chart: _Chart) -> bool:
    """Tell whether the cells of a corner's tails hold the items that it chooses."""
    for tail in range(2):
        if corner.cells[tail] >= 0 and corner.places[tail] >= chart.sizes[corner.cells[tail]]:
            return False
    return True


@inner_step
def _estimate(corner: Record, chart: _Chart, ranked: Ranked) -> np.float32:
    """Sum the scores of a corner's rule and items, without asking the language model."""
    estimate = np.float32(0) if corner.rank < 0 else ranked.estimates[ranked.order[corner.rank]]
    for tail in range(2):
        if corner.cells[tail] >= 0:
            estimate += chart.items[chart.members[corner.cells[tail], corner.places[tail]]].score
    return estimate


@inner_step
def _apply_rule(
    problem: Problem, cache: Array, chart: _Chart, corner: Record, edge: Record, item: Record
) -> None:
    """Fill in the edge and the item that a corner's rule makes of the corner's items."""
    weights, labels, is_glue = problem.weights, problem.options.labels, corner.rank < 0
    if is_glue:
        edge.rule, edge.score, item.label = -1, 0, 0
    else:
        edge.rule = problem.ranked.order[corner.rank]
        edge.score, item.label = problem.ranked.scores[edge.rule], labels[edge.rule, 0]
    mismatches = 0
    for tail in range(2):
        edge.tails[tail] = -1
        if corner.cells[tail] >= 0:
            edge.tails[tail] = chart.members[corner.cells[tail], corner.places[tail]]
            inner = chart.items[edge.tails[tail]]
            edge.score += inner.score
            if not is_glue and inner.label != labels[edge.rule, 1 + tail]:
                mismatches += 1
    lm_score = _score_target_side(problem, cache, chart.items, edge, item)
    add_feature(edge, 0, LANGUAGE_MODEL, lm_score, weights)
    add_feature(edge, 1, MISMATCH, mismatches, weights)
    add_feature(edge, 2, GLUE, is_glue, weights)
    add_feature(edge, 3, GLUE, 0, weights)  # this decoder has no use for the last slot


@inner_step
def _score_target_side(
    problem: Problem, cache: Array, items: Array, edge: Record, item: Record
) -> np.float32:
    """Give `item` the edge's words, and return what they add to its tails' language model scores.

    Among a rule's symbols, -1 and -2 are the tails. Glue is just those two.
    """
    word_starts, words = problem.options.word_starts, problem.options.words
    rule, is_glue, longest_prefix = edge.rule, edge.rule < 0, problem.model_order - 1
    _begin_item(item, longest_prefix)
    lm_score = np.float32(0)
    for n in range(2 if is_glue else word_starts[rule + 1] - word_starts[rule]):
        symbol = -1 - n if is_glue else words[word_starts[rule] + n]
        if symbol >= 0:
            lm_score += _append_word(problem.model, cache, item, symbol, longest_prefix)
            continue
        inner = items[edge.tails[-1 - symbol]]
        for place in range(inner.prefix_length):  # only these words score anew in context
            word = inner.prefix[place]
            lm_score += _append_word(problem.model, cache, item, word, longest_prefix)
        lm_score -= inner.prefix_score
        if inner.prefix_is_full:
            item.state, item.prefix_is_full = inner.state, True
    return lm_score


@inner_step
def _add_neighbours(corners: Array, number: int, corner_count: int) -> int:
    """Append the corners one step on from a corner, and return the new number of corners.

    A path through a cube advances the rule, then the first tail, then the second, and never goes
    back to an earlier axis. So each corner is reached only once.
    """
    corner, count = corners[number], corner_count
    has_left_rule_axis = False
    for tail in range(1, -1, -1):
        if corner.cells[tail] >= 0:
            corners[count] = corners[number]
            corners[count].places[tail] += 1
            count += 1
        if corner.places[tail]:
            has_left_rule_axis = True
            break
    if not has_left_rule_axis and corner.rank + 1 < corner.rank_end:
        corners[count] = corners[number]
        corners[count].rank += 1
        count += 1
    return count


@inner_step
def _begin_item(item: Record, longest_prefix: int) -> None:
    """Make an item that has no words yet, and so no context for the language model."""
    item.state = 0
    item.prefix_score, item.prefix_length, item.prefix_is_full = 0, 0, longest_prefix == 0


@inner_step
def _append_word(
    model: Lookup, cache: Array, item: Record, word: int, longest_prefix: int
) -> np.float32:
    """Add a word to the end of an item, and return the language model's score for it there."""
    score, item.state = advance(model, cache, item.state, word)
    if not item.prefix_is_full:
        item.prefix[item.prefix_length] = word
        item.prefix_score += score
        item.prefix_length += 1
        item.prefix_is_full = item.prefix_length == longest_prefix
    return score


@inner_step
def _recombination_key(item: Record) -> np.uint64:
    """Hash all that larger spans' scores depend on: the prefix, the state and the label."""
    key = np.uint64(0)
    for place in range(item.prefix_length):
        key = extended(key, item.prefix[place])
    return extended(key, (item.state << 16) | item.label)
