"""Hides the `neural` extra from a process that has this folder on its PYTHONPATH.

A None in `sys.modules` would not do: SciPy takes whatever stands there as "torch" for the module.
"""

import sys
from importlib.machinery import PathFinder


class FinderWithoutTorch(PathFinder):
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        return None if name in ("torch", "transformers") else super().find_spec(name, path, target)


sys.meta_path[sys.meta_path.index(PathFinder)] = FinderWithoutTorch
