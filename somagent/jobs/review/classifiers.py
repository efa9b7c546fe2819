"""The small networks that `filter` and `check` ship. docs/model-card.md describes them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np

from somagent.corpus import column_files
from somagent.corpus.columns import Array, Columns, Floats
from somagent.methods.kernels.network import Network

FOLDER = Path(__file__).parent
_LEAST_PROBABILITY = 1e-6  # A float32 cannot come much closer to one.


class Features(NamedTuple):
    """A table with a named column for each feature."""

    names: tuple[str, ...]
    rows: Floats

    @classmethod
    def of(cls, by_name: Mapping[str, Array]) -> Features:
        return cls(tuple(by_name), np.column_stack(list(by_name.values())).astype(np.float32))

    @classmethod
    def join(cls, tables: Sequence[Features]) -> Features:
        return cls(tables[0].names, np.concatenate([table.rows for table in tables]))

    def at(self, rows: Array) -> Features:
        return Features(self.names, self.rows[rows])

    def with_columns(self, by_name: Mapping[str, Array]) -> Features:
        return Features((*self.names, *by_name), np.column_stack([self.rows, *by_name.values()]))


@dataclass(frozen=True, eq=False)
class ReviewNetworks(Columns):
    """The networks of one job, each named after the fault that it finds."""

    names: tuple[str, ...]
    networks: tuple[Network, ...]

    def log_odds(self, name: str, features: Features) -> Floats:
        """Return the log odds that each row has the fault."""
        network = self.networks[self.names.index(name)]
        rows = np.ascontiguousarray(features.rows, np.float32)
        chance = network.probabilities(features.names, rows).astype(np.float64)
        chance = np.clip(chance, _LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY)
        odds: Floats = np.log(chance / (1 - chance))
        return odds


@cache
def shipped(job: str) -> ReviewNetworks:
    """Load the networks of `filter` or `check`."""
    return cast(ReviewNetworks, column_files.load(FOLDER / f"{job}.npz"))
