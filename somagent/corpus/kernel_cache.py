"""Numba's cache of machine code, changed so that a process starts sooner.

These classes rest on the private names of `numba.core.caching`, which has no public way to do so.
"""

import inspect
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache, IndexDataCacheFile


class KernelCache(FunctionCache):  # type: ignore[misc]
    """It also reads the code that was compiled beside the source when the package was built.

    Numba itself looks there only if it may write there, which a user of a shared install may not.
    """

    def _load_overload(self, signature: Any, context: Any) -> Any:
        if (found := super()._load_overload(signature, context)) is not None:
            return found
        beside_source = Path(inspect.getfile(self._py_func)).with_name("__pycache__")
        if not beside_source.is_dir():
            return None
        stamp = self._impl.locator.get_source_stamp()
        built = IndexDataCacheFile(str(beside_source), self._impl.filename_base, stamp)
        code = built.load(self._index_key(signature, context.codegen()))
        return None if code is None else self._impl.rebuild(context, code)


class InPlaceKernelCache(KernelCache):
    """It loads code without first importing Numba's compiler for all of Python and NumPy.

    That takes a third of a second, and code that makes no array or string calls nothing in it.
    """

    def load_overload(self, signature: Any, context: Any) -> Any:
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)
