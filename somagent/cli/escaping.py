"""Keeping a corpus's control characters, which a terminal would obey, off the terminal."""

import re
from collections.abc import Iterable
from typing import Any, TextIO

# These are all the control characters but the tab and the line ends LF and CR LF.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f](?<!\r(?=\n))")
_RESET_COLOURS = (
    "\x1b[0m"  # Colorama, which numba imports, writes this alone to a terminal at exit.
)


def escaped(text: str) -> str:
    """Spell each control character as JSON does, so that JSON output keeps its meaning."""
    return _CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


class EscapingStream:
    """A text stream that escapes control characters. Bytes written to its `buffer` are not."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        self._stream.write(text if text == _RESET_COLOURS else escaped(text))
        return len(text)

    def writelines(self, lines: Iterable[str]) -> None:
        self._stream.writelines(map(escaped, lines))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)
