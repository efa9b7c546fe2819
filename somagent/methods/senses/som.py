"""Self-organising maps whose units are labelled with senses.

The per-word method uses `train_map` and `read_map`. López's method, with one map for all words,
uses `train_shared_map` and `try_key_sentences`.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Floats, Ints
from somagent.methods.kernels.vectors import unit_length

_SHARPNESS = 5.0  # A unit's activity is exp(_SHARPNESS × its similarity to the context).
_RADIUS = 0.6  # An example also counts for the units about this near its winner.

# MiniSom's updates are slow, so it only orders a word's map, briefly and in few dimensions.
_ORDERING_UPDATES = 60
_SKETCH_DIMENSIONS = 4
_POWER_ITERATIONS = 2
_SKETCH_WEIGHT = 0.7  # The example's sense weighs 1.
_LEAST_MEMBERSHIP = 1e-6  # This keeps a unit without examples from being all zeros.
_REFINEMENTS = 8
_DAMPING = 3  # This shortens the steps of units that have few examples.
_NAME_WEIGHT = 0.8  # A unit leans this far towards the vectors of its senses' names.

# The shared map is trained by MiniSom alone, for a bounded time.
_UPDATES_PER_EXAMPLE = 10
_LEAST_UPDATES = 1000
_MOST_UPDATES = 6000
_PRIOR_WEIGHT = 1e-3  # Where the units have no labels, the commoner sense wins.


class Map(NamedTuple):
    """A trained map. Its units are numbered row by row."""

    centre: Floats  # the mean context
    units: Floats  # (width², dimensions)
    labels: Floats  # (senses, width²): how strongly each unit stands for each sense
    winners: Ints  # the unit of each example


class Prediction(NamedTuple):
    """What a map says of some contexts of one word."""

    probabilities: Floats  # (contexts, senses)
    units: Ints  # for each context, the unit that speaks most for its best sense


def organise(inputs: Floats, width: int, updates: int, seed: int) -> Floats:
    """Run Kohonen's algorithm, and return the units row by row."""
    from minisom import MiniSom

    som = MiniSom(width, width, inputs.shape[1], sigma=width / 3, random_seed=seed)
    som.random_weights_init(inputs)
    som.train(np.random.default_rng(seed).permutation(inputs)[:updates], updates)
    units: Floats = som.get_weights().reshape(width * width, -1).astype(np.float32)
    return units


def nearest_units(inputs: Floats, units: Floats) -> tuple[Ints, Floats]:
    """Return the winning unit of each input, and its squared distance from it."""
    input_norms, unit_norms = (inputs**2).sum(axis=1), (units**2).sum(axis=1)
    distances = input_norms[:, None] - 2 * _dot_products(inputs, units) + unit_norms
    return distances.argmin(axis=1), distances.min(axis=1)


@cache
def _neighbourhood(width: int) -> Floats:
    """Return the Gaussian closeness on the grid of every unit to every other."""
    places = np.stack(np.divmod(np.arange(width * width), width), axis=1)
    squared_distances = ((places[:, None] - places) ** 2).sum(axis=2)
    closeness: Floats = np.exp(-squared_distances / (2 * _RADIUS**2)).astype(np.float32)
    return closeness


def _dot_products(rows: Floats, others: Floats) -> Floats:
    """Multiply with einsum, which unlike BLAS gives a row the same bits in any batch."""
    products: Floats = np.einsum("nd,ud->nu", rows, others.astype(np.float32))
    return products


def _normalised(rows: Floats) -> Floats:
    shares: Floats = rows / rows.sum(axis=1, keepdims=True)
    return shares


def train_map(
    contexts: Floats, senses: Ints, width: int, seed: int, names: Floats | None = None
) -> Map:
    """Train the map of one word, whose `senses` count from 0.

    MiniSom orders the map on a sketch of each example that includes its sense, so that senses get
    regions of their own. A batch step then gives the units their full vectors, and learning vector
    quantisation moves them apart where senses meet. `names` are an encoder's vectors of the senses'
    names: each unit leans towards those of its senses, which helps where examples are few.
    """
    centre = contexts.mean(axis=0)
    contexts = unit_length(contexts - centre)
    one_hot = np.eye(senses.max() + 1, dtype=np.float32)[senses]
    sketch = np.hstack([one_hot, _principal_components(contexts, seed) * _SKETCH_WEIGHT])
    winners, _ = nearest_units(sketch, organise(sketch, width, _ORDERING_UPDATES, seed))

    membership = memberships(winners, width)
    units = unit_length(membership.T @ contexts)
    labels = label_units(one_hot, membership)

    inertia = membership.sum(axis=0)[:, None] ** 0.5 + _DAMPING
    for _ in range(_REFINEMENTS):
        # An example attracts the units that vote for its sense, and repels the other active ones.
        activity = np.exp(_SHARPNESS * contexts @ units.T)
        pull = _normalised(activity * labels[senses]) - _normalised(activity * labels.sum(axis=0))
        units += pull.T @ contexts / inertia
    if names is not None:
        leaning = (labels / labels.sum(axis=0)).T @ unit_length(names - names.mean(axis=0))
        units[:, -names.shape[1] :] += _NAME_WEIGHT * leaning  # The encoder's part comes last.
    return Map(centre, units, labels, winners)


def memberships(winners: Ints, width: int) -> Floats:
    """Return how much each example counts for each unit, by how near that is to its winner."""
    return _neighbourhood(width)[winners] + _LEAST_MEMBERSHIP


def label_units(one_hot: Floats, membership: Floats) -> Floats:
    """Return how strongly each unit stands for each sense. `one_hot` has each example's sense."""
    # The square root keeps a common sense from drowning a rare one.
    labels: Floats = one_hot.T @ membership / np.sqrt(one_hot.sum(axis=0))[:, None]
    return labels


def _principal_components(contexts: Floats, seed: int) -> Floats:
    """Project centred contexts roughly onto their first principal axes, at unit length."""
    shape = contexts.shape[1], _SKETCH_DIMENSIONS
    axes: Floats = np.random.default_rng(seed).standard_normal(shape, np.float32)
    for _ in range(_POWER_ITERATIONS):
        axes = np.linalg.qr(contexts.T @ (contexts @ axes))[0]
    return unit_length(contexts @ axes)


def read_map(centre: Floats, units: Floats, labels: Floats, contexts: Floats) -> Prediction:
    """Let every unit of a word's map vote with its labels, weighted by its activity."""
    activity = np.exp(_SHARPNESS * _dot_products(unit_length(contexts - centre), units))
    votes = _dot_products(activity, labels)
    votes_for_best = activity * labels[votes.argmax(axis=1)]
    return Prediction(_normalised(votes), votes_for_best.argmax(axis=1))


def train_shared_map(contexts: Floats, symbols: Floats, senses: Ints, width: int, seed: int) -> Map:
    """Train López's map, which all words share.

    An input is a context beside the code of its sense. After training, the units are labelled with
    the senses of the inputs that they win.
    """
    inputs = np.hstack([contexts, symbols[senses]])
    updates = min(max(_UPDATES_PER_EXAMPLE * len(inputs), _LEAST_UPDATES), _MOST_UPDATES)
    units = organise(inputs, width, updates, seed)
    winners, _ = nearest_units(inputs, units)
    wins = np.zeros((len(symbols), len(units)), np.float32)
    np.add.at(wins, (senses, winners), 1)
    centre = np.zeros(contexts.shape[1], np.float32)
    return Map(centre, units, wins @ _neighbourhood(width), winners)


def try_key_sentences(
    units: Floats, labels: Floats, symbols: Floats, contexts: Floats
) -> Prediction:
    """Read López's map. A key sentence is a context beside the code of one candidate sense.

    A sense scores by how close its key sentence comes to a unit, and by how strongly that unit is
    labelled with it.
    """
    units = units.astype(np.float32)
    by_sense = [
        nearest_units(np.hstack([contexts, np.tile(symbol, (len(contexts), 1))]), units)
        for symbol in symbols
    ]
    winners, distances = (np.stack(column, axis=1) for column in zip(*by_sense, strict=True))
    closeness = np.exp(_SHARPNESS * (distances.min(axis=1, keepdims=True) - distances))
    prior = _PRIOR_WEIGHT * labels.sum(axis=1) / labels.sum()
    scores = (labels[np.arange(len(symbols)), winners] + prior) * closeness
    return Prediction(_normalised(scores), winners[np.arange(len(scores)), scores.argmax(axis=1)])


def u_matrix(units: Floats, width: int) -> Floats:
    """Return each unit's mean distance from its neighbours on the grid. Ridges part the senses."""
    grid = units.astype(np.float32).reshape(width, width, -1)
    total, count = np.zeros((width, width)), np.zeros((width, width))
    # The transposed views let the same code measure between columns as between rows.
    for rows, sums, counts in ((grid, total, count), (grid.swapaxes(0, 1), total.T, count.T)):
        gaps = np.linalg.norm(rows[1:] - rows[:-1], axis=2)
        for beside_gap in (slice(1, None), slice(-1)):
            sums[beside_gap] += gaps
            counts[beside_gap] += 1
    return total / count
