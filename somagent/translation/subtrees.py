"""The extent of each word's subtree in a dependency tree."""

from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Ints
from somagent.corpus.compiled import kernel
from somagent.corpus.trees import ROOT


class Subtrees(NamedTuple):
    """For each token, the span and the number of the tokens that hang from it, itself included."""

    begins: Ints
    ends: Ints
    sizes: Ints  # less than the span's width, if the subtree is not in one piece


@kernel
def subtrees(heads: Ints) -> Subtrees:
    """Measure every token's subtree, by climbing from each token to its root."""
    begins, ends = np.arange(len(heads)), np.arange(len(heads)) + 1
    sizes = np.ones(len(heads), np.int64)
    for token in range(len(heads)):
        head = heads[token]
        while head != ROOT:
            begins[head], ends[head] = min(begins[head], token), max(ends[head], token + 1)
            sizes[head] += 1
            head = heads[head]
    return Subtrees(begins, ends, sizes)
