"""A small feed-forward network over named features. A feature that is missing counts as zero."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from somagent.corpus.columns import Columns, Floats
from somagent.corpus.compiled import in_place_kernel, inner_step
from somagent.methods.kernels.simd import WIDTH, load, maximum, multiply_add, spread, total

BLOCK = 2 * WIDTH  # Hidden units come in multiples of this.


@dataclass(frozen=True, eq=False)
class Network(Columns):
    """One hidden layer of rectified units."""

    features: tuple[str, ...]
    hidden: Floats  # (features + 1, units); the last row is the bias
    output: Floats  # (units + 1)

    def rows_for(self, names: Sequence[str]) -> Floats:
        """The hidden layer's weights for inputs with these names, with the bias last."""
        index = {name: row for row, name in enumerate(self.features)}
        padded = np.vstack([self.hidden, np.zeros_like(self.hidden[:1])]).astype(np.float32)
        return padded[[*(index.get(name, -1) for name in names), len(self.features)]]

    @cached_property
    def _rows(self) -> dict[tuple[str, ...], Floats]:
        """What `rows_for` has returned so far, by the names that it was given."""
        return {}

    def __add__(self, other: Network) -> Network:
        """The network whose log odds are the sum of the two."""
        names = tuple(dict.fromkeys(self.features + other.features))
        hidden = np.hstack([self.rows_for(names), other.rows_for(names)]).astype(np.float16)
        output = np.concatenate(
            [self.output[:-1], other.output[:-1], self.output[-1:] + other.output[-1:]]
        )
        return Network(names, hidden, output)

    def given(self, feature: str) -> Network:
        """The network that acts as if a feature, which its rows will lack, were always one."""
        hidden = self.hidden.copy()
        hidden[-1] = self.rows_for([feature]).sum(axis=0)
        return replace(self, hidden=hidden)

    def apply(self, rows: Floats) -> Floats:
        """The probability of each row, whose columns must be exactly the network's features."""
        return _forward(np.ascontiguousarray(rows), self.hidden.astype(np.float32), self.output)

    def probabilities(self, names: tuple[str, ...], rows: Floats) -> Floats:
        """Apply the network to rows whose columns are the features with these names."""
        if (hidden := self._rows.get(names)) is None:
            hidden = self._rows[names] = self.rows_for(names)
        return _forward(rows, hidden, self.output)


def _forward(rows: Floats, hidden: Floats, output: Floats) -> Floats:
    """The network's output for each row, as a probability."""
    out = np.full(len(rows) + 3, output[-1], np.float32)
    _write_probabilities(rows, hidden, output, out)
    return out[: len(rows)]


@in_place_kernel
def _write_probabilities(rows: Floats, hidden: Floats, output: Floats, logits: Floats) -> None:
    """Add the hidden units' share to `logits`, four rows at a time, and then take the sigmoid."""
    for row in range(0, len(rows), 4):
        for unit in range(0, hidden.shape[1], BLOCK):
            a0, b0, c0, d0 = _weighted_units(rows, row, hidden, output, unit)
            a1, b1, c1, d1 = _weighted_units(rows, row, hidden, output, unit + WIDTH)
            logits[row] += total(a0 + a1)
            logits[row + 1] += total(b0 + b1)
            logits[row + 2] += total(c0 + c1)
            logits[row + 3] += total(d0 + d1)
    for row in range(len(rows)):
        logits[row] = np.float32(1) / (np.float32(1) + np.exp(-logits[row]))


@inner_step
def _weighted_units(rows: Floats, row: int, hidden: Floats, output: Floats, unit: int) -> Any:
    """A vector of hidden units from `unit` on, times their output weights, for each of four rows.

    The rows share each load of the weights, and their sums just fit AVX2's registers.
    """
    inputs, units, last = rows.shape[1], hidden.shape[1], len(rows) - 1
    first, second = np.uint64(row), np.uint64(min(row + 1, last))
    third, fourth = np.uint64(min(row + 2, last)), np.uint64(min(row + 3, last))
    a = b = c = d = load(hidden, inputs * units + unit)  # The biases are the last row of `hidden`.
    for feature in range(inputs):
        weights = load(hidden, feature * units + unit)
        a = multiply_add(spread(rows[first, feature]), weights, a)
        b = multiply_add(spread(rows[second, feature]), weights, b)
        c = multiply_add(spread(rows[third, feature]), weights, c)
        d = multiply_add(spread(rows[fourth, feature]), weights, d)
    zero, weights = spread(0.0), load(output, unit)
    return (
        maximum(a, zero) * weights,
        maximum(b, zero) * weights,
        maximum(c, zero) * weights,
        maximum(d, zero) * weights,
    )
