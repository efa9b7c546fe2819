"""Mesa's `Agent` and `Model`, without the wait for the rest of Mesa.

Mesa imports pandas and SciPy for its spaces and data collectors, which takes as long as aligning
ten thousand pairs. Here they are put off until some code first asks for them.
"""

import builtins
import importlib.util
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

__all__ = ["Agent", "Model"]


def _import_package_lazily(name: str) -> None:
    """Put a package in `sys.modules`, where its modules can be imported, but do not run it."""
    if name in sys.modules or not (spec := importlib.util.find_spec(name)) or not spec.loader:
        return
    package, loader = importlib.util.module_from_spec(spec), spec.loader

    def run_and_get(attribute: str) -> Any:
        del package.__getattr__
        loader.exec_module(package)
        return getattr(package, attribute)

    vars(package)["__getattr__"] = run_and_get
    sys.modules[name] = package


class _PandasOnFirstUse:
    def __getattr__(self, name: str) -> Any:
        return getattr(importlib.import_module("pandas"), name)


@contextmanager
def _putting_off_pandas() -> Iterator[None]:
    """Give Mesa's modules, and no others, a stand-in when they import pandas."""
    usual_import = builtins.__import__

    def import_(name: str, globals: Any = None, *arguments: Any, **options: Any) -> Any:
        if name == "pandas" and (globals or {}).get("__name__", "").startswith("mesa."):
            return _PandasOnFirstUse()
        return usual_import(name, globals, *arguments, **options)

    vars(builtins)["__import__"] = import_
    try:
        yield
    finally:
        builtins.__import__ = usual_import


_import_package_lazily("mesa")
_import_package_lazily("mesa.experimental")
with _putting_off_pandas():
    from mesa.agent import Agent
    from mesa.model import Model
