"""How hot loops are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from somagent.corpus.columns import Ints

Function = TypeVar("Function", bound=Callable[..., Any])


def inlined(function: Function) -> Function:
    """A small helper of kernels. Inlining spares the reference counting of its arrays."""
    return cast(Function, numba.njit(inline="always")(function))


def kernel(function: Function) -> Function:
    """Compile once and cache on disk. The GIL is released, so shards run on all cores."""
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


@kernel
def most_cells(src_starts: Ints, tgt_starts: Ints) -> int:
    """All the cells of a shard: a safe size for an output, as untouched pages cost nothing."""
    cells = 0
    for pair in range(len(src_starts) - 1):
        rows = src_starts[pair + 1] - src_starts[pair]
        cells += rows * (tgt_starts[pair + 1] - tgt_starts[pair])
    return cells + 1
