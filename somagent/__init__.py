"""SOMAgent: word alignment by a society of agents."""

import importlib
from typing import TYPE_CHECKING, Any

from somagent.errors import SomagentError

if TYPE_CHECKING:
    from somagent.society.aligning import align, align_files
    from somagent.society.evaluation import evaluate
    from somagent.society.pairs import AlignedPair
    from somagent.society.run import Run
    from somagent.society.run_folder import load

__version__ = "0.1.0"
__all__ = ["AlignedPair", "Run", "SomagentError", "align", "align_files", "evaluate", "load"]

# Imported on first use, so that `somagent --help` does not wait for numba.
_MODULES = {
    "align": "aligning",
    "align_files": "aligning",
    "evaluate": "evaluation",
    "AlignedPair": "pairs",
    "Run": "run",
    "load": "run_folder",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'somagent' has no attribute '{name}'")
    return getattr(importlib.import_module(f"somagent.society.{_MODULES[name]}"), name)
