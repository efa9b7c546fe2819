"""Small operations on word vectors."""

import numpy as np

from somagent.corpus.columns import Floats

_SHORTEST = 1e-9  # Dividing by at least this leaves a zero vector zero.
_ADDED_VARIANCE = 1e-4  # This keeps directions with almost no variance from being magnified.


def unit_length(vectors: Floats) -> Floats:
    """Scale the vectors along the last axis to length one."""
    lengths = np.sqrt(np.einsum("...d,...d->...", vectors, vectors))[..., None]
    scaled: Floats = vectors / np.maximum(lengths, _SHORTEST)
    return scaled


def evened(table: Floats) -> Floats:
    """Centre and half whiten word vectors, so that directions which all share count for less."""
    rows = unit_length(table.astype(np.float64))
    rows -= rows.mean(axis=0)
    variances, axes = np.linalg.eigh(rows.T @ rows / len(rows))
    scaled_axes = axes / (variances + _ADDED_VARIANCE) ** 0.25  # Full whitening has the power 0.5.
    return unit_length(rows @ scaled_axes @ axes.T).astype(np.float16)
