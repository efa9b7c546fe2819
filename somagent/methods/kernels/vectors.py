"""Small operations on word vectors."""

import numpy as np

from somagent.corpus.columns import Floats

SHORTEST = 1e-9  # Dividing by at least this leaves a zero vector zero.
_ADDED_VARIANCE = 1e-4  # This keeps directions with almost no variance from being magnified.


def unit_length(vectors: Floats) -> Floats:
    """Scale the vectors along the last axis to length one."""
    lengths = np.sqrt(np.einsum("...d,...d->...", vectors, vectors))[..., None]
    scaled: Floats = vectors / np.maximum(lengths, SHORTEST)
    return scaled


class Evening:
    """It centres and half whitens word vectors, so that directions which all those of a table share
    count for less."""

    def __init__(self, table: Floats) -> None:
        rows = unit_length(table.astype(np.float64))
        self._centre = rows.mean(axis=0)
        rows -= self._centre
        variances, axes = np.linalg.eigh(rows.T @ rows / len(rows))
        # Full whitening has the power 0.5.
        self._matrix = axes / (variances + _ADDED_VARIANCE) ** 0.25 @ axes.T

    def apply(self, vectors: Floats) -> Floats:
        centred = unit_length(vectors.astype(np.float64)) - self._centre
        return unit_length(centred @ self._matrix).astype(np.float16)
