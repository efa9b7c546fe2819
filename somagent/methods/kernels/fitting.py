"""Fitting a `Network` with Adam, as several small networks that are averaged."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Floats
from somagent.methods.kernels.network import BLOCK, Network

_BATCH = 256


class Cases(NamedTuple):
    names: Sequence[str]
    rows: Floats
    labels: Floats  # the probability of a link


@dataclass(frozen=True)
class Regime:
    members: int = 4
    units: int = BLOCK  # a member
    steps: int = 2000
    rate: float = 0.004
    decay: float = 0.3
    noise: float = 0.3  # added to the standardised inputs
    seed: int = 0


def fit(cases: Sequence[Cases], regime: Regime, beside: Network | None = None) -> Network:
    """With `beside`, it learns what that network gets wrong: `beside + result` is the whole."""
    names = tuple(dict.fromkeys(name for case in cases for name in case.names))
    column = {name: number for number, name in enumerate(names)}
    labels = np.concatenate([case.labels for case in cases]).astype(np.float32)
    rows, end = np.zeros((len(labels), len(names) + 1), np.float32), 0
    for case in cases:
        end += len(case.rows)
        rows[end - len(case.rows) : end, [column[name] for name in case.names]] = case.rows
    rows[:, -1] = 1
    known = np.zeros(len(rows), np.float32)
    if beside:
        known = (
            np.maximum(rows @ beside.rows_for(names), 0) @ beside.output[:-1] + beside.output[-1]
        )
    mean, spread = rows.mean(axis=0), np.maximum(rows.std(axis=0), 0.1)
    constant = np.append(np.ptp(rows[:, :-1], axis=0) == 0, False)
    mean[-1], spread[-1] = 0, 1
    rows -= mean
    rows /= spread
    hidden, output, bias = _descend(rows, labels, known, regime)
    hidden[constant] = 0  # nothing was learned about them, and later they may vary
    hidden /= spread[:, None]
    hidden[-1] -= mean @ hidden
    output = np.append(output.ravel() / regime.members, bias.mean())
    return Network(names, hidden.astype(np.float16), output.astype(np.float32))


def _descend(rows: Floats, labels: Floats, known: Floats, regime: Regime) -> list[Floats]:
    random, shape = np.random.default_rng(regime.seed), (regime.members, regime.units)
    weights: list[Floats] = [
        random.normal(0, 0.5 / rows.shape[1] ** 0.5, (rows.shape[1], shape[0] * shape[1])).astype(
            "f"
        ),
        random.normal(0, 0.1, shape).astype("f"),
        np.zeros(regime.members, np.float32),
    ]
    moments = [(np.zeros_like(w), np.zeros_like(w)) for w in weights]
    noise = regime.noise * random.standard_normal((16 * _BATCH, rows.shape[1]), np.float32)
    noise[:, -1] = 0
    for step in range(1, regime.steps + 1):
        chosen, shift = random.integers(len(rows), size=_BATCH), random.integers(15 * _BATCH)
        inputs = rows[chosen] + noise[shift : shift + _BATCH]
        active = np.maximum(inputs @ weights[0], 0).reshape(_BATCH, *shape)
        logits = np.einsum("bmu,mu->bm", active, weights[1]) + weights[2] + known[chosen, None]
        errors = (0.5 + 0.5 * np.tanh(logits / 2) - labels[chosen, None]) / _BATCH
        behind = (errors[:, :, None] * weights[1] * (active > 0)).reshape(_BATCH, -1)
        gradients = inputs.T @ behind, np.einsum("bmu,bm->mu", active, errors), errors.sum(axis=0)
        rate = regime.rate * min(step / 100, 1 - step / regime.steps)
        for weight, gradient, (first, second) in zip(weights, gradients, moments, strict=True):
            first += 0.1 * (gradient - first)
            second += max(0.01, 1 / step) * (gradient**2 - second)
            weight -= rate * (first / (np.sqrt(second) + 1e-7) + regime.decay * weight)
    return weights
