"""The catenae of one tree: the sets of words that are connected by dependencies."""

from collections import deque
from collections.abc import Iterator, Sequence

from somagent.corpus.trees import ROOT


def _dependents(heads: Sequence[int]) -> list[list[int]]:
    """By word; the last entry holds the roots."""
    dependents: list[list[int]] = [[] for _ in range(len(heads) + 1)]
    for word, head in enumerate(heads):
        dependents[head].append(word)
    return dependents


def count(heads: Sequence[int], max_size: int | None = None) -> int:
    """Exactly, without listing them. `heads` count from 0, with -1 for a root.

    A catena with a given top takes, from each dependent, nothing or a catena topped by it. So the
    counts by size are a product of polynomials, which without a limit collapse into numbers.
    """
    dependents = _dependents(heads)
    downward = list(dependents[ROOT])
    for word in downward:
        downward.extend(dependents[word])
    if max_size is None or max_size >= len(heads):
        topped = [1] * len(heads)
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
    product = [0] * min(len(first) + len(second) - 1, degree + 1)
    for n, left in enumerate(first[: degree + 1]):
        for m, right in enumerate(second[: degree + 1 - n]):
            product[n + m] += left * right
    return product


def catenae(heads: Sequence[int], max_size: int | None = None) -> Iterator[tuple[int, ...]]:
    """Lazily and smallest first, each as its ascending words. Memory grows with those taken."""
    dependents = _dependents(heads)
    # A catena grows by a word of its frontier, and gives up the frontier before that word.
    growing = deque[tuple[tuple[int, ...], list[int], int]]()
    for word in range(len(heads)):
        yield (word,)
        growing.append(((word,), [word], 0))
    while growing:
        words, earlier, place = growing.popleft()
        if max_size is not None and len(words) >= max_size:
            return
        frontier = (earlier[place + 1 :] if len(words) > 1 else []) + dependents[earlier[place]]
        for place, word in enumerate(frontier):
            grown = tuple(sorted((*words, word)))
            yield grown
            growing.append((grown, frontier, place))
