"""What the searches of the two decoders share: their input, pruning, and ending the sentence."""

from typing import NamedTuple

from somagent.corpus.columns import Array, Floats, Ints
from somagent.corpus.compiled import inner_step
from somagent.translation import language_model
from somagent.translation.containers import pop, push
from somagent.translation.features import LANGUAGE_MODEL
from somagent.translation.forest import EDGES, NODES, Forest, add_edge, set_boundary_edge
from somagent.translation.language_model import Lookup, advance
from somagent.translation.options import Options, Ranked


class Limits(NamedTuple):
    """How much a decoder searches. `Settings` describes each limit."""

    beam: int
    pops: int
    distortion: int


class Problem(NamedTuple):
    """One sentence to translate, with all that a search reads and does not change."""

    length: int
    matches: Ints  # the rows of `options.matches` that lie in this sentence
    options: Options
    ranked: Ranked
    weights: Floats
    model: Lookup
    model_order: int
    limits: Limits


@inner_step
def prune(scores: Floats, first_node: int, kept: Ints, priorities: Floats, heap: Ints) -> int:
    """Fill a stack or cell, `kept`, with the best of some nodes, and return how many it holds.

    `scores` belong to the nodes from `first_node` on. The heap is only room to sort them in.
    """
    size = 0
    for n in range(len(scores)):
        size = push(priorities, heap, size, scores[n], first_node + n)
    count = min(size, len(kept))
    for place in range(count):
        kept[place] = heap[0]
        size = pop(priorities, heap, size)
    return count


@inner_step
def end_sentence(
    problem: Problem, cache: Array, forest: Forest, nodes: Array, complete: Ints
) -> int:
    """Score `</s>` after each complete translation, and join them all in a goal node.

    `complete` indexes `nodes`, which have a `score` and a language model `state`. Returns the goal.
    """
    goal, edge = forest.sizes[NODES], forest.sizes[EDGES]
    forest.best_edges[goal] = -1
    for node in complete:
        lm_score, _ = advance(problem.model, cache, nodes[node].state, language_model.END)
        score = nodes[node].score + problem.weights[LANGUAGE_MODEL] * lm_score
        set_boundary_edge(forest.edges[edge], node, score, lm_score)
        add_edge(forest.edges, forest.best_edges, goal, edge)
        edge += 1
    forest.sizes[NODES], forest.sizes[EDGES] = goal + 1, edge
    return int(goal)
