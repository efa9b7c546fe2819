"""Mesa's `Agent` and `Model`, without the wait for the rest of Mesa.

Importing the package `mesa` imports pandas and SciPy for its spaces and data collectors, which
takes as long as aligning ten thousand pairs. So the package's own `__init__` is run only when some
code first asks it for a name.
"""

import importlib.util
import sys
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


_import_package_lazily("mesa")

from mesa.agent import Agent  # noqa: E402
from mesa.model import Model  # noqa: E402
