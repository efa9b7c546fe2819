"""The lines of a text file, gzipped or not."""

import codecs
import gzip
import io
import json
import sys
import zlib
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import cast

from somagent.errors import InputError

MAX_LINE = 1_000_000  # characters
STDIN = "-"
UTF_8 = "utf-8-sig"  # the default, which gives way to a byte order mark
UNREADABLE = "\0"  # stands for bytes that do not fit the encoding, and for an overlong line
BUFFER_SIZE = 1 << 16  # bytes

_GZIP_MAGIC = b"\x1f\x8b"
_MARK_UNREADABLE = "somagent.unreadable"  # the name of a codec error handler
# A file with more unreadable lines than both of these is in another encoding, and not damaged.
_TOLERATED_LINES, _TOLERATED_SHARE = 10, 0.2
_ENCODING_ADVICE = (
    "Save it as UTF-8, or name its encoding, as in --encoding cp1252 or --encoding utf-16."
)

codecs.register_error(
    _MARK_UNREADABLE, lambda error: (UNREADABLE, cast(UnicodeDecodeError, error).end)
)


def name_of(path: Path) -> str:
    """What messages call a file."""
    return "standard input" if str(path) == STDIN else str(path)


def suffix_of(path: Path) -> str:
    """The suffix that tells the format: `.tmx` for `Memory.TMX.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


@contextmanager
def opened(path: Path) -> Iterator[io.BufferedReader]:
    """A file's bytes. A pipe can be opened once only, so look at its start with `peek`."""
    name = name_of(path)
    try:
        source = sys.stdin.fileno() if str(path) == STDIN else path
        with open(source, "rb", buffering=BUFFER_SIZE, closefd=source is path) as file:
            zipped = cast(io.BufferedReader, file).peek(2).startswith(_GZIP_MAGIC)
            yield cast(io.BufferedReader, gzip.open(file) if zipped else file)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{name}: broken gzip ({error}). Copy it again.") from None
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}. Check the path.") from None


def decoded(file: io.BufferedReader, encoding: str) -> io.TextIOWrapper:
    """The file as text with its line ends untouched, and with UNREADABLE for bytes that do not
    fit. Under the default encoding, UTF-16 and UTF-32 are known by their first four bytes."""
    if encoding == UTF_8:
        encoding = json.detect_encoding(file.peek(4)[:4])
    try:
        return io.TextIOWrapper(file, encoding, _MARK_UNREADABLE, newline="\n")
    except LookupError:
        raise unknown_encoding(encoding) from None


def read_lines(path: Path, encoding: str = UTF_8, *, skip_bad: bool = False) -> Generator[str]:
    """Opens a file, and gives its lines as `lines_of` does."""
    with opened(path) as file:
        yield from lines_of(file, name_of(path), encoding, skip_bad=skip_bad)


def lines_of(
    file: io.BufferedReader, name: str, encoding: str, *, skip_bad: bool = False, live: bool = False
) -> Iterator[str]:
    """Each line without its line end. A line that is overlong or cannot be decoded is an error;
    with `skip_bad` it holds UNREADABLE instead. Nothing is read ahead in a `live` stream."""
    text = decoded(file, encoding)
    charset = text.encoding.removesuffix("-sig").upper()
    number = unreadable = 0
    try:
        pieces = _pieces(text, live)
        for number, line in enumerate(pieces, 1):
            if len(line) > MAX_LINE:
                if not skip_bad:
                    raise InputError(
                        f"{name}, line {number}: over {MAX_LINE:,} characters. "
                        "Give one sentence a line, each ended by a line feed."
                    )
                while line and not line.endswith("\n"):
                    line = next(pieces, "")
                line = UNREADABLE
            elif UNREADABLE in line:
                if not skip_bad:
                    raise InputError(
                        f"{name}, line {number}: not {charset} text (a NUL, or bytes that do not "
                        f"fit). {_ENCODING_ADVICE}"
                    )
                unreadable += 1
            yield line.removesuffix("\n").removesuffix("\r")
    except UnicodeError:  # UTF-16 was named, and the byte order mark is missing
        raise InputError(f"{name}, line 1: not {charset} text. {_ENCODING_ADVICE}") from None
    if unreadable > max(_TOLERATED_LINES, _TOLERATED_SHARE * number):
        raise InputError(
            f"{name}: {unreadable:,} of {number:,} lines are not {charset} text, which is too many "
            f"to skip. {_ENCODING_ADVICE}"
        )


def _pieces(text: io.TextIOBase, live: bool) -> Iterator[str]:
    """Lines with their ends, and an overlong line in several pieces. A carriage return ends a line
    only in a file that has no line feeds, except for one that an editor may have put last."""
    pieces = _split(text)
    first = next(pieces, "").removeprefix("\ufeff")  # which `utf-8` and `utf-16-le` leave in
    head = [first] if first else []
    if live or first.rstrip("\r\n").count("\r") <= first.count("\n"):
        return chain(head, pieces)
    for piece in pieces:
        head.append(piece)
        if head[-2].endswith("\n"):  # text follows a line feed, so the returns are strays
            return chain(head, pieces)
    return _split(io.StringIO("".join(head), newline=None))


def _split(text: io.TextIOBase) -> Iterator[str]:
    return iter(partial(text.readline, MAX_LINE + 1), "")


def unknown_encoding(encoding: str) -> InputError:
    """The error for a value of `--encoding` that Python does not know."""
    return InputError(f"'{encoding}' is not an encoding. Try utf-8, utf-16 or cp1252.")
