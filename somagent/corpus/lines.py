"""Lines of a text file, gzipped or not. Only a line feed ends a line."""

import gzip
import io
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import cast

from somagent.errors import InputError

MAX_LINE = 1_000_000  # characters
STDIN = "-"
UTF_8 = "utf-8-sig"


def name_of(path: Path) -> str:
    return "standard input" if str(path) == STDIN else str(path)


def suffix_of(path: Path) -> str:
    """`.tmx` for `Memory.TMX.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


@contextmanager
def opened(path: Path) -> Iterator[io.BufferedReader]:
    """A file's bytes. A pipe can be opened once only, so look at its start with `peek`."""
    name = name_of(path)
    try:
        source = sys.stdin.fileno() if str(path) == STDIN else path
        with open(source, "rb", buffering=1 << 16, closefd=source is path) as file:
            zipped = cast(io.BufferedReader, file).peek(2)[:2] == b"\x1f\x8b"
            yield cast(io.BufferedReader, gzip.open(file) if zipped else file)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{name}: broken gzip ({error}). Copy it again.") from None
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}. Check the path.") from None


def read_lines(path: Path, encoding: str = UTF_8) -> Iterator[str]:
    """Each line without its LF or CR LF."""
    with opened(path) as file:
        yield from lines_of(file, name_of(path), encoding)


def lines_of(file: io.BufferedReader, name: str, encoding: str) -> Iterator[str]:
    number = 0
    try:
        text = io.TextIOWrapper(file, encoding, newline="\n")
        for number, line in enumerate(iter(partial(text.readline, MAX_LINE + 1), ""), 1):
            if number == 1:
                line = line.removeprefix("\ufeff")  # which `utf-8` and `utf-16-le` leave in
                if not line.endswith("\n") and "\r" in line[:-1]:
                    raise InputError(
                        f"{name}: its lines end in a lone carriage return, which does not end a "
                        "line. Save it with LF or CR LF line ends."
                    )
            if len(line) > MAX_LINE:
                raise InputError(
                    f"{name}, line {number}: over {MAX_LINE:,} characters. "
                    "Give one sentence a line, each ended by a line feed."
                )
            if "\0" in line:
                raise InputError(
                    f"{name}, line {number}: a NUL character, so not {_plain(encoding)} "
                    "text. Save it as UTF-8, or name its encoding, as in --encoding utf-16."
                )
            yield line.removesuffix("\n").removesuffix("\r")
    except UnicodeError as error:
        read = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
        line_number = number + 1 + read.count(b"\n")
        raise InputError(
            f"{name}, line {line_number}: not {_plain(encoding)} text. "
            "Save it as UTF-8, or name its encoding, as in --encoding cp1252 or --encoding utf-16."
        ) from None
    except LookupError:
        raise unknown_encoding(encoding) from None


def unknown_encoding(encoding: str) -> InputError:
    return InputError(f"'{encoding}' is not an encoding. Try utf-8, utf-16 or cp1252.")


def _plain(encoding: str) -> str:
    return encoding.removesuffix("-sig").upper()
