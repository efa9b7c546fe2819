"""Small operations on word vectors."""

import numpy as np

from somagent.corpus.columns import Floats


def unit_length(vectors: Floats) -> Floats:
    lengths = np.sqrt(np.einsum("...d,...d->...", vectors, vectors))[..., None]
    scaled: Floats = vectors / np.maximum(lengths, 1e-9)
    return scaled


def evened(table: Floats) -> Floats:
    """Centred and half whitened, so that the directions which all words share count for less."""
    rows = unit_length(table.astype(np.float64))
    rows -= rows.mean(axis=0)
    variances, axes = np.linalg.eigh(rows.T @ rows / len(rows))
    return unit_length(rows @ (axes / (variances + 1e-4) ** 0.25) @ axes.T).astype(np.float16)
