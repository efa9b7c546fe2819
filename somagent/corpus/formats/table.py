"""Tables with named columns, as people type them and spreadsheets save them."""

import csv
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from somagent.corpus.lines import name_of, read_lines
from somagent.errors import InputError

_SEPARATORS = "\t;,|"
_HEADER_WITHIN = 20  # lines; a title may stand above it
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')


def rows(lines: Sequence[str], separator: str, file: str) -> Iterator[tuple[int, list[str]]]:
    """Each row's line number and cells. Between tabs, quotes are text unless they wrap the cell."""
    if separator == "\t":
        for number, line in enumerate(lines, 1):
            cells = line.split("\t")
            yield (
                number,
                [m[1].replace('""', '"') if (m := _QUOTED.fullmatch(c)) else c for c in cells],
            )
        return
    reader = csv.reader(
        (f"{line}\n" for line in lines), delimiter=separator, skipinitialspace=True, strict=True
    )
    try:
        for cells in reader:
            yield reader.line_num, cells
    except csv.Error as error:
        raise InputError(f"{file}, line {reader.line_num}: {error}. Check its quotes.") from None


def read(path: Path, columns: Sequence[str], encoding: str = "utf-8-sig") -> list[tuple[str, ...]]:
    """The named columns of every row that is not empty. A file with tabs needs no header if it has
    just these columns, in this order."""
    lines, file = list(read_lines(path, encoding)), name_of(path)
    separator, header_line, header = _find_header(lines, columns) or ("\t", 0, list(columns))
    places, found = [header.index(column) for column in columns], []
    for number, cells in rows([""] * header_line + lines[header_line:], separator, file):
        cells = [cell.strip() for cell in cells]
        if not any(cells) or [cell.lower() for cell in cells] == header:
            continue
        if (
            len(cells) <= max(places)
            or any(cells[len(header) :])
            or not all(cells[n] for n in places)
        ):
            advice = f"line {header_line}" if header_line else "and no header names them"
            raise InputError(
                f"{file}, line {number}: {sum(map(bool, cells))} filled cells do not fit "
                f"{', '.join(header)} ({advice}). Fill in {', '.join(columns)}, with tabs between."
            )
        found.append(tuple(cells[place] for place in places))
    return found


def _find_header(lines: Sequence[str], columns: Sequence[str]) -> tuple[str, int, list[str]] | None:
    for number, line in enumerate(lines[:_HEADER_WITHIN], 1):
        for separator in _SEPARATORS:
            names = [cell.strip().strip('"').strip().lower() for cell in line.split(separator)]
            if set(columns) <= set(names):
                return separator, number, names
    return None
