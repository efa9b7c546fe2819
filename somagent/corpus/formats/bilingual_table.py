"""Which columns of a table hold which language."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice, tee
from typing import NamedTuple

from somagent.corpus.formats import table
from somagent.corpus.formats.table import Row
from somagent.corpus.languages import named_in
from somagent.corpus.segments import Marked, Unit, codes_of
from somagent.errors import InputError, suggest

_KINDS = r"([ _-]?(text|segment|sentence|string))?"
_TRANSLATION = "ziel|zieltext|übersetzung|destino|traducción|cible|traduction|traduzione"
_ROLES = (
    re.compile(rf"(source|src|original|msgid|quelle|quelltext|origen|origine){_KINDS}( ?[(\[].*)?"),
    re.compile(rf"(target|tgt|trg|translation|msgstr|{_TRANSLATION}){_KINDS}( ?[(\[].*)?"),
)
_ID = re.compile(r"((segment|string|unit)[ _-]?)?(id|key|nr|number|#)\.?|no\.|tuid")


class Layout(NamedTuple):
    header: Row  # its line is 0 where there is none
    columns: Sequence[int]
    codes: tuple[str, ...] = ("", "")
    id: int | None = None
    doubtful: int | None = None  # a column headed `id`, which may be Indonesian or hold keys


def with_header(head: Sequence[Row], names: Sequence[str] = ()) -> Layout | None:
    """A header names the columns `names`, or a source and a target, or two languages or more. Only
    a title, which has fewer cells, may stand above it."""
    widest = 0
    for line, cells in head:
        headings = [" ".join(cell.split()).lower() for cell in cells]
        filled = sum(map(bool, headings))
        if filled > max(widest, 1) and (layout := _as_header((line, cells), headings, names)):
            return layout
        widest = 0 if names else max(widest, filled)
    return None


def _as_header(row: Row, headings: list[str], names: Sequence[str]) -> Layout | None:
    ids = [n for n, heading in enumerate(headings) if _ID.fullmatch(heading)]
    roles = [[n for n, own in enumerate(headings) if role.fullmatch(own)] for role in _ROLES]
    if names:
        roles = [[n for n, own in enumerate(headings) if own == name.lower()] for name in names]
        if not all(roles):
            return None
    codes = codes_of(map(named_in, headings))
    if names or all(len(found) == 1 for found in roles):
        columns = [found[0] for found in roles]
    else:
        columns = [n for n, code in enumerate(codes) if code]
        if len(columns) > 2:  # `id` is Indonesian only where it has to be
            columns = [n for n in columns if n not in ids]
        if len(columns) == 1 and len(others := [n for found in roles for n in found]) == 1:
            columns = sorted({*columns, *others}, key=lambda n: (n not in roles[0], n in roles[1]))
        if len(columns) < 2 or len({codes[n] for n in columns}) < len(columns):
            return None
    id = next((n for n in ids if n not in columns), None)
    source, *targets = (codes[n] for n in columns)
    doubtful = None if names else next((n for n in columns if n in ids), None)
    return Layout(row, columns, (source, *(own * (own != source) for own in targets)), id, doubtful)


def without_header(head: Sequence[Row], names: Sequence[str] = ()) -> Layout | None:
    """Columns by their numbers, counted from 1, or else the only two that are filled."""
    if names:
        numbers = [str(n) for n in range(1, max((len(cells) for _, cells in head), default=0) + 1)]
        if not set(names) <= set(numbers):
            return None
        header = with_header(head)
        return Layout(header.header if header else (0, []), [int(name) - 1 for name in names])
    filled = sorted({n for _, cells in head for n, cell in enumerate(cells) if cell.strip()})
    has_ids = any(_ID.fullmatch(cell.strip().lower()) for _, cells in head[:1] for cell in cells)
    return Layout((0, []), filled) if len(filled) == 2 and not has_ids else None


def not_found(head: Sequence[Row], names: Sequence[str], file: str) -> InputError:
    line, cells = max(head, key=lambda row: sum(map(bool, row[1])), default=(1, []))
    headings = [cell.strip()[:30].lower() for cell in cells if cell.strip()]
    choices = [*headings, *map(str, range(1, len(cells) + 1))]
    if missing := [name for name in names if name.lower() not in choices]:
        cause = f"no column '{missing[0]}'. {suggest(missing[0], choices)}"
    else:
        cause = (
            f"cannot tell source and target among its columns ({', '.join(headings[:12])}). "
            "Name or number them with --columns SOURCE TARGET."
        )
    return InputError(f"{file}, line {line}: {cause}")


def first_rows(lines: Sequence[str], separator: str) -> list[Row]:
    """Of a file's first lines, which may end inside a quoted cell or have another separator."""
    head: list[Row] = []
    with suppress(InputError):
        head.extend(table.rows(lines, separator, ""))
    return head


def units(rows: Iterable[Row], layout: Layout, file: str, width: int | None) -> Iterator[Unit]:
    """Rows that are wholly empty, or repeat the header, are no units. Without a column of ids, a
    unit's id is its line. A row with more than `width` cells has a separator in its text."""
    (header_line, header), needed = layout.header, max(*layout.columns, layout.id or 0) + 1
    if (n := layout.doubtful) is not None:
        rows, ahead = tee(rows)
        if not any(" " in cell.strip() for _, row in islice(ahead, 50) for cell in row[n : n + 1]):
            raise InputError(
                f"{file}, line {header_line}: it has one language, beside ids. If `id` is "
                "Indonesian, name both columns with --columns."
            )
        del ahead
    for line, cells in rows:
        if line <= header_line or cells == header or not any(map(str.strip, cells)):
            continue
        if width and any(map(str.strip, cells[width:])):
            raise InputError(
                f"{file}, line {line}: {len(cells)} cells, where the table has {width}. "
                "Put quotes around a cell that holds the separator."
            )
        cells += [""] * (needed - len(cells))
        id = str(line) if layout.id is None else cells[layout.id].strip()
        yield Unit(line, layout.codes, [Marked(table.plain(cells[n]), id) for n in layout.columns])
