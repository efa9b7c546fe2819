"""The phrase-based decoder: a beam search over stacks of hypotheses, as in Moses.

A hypothesis translates some of the source's words, and stack n holds those that cover n words.
The stacks are filled in turn, each in three steps:

1. Queue every way to expand a hypothesis of an earlier stack by one phrase, by a cheap estimate.
2. Score the best `pops` expansions in full. Those that no later phrase could tell apart are
   recombined into one hypothesis.
3. Prune the stack to the `beam` hypotheses with the best sum of score and future cost.
"""

from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Array, Floats, Ints
from somagent.corpus.compiled import inlined, inner_step, kernel
from somagent.methods.phrases.phrase_pairs import extended
from somagent.methods.phrases.phrase_scores import DISCONTINUOUS, MONOTONE, SWAP
from somagent.translation.containers import number_for, pop, push
from somagent.translation.features import DISTORTION, LANGUAGE_MODEL, ORIENTATION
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
from somagent.translation.language_model import advance, new_cache, start_state
from somagent.translation.options import BEGIN, END, GROUP
from somagent.translation.search import Problem, end_sentence, prune

MAX_DISTORTION = 30  # so that a hypothesis's coverage fits into half of its recombination key
_WIDEST_SHIFT = 62  # a shift by the whole width of an int64 is undefined
_AFTER = 3  # a rule has three orientation scores towards the phrase before it, then three after
_IMPOSSIBLE = -1e6  # the future cost of words that no options cover
_KEY_PRIME, _KEY_PRECISION = 1_000_003, 65536  # for hashing orientation scores as integers

_HYPOTHESIS = np.dtype(
    [
        ("coverage", np.int64),  # bit n says whether the word `first_gap + n` is translated
        ("first_gap", np.int32),  # the first word that is not translated
        ("begin", np.int32),  # of the last phrase, in the source
        ("end", np.int32),
        ("state", np.int32),  # of the language model
        ("rule", np.int32),  # of the last phrase, or -1
        ("score", np.float32),
        ("future_cost", np.float32),  # the estimated score of the words that are left
    ]
)
# An expansion continues a hypothesis at a match. It tries the match's rules in turn, best first.
_EXPANSION = np.dtype(
    [
        ("hypothesis", np.int32),
        ("match", np.int32),
        ("rank", np.int32),  # the place in `Ranked.order` of the next rule to try
        ("orientation", np.int32),
        ("future_cost", np.float32),
        ("estimate", np.float32),  # all of the estimate that does not depend on the rule
    ]
)


class _Stacks(NamedTuple):
    hypotheses: Array  # by node of the forest
    members: Ints  # (stacks, beam): each stack's hypotheses, best first
    sizes: Ints


class _Queue(NamedTuple):
    """The expansions that lead into one stack, with a heap of their numbers."""

    expansions: Array
    priorities: Floats
    heap: Ints


@kernel
def search(problem: Problem, most: int) -> Derivations:
    """Translate one sentence, and return the different translations among the `most` best."""
    length, limits, cache = problem.length, problem.limits, new_cache()
    first_matches, future_costs = _first_matches(problem.matches, length), _future_costs(problem)
    forest = new_forest(length * limits.pops + limits.beam + 2, limits.pops)
    stacks = _new_stacks(problem, len(forest.edges), future_costs[0, -1])
    queue = _new_queue(problem, first_matches.shape[1] - 1)

    for stack in range(1, length + 1):
        first_new = forest.sizes[NODES]
        queued = _queue_expansions(problem, first_matches, future_costs, stacks, stack, queue)
        _expand_best(problem, cache, forest, stacks.hypotheses, queue, queued)
        totals = _with_future(stacks.hypotheses[first_new : forest.sizes[NODES]], problem.weights)
        kept = stacks.members[stack]
        stacks.sizes[stack] = prune(totals, first_new, kept, queue.priorities, queue.heap)

    complete = stacks.members[length, : stacks.sizes[length]]
    goal = end_sentence(problem, cache, forest, stacks.hypotheses, complete)
    return n_best(forest, goal, problem.options, length, most, False)


@inlined
def _new_stacks(problem: Problem, most_hypotheses: int, future_cost: float) -> _Stacks:
    """Make the stacks, with the empty hypothesis alone in the first."""
    hypotheses = np.empty(most_hypotheses, _HYPOTHESIS)
    empty = hypotheses[START]
    empty.coverage, empty.first_gap, empty.begin, empty.end, empty.rule = 0, 0, -1, 0, -1
    empty.state, empty.score, empty.future_cost = start_state(problem.model), 0, future_cost
    members = np.zeros((problem.length + 1, problem.limits.beam), np.int32)
    sizes = np.zeros(problem.length + 1, np.int32)
    members[0, 0], sizes[0] = START, 1
    return _Stacks(hypotheses, members, sizes)


@inlined
def _new_queue(problem: Problem, longest_phrase: int) -> _Queue:
    """Make a queue with room for all the expansions into any one stack."""
    limits, most_at_a_word = problem.limits, np.bincount(problem.matches[:, BEGIN]).max()
    room = limits.beam * longest_phrase * (limits.distortion + 1) * most_at_a_word
    priorities = np.empty(room + limits.pops, np.float32)
    return _Queue(np.empty(room, _EXPANSION), priorities, np.empty(len(priorities), np.int32))


@kernel
def _first_matches(matches: Ints, length: int) -> Ints:
    """Find the first match of each (begin, width), or -1. The span's other matches follow it."""
    longest_phrase = (matches[:, END] - matches[:, BEGIN]).max()
    first_matches = np.full((length, longest_phrase + 1), -1, np.int32)
    for match in range(len(matches) - 1, -1, -1):
        first_matches[matches[match, BEGIN], matches[match, END] - matches[match, BEGIN]] = match
    return first_matches


@kernel
def _future_costs(problem: Problem) -> Floats:
    """Estimate the best score of translating each (begin, width), up to the distortion limit.

    The last column is for all the words from `begin` to the sentence's end.
    """
    matches, ranked, widest = problem.matches, problem.ranked, problem.limits.distortion
    costs = np.full((problem.length + 1, widest + 2), _IMPOSSIBLE, np.float32)
    costs[:, 0], costs[problem.length, -1] = 0, 0
    for match in range(len(matches) - 1, -1, -1):
        begin, end = matches[match, BEGIN], matches[match, END]
        best_rule = ranked.order[problem.options.group_starts[matches[match, GROUP]]]
        estimate = ranked.estimates[best_rule]
        costs[begin, -1] = max(costs[begin, -1], estimate + costs[end, -1])
        for width in range(end - begin, widest + 1):
            rest = costs[end, width - (end - begin)]
            costs[begin, width] = max(costs[begin, width], estimate + rest)
    return costs


@inner_step
def _queue_expansions(
    problem: Problem,
    first_matches: Ints,
    future_costs: Floats,
    stacks: _Stacks,
    stack: int,
    queue: _Queue,
) -> int:
    """Queue each pair of a hypothesis and a match that leads into `stack`. Return their number."""
    matches, weights, options = problem.matches, problem.weights, problem.options
    group_starts, orientations = options.group_starts, options.orientations
    order, estimates = problem.ranked.order, problem.ranked.estimates
    hypotheses, members, sizes = stacks
    expansions, priorities, heap = queue
    queued = 0
    for width in range(1, min(first_matches.shape[1] - 1, stack) + 1):
        for place in range(sizes[stack - width]):
            node = members[stack - width, place]
            hypothesis = hypotheses[node]
            first, last = _reachable(hypothesis, width, problem.length, problem.limits.distortion)
            for begin in range(first, last + 1):
                match, end = first_matches[begin, width], begin + width
                if match < 0 or _overlaps(hypothesis, begin, width):
                    continue
                orientation = _orientation(hypothesis, begin, end)
                future_cost = _future_cost_after(hypothesis, begin, end, future_costs)
                estimate = hypothesis.score + future_cost
                estimate += weights[DISTORTION] * _jumps(hypothesis, begin, end)
                if hypothesis.rule >= 0:
                    after = _AFTER + orientation
                    estimate += weights[ORIENTATION + after] * orientations[hypothesis.rule, after]
                while (
                    match < len(matches)
                    and matches[match, END] == end
                    and matches[match, BEGIN] == begin
                ):
                    expansion, rank = expansions[queued], group_starts[matches[match, GROUP]]
                    expansion.hypothesis, expansion.match, expansion.rank = node, match, rank
                    expansion.orientation, expansion.future_cost = orientation, future_cost
                    expansion.estimate = estimate
                    gain = _rule_estimate(
                        order[rank], orientation, estimates, orientations, weights
                    )
                    queued = push(priorities, heap, queued, estimate + gain, queued)
                    match += 1
    return queued


@inner_step
def _expand_best(
    problem: Problem, cache: Array, forest: Forest, hypotheses: Array, queue: _Queue, queued: int
) -> None:
    """Score the best expansions in full, and make or improve a hypothesis with each."""
    matches, weights, orientations = problem.matches, problem.weights, problem.options.orientations
    order, estimates = problem.ranked.order, problem.ranked.estimates
    edges, best_edges, sizes, keys, nodes_by_key = forest
    expansions, priorities, heap = queue
    first_new = sizes[NODES]
    for _ in range(problem.limits.pops):
        if not queued:
            break
        # Take the best expansion, and queue it again with its match's next rule.
        best = heap[0]
        queued = pop(priorities, heap, queued)
        expansion = expansions[best]
        rule, orientation = order[expansion.rank], expansion.orientation
        expansion.rank += 1
        if expansion.rank < problem.options.group_starts[matches[expansion.match, GROUP] + 1]:
            next_rule = order[expansion.rank]
            gain = _rule_estimate(next_rule, orientation, estimates, orientations, weights)
            queued = push(priorities, heap, queued, expansion.estimate + gain, best)

        previous, edge = hypotheses[expansion.hypothesis], edges[sizes[EDGES]]
        begin, end = matches[expansion.match, BEGIN], matches[expansion.match, END]
        edge.rule, edge.tails[0], edge.tails[1] = rule, expansion.hypothesis, -1
        state = _score_edge(problem, cache, edge, previous, begin, orientation)

        # Give the edge to the hypothesis of this stack that has the same key, or to a new one.
        first_gap, coverage = _cover(previous, begin, end)
        key = _recombination_key(first_gap, coverage, begin, end, state, orientations, rule)
        node = number_for(keys, nodes_by_key, key, first_new, sizes[NODES])
        hypothesis = hypotheses[node]
        if node == sizes[NODES]:
            hypothesis.first_gap, hypothesis.coverage, hypothesis.end = first_gap, coverage, end
            hypothesis.state, hypothesis.future_cost = state, expansion.future_cost
            best_edges[node] = -1
            sizes[NODES] += 1
        if add_edge(edges, best_edges, node, sizes[EDGES]):
            hypothesis.score, hypothesis.rule, hypothesis.begin = edge.score, rule, begin
        sizes[EDGES] += 1


@inner_step
def _score_edge(
    problem: Problem, cache: Array, edge: Record, previous: Record, begin: int, orientation: int
) -> int:
    """Score an edge's rule after the `previous` hypothesis. Return the language model's state."""
    rule, options, weights = edge.rule, problem.options, problem.weights
    lm_score = np.float32(0)
    state: int = previous.state
    for at in range(options.word_starts[rule], options.word_starts[rule + 1]):
        word_score, state = advance(problem.model, cache, state, options.words[at])
        lm_score += word_score
    orientations, after = options.orientations, _AFTER + orientation
    after_score = orientations[previous.rule, after] if previous.rule >= 0 else np.float32(0)
    edge.score = previous.score + problem.ranked.scores[rule]
    add_feature(edge, 0, LANGUAGE_MODEL, lm_score, weights)
    add_feature(edge, 1, DISTORTION, abs(begin - previous.end), weights)
    add_feature(edge, 2, ORIENTATION + orientation, orientations[rule, orientation], weights)
    add_feature(edge, 3, ORIENTATION + after, after_score, weights)
    return state


@kernel
def _with_future(hypotheses: Array, weights: Floats) -> Floats:
    """Add to each hypothesis's score its future cost, and that of the jump back to its gap."""
    totals = np.empty(len(hypotheses))
    for n in range(len(hypotheses)):
        hypothesis = hypotheses[n]
        jump_back = max(hypothesis.end - hypothesis.first_gap, 0)
        totals[n] = hypothesis.score + hypothesis.future_cost + weights[DISTORTION] * jump_back
    return totals


@inner_step
def _reachable(hypothesis: Record, width: int, length: int, distortion: int) -> tuple[int, int]:
    """Return the first and last word at which the next phrase may begin, given its width.

    The jump to it keeps to the distortion limit, and so must the jump back to the first gap.
    """
    last_with_way_back = max(hypothesis.first_gap + distortion - width, hypothesis.first_gap)
    last = min(last_with_way_back, hypothesis.end + distortion, length - width)
    return max(hypothesis.first_gap, hypothesis.end - distortion), last


@inner_step
def _is_covered(first_gap: int, coverage: int, word: int) -> bool:
    """Tell whether a word at or after the first gap is translated."""
    return (coverage >> (word - first_gap)) & 1 != 0


@inner_step
def _overlaps(hypothesis: Record, begin: int, width: int) -> bool:
    """Tell whether the hypothesis has translated any word of a phrase."""
    phrase_bits = (1 << min(width, _WIDEST_SHIFT)) - 1
    return bool((hypothesis.coverage >> (begin - hypothesis.first_gap)) & phrase_bits)


@inner_step
def _orientation(hypothesis: Record, begin: int, end: int) -> int:
    """Tell how a phrase lies to the hypothesis's last one, in the source."""
    if begin == hypothesis.end:
        return MONOTONE
    return SWAP if end == hypothesis.begin else DISCONTINUOUS


@inner_step
def _jumps(hypothesis: Record, begin: int, end: int) -> int:
    """Count the words jumped to reach a phrase, and to return to a gap that it leaves behind."""
    jumped: int = abs(begin - hypothesis.end)
    if begin > hypothesis.first_gap:
        jumped += end - hypothesis.first_gap
    return jumped


@inner_step
def _rule_estimate(
    rule: int, orientation: int, estimates: Floats, orientations: Floats, weights: Floats
) -> float:
    """Estimate what a rule adds to a hypothesis, without asking the language model."""
    reordering = weights[ORIENTATION + orientation] * orientations[rule, orientation]
    estimate: float = estimates[rule] + reordering
    return estimate


@inner_step
def _future_cost_after(hypothesis: Record, begin: int, end: int, costs: Floats) -> float:
    """Return the future cost once a phrase is cut out of the untranslated run that holds it."""
    first_gap, coverage = hypothesis.first_gap, hypothesis.coverage
    run_begin, run_end = begin, end
    while run_begin > first_gap and not _is_covered(first_gap, coverage, run_begin - 1):
        run_begin -= 1
    if coverage >> min(end - first_gap, _WIDEST_SHIFT):
        while not _is_covered(first_gap, coverage, run_end):
            run_end += 1
        change = costs[end, run_end - end] - costs[run_begin, run_end - run_begin]
    else:  # the run reaches the sentence's end
        change = costs[end, -1] - costs[run_begin, -1]
    cost: float = hypothesis.future_cost + (change + costs[run_begin, begin - run_begin])
    return cost


@inner_step
def _cover(hypothesis: Record, begin: int, end: int) -> tuple[int, int]:
    """Return the first gap and the coverage after a phrase is translated."""
    if begin == hypothesis.first_gap:
        first_gap, coverage = end, hypothesis.coverage >> min(end - begin, _WIDEST_SHIFT)
        while coverage & 1:
            first_gap, coverage = first_gap + 1, coverage >> 1
    else:
        first_gap, phrase_bits = hypothesis.first_gap, (1 << (end - begin)) - 1
        coverage = hypothesis.coverage | (phrase_bits << (begin - first_gap))
    return first_gap, coverage


@inner_step
def _recombination_key(
    first_gap: int, coverage: int, begin: int, end: int, state: int, orientations: Floats, rule: int
) -> np.uint64:
    """Hash all that later phrases' scores depend on.

    That is the coverage, the language model's state, and the last phrase's end and orientation
    scores. Its begin matters only if the word before it is left, so that a swap can follow.
    """
    can_swap = begin > first_gap and not _is_covered(first_gap, coverage, begin - 1)
    positions = (first_gap << 32) | (end << 16) | (begin if can_swap else 0)
    key = extended(np.uint64((coverage << 32) | state), positions)
    for after in range(_AFTER, 2 * _AFTER):
        key = key * np.uint64(_KEY_PRIME) + np.uint64(-orientations[rule, after] * _KEY_PRECISION)
    return extended(key, 0)
