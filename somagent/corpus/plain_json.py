"""Plain Python values as JSON that gives them back as they were, tuples and sets included."""

import datetime
import json
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np

# What JSON lacks is an object whose only key names the type.
_BUILDERS: dict[str, Callable[[Any], object]] = {
    "tuple": tuple,
    "set": set,
    "frozenset": frozenset,
    "dict": dict,
    "counter": lambda items: Counter(dict(items)),
    "date": datetime.date.fromisoformat,
    "datetime": datetime.datetime.fromisoformat,
    "array": lambda parts: np.array(parts[2], parts[0]).reshape(parts[1]),
}
_PLAIN_ARRAY_KINDS = "biufU"  # NumPy's codes for flags, integers, floats and strings


def dumps(value: object) -> str:
    """Raise TypeError for a value that is not plain. A subclass is stored as its plain base."""
    return json.dumps(_tagged(value), separators=(",", ":"))


def loads(text: str) -> Any:
    return json.loads(text, object_hook=_built)


def _tagged(value: object) -> Any:
    match value:
        case np.generic():
            return _tagged(value.item())
        case None | str() | int() | float():
            return value
        case list():
            return list(map(_tagged, value))
        case tuple() | range():
            return {"tuple": list(map(_tagged, value))}
        case set() | frozenset():
            # The order of a set differs between processes, but the stored bytes must not.
            items = sorted(map(_tagged, value), key=repr)
            return {"set" if isinstance(value, set) else "frozenset": items}
        case dict():
            items = [[_tagged(key), _tagged(item)] for key, item in value.items()]
            return {"counter" if isinstance(value, Counter) else "dict": items}
        case datetime.date():
            has_time = isinstance(value, datetime.datetime)
            return {"datetime" if has_time else "date": value.isoformat()}
        case np.ndarray() if value.dtype.kind in _PLAIN_ARRAY_KINDS:
            return {"array": [value.dtype.str, value.shape, value.ravel().tolist()]}
    raise TypeError(
        f"a value of the type {type(value).__name__} cannot be stored. Use numbers, strings, "
        "dates, None, arrays of numbers, and lists, tuples, sets and dicts of these."
    )


def _built(tagged: dict[str, Any]) -> object:
    [(kind, content)] = tagged.items()
    return _BUILDERS[kind](content)
