"""Fitting a `Network` with AdamW, as an ensemble of small networks that are averaged."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Floats
from somagent.methods.kernels.network import BLOCK, Network

_BATCH = 256
_NOISE_BATCHES = 16  # Noise is drawn once, for so many batches, and each step takes a slice of it.
_LEAST_SPREAD = 0.1  # Standardising would blow up a feature that hardly varies.
_WARM_UP = 100  # The learning rate rises for so many steps, and then falls to zero.
_MEAN_RATE, _VARIANCE_RATE, _EPSILON = 0.1, 0.01, 1e-7  # Adam's 1 - β1, 1 - β2 and ε.


class Examples(NamedTuple):
    """Rows of named features, with the probability that each row should be given."""

    names: tuple[str, ...]
    rows: Floats
    labels: Floats


@dataclass(frozen=True)
class Hyperparameters:
    """How a network is fitted."""

    members: int = 4  # The networks of the ensemble.
    units: int = BLOCK  # The hidden units of each member.
    steps: int = 2000
    rate: float = 0.004
    decay: float = 0.3
    noise: float = 0.3  # The deviation of the noise that is added to the standardised inputs.
    seed: int = 0


class _Parameters(NamedTuple):
    hidden: Floats  # (features + 1, members × units)
    output: Floats  # (members, units)
    bias: Floats  # (members)


def fit(
    examples: Sequence[Examples], settings: Hyperparameters, base: Network | None = None
) -> Network:
    """Fit a network. With a `base`, it learns what that gets wrong: use `base + result`."""
    names, rows, labels = _as_one_table(examples)
    base_logits = np.zeros(len(rows), np.float32)
    if base:
        base_logits = (
            np.maximum(rows @ base.rows_for(names), 0) @ base.output[:-1] + base.output[-1]
        )
    mean, spread = rows.mean(axis=0), np.maximum(rows.std(axis=0), _LEAST_SPREAD)
    is_constant = np.append(np.ptp(rows[:, :-1], axis=0) == 0, False)
    mean[-1], spread[-1] = 0, 1
    rows -= mean
    rows /= spread
    hidden, output, bias = _descend(rows, labels, base_logits, settings)
    hidden[is_constant] = 0  # Nothing was learned about these features, and later they may vary.
    # The standardisation is folded into the weights, so that the network takes raw features.
    hidden /= spread[:, None]
    hidden[-1] -= mean @ hidden
    output = np.append(output.ravel() / settings.members, bias.mean())
    return Network(names, hidden.astype(np.float16), output.astype(np.float32))


def _as_one_table(examples: Sequence[Examples]) -> Examples:
    """All the rows, with zero for the features that a row lacks, and a last column of ones."""
    names = tuple(dict.fromkeys(name for part in examples for name in part.names))
    column = {name: number for number, name in enumerate(names)}
    labels = np.concatenate([part.labels for part in examples]).astype(np.float32)
    rows, end = np.zeros((len(labels), len(names) + 1), np.float32), 0
    for part in examples:
        end += len(part.rows)
        rows[end - len(part.rows) : end, [column[name] for name in part.names]] = part.rows
    rows[:, -1] = 1
    return Examples(names, rows, labels)


def _descend(
    rows: Floats, labels: Floats, base_logits: Floats, settings: Hyperparameters
) -> _Parameters:
    """Lower each member's cross-entropy, on random batches with noise."""
    random, features = np.random.default_rng(settings.seed), rows.shape[1]
    hidden_shape = features, settings.members * settings.units
    parameters = _Parameters(
        hidden=random.normal(0, 0.5 / features**0.5, hidden_shape).astype(np.float32),
        output=random.normal(0, 0.1, (settings.members, settings.units)).astype(np.float32),
        bias=np.zeros(settings.members, np.float32),
    )
    moments = [(np.zeros_like(weights), np.zeros_like(weights)) for weights in parameters]
    noise = settings.noise * random.standard_normal((_NOISE_BATCHES * _BATCH, features), np.float32)
    noise[:, -1] = 0
    for step in range(1, settings.steps + 1):
        batch = random.integers(len(rows), size=_BATCH)
        shift = random.integers(len(noise) - _BATCH)
        inputs = rows[batch] + noise[shift : shift + _BATCH]
        gradients = _gradients(parameters, inputs, labels[batch], base_logits[batch])
        rate = settings.rate * min(step / _WARM_UP, 1 - step / settings.steps)
        for weights, gradient, (mean, variance) in zip(parameters, gradients, moments, strict=True):
            mean += _MEAN_RATE * (gradient - mean)
            variance += max(_VARIANCE_RATE, 1 / step) * (gradient**2 - variance)
            weights -= rate * (mean / (np.sqrt(variance) + _EPSILON) + settings.decay * weights)
    return parameters


def _gradients(
    parameters: _Parameters, inputs: Floats, labels: Floats, base_logits: Floats
) -> _Parameters:
    """Back-propagate one batch. The axes are b for the batch, m for members and u for units."""
    hidden, output, bias = parameters
    active = np.maximum(inputs @ hidden, 0).reshape(len(inputs), *output.shape)
    logits = np.einsum("bmu,mu->bm", active, output) + bias + base_logits[:, None]
    probabilities = 0.5 + 0.5 * np.tanh(logits / 2)  # The logistic function, without overflow.
    errors = (probabilities - labels[:, None]) / len(inputs)
    hidden_errors = (errors[:, :, None] * output * (active > 0)).reshape(len(inputs), -1)
    return _Parameters(
        hidden=inputs.T @ hidden_errors,
        output=np.einsum("bmu,bm->mu", active, errors),
        bias=errors.sum(axis=0),
    )
