"""Lines of a text file, gzipped or not. Only a line feed ends a line."""

import gzip
import io
import sys
import zlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import IO, cast

from somagent.errors import InputError

MAX_LINE = 1_000_000  # characters
STDIN = "-"


def name_of(path: Path) -> str:
    return "standard input" if str(path) == STDIN else str(path)


def read_lines(path: Path, encoding: str = "utf-8-sig") -> Iterator[str]:
    """Each line without its LF or CR LF."""
    name, number = name_of(path), 0
    try:
        source = sys.stdin.fileno() if str(path) == STDIN else path
        with open(source, "rb", closefd=source is path) as file:
            binary = cast(IO[bytes], gzip.open(file) if file.peek(2)[:2] == b"\x1f\x8b" else file)
            text = io.TextIOWrapper(binary, encoding, newline="\n")
            for number, line in enumerate(iter(partial(text.readline, MAX_LINE + 1), ""), 1):
                if number == 1 and not line.endswith("\n") and "\r" in line[:-1]:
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
                        "text. Name its encoding, as in --encoding utf-16."
                    )
                yield line.removesuffix("\n").removesuffix("\r")
    except UnicodeError as error:
        read = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
        line_number = number + 1 + read.count(b"\n")
        raise InputError(
            f"{name}, line {line_number}: not {_plain(encoding)} text. "
            "Name its encoding, as in --encoding cp1252 or --encoding utf-16."
        ) from None
    except LookupError:
        raise InputError(f"'{encoding}' is not an encoding. Try utf-8, utf-16 or cp1252.") from None
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(
            f"{name}, line {number + 1}: broken gzip ({error}). Copy it again."
        ) from None
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}. Check the path.") from None


def _plain(encoding: str) -> str:
    return encoding.removesuffix("-sig").upper()
