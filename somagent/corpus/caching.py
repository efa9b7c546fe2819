"""A cached property whose value can spill to disk with its record."""

from collections.abc import Callable
from typing import Any

UNREAD = "_unread"  # Under this name, a spilled record holds a function to read each of its arrays.


class cached_property[Value]:
    """Like `functools.cached_property`, but a value that has spilled is read, and not computed."""

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self._compute, self.__doc__ = compute, compute.__doc__

    def __get__(self, instance: object, owner: type | None = None) -> Value:
        if instance is None:
            return self  # type: ignore[return-value]
        name, held = self._compute.__name__, vars(instance)
        read = held.get(UNREAD, {}).get(name)
        value: Value = read() if read else self._compute(instance)
        held[name] = value
        return value
