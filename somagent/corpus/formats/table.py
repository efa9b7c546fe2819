"""Tables with named columns, as people type them and spreadsheets save them."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, tee
from pathlib import Path

from somagent.corpus.lines import MAX_LINE, UTF_8, name_of, read_lines
from somagent.errors import InputError

Row = tuple[int, list[str]]  # the line on which it begins, and its cells
SEPARATORS = "\t;,|"
HEADER_WITHIN = 20  # lines; a title may stand above it
_QUOTED = r'"(?:[^"]|"")*+"'
_CELLS = re.compile(rf"(?:^|\t)(?:({_QUOTED})(?=\t|\Z)|([^\t]*))")
_LEFT_OPEN = re.compile(r'(?:^|\t)"(?:[^"\t]|"")*+\Z')
_LONGEST_CELL = 100  # lines


def rows(lines: Iterable[str], separator: str, file: str) -> Iterator[Row]:
    if separator == "\t":
        yield from _tabbed(lines)
        return
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
    reader = csv.reader(
        (f"{line}\n" for line in lines), delimiter=separator, skipinitialspace=True, strict=True
    )
    begin = 1
    try:
        for cells in reader:
            yield begin, cells
            begin = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{file}, line {begin}: {error}. Check its quotes.") from None


def _tabbed(lines: Iterable[str]) -> Iterator[Row]:
    """Quotes are text unless they wrap the whole cell, which may then run over several lines."""
    (numbered,) = tee(enumerate(lines, 1), 1)
    for number, line in numbered:
        if '"' not in line:
            yield number, line.split("\t")
            continue
        while _LEFT_OPEN.search(line) and (rest := _rest_of_cell(tee(numbered)[1])):
            line = "\n".join([line, *(more for _, more in islice(numbered, rest))])
        cells = _CELLS.findall(line)
        yield number, [quoted[1:-1].replace('""', '"') or plain for quoted, plain in cells]


def _rest_of_cell(ahead: Iterator[tuple[int, str]]) -> int:
    """The lines up to the closing quote; none if the opening one was only text."""
    for count, (_, line) in enumerate(islice(ahead, _LONGEST_CELL), 1):
        first = line.partition("\t")[0].replace('""', "")
        if first.endswith('"') and first.count('"') == 1:
            return count
        if "\t" in line or '"' in first:
            break
    return 0


def inert(cell: object) -> object:
    """A spreadsheet would run text that starts like a formula, so that gets an apostrophe."""
    risky = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if risky else cell


def plain(cell: str) -> str:
    """Undoes `inert`."""
    return cell[1:] if cell[:1] == "'" and inert(cell[1:]) == cell else cell


def line_of(cells: Iterable[object]) -> str:
    """A row of TSV that a spreadsheet opens as it stands."""
    texts = (" ".join(str(inert(cell)).split()) for cell in cells)
    quoted = ('"{}"'.format(own.replace('"', '""')) if own[:1] == '"' else own for own in texts)
    return "\t".join(quoted) + "\n"


def read(path: Path, columns: Sequence[str], encoding: str = UTF_8) -> list[tuple[str, ...]]:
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
    for number, line in enumerate(lines[:HEADER_WITHIN], 1):
        for separator in SEPARATORS:
            names = [cell.strip().strip('"').strip().lower() for cell in line.split(separator)]
            if set(columns) <= set(names):
                return separator, number, names
    return None
