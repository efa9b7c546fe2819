"""A log-linear classifier over hashed features, which learns from uncertain labels."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from somagent.corpus.columns import Array, Columns, Floats, Ints, Keys
from somagent.corpus.compiled import kernel
from somagent.methods.kernels.keys import combine

_PASSES = 2  # More would learn the wrong links by heart.
_RATE = 0.07  # The step of gradient descent in the first pass; in pass n it is an nth of this.


def feature_rows(*columns: Array) -> Keys:
    """A row of keys for each example. One value has a different key in each column."""
    return np.stack([combine(column, number) for number, column in enumerate(columns)], axis=1)


@dataclass(frozen=True, eq=False)
class Classifier(Columns):
    weights: Floats  # (slots, classes), in float16. A feature's key gives its slot.

    @classmethod
    def untrained(cls, classes: int) -> Classifier:
        return cls(np.zeros((1, classes), np.float16))

    @classmethod
    def fit(cls, features: Keys, targets: Floats, slots: int) -> Classifier:
        """Learn from a row of feature keys and a row of class probabilities for each example."""
        weights = np.zeros((slots, targets.shape[1]), np.float32)
        rows = (features % np.uint64(slots)).astype(np.int32)
        targets = targets.astype(np.float32)
        random = np.random.default_rng(0)
        for number in range(1, _PASSES + 1):
            _descend(weights, rows, targets, random.permutation(len(rows)), _RATE / number)
        return cls(weights.astype(np.float16))

    def scores(self, features: Keys) -> Floats:
        """The logit of each class, for each row of feature keys."""
        scores = np.zeros((len(features), self.weights.shape[1]), np.float32)
        for column in (features % np.uint64(len(self.weights))).T:
            scores += self._weights[column]
        return scores

    @cached_property
    def _weights(self) -> Floats:
        return self.weights.astype(np.float32)


@kernel
def _descend(weights: Floats, slots: Ints, targets: Floats, order: Ints, rate: float) -> None:
    """One pass of stochastic gradient descent on the cross-entropy."""
    classes = weights.shape[1]
    scores = np.empty(classes, np.float32)
    for example in order:
        scores[:] = 0
        for slot in slots[example]:
            for label in range(classes):
                scores[label] += weights[slot, label]
        odds = np.exp(scores - scores.max())
        total = odds.sum()
        for label in range(classes):
            scores[label] = rate * (targets[example, label] - odds[label] / total)
        for slot in slots[example]:
            for label in range(classes):
                weights[slot, label] += scores[label]
