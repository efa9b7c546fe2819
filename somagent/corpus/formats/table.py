"""Tables with named columns, as people type them and spreadsheets save them."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice, tee
from pathlib import Path
from typing import NamedTuple

from somagent.corpus.lines import MAX_LINE, UTF_8, name_of, read_lines
from somagent.errors import InputError

Row = tuple[int, list[str]]  # the line on which it begins, and its cells
SEPARATORS = "\t;,|"
HEADER_WITHIN = 20  # lines; a title may stand above it

_QUOTED = r'"(?:[^"]|"")*+"'
_TABBED_CELL = re.compile(rf"(?:^|\t)(?:({_QUOTED})(?=\t|\Z)|([^\t]*))")
_ENDS_IN_OPEN_QUOTE = re.compile(r'(?:^|\t)"(?:[^"\t]|"")*+\Z')
_LONGEST_CELL = 100  # lines
# A spreadsheet drops quotes before it looks for a formula. Apostrophes count so that text which
# begins with `'=` gets one more, and reads back as it was.
_FORMULA = re.compile(r"""['"]*[=+\-@]""")


class _Header(NamedTuple):
    separator: str
    line: int  # 0 where the file has no header
    names: list[str]


def inert(cell: object) -> object:
    """The cell, with an apostrophe before text that a spreadsheet would run as a formula. Every
    writer of CSV or TSV passes its cells through this."""
    if isinstance(cell, str) and _FORMULA.match(text := cell.lstrip()):
        return f"'{text}"
    return cell


def plain(cell: str) -> str:
    """The cell without the apostrophe that `inert` gave it."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell, 1) else cell


def line_of(cells: Iterable[object]) -> str:
    """A row of TSV that a spreadsheet opens as it stands."""
    return "\t".join(map(tabbed_cell, cells)) + "\n"


def tabbed_cell(cell: object) -> str:
    """A cell as `line_of` writes it."""
    text = " ".join(str(inert(cell)).split())
    return quoted(text) if text.startswith('"') else text


def quoted(text: str) -> str:
    """A cell in quotes, as a spreadsheet writes it."""
    return '"' + text.replace('"', '""') + '"'


def rows(lines: Iterable[str], separator: str, file: str) -> Iterator[Row]:
    """The rows of a table. A quoted cell may run over several lines."""
    if separator == "\t":
        yield from _tabbed_rows(lines)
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


def readable_rows(lines: Sequence[str], separator: str) -> list[Row]:
    """The rows before the first error. This is for a file's first lines, which may end inside a
    quoted cell or have another separator."""
    found: list[Row] = []
    with suppress(InputError):
        found.extend(rows(lines, separator, ""))
    return found


def _tabbed_rows(lines: Iterable[str]) -> Iterator[Row]:
    """Quotes are text unless they wrap the whole cell."""
    (numbered,) = tee(enumerate(lines, 1), 1)  # so that a copy can look ahead
    for number, line in numbered:
        if '"' not in line:
            yield number, line.split("\t")
            continue
        while _ENDS_IN_OPEN_QUOTE.search(line) and (rest := _lines_to_quote(tee(numbered)[1])):
            line = "\n".join([line, *(more for _, more in islice(numbered, rest))])
        cells = _TABBED_CELL.findall(line)
        yield number, [wrapped[1:-1].replace('""', '"') or bare for wrapped, bare in cells]


def _lines_to_quote(ahead: Iterator[tuple[int, str]]) -> int:
    """How many lines there are up to the closing quote; 0 if the opening one was only text."""
    for count, (_, line) in enumerate(islice(ahead, _LONGEST_CELL), 1):
        first_cell = line.partition("\t")[0].replace('""', "")
        if first_cell.endswith('"') and first_cell.count('"') == 1:
            return count
        if "\t" in line or '"' in first_cell:
            break
    return 0


def read(path: Path, columns: Sequence[str], encoding: str = UTF_8) -> list[tuple[str, ...]]:
    """The named columns of every row that is not empty. A file with tabs needs no header if it has
    just these columns, in this order."""
    lines, file = list(read_lines(path, encoding)), name_of(path)
    header = _find_header(lines, columns) or _Header("\t", 0, list(columns))
    places = [header.names.index(column) for column in columns]
    found = []
    for number, cells in rows([""] * header.line + lines[header.line :], header.separator, file):
        cells = [plain(cell.strip()) for cell in cells]
        if not any(cells) or [cell.lower() for cell in cells] == header.names:
            continue
        is_filled = len(cells) > max(places) and all(cells[place] for place in places)
        if not is_filled or any(cells[len(header.names) :]):
            origin = f"line {header.line}" if header.line else "and no header names them"
            raise InputError(
                f"{file}, line {number}: {sum(map(bool, cells))} filled cells do not fit "
                f"{', '.join(header.names)} ({origin}). "
                f"Fill in {', '.join(columns)}, with tabs between."
            )
        found.append(tuple(cells[place] for place in places))
    return found


def _find_header(lines: Sequence[str], columns: Sequence[str]) -> _Header | None:
    for number, line in enumerate(lines[:HEADER_WITHIN], 1):
        for separator in SEPARATORS:
            names = [cell.strip().strip('"').strip().lower() for cell in line.split(separator)]
            if set(columns) <= set(names):
                return _Header(separator, number, names)
    return None
