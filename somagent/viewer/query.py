"""What the page sends with a question, and what it gets back."""

from collections.abc import Callable
from typing import Any, TypedDict

from somagent.errors import InputError

Answer = dict[str, Any]
PAGE_SIZE = 50  # A reader looks through so many rows before turning the page.
_MOST_DIGITS = 11  # No run has so many pairs.
_QUOTED_LENGTH = 20  # An error repeats so many characters of a bad value.
_SIDES = ("source", "target")


class Window(TypedDict):
    """The rows of one page, in the form that the index takes."""

    offset: int
    limit: int


class Query:
    """The named values of one question. `q` is its subject, such as a pair's number or a word."""

    def __init__(self, /, **values: object) -> None:
        self._values = {name: str(value) for name, value in values.items()}

    def has(self, name: str) -> bool:
        return name in self._values

    def text(self, name: str) -> str:
        return self._values.get(name, "").strip()

    def number(self, name: str, default: int | None = None) -> int:
        """Read a whole number that is not negative."""
        text = self.text(name)
        if not text and default is not None:
            return default
        if not (text.isascii() and text.isdigit() and len(text) <= _MOST_DIGITS):
            raise InputError(f"'{text[:_QUOTED_LENGTH]}' is not a number such as 12.")
        return int(text)

    @property
    def side(self) -> int:
        """The side that is asked about is 0 for the source, which is the default, or 1."""
        name = self.text("side") or _SIDES[0]
        if name not in _SIDES:
            raise InputError(f"'{name[:_QUOTED_LENGTH]}' is no side. Give source or target.")
        return _SIDES.index(name)

    def window(self, name: str = "page") -> Window:
        """Read the number of a page, which is counted from 1."""
        page = max(self.number(name, default=1), 1)
        return Window(offset=(page - 1) * PAGE_SIZE, limit=PAGE_SIZE)


Question = Callable[[Query], Answer]
