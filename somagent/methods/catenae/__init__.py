"""The catenae of one tree: the sets of words that are connected by dependencies.

Trees are given as each word's head, counted from 0, with -1 for a root. In this package,
`catena_pairs` pairs the catenae of two trees, `shifts` describes how the two of a pair differ,
`constructions` names kinds of expression, and `catena_links` proposes links from catenae.
"""

from collections import deque
from collections.abc import Iterator, Sequence

from somagent.corpus.trees import ROOT


def _dependents(heads: Sequence[int]) -> list[list[int]]:
    """List the dependents of each word. A last entry, at the index ROOT, lists the roots."""
    dependents: list[list[int]] = [[] for _ in range(len(heads) + 1)]
    for word, head in enumerate(heads):
        dependents[head].append(word)
    return dependents


def count(heads: Sequence[int], max_size: int | None = None) -> int:
    """Count the catenae of up to `max_size` words exactly, without listing them.

    A catena with a given top takes, from each dependent, nothing or a catena topped by it. So the
    counts by size are a product of polynomials, which without a limit collapse into numbers.
    `heads` count from 0, with -1 for a root.
    """
    dependents = _dependents(heads)
    downward = list(dependents[ROOT])
    for word in downward:
        downward.extend(dependents[word])
    if max_size is None or max_size >= len(heads):
        topped = [1] * len(heads)  # the number of catenae that each word is the top of
        for word in reversed(downward):
            if heads[word] != ROOT:
                topped[heads[word]] *= 1 + topped[word]
        return sum(topped)
    by_size = [[0, 1] for _ in heads]
    for word in reversed(downward):
        if (head := heads[word]) != ROOT:
            by_size[head] = _product(by_size[head], [1, *by_size[word][1:]], max_size)
    return sum(sum(sizes[: max_size + 1]) for sizes in by_size)


def _product(first: list[int], second: list[int], degree: int) -> list[int]:
    """Multiply two polynomials, given by their coefficients, and drop the terms above `degree`."""
    product = [0] * min(len(first) + len(second) - 1, degree + 1)
    for n, left in enumerate(first[: degree + 1]):
        for m, right in enumerate(second[: degree + 1 - n]):
            product[n + m] += left * right
    return product


def catenae(heads: Sequence[int], max_size: int | None = None) -> Iterator[tuple[int, ...]]:
    """Yield the catenae of up to `max_size` words, smallest first, each as its ascending words.

    `heads` count from 0, with -1 for a root. Memory grows with the number of catenae taken.
    """
    dependents = _dependents(heads)
    # A catena's frontier is the words that it may grow by. When it takes one, it gives up those
    # before it, so that no catena is reached twice. The queue holds each catena with the frontier
    # that its newest word was taken from, and that word's place there.
    queue = deque[tuple[tuple[int, ...], list[int], int]]()
    for word in range(len(heads)):
        yield (word,)
        queue.append(((word,), [word], 0))
    while queue:
        words, old_frontier, taken = queue.popleft()
        if max_size is not None and len(words) >= max_size:
            return
        frontier = old_frontier[taken + 1 :] + dependents[old_frontier[taken]]
        for place, word in enumerate(frontier):
            grown = tuple(sorted((*words, word)))
            yield grown
            queue.append((grown, frontier, place))
