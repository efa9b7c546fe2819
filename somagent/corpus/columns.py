"""Immutable records of arrays, and their pickle-free file format."""

import hashlib
import io
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path
from tokenize import TokenError
from typing import IO, TYPE_CHECKING, Any, ClassVar, TypeAlias, cast
from zipfile import BadZipFile

import numpy as np
import orjson
import zstandard
from numpy.lib import format as npy
from numpy.typing import NDArray

from somagent.corpus import packing, plain_json
from somagent.corpus.caching import UNREAD
from somagent.errors import RunError, UnknownKindError

Ints: TypeAlias = NDArray[np.integer[Any]]
Floats: TypeAlias = NDArray[np.floating[Any]]
Flags: TypeAlias = NDArray[np.bool_]
Keys: TypeAlias = NDArray[np.uint64]
Array: TypeAlias = NDArray[Any]

# NumPy and zipfile raise one of these, depending on where a file is cut or changed.
_SIGNS_OF_DAMAGE = (
    *(ValueError, KeyError, TypeError, AttributeError, SyntaxError, TokenError),
    *(EOFError, BadZipFile, zlib.error, zstandard.ZstdError, NotImplementedError),
)
STRING_BYTES = 100  # A rough size for each string of a tuple, with the overhead of its object.
USER_MODULES = "somagent_user_"  # A user's file is imported under this prefix and its own name.
_PACKED_LAYOUT = "layout.zst"
RAW_SUFFIX = ".raw"  # This is that of the files that `save_raw` writes.
_SCALARS = (str, int, float, type(None))


def is_shipped(kind: type) -> bool:
    """Whether a class is SOMAgent's own, and not the user's."""
    return kind.__module__.startswith("somagent.")


@dataclass(frozen=True, eq=False)
class Columns:
    """Base of every payload and memory.

    A field holds an array, another `Columns`, a tuple of one of these, or a plain Python value.
    Files name each record's class and fields, so one that is renamed keeps its first name with
    `stored_as`: a keyword of the class, or the metadata of the field. The name of a user's class
    includes its module, so that it cannot displace another.
    """

    kinds: ClassVar[dict[str, type["Columns"]]] = {}  # Every subclass, by its stored name.
    stored_name: ClassVar[str]

    def __init_subclass__(cls, stored_as: str | None = None) -> None:
        cls.stored_name = stored_as or cls.__name__
        if not is_shipped(cls):
            cls.stored_name = f"{cls.__module__.removeprefix(USER_MODULES)}:{cls.stored_name}"
        Columns.kinds[cls.stored_name] = cls

    def __post_init__(self) -> None:
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                value.setflags(write=False)

    if not TYPE_CHECKING:  # A type checker would take any misspelled name for a field.

        def __getattr__(self, name):
            """Read a field of a record that has spilled to disk, when it is first used."""
            if read := vars(self).get(UNREAD, {}).get(name):
                return vars(self).setdefault(name, read())
            return object.__getattribute__(self, name)

    def holds(self, name: str) -> bool:
        """Whether a field or a cached array is there, in memory or spilled, and is not yet to be
        computed."""
        return name in vars(self) or name in vars(self).get(UNREAD, ())

    def _values(self) -> list[Any]:
        return [getattr(self, name) for name in field_names(type(self))]

    def __reduce__(self) -> tuple[Any, ...]:
        """A record travels between processes without its cached properties."""
        return type(self), tuple(self._values())

    def same_as(self, other: "Columns") -> bool:
        return type(self) is type(other) and all(map(_same, self._values(), other._values()))

    @property
    def nbytes(self) -> int:
        """Roughly how much memory the record holds."""
        return sum(map(_size, self._values()))


def field_names(kind: type[Columns]) -> tuple[str, ...]:
    return _cached_field_names(cast(type, kind))


@cache
def _cached_field_names(kind: type) -> tuple[str, ...]:
    return tuple(field.name for field in fields(kind))


def stored_as(name: str) -> dict[str, str]:
    """The metadata of a field that files know by another name."""
    return {"stored_as": name}


def _stored_names(kind: type[Columns]) -> dict[str, str]:
    """The name in the code of each field, by its name in files."""
    return {field.metadata.get("stored_as", field.name): field.name for field in fields(kind)}


def _is_nested(value: object) -> bool:
    return isinstance(value, tuple) and bool(value) and isinstance(value[0], Columns | np.ndarray)


def _same(left: Any, right: Any) -> bool:
    if isinstance(left, Columns):
        return left.same_as(right)
    if isinstance(left, np.ndarray):
        return np.array_equal(left, right)
    if _is_nested(left):
        return len(left) == len(right) and all(map(_same, left, right))
    return bool(left == right)


def _size(value: Any) -> int:
    if isinstance(value, Columns | np.ndarray):
        return value.nbytes
    if _is_nested(value):
        return sum(map(_size, value))
    return STRING_BYTES * len(value) if isinstance(value, tuple) else 0


def save(record: Columns, file: Path | IO[bytes]) -> None:
    """Write an `.npz`: the arrays, and a JSON `layout` that says where each belongs."""
    arrays: dict[str, Any] = {}
    layout = np.frombuffer(orjson.dumps(_layout(record, "record", arrays)), np.uint8)
    np.savez(file, layout=layout, **arrays)


def save_packed(record: Columns, file: Path, steps: Mapping[str, int] | None = None) -> None:
    """Write a compressed `.npz`, which `load` reads like any other.

    `steps` names the record's own fields that are probabilities to round, as `packing.pack` does.
    """
    arrays: dict[str, Any] = {}
    layout = _layout(record, "record", arrays)
    packed = {
        name: packing.pack(array, (steps or {}).get(name.removeprefix("record.")))
        for name, array in arrays.items()
    }
    packings = {name: tuple(how) for name, (how, _) in packed.items()}
    members: dict[str, Any] = {
        _PACKED_LAYOUT: np.frombuffer(
            zstandard.compress(orjson.dumps([layout, packings])), np.uint8
        ),
        "frames": np.frombuffer(b"".join(frames for _, frames in packed.values()), np.uint8),
    }
    np.savez(file, **members)


def save_raw(record: Columns, path: Path) -> None:
    """Write the layout with checksums, and then the arrays, as `.npy` files one after another.

    Unlike the members of an `.npz`, these are written and read without the GIL.
    """
    arrays: dict[str, Any] = {}
    layout = _layout(record, "record", arrays)
    checksums = {name: zlib.crc32(bytes_of(array)) for name, array in arrays.items()}
    with path.open("wb") as file:
        for array in np.frombuffer(orjson.dumps([layout, checksums]), np.uint8), *arrays.values():
            # `np.save` would not tell why a write failed.
            npy.write_array_header_2_0(file, npy.header_data_from_array_1_0(array))
            file.write(bytes_of(array))


def _read_raw(path: Path) -> tuple[Any, Mapping[str, Array]]:
    with path.open("rb") as file:
        layout, checksums = orjson.loads(np.load(file).data)
        arrays = {name: np.load(file) for name in checksums}
    if any(zlib.crc32(bytes_of(arrays[name])) != checksums[name] for name in checksums):
        raise ValueError("an array has changed")
    return layout, arrays


def bytes_of(array: Array) -> memoryview:
    """An array's bytes, which are copied only if they do not lie in a row."""
    return array.ravel().view(np.uint8).data


def _layout_and_arrays(archive: Mapping[str, Array]) -> tuple[Any, Mapping[str, Array]]:
    """Read what `save` or `save_packed` has written."""
    if _PACKED_LAYOUT not in archive:
        return orjson.loads(archive["layout"].tobytes()), archive
    layout, packings = orjson.loads(zstandard.decompress(archive[_PACKED_LAYOUT].data))
    arrays, frames = {}, archive["frames"].data
    for name, described in packings.items():
        how = packing.Packing(*described)
        arrays[name], frames = packing.unpack(how, frames), frames[sum(how.frame_sizes) :]
    return layout, arrays


# Neither this nor `_build` is a closure: one that calls itself is a cycle, and keeps the arrays.
def _layout(value: Any, name: str, arrays: dict[str, Any]) -> Any:
    if isinstance(value, Columns):
        inner = {
            key: _layout(getattr(value, attribute), f"{name}.{key}", arrays)
            for key, attribute in _stored_names(type(value)).items()
        }
        return {"kind": value.stored_name, "fields": inner}
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        arrays[name] = np.asarray(value, order="C")  # The digest must not depend on the order.
        return {"array": name}
    if _is_nested(value):
        return [_layout(item, f"{name}.{n}", arrays) for n, item in enumerate(value)]
    return value if _is_flat(value) else {"plain": plain_json.dumps(value)}


def _is_flat(value: object) -> bool:
    """Whether JSON gives a value back as it is: a scalar, or a tuple of scalars."""
    kinds = set(map(type, value)) if isinstance(value, tuple) else {type(value)}
    return all(issubclass(kind, _SCALARS) and not issubclass(kind, np.number) for kind in kinds)


def to_bytes(record: Columns) -> bytes:
    save(record, buffer := io.BytesIO())
    return buffer.getvalue()


def digest(record: Columns) -> bytes:
    """A hash of all that a record holds."""
    arrays: dict[str, Any] = {}
    hashed = hashlib.sha256(orjson.dumps(_layout(record, "record", arrays)))
    for array in arrays.values():
        hashed.update(f"{array.dtype.str}{array.shape}".encode())
        hashed.update(bytes_of(array))
    return hashed.digest()


def load(file: Path | IO[bytes]) -> Columns:
    try:
        if isinstance(file, Path) and file.suffix == RAW_SUFFIX:
            return cast(Columns, _build(*_read_raw(file)))
        with np.load(file, allow_pickle=False) as archive:
            return cast(Columns, _build(*_layout_and_arrays(archive)))
    except UnknownKindError as kind:
        raise UnknownKindError(
            f"Cannot read {file}: it holds a record of the kind '{kind}', which this version of "
            "SOMAgent does not define. It may belong to another command, to your own agent, or to "
            "a later version."
        ) from None
    except (OSError, *_SIGNS_OF_DAMAGE) as error:
        cause = getattr(error, "strerror", None) or "it is damaged, or SOMAgent did not write it"
        raise RunError(f"Cannot read {file}: {cause}.") from None


def _build(node: Any, arrays: Any) -> Any:
    if isinstance(node, list):
        nested = node and isinstance(node[0], dict)
        return tuple(_build(item, arrays) for item in node) if nested else tuple(node)
    if not isinstance(node, dict):
        return node
    if "array" in node:
        return arrays[node["array"]]
    if "plain" in node:
        return plain_json.loads(node["plain"])
    kind = Columns.kinds.get(node["kind"]) or _users_kind(node["kind"], node["fields"])
    attributes = _stored_names(kind)
    return kind(**{attributes[key]: _build(value, arrays) for key, value in node["fields"].items()})


def _users_kind(stored_name: str, field_names: Iterable[str]) -> type[Columns]:
    """Find a user's class whose file has been renamed, or that format 1 stored without a module."""
    ending = f":{stored_name.rpartition(':')[2]}"
    for name, kind in reversed(Columns.kinds.items()):
        if name.endswith(ending) and _stored_names(kind).keys() == set(field_names):
            return kind
    raise UnknownKindError(stored_name)


def with_tuples(record: dict[str, Any]) -> dict[str, Any]:
    """A JSON object with its lists as tuples, which is how immutable records hold them."""
    return {key: tuple(v) if isinstance(v, list) else v for key, v in record.items()}


def starts_of(lengths: Ints | list[int]) -> Ints:
    """Offsets of consecutive runs: run `n` is `starts[n]:starts[n + 1]`."""
    starts = np.zeros(len(lengths) + 1, np.int32)
    np.add.accumulate(lengths, out=starts[1:], dtype=np.int32)
    return starts


def lengths_of(starts: Ints) -> Ints:
    """The length of each run. For a single pair, `np.diff` would take five times as long."""
    lengths: Ints = starts[1:] - starts[:-1]
    return lengths


def join_starts(parts: Sequence[Ints]) -> Ints:
    """The offsets of the runs of several arrays, once those are concatenated."""
    return starts_of(np.concatenate([lengths_of(starts) for starts in parts]))


def owners_of(starts: Ints) -> Ints:
    """For each item, the run that it is in."""
    return np.arange(len(starts) - 1, dtype=np.int32).repeat(lengths_of(starts))


def gather_runs(starts: Ints, runs: Ints) -> Ints:
    """The items of the given runs, one run after another."""
    lengths = starts[runs + 1] - starts[runs]
    gathered = starts_of(lengths)
    items: Ints = np.repeat(starts[runs] - gathered[:-1], lengths) + np.arange(gathered[-1])
    return items
