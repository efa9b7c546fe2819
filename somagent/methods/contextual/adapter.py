"""A low-rank adapter (LoRA; Hu et al. 2022) that tunes an encoder for word alignment."""

from dataclasses import dataclass

import numpy as np

from somagent.corpus.columns import Columns, Floats


@dataclass(frozen=True, eq=False)
class Adapter(Columns):
    """Changes to the linear layers of one revision of an encoder."""

    encoder: str
    revision: str
    layers: tuple[int, ...]  # It was trained for comparing the vectors of these layers.
    # The weights that it changes, such as `encoder.layer.0.output.dense.weight`.
    names: tuple[str, ...]
    down: tuple[Floats, ...]  # (rank, inputs), one for each name
    up: tuple[Floats, ...]  # (outputs, rank)

    def merged(self, name: str, weight: Floats) -> Floats:
        """Return one of the encoder's weights as adapted. Merged, an adapter costs no time."""
        if name not in self.names:
            return weight
        number = self.names.index(name)
        return weight + self.up[number].astype(np.float32) @ self.down[number].astype(np.float32)
