"""The best projective dependency tree with one root, by Eisner's (1996) algorithm."""

import numpy as np

from somagent.corpus.columns import Floats, Ints
from somagent.corpus.compiled import kernel
from somagent.corpus.trees import ROOT


@kernel
def best_tree(scores: Floats) -> Ints:
    """Each word's head. `scores[d, h]` is for the word d under h, and `scores[d, d]` for d as root.

    The charts are indexed by the two ends of a span, with its head first. In a complete span the
    head has all its dependents on that side; in an open one, the other end depends on the head.
    """
    size = len(scores)
    complete, opened = np.zeros((size, size)), np.zeros((size, size))
    complete_split, open_split = np.zeros((size, size), np.int32), np.zeros((size, size), np.int32)
    for width in range(1, size):
        for left in range(size - width):
            right = left + width
            best, split = -np.inf, left
            for middle in range(left, right):
                score = complete[left, middle] + complete[right, middle + 1]
                if score > best:
                    best, split = score, middle
            for head, end in ((left, right), (right, left)):
                opened[head, end], open_split[head, end] = best + scores[end, head], split
            for head, end, step in ((left, right, 1), (right, left, -1)):
                best = -np.inf
                for middle in range(head + step, end + step, step):
                    score = opened[head, middle] + complete[middle, end]
                    if score > best:
                        best, split = score, middle
                complete[head, end], complete_split[head, end] = best, split
    root = int(np.argmax(complete[:, 0] + complete[:, size - 1] + np.diag(scores)))
    return _read_back(root, complete_split, open_split)


@kernel
def _read_back(root: int, complete_split: Ints, open_split: Ints) -> Ints:
    """Follow the splits of the best spans down from the root."""
    heads = np.full(len(open_split), ROOT, np.int32)
    spans = [(root, 0), (root, len(heads) - 1)]
    while spans:
        head, end = spans.pop()
        if head != end:
            dependent = int(complete_split[head, end])
            heads[dependent] = head
            split = int(open_split[head, dependent])
            spans.append((dependent, end))
            spans.append((min(head, dependent), split))
            spans.append((max(head, dependent), split + 1))
    return heads
