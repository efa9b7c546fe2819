"""The pickle-free files of records."""

import hashlib
import io
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import fields
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any, cast
from zipfile import BadZipFile

import numpy as np
import orjson
import zstandard
from numpy.lib import format as npy

from somagent.corpus import packing, plain_json
from somagent.corpus.columns import Array, Columns, bytes_of, is_nested
from somagent.errors import RunError, UnknownKindError

# NumPy and zipfile raise one of these, depending on where a file is cut or changed.
_SIGNS_OF_DAMAGE = (
    *(ValueError, KeyError, TypeError, AttributeError, SyntaxError, TokenError),
    *(EOFError, BadZipFile, zlib.error, zstandard.ZstdError, NotImplementedError),
)
_PACKED_LAYOUT = "layout.zst"
RAW_SUFFIX = ".raw"  # This is that of the files that `save_raw` writes.
_CHECKSUM_BYTES = 4
_SCALARS = (str, int, float, type(None))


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
    """Write a line of JSON with the layout, then the arrays' bytes, and last a checksum of all.

    Unlike the members of an `.npz`, these are written and read without the GIL.
    """
    arrays: dict[str, Any] = {}
    layout = _layout(record, "record", arrays)
    forms = {name: (npy.dtype_to_descr(a.dtype), a.shape) for name, a in arrays.items()}
    with path.open("wb") as file:
        file.write(header := orjson.dumps([layout, forms]) + b"\n")
        checksum = zlib.crc32(header)
        for part in map(bytes_of, arrays.values()):
            file.write(part)
            checksum = zlib.crc32(part, checksum)
        file.write(checksum.to_bytes(_CHECKSUM_BYTES))


def _read_raw(path: Path) -> tuple[Any, Mapping[str, Array]]:
    with path.open("rb") as file:
        layout, forms = orjson.loads(header := file.readline())
        arrays, checksum = {}, zlib.crc32(header)
        for name, (kind, shape) in forms.items():
            arrays[name] = np.empty(shape, npy.descr_to_dtype(kind))
            file.readinto(part := bytes_of(arrays[name]))
            checksum = zlib.crc32(part, checksum)
        if file.read() != checksum.to_bytes(_CHECKSUM_BYTES):
            raise ValueError("the file has changed")
    return layout, arrays


def _stored_names(kind: type[Columns]) -> dict[str, str]:
    """The name in the code of each field, by its name in files."""
    return {field.metadata.get("stored_as", field.name): field.name for field in fields(kind)}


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
    if is_nested(value):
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
