"""How hot loops are compiled, and where their machine code is cached."""

import os
import stat
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, cast

import numba
from numba.core import event
from numba.extending import register_jitable

from somagent.corpus.kernel_cache import InPlaceKernelCache, KernelCache

_WRITABLE_BY_OTHERS = stat.S_IWGRP | stat.S_IWOTH
_ROOT_USER = 0


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a small helper of kernels. Inlining spares the reference counting of its arrays."""
    return cast(Function, numba.njit(inline="always")(function))


def inner_step[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a step of a kernel that only borrows its arrays, so that calling it costs nothing.

    The step counts no references, which are atomic operations, and LLVM inlines it. So it must not
    make or return an array, nor call a kernel that does. It is cached as a part of its callers.
    Called from Python, it runs as plain Python.
    """
    register = register_jitable(_nrt=False, forceinline=True, error_model="numpy")
    return cast(Function, register(function))


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile once and cache on disk. The GIL is released, so shards run on all cores."""
    return _cached(function, KernelCache)


def in_place_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a kernel that makes no array, and writes to those that it is given.

    Like an `inner_step` it counts no references, so it runs faster and compiles sooner.
    """
    return _cached(function, InPlaceKernelCache, _nrt=False)


def _cached[Function: Callable[..., Any]](
    function: Function, cache: type[KernelCache], **options: bool
) -> Function:
    """Compile a function so that its machine code is kept.

    Numba caches in NUMBA_CACHE_DIR, beside the source, or in the user's home, and raises
    RuntimeError if it can write to none of them. A private temporary folder is tried next.
    Failing that too, each process compiles anew.
    """
    compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(
        function
    )
    if numba.config.CACHE_DIR or _has_home():
        with suppress(RuntimeError):
            compiled._cache = cache(function)
            return cast(Function, compiled)
    if folder := private_cache_folder():
        numba.config.CACHE_DIR = str(folder)
        with suppress(RuntimeError):
            compiled._cache = cache(function)
    return cast(Function, compiled)


class _FirstCompilation(event.Listener):  # type: ignore[misc]
    """Calls a function when Numba first begins to compile."""

    def __init__(self, announce: Callable[[], None]) -> None:
        self._announce, self._has_announced = announce, False

    def on_start(self, _: object) -> None:
        if not self._has_announced:
            self._has_announced = True
            self._announce()

    def on_end(self, _: object) -> None:
        pass


@contextmanager
def when_compiling(announce: Callable[[], None]) -> Iterator[None]:
    """Call `announce` once, if a kernel is needed within the block that no cache holds."""
    with event.install_listener("numba:compile", _FirstCompilation(announce)):
        yield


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
