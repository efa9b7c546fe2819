"""How hot loops are compiled, and where their machine code is cached."""

import os
import stat
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

from somagent.corpus.columns import Ints

Function = TypeVar("Function", bound=Callable[..., Any])

_WRITABLE_BY_OTHERS = stat.S_IWGRP | stat.S_IWOTH
_ROOT_USER = 0


def inlined(function: Function) -> Function:
    """Compile a small helper of kernels. Inlining spares the reference counting of its arrays."""
    return cast(Function, numba.njit(inline="always")(function))


def inner_step(function: Function) -> Function:
    """Compile a step of a kernel that only borrows its arrays, so that calling it costs nothing.

    The step counts no references, which are atomic operations, and LLVM inlines it. So it must not
    make or return an array, nor call a kernel that does. It is cached as a part of its callers.
    Called from Python, it runs as plain Python.
    """
    register = register_jitable(_nrt=False, forceinline=True, error_model="numpy")
    return cast(Function, register(function))


def kernel(function: Function) -> Function:
    """Compile once and cache on disk. The GIL is released, so shards run on all cores.

    Numba caches in NUMBA_CACHE_DIR, beside the source, or in the user's home, and raises
    RuntimeError if it can write to none of them. A private temporary folder is tried next.
    Failing that too, each process compiles anew.
    """
    if numba.config.CACHE_DIR or _has_home():
        with suppress(RuntimeError):
            return _compile(function, cache=True)
    if folder := private_cache_folder():
        numba.config.CACHE_DIR = str(folder)
        with suppress(RuntimeError):
            return _compile(function, cache=True)
    return _compile(function, cache=False)


def _compile(function: Function, *, cache: bool) -> Function:
    return cast(Function, numba.njit(cache=cache, nogil=True, error_model="numpy")(function))


def _has_home() -> bool:
    """Tell whether `~` expands. If not, numba would cache in a folder `~` wherever it is run."""
    return os.path.expanduser("~") != "~"  # noqa: PTH111


def private_cache_folder() -> Path | None:
    """Return this account's cache in the temporary folder, unless another could write to it.

    A cache holds code that will be run, so the folder must be ours, closed to others, and in a
    place where nobody else can swap it for another.
    """
    if not hasattr(os, "geteuid"):
        return None
    user = os.geteuid()
    try:
        folder = Path(tempfile.gettempdir()).resolve() / f"somagent-kernels-{user}"
        if not all(_protects_entries(parent.stat(), user) for parent in folder.parents):
            return None
        folder.mkdir(mode=stat.S_IRWXU, exist_ok=True)
        status = folder.lstat()
    except OSError:
        return None
    is_ours = stat.S_ISDIR(status.st_mode) and status.st_uid == user
    is_closed = not status.st_mode & (stat.S_IRWXG | stat.S_IRWXO)
    return folder if is_ours and is_closed else None


def _protects_entries(folder: os.stat_result, user: int) -> bool:
    """Tell whether only `user` and root can rename what `user` keeps in a folder."""
    is_shared, is_sticky = folder.st_mode & _WRITABLE_BY_OTHERS, folder.st_mode & stat.S_ISVTX
    return folder.st_uid in (user, _ROOT_USER) and (not is_shared or bool(is_sticky))


@kernel
def most_cells(src_starts: Ints, tgt_starts: Ints) -> int:
    """Return a size that fits all the cells of a shard. Pages left untouched cost no memory."""
    cells = 0
    for pair in range(len(src_starts) - 1):
        rows = src_starts[pair + 1] - src_starts[pair]
        cells += rows * (tgt_starts[pair + 1] - tgt_starts[pair])
    return cells + 1
