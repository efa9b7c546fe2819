"""Importing the agent classes that a society file names."""

import importlib
import importlib.util
import inspect
import sys
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from somagent.agents.base import Agent, AnyAgent, Settings
from somagent.corpus.columns import USER_MODULES
from somagent.errors import suggest
from somagent.runtime.mistakes import cause_of, last_place_in
from somagent.runtime.yaml_file import Document, KeyPath


class ImportedClass(NamedTuple):
    agent_class: type[AnyAgent]
    reference: str  # with an absolute path, if it names a file
    file: Path | None


class Importer:
    """Imports the classes of one society. Agents from the same file share its module."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._modules: dict[str, ModuleType] = {}  # by file

    def agent_class(self, keys: KeyPath, reference: str) -> ImportedClass:
        """Import the class that is named under `keys`."""
        document, (origin, _, name) = self._document, reference.rpartition(":")
        if not origin:
            raise document.error(
                keys, "expected `file.py:ClassName` or `package.module:ClassName`."
            )
        is_file = origin.endswith(".py")
        if is_file:
            origin = str(document.path(keys, origin))
        try:
            module = self._module_of(origin) if is_file else importlib.import_module(origin)
        except Exception as error:  # The user's code may raise anything.
            raise document.error(keys, f"cannot import {_failure(origin, error)}") from error
        classes = {key: value for key, value in vars(module).items() if _is_agent(value)}
        if not _is_agent(found := getattr(module, name, None)):
            advice = f" {suggest(name, classes)}" if classes else ""
            raise document.error(keys, f"{origin} has no subclass of Agent named '{name}'.{advice}")
        assert found is not None
        if inspect.isabstract(found):
            missing = ", ".join(sorted(found.__abstractmethods__))
            raise document.error(keys, f"the class {name} in {origin} must define `{missing}`.")
        if not (
            isinstance(found.settings_type, type) and issubclass(found.settings_type, Settings)
        ):
            raise document.error(
                keys, f"the `settings_type` of {name} in {origin} must be a subclass of Settings."
            )
        file = getattr(module, "__file__", None)
        return ImportedClass(found, f"{origin}:{name}", Path(file) if file else None)

    def _module_of(self, file: str) -> ModuleType:
        if file not in self._modules:
            name = USER_MODULES + Path(file).stem.replace(".", "_")
            while any(module.__name__ == name for module in self._modules.values()):
                name += "_"  # Another folder has a file of this name.
            spec = importlib.util.spec_from_file_location(name, file)
            assert spec is not None and spec.loader is not None  # Any .py path has both.
            self._modules[file] = sys.modules[name] = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(self._modules[file])
        return self._modules[file]


def _is_agent(value: object) -> bool:
    return isinstance(value, type) and issubclass(value, Agent) and value is not Agent


def _failure(origin: str, error: Exception) -> str:
    """Where an import failed, and why."""
    if isinstance(error, SyntaxError):
        return f"{error.filename}, line {error.lineno}: {type(error).__name__}: {error.msg}"
    return f"{last_place_in([origin], error) or origin}: {cause_of(error)}"
