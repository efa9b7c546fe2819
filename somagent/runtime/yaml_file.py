"""YAML files that remember the line of every key, for error messages."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any, get_args

import yaml
from pydantic import BaseModel, ValidationError

from somagent.corpus.lines import read_lines
from somagent.errors import ConfigError, suggest

KeyPath = tuple[str, ...]
# These limits stop a small file from expanding, through aliases, until memory is full.
MAX_DEPTH, MAX_VALUES = 16, 20_000


@dataclass(frozen=True)
class Document:
    """The values of a YAML file, with the file and line that each key came from."""

    values: dict[str, Any]
    places: dict[KeyPath, tuple[Path, int]]
    files: tuple[Path, ...] = ()  # those that the values were read from

    def place(self, keys: KeyPath) -> tuple[Path, int]:
        """Return the file and line of a key, or of the nearest key above it."""
        return next(
            self.places[keys[:n]] for n in range(len(keys), -1, -1) if keys[:n] in self.places
        )

    def error(self, keys: KeyPath, cause: str) -> ConfigError:
        """Return an error that says where the key stands."""
        file, line = self.place(keys)
        where = f"{file}, line {line}" if line else str(file)
        return ConfigError(f"{where}: {'.'.join(keys)}: {cause}" if keys else f"{where}: {cause}")

    def path(self, keys: KeyPath, value: str | Path) -> Path:
        """Make a path absolute. A path in a file is relative to that file."""
        expanded = os.path.expanduser(value)  # noqa: PTH111 (pathlib raises on an unknown user)
        return (self.place(keys)[0].parent / expanded).absolute()

    def over(self, base: Document) -> Document:
        """Lay this document over another, key by key."""
        values = _merge(base.values, self.values)
        return Document(values, base.places | self.places, base.files + self.files)

    def validate[Model: BaseModel](
        self, model: type[Model], values: Mapping[str, Any], keys: KeyPath = ()
    ) -> Model:
        """Check the `values` that stand under `keys`, and report the first fault with its line."""
        try:
            return model.model_validate(values)
        except ValidationError as invalid:
            problem = invalid.errors(include_input=False)[0]
            at = (*keys, *map(str, problem["loc"]))
            cause = f"{problem['msg'].removeprefix('Value error, ')}."
            if problem["type"] == "extra_forbidden":
                fields = _model_at(model, problem["loc"][:-1]).model_fields
                known = suggest(at[-1], fields) if fields else "It has none."
                cause = f"no such setting. {known}"
            raise self.error(at, cause) from None


def _model_at(model: type[BaseModel], keys: Iterable[str | int]) -> type[BaseModel]:
    """Return the model that is nested in `model` under `keys`."""
    for key in keys:
        if field := model.model_fields.get(str(key)):
            kinds = (field.annotation, *get_args(field.annotation))
            model = next(
                (k for k in kinds if isinstance(k, type) and issubclass(k, BaseModel)), model
            )
    return model


def nested(assignments: Mapping[str, Any]) -> dict[str, Any]:
    """Turn dotted keys into nested ones: `{"a.b": 1}` gives `{"a": {"b": 1}}`."""
    values: dict[str, Any] = {}
    for path, value in assignments.items():
        for key in reversed(path.strip().split(".")):
            value = {key: value}
        values = _merge(values, value)
    return values


def assigned(assignments: Iterable[str]) -> dict[str, Any]:
    """Turn `a.b=value` strings, whose values are YAML, into nested settings."""
    values = {}
    for assignment in assignments:
        path, equals, value = assignment.partition("=")
        if not (equals and path.strip()):
            raise ConfigError(
                f"--set {assignment}: expected KEY=VALUE, as in agents.semantic.width=20."
            )
        values[path] = parse(f"value: {value}", Path(f"--set {path}")).values["value"]
    return nested(values)


def read(path: Path) -> Document:
    return parse("\n".join(read_lines(path)), path)


def from_values(values: dict[str, Any], origin: str) -> Document:
    """Wrap values from Python or the command line. Paths start at the current folder."""

    def keys_in(value: object, keys: KeyPath) -> Iterator[KeyPath]:
        yield keys
        if isinstance(value, dict):
            for key, inner in value.items():
                yield from keys_in(inner, (*keys, key))

    return Document(values, dict.fromkeys(keys_in(values, ()), (Path(origin), 0)))


def parse(text: str, path: Path) -> Document:
    """Parse the `text` of the file at `path`, which must be a mapping."""
    places: dict[KeyPath, tuple[Path, int]] = {(): (path, 0)}
    try:
        loader = yaml.SafeLoader(text)
        root = loader.get_single_node()
        values = {}
        if root:
            _note_lines(root, (), path, places, count(1))
            values = loader.construct_document(root)
    except RecursionError:
        raise ConfigError(f"{path}: nested more than {MAX_DEPTH} deep.") from None
    except (yaml.YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f"{path}, line {mark.line + 1}" if mark else path
        cause = getattr(error, "problem", error)
        raise ConfigError(f"{where}: not valid YAML: {cause}. Indent with spaces.") from None
    if not isinstance(values, dict):
        raise ConfigError(f"{path}, line 1: expected `key: value` lines, such as `extends: fast`.")
    return Document(values, places, (path,))


def _note_lines(
    node: yaml.Node,
    keys: KeyPath,
    path: Path,
    places: dict[KeyPath, tuple[Path, int]],
    values_seen: Iterator[int],
) -> None:
    """Note each key's line. Aliases are followed, so the limits hold for the expanded document."""
    if len(keys) > MAX_DEPTH or next(values_seen) > MAX_VALUES:
        raise ConfigError(f"{path}: over {MAX_VALUES:,} values, or more than {MAX_DEPTH} deep.")
    if isinstance(node, yaml.SequenceNode):
        for number, item in enumerate(node.value):
            _note_lines(item, (*keys, str(number)), path, places, values_seen)
    elif isinstance(node, yaml.MappingNode):
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise ValueError("a key must be a plain name")
            if key.tag != "tag:yaml.org,2002:merge":
                key.tag = "tag:yaml.org,2002:str"  # `no` is Norwegian, not False.
            inner, line = (*keys, key.value), key.start_mark.line + 1
            if inner in places:
                raise ConfigError(f"{path}, line {line}: '{key.value}' is given twice.")
            places[inner] = path, line
            _note_lines(value, inner, path, places, values_seen)


def _merge(base: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in over.items():
        if isinstance(base.get(key), dict) and isinstance(value, dict | None):
            value = _merge(base[key], value or {})
        merged[key] = value
    return merged
