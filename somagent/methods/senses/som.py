"""Self-organising maps whose units are labelled with senses."""

from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Floats, Ints
from somagent.methods.kernels.vectors import unit_length

_SHARPNESS = 5.0  # of the units' activity
_SKETCH, _ORDERING_UPDATES = 4, 60
_RADIUS = 0.6  # of the neighbourhood in the batch step
_REFINEMENTS = 8
_NAME_WEIGHT = 0.8
_MOST_UPDATES = 6000


class Map(NamedTuple):
    centre: Floats  # the mean context
    units: Floats  # (width², dimensions)
    labels: Floats  # (senses, width²): how strongly each unit stands for each sense
    winners: Ints  # the unit of each example


def organise(data: Floats, width: int, updates: int, seed: int) -> Floats:
    """Kohonen's algorithm. Returns the units, row by row."""
    from minisom import MiniSom

    som = MiniSom(width, width, data.shape[1], sigma=width / 3, random_seed=seed)
    som.random_weights_init(data)
    som.train(np.random.default_rng(seed).permutation(data)[:updates], updates)
    units: Floats = som.get_weights().reshape(width * width, -1).astype(np.float32)
    return units


def nearest(data: Floats, units: Floats) -> tuple[Ints, Floats]:
    """Each row's winning unit, and its squared distance from it."""
    distances = (data**2).sum(axis=1)[:, None] - 2 * _products(data, units) + (units**2).sum(axis=1)
    return distances.argmin(axis=1), distances.min(axis=1)


def neighbourhood(width: int, radius: float) -> Floats:
    grid = np.stack(np.divmod(np.arange(width * width), width), axis=1)
    closeness: Floats = np.exp(-((grid[:, None] - grid) ** 2).sum(axis=2) / (2 * radius**2)).astype(
        "f"
    )
    return closeness


def train_map(
    contexts: Floats, senses: Ints, width: int, seed: int, names: Floats | None = None
) -> Map:
    """One word's map.

    MiniSom orders it on a sketch of each example that includes its sense, so that senses get
    regions of their own. A batch step then gives the units their full vectors, and learning vector
    quantisation moves them apart where senses meet. `names` are an encoder's vectors of the senses'
    names: each unit leans towards those of its own senses, which helps where examples are few.
    """
    centre = contexts.mean(axis=0)
    contexts = unit_length(contexts - centre)
    marks = np.eye(senses.max() + 1, dtype=np.float32)[senses]
    axes = np.random.default_rng(seed).standard_normal((contexts.shape[1], _SKETCH), np.float32)
    for _ in range(2):  # towards the principal components
        axes = np.linalg.qr(contexts.T @ (contexts @ axes))[0]
    sketch = np.hstack([marks, unit_length(contexts @ axes) * 0.7])
    winners, _ = nearest(sketch, organise(sketch, width, _ORDERING_UPDATES, seed))
    members = neighbourhood(width, _RADIUS)[winners] + 1e-6
    units = unit_length(members.T @ contexts)
    labels = marks.T @ members / np.sqrt(marks.sum(axis=0))[:, None]
    for _ in range(_REFINEMENTS):
        activity = np.exp(_SHARPNESS * contexts @ units.T)
        wanted, found = activity * labels[senses], activity * labels.sum(axis=0)
        pull = wanted / wanted.sum(axis=1, keepdims=True) - found / found.sum(axis=1, keepdims=True)
        units += pull.T @ contexts / (members.sum(axis=0)[:, None] ** 0.5 + 3)
    if names is not None:
        leaning = (labels / labels.sum(axis=0)).T @ unit_length(names - names.mean(axis=0))
        units[:, -names.shape[1] :] += _NAME_WEIGHT * leaning
    return Map(centre, units, labels, winners)


def read_map(
    centre: Floats, units: Floats, labels: Floats, contexts: Floats
) -> tuple[Floats, Ints]:
    """P(sense) for each context, from every unit by its activity, and the unit that says most."""
    activity = np.exp(_SHARPNESS * _products(unit_length(contexts - centre), units))
    shares = _products(activity, labels)
    return shares / shares.sum(axis=1, keepdims=True), (
        activity * labels[shares.argmax(axis=1)]
    ).argmax(axis=1)


def _products(rows: Floats, others: Floats) -> Floats:
    """Unlike BLAS, einsum gives a row the same bits whatever rows come with it."""
    products: Floats = np.einsum("nd,ud->nu", rows, others.astype(np.float32))
    return products


def train_shared_map(contexts: Floats, symbols: Floats, senses: Ints, width: int, seed: int) -> Map:
    """López's map, one for all words: an input is a context beside its sense's code, and the units
    are labelled after training with the senses that they win."""
    data = np.hstack([contexts, symbols[senses]])
    units = organise(data, width, min(max(10 * len(data), 1000), _MOST_UPDATES), seed)
    winners, _ = nearest(data, units)
    hits = np.zeros((len(symbols), len(units)), np.float32)
    np.add.at(hits, (senses, winners), 1)
    return Map(
        np.zeros(contexts.shape[1], np.float32),
        units,
        hits @ neighbourhood(width, _RADIUS),
        winners,
    )


def try_key_sentences(
    units: Floats, labels: Floats, symbols: Floats, contexts: Floats
) -> tuple[Floats, Ints]:
    """Present each context with each candidate sense's code. A sense scores by how close its key
    sentence comes to a unit, and how strongly that unit is labelled with it."""
    units = units.astype(np.float32)
    tried = [
        nearest(np.hstack([contexts, np.tile(symbol, (len(contexts), 1))]), units)
        for symbol in symbols
    ]
    winners, distances = (np.stack(column, axis=1) for column in zip(*tried, strict=True))
    closeness = np.exp(_SHARPNESS * (distances.min(axis=1, keepdims=True) - distances))
    shares = (
        labels[np.arange(len(symbols)), winners] + 1e-3 * labels.sum(axis=1) / labels.sum()
    ) * closeness
    return shares / shares.sum(axis=1, keepdims=True), winners[
        np.arange(len(shares)), shares.argmax(axis=1)
    ]


def u_matrix(units: Floats, width: int) -> Floats:
    """(width, width): each unit's mean distance from its neighbours. Ridges part the classes."""
    grid = units.astype(np.float32).reshape(width, width, -1)
    total, count = np.zeros((width, width)), np.zeros((width, width))
    for turned, sums, counts in ((grid, total, count), (grid.swapaxes(0, 1), total.T, count.T)):
        gaps = np.linalg.norm(turned[1:] - turned[:-1], axis=2)
        for side in (slice(1, None), slice(-1)):
            sums[side] += gaps
            counts[side] += 1
    return total / count
