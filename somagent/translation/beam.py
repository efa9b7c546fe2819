"""The phrase-based decoder: beam search over stacks of hypotheses that cover equally many words.

Each stack is filled best first, by score, future cost and the language model's guess, so that only
`pops` expansions a stack are scored in full.
"""

import numpy as np

from somagent.corpus.columns import Floats, Ints
from somagent.corpus.compiled import inlined, kernel
from somagent.methods.phrases.phrase_pairs import extended
from somagent.methods.phrases.phrase_scores import DISCONTINUOUS, MONOTONE, SWAP
from somagent.translation import language_model
from somagent.translation.features import DISTORTION, LANGUAGE_MODEL, ORIENTATION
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
from somagent.translation.options import BEGIN, END, GROUP, Options

MAX_DISTORTION = 30
# Every word before `gap` is covered; bit n of `covered` is the word `gap + n`.
_NODE = np.dtype(
    [
        *(("covered", np.int64), ("gap", np.int32), ("begin", np.int32), ("end", np.int32)),
        *(("state", np.int32), ("rule", np.int32), ("score", np.float32), ("future", np.float32)),
    ]
)
# A hypothesis and a match, with the next of the match's rules to try.
_STEP = np.dtype(
    [
        *(("node", np.int32), ("match", np.int32), ("at", np.int32), ("orientation", np.int32)),
        *(("future", np.float32), ("promise", np.float32)),
    ]
)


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
    """`matches` are the sentence's. `limits` are the beam, the pops a stack and the distortion."""
    (beam, pops, reach), cache = limits, language_model.new_cache()
    longest = (matches[:, END] - matches[:, BEGIN]).max()
    first_match = np.full((length, longest + 1), -1, np.int32)
    for match in range(len(matches) - 1, -1, -1):
        first_match[matches[match, BEGIN], matches[match, END] - matches[match, BEGIN]] = match
    future = _future_costs(offer, ranked, matches, length, reach)
    room = length * pops + beam + 2
    edges, nodes, best = np.empty(room, EDGE), np.empty(room, _NODE), np.empty(room, np.int32)
    stacks, heights = np.zeros((length + 1, beam), np.int32), np.zeros(length + 1, np.int32)
    steps = np.empty(beam * np.bincount(matches[:, BEGIN]).max() * (reach + 1) * longest, _STEP)
    heap, items = np.empty(len(steps) + pops, np.float32), np.empty(len(steps) + pops, np.int32)
    keys, slots = np.zeros(table_size(pops), np.uint64), np.full(table_size(pops), -1, np.int32)
    before, after = weights[ORIENTATION:], weights[ORIENTATION + 3 :]
    group_starts, order, orientations = offer.group_starts, ranked.order, offer.orientations
    word_starts, words, estimates = offer.word_starts, offer.words, ranked.estimates

    start = nodes[0]
    start.covered, start.gap, start.begin, start.end, start.rule, start.score = 0, 0, -1, 0, -1, 0
    start.state, start.future = model[0][language_model.BEGIN].state, future[0, -1]
    join(edges, 0, -1, 0.0, 0.0)
    best[0], heights[0], made, built = 0, 1, 1, 1
    for count in range(1, length + 1):
        size, first = 0, made
        for width in range(1, min(longest, count) + 1):
            for height in range(heights[count - width]):
                node = nodes[stacks[count - width, height]]
                gap, bits = node.gap, (1 << min(width, 62)) - 1
                # A phrase past the gap must leave a way back to it.
                last = min(max(gap + reach - width, gap), node.end + reach, length - width)
                for begin in range(max(gap, node.end - reach), last + 1):
                    match, end = first_match[begin, width], begin + width
                    if match < 0 or node.covered >> begin - gap & bits:
                        continue
                    rest = node.future + _change(future, gap, node.covered, begin, end, length)
                    how = (
                        MONOTONE
                        if begin == node.end
                        else SWAP
                        if end == node.begin
                        else DISCONTINUOUS
                    )
                    jumps = abs(begin - node.end) + (end - gap) * (begin > gap)
                    promise = node.score + rest + weights[DISTORTION] * jumps
                    if node.rule >= 0:
                        promise += after[how] * orientations[node.rule, 3 + how]
                    while (
                        match < len(matches)
                        and matches[match, END] == end
                        and matches[match, BEGIN] == begin
                    ):
                        step, at = steps[size], group_starts[matches[match, GROUP]]
                        step.node, step.match, step.at = stacks[count - width, height], match, at
                        step.orientation, step.future, step.promise = how, rest, promise
                        guess = estimates[order[at]] + before[how] * orientations[order[at], how]
                        size = push(heap, items, size, promise + guess, size)
                        match += 1
        for _ in range(pops):
            if not size:
                break
            number = items[0]
            step, size = steps[number], pop(heap, items, size)
            node, rule, how = nodes[step.node], order[step.at], step.orientation
            begin, end = matches[step.match, BEGIN], matches[step.match, END]
            step.at += 1
            if step.at < group_starts[matches[step.match, GROUP] + 1]:
                guess = estimates[order[step.at]] + before[how] * orientations[order[step.at], how]
                size = push(heap, items, size, step.promise + guess, number)

            fluency, state = np.float32(0), node.state
            for at in range(word_starts[rule], word_starts[rule + 1]):
                score, state = advance(model, cache, state, words[at])
                fluency += score
            edge = edges[built]
            edge.rule, edge.tails[0], edge.tails[1] = rule, step.node, -1
            edge.names[0], edge.values[0] = LANGUAGE_MODEL, fluency
            edge.names[1], edge.values[1] = DISTORTION, abs(begin - node.end)
            edge.names[2], edge.values[2] = ORIENTATION + how, orientations[rule, how]
            edge.names[3] = ORIENTATION + 3 + how
            edge.values[3] = orientations[node.rule, 3 + how] if node.rule >= 0 else 0
            edge.score = node.score + ranked.scores[rule]
            for extra in range(4):
                edge.score += weights[edge.names[extra]] * edge.values[extra]

            if begin == node.gap:
                gap, covered = end, node.covered >> min(end - begin, 62)
                while covered & 1:
                    gap, covered = gap + 1, covered >> 1
            else:
                gap, covered = node.gap, node.covered | (1 << end - begin) - 1 << begin - node.gap
            # What the future depends on. A swap is possible only into an uncovered word.
            swaps = begin > gap and not covered >> begin - 1 - gap & 1
            key = extended(np.uint64(covered << 32 | state), gap << 32 | end << 16 | begin * swaps)
            for way in range(3, 6):
                key = key * np.uint64(1_000_003) + np.uint64(-orientations[rule, way] * 65536)
            target = node_for(keys, slots, extended(key, 0), first, made)
            if target == made:
                new = nodes[made]
                new.covered, new.gap, new.end, new.state = covered, gap, end, state
                new.future, best[made] = step.future, -1
                made += 1
            if add_edge(edges, best, target, built):
                nodes[target].score, nodes[target].rule = edge.score, rule
                nodes[target].begin = begin
            built += 1
        size = 0
        for number in range(first, made):
            node = nodes[number]
            promise = node.score + node.future + weights[DISTORTION] * max(node.end - node.gap, 0)
            size = push(heap, items, size, promise, number)
        heights[count] = min(size, beam)
        for height in range(heights[count]):
            stacks[count, height] = items[0]
            size = pop(heap, items, size)

    best[made] = -1
    for number in stacks[length, : heights[length]]:
        fluency, _ = advance(model, cache, nodes[number].state, language_model.END)
        join(edges, built, number, nodes[number].score + weights[LANGUAGE_MODEL] * fluency, fluency)
        add_edge(edges, best, made, built)
        built += 1
    return derivations(edges, best, made, offer, length, most, False)


@kernel
def _future_costs(offer: Options, ranked: Ranked, matches: Ints, length: int, reach: int) -> Floats:
    """The best estimate for each (begin, width) up to `reach`, and in the last column for all the
    words from `begin` on."""
    future = np.full((length + 1, reach + 2), -1e6, np.float32)
    future[:, 0], future[length, -1] = 0, 0
    for match in range(len(matches) - 1, -1, -1):
        begin, end = matches[match, BEGIN], matches[match, END]
        estimate = ranked.estimates[ranked.order[offer.group_starts[matches[match, GROUP]]]]
        future[begin, -1] = max(future[begin, -1], estimate + future[end, -1])
        for width in range(end - begin, reach + 1):
            rest = future[end, width - (end - begin)]
            future[begin, width] = max(future[begin, width], estimate + rest)
    return future


@inlined
def _change(future: Floats, gap: int, covered: int, begin: int, end: int, length: int) -> float:
    """Of the future cost, when a phrase is cut out of the uncovered run that it lies in."""
    left, right = begin, end
    while left > gap and not covered >> left - 1 - gap & 1:
        left -= 1
    if covered >> min(end - gap, 62):
        while not covered >> right - gap & 1:
            right += 1
        rest = future[end, right - end] - future[left, right - left]
    else:
        rest = future[end, -1] - future[left, -1]
    change: float = rest + future[left, begin - left]
    return change
