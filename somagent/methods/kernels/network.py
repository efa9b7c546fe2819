"""A small feed-forward network over named features. A feature that is missing counts as zero."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from somagent.corpus.columns import Columns, Floats
from somagent.corpus.compiled import kernel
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

    def __add__(self, other: "Network") -> "Network":
        """The network whose log odds are the sum of the two."""
        names = tuple(dict.fromkeys(self.features + other.features))
        hidden = np.hstack([self.rows_for(names), other.rows_for(names)]).astype(np.float16)
        output = np.concatenate(
            [self.output[:-1], other.output[:-1], self.output[-1:] + other.output[-1:]]
        )
        return Network(names, hidden, output)

    def apply(self, rows: Floats) -> Floats:
        """The probability of each row, whose columns must be exactly the network's features."""
        return _forward(np.ascontiguousarray(rows), self.hidden.astype(np.float32), self.output)

    def probabilities(self, names: tuple[str, ...], rows: Floats) -> Floats:
        """Apply the network to rows whose columns are the features with these names."""
        if (hidden := self._rows.get(names)) is None:
            hidden = self._rows[names] = self.rows_for(names)
        return _forward(rows, hidden, self.output)


@kernel
def _forward(rows: Floats, hidden: Floats, output: Floats) -> Floats:
    """The network's output for each row, as a probability.

    The loop is unrolled by hand, so that its eight sums stay in registers: four rows (`a` to `d`)
    share each load of the weights, and each has a sum for either half of a block of hidden units.
    """
    inputs, units = rows.shape[1], hidden.shape[1]
    logits = np.full(len(rows) + 3, output[units], np.float32)
    zero, last = spread(0.0), len(rows) - 1
    for row in range(0, len(rows), 4):
        a, b = np.uint64(row), np.uint64(min(row + 1, last))
        c, d = np.uint64(min(row + 2, last)), np.uint64(min(row + 3, last))
        for unit in range(0, units, BLOCK):
            # The sums start from the biases, which are the last row of `hidden`.
            a0 = b0 = c0 = d0 = load(hidden, inputs * units + unit)
            a1 = b1 = c1 = d1 = load(hidden, inputs * units + unit + WIDTH)
            for feature in range(inputs):
                low, high = (
                    load(hidden, feature * units + unit),
                    load(hidden, feature * units + unit + WIDTH),
                )
                x = spread(rows[a, feature])
                a0, a1 = multiply_add(x, low, a0), multiply_add(x, high, a1)
                x = spread(rows[b, feature])
                b0, b1 = multiply_add(x, low, b0), multiply_add(x, high, b1)
                x = spread(rows[c, feature])
                c0, c1 = multiply_add(x, low, c0), multiply_add(x, high, c1)
                x = spread(rows[d, feature])
                d0, d1 = multiply_add(x, low, d0), multiply_add(x, high, d1)
            low, high = load(output, unit), load(output, unit + WIDTH)
            logits[row] += total(maximum(a0, zero) * low + maximum(a1, zero) * high)
            logits[row + 1] += total(maximum(b0, zero) * low + maximum(b1, zero) * high)
            logits[row + 2] += total(maximum(c0, zero) * low + maximum(c1, zero) * high)
            logits[row + 3] += total(maximum(d0, zero) * low + maximum(d1, zero) * high)
    for row in range(len(rows)):
        logits[row] = np.float32(1) / (np.float32(1) + np.exp(-logits[row]))
    return logits[: len(rows)]
