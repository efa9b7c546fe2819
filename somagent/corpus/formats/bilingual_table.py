"""Which columns of a table hold which language, and whether its first row is a header."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from statistics import median
from typing import NamedTuple

from somagent.corpus.formats import table
from somagent.corpus.formats.table import Row
from somagent.corpus.languages import named_in, primary
from somagent.corpus.lines import UNREADABLE
from somagent.corpus.segments import (
    UNREADABLE_UNIT,
    Marked,
    Unit,
    codes_of,
    source_and_target_codes,
)
from somagent.errors import InputError, suggest

_SOURCE_WORDS = (
    "source|src|original|msgid|quelle|quelltext|ausgangstext|ausgangssprache|quellsprache"
    "|origen|origine|texte source|texto original"
)
_TARGET_WORDS = (
    "target|tgt|trg|translation|msgstr|ziel|zieltext|zielsprache|übersetzung"
    "|destino|traducción|cible|texte cible|traduction|traduzione"
)
_AFTER_ROLE = r"([ _-]?(text|segment|sentence|string))?( ?[(\[].*|[ _.-][a-z]{2}([-_]\w+)?)?"
_SOURCE_HEADING = re.compile(f"({_SOURCE_WORDS}){_AFTER_ROLE}")
_TARGET_HEADING = re.compile(f"({_TARGET_WORDS}){_AFTER_ROLE}")
_ID_HEADING = re.compile(r"((segment|string|unit)[ _-]?)?(id|key|nr|number|#)\.?|no\.|tuid")
_BARE_CODE = re.compile("[a-z]{2,3}")
# Above a word list, these codes are a header. Others, such as `to` or `so`, are more often words.
_COMMON_LANGUAGES = frozenset(
    "ar bg cs da de el en es fi fr hu it ja ko nl pl pt ro ru sk sv tr uk zh".split()  # noqa: SIM905
)
_LABEL = re.compile(r"\w[\w ./-]{0,28}\w|\w")  # what a heading looks like
_SENTENCE_WORDS = 3  # a cell with so many words is a sentence, and no label
_SHOWN_HEADINGS, _SHOWN_CHARACTERS = 12, 30  # in messages


class Layout(NamedTuple):
    """Where a table has its segments and their ids."""

    header: Row  # its line is 0 where there is none
    columns: Sequence[int]  # the source's first
    codes: tuple[str, ...] = ("", "")  # each of those columns' language, or empty
    id_column: int | None = None


def with_header(head: Sequence[Row], names: Sequence[str], file: str) -> Layout | None:
    """The layout that a header among the first rows gives. A header has the columns `names`, or a
    source and a target, or two languages or more. Only a title, which has fewer cells, may stand
    above it."""
    layout = _find_header(head, names)
    if layout and not names:
        below = [row for row in head if row[0] > layout.header[0]]
        if not _is_surely_header(layout, below, file):
            return None
    return layout


def without_header(head: Sequence[Row], names: Sequence[str], file: str) -> Layout:
    """The columns with the numbers `names`, counted from 1, or else the only two that are filled.
    Raises InputError where that would be a guess."""
    if names:
        width = max((len(cells) for _, cells in head), default=0)
        if not set(names) <= {str(number) for number in range(1, width + 1)}:
            raise _no_columns(head, names, file)
        try:
            known = with_header(head, (), file)
        except InputError:  # numbers are how the user says that a doubtful header is a pair
            known = None
        return Layout(known.header if known else (0, []), [int(name) - 1 for name in names])
    filled = sorted({n for _, cells in head for n, cell in enumerate(cells) if cell.strip()})
    first_cells = _filled_rows(head)[0][1] if filled else []
    if len(filled) != 2 or any(_ID_HEADING.fullmatch(cell.lower()) for cell in first_cells):
        raise _no_columns(head, names, file)
    if may_have_header(head):
        raise _header_or_pair(_filled_rows(head)[0], filled, file)
    return Layout((0, []), filled)


def may_have_header(head: Sequence[Row]) -> bool:
    """Whether the first row has two short labels, such as `Before` and `After`, above sentences."""
    rows = _filled_rows(head)
    if len(rows) < 2 or len(labels := rows[0][1]) != 2 or not all(map(_LABEL.fullmatch, labels)):
        return False
    first, second = (label.lower().split() for label in labels)
    single_words = len(first) == len(second) == 1
    alike = len(first) == len(second) == 2 and not set(first).isdisjoint(second)  # `Old text`
    return (single_words or alike) and _holds_sentences(rows[1:])


def first_row_notice(head: Sequence[Row], file: str) -> str:
    """Tells the user that the first row, which might be a header, is read as a pair."""
    line, cells = _filled_rows(head)[0]
    shown = ", ".join(cell[:_SHOWN_CHARACTERS] for cell in cells)
    return (
        f"{file}, line {line} ({shown}) is read as a pair. If it is a header, name its columns "
        "with --columns SOURCE TARGET."
    )


def has_two_columns(head: Sequence[Row]) -> bool:
    """Whether some row has two filled cells, and so may be a pair."""
    return any(len(cells) > 1 for _, cells in _filled_rows(head))


def usual_width(head: Sequence[Row]) -> int:
    """How many cells most rows have, leaving out those that have a single one."""
    widths = Counter(len(cells) for _, cells in head if len(cells) > 1)
    return max(widths, key=widths.__getitem__, default=1)


def units(rows: Iterable[Row], layout: Layout, width: int | None) -> Iterator[Unit]:
    """Rows that are wholly empty, or repeat the header, are no units. Without a column of ids, a
    unit's id is its line. A row with more than `width` cells has a separator in its text."""
    header_line, headings = layout.header
    needed = max(*layout.columns, layout.id_column or 0) + 1
    for line, cells in rows:
        if line <= header_line or cells == headings or not any(map(str.strip, cells)):
            continue
        fault = ""
        if width and any(map(str.strip, cells[width:])):
            fault = (
                f"{len(cells)} cells, where the table has {width} "
                "(a cell that holds the separator needs quotes)"
            )
        elif UNREADABLE in "".join(cells):
            fault = UNREADABLE_UNIT
        cells += [""] * (needed - len(cells))
        id = str(line) if layout.id_column is None else cells[layout.id_column].strip()
        id = table.plain(id).replace(UNREADABLE, "")
        segments = [Marked(table.plain(cells[column]), id) for column in layout.columns]
        yield Unit(line, layout.codes, segments, fault)


def _find_header(head: Sequence[Row], names: Sequence[str]) -> Layout | None:
    widest = 1
    for position, (line, cells) in enumerate(head):
        filled = sum(bool(cell.strip()) for cell in cells)
        if filled > widest and (layout := as_header((line, cells), head[position + 1 :], names)):
            return layout
        if not names:
            widest = max(widest, filled)
    return None


def as_header(row: Row, below: Sequence[Row], names: Sequence[str]) -> Layout | None:
    """The layout that the row gives if it is a header; None if it names no source and target."""
    headings = [" ".join(cell.split()).lower() for cell in row[1]]
    codes = codes_of(map(named_in, headings))
    ids = [n for n, heading in enumerate(headings) if _is_id(heading, _column(below, n))]
    if names:
        if not all(name.lower() in headings for name in names):
            return None
        columns = [headings.index(name.lower()) for name in names]
    elif not (columns := _text_columns(headings, codes, ids)):
        return None
    id_column = next((column for column in ids if column not in columns), None)
    source, *targets = (codes[column] for column in columns)
    return Layout(row, columns, source_and_target_codes(source, targets), id_column)


def _is_id(heading: str, cells: Sequence[str]) -> bool:
    """A column headed `No` is Norwegian unless it holds numbers."""
    if heading == "no":
        return bool(cells) and not any(character.isalpha() for character in "".join(cells))
    return bool(_ID_HEADING.fullmatch(heading))


def _text_columns(headings: Sequence[str], codes: Sequence[str], ids: Sequence[int]) -> list[int]:
    """The columns that hold text, the source's first; none unless there are two or more."""
    sources = [n for n, heading in enumerate(headings) if _SOURCE_HEADING.fullmatch(heading)]
    targets = [n for n, heading in enumerate(headings) if _TARGET_HEADING.fullmatch(heading)]
    if len(sources) == len(targets) == 1:
        return sources + targets
    columns = [column for column, code in enumerate(codes) if code]
    if len(sources + targets) == 1:
        columns = sorted({*columns, *sources, *targets})
        columns.sort(key=lambda column: (column not in sources, column in targets))
    if len(columns) > 2:  # `id` is Indonesian only where it has to be
        columns = [column for column in columns if column not in ids]
    distinct = len({codes[column] for column in columns}) == len(columns)
    return columns if len(columns) > 1 and distinct else []


def _is_surely_header(layout: Layout, below: Sequence[Row], file: str) -> bool:
    """Language codes are also words and column names, so the rows below have to bear them out.
    Raises InputError where they leave it open."""
    line, cells = layout.header
    headings = [cells[column].strip().lower() for column in layout.columns]
    for column, heading in zip(layout.columns, headings, strict=True):
        texts = _column(below, column)
        holds_text = heading == "id" and any(" " in text for text in texts)
        if _is_id(heading, texts) and not holds_text:
            raise InputError(
                f"{file}, line {line}: it has one language, beside ids. If `{heading}` is a "
                "language, or another column is, name both with --columns SOURCE TARGET."
            )
    two_words = sum(bool(cell.strip()) for cell in cells) == 2
    if not (two_words and all(map(_BARE_CODE.fullmatch, headings)) and all(layout.codes)):
        return True
    common = [primary(heading) in _COMMON_LANGUAGES for heading in headings]
    if all(common) or _holds_sentences(_filled_rows(below)):
        return True
    if any(common):
        raise _header_or_pair((line, headings), layout.columns, file)
    return False


def _column(rows: Sequence[Row], column: int) -> list[str]:
    return [
        cell.strip() for _, cells in rows for cell in cells[column : column + 1] if cell.strip()
    ]


def _filled_rows(rows: Sequence[Row]) -> list[Row]:
    """The rows without their empty cells, and without those that are wholly empty."""
    stripped = ((line, [cell.strip() for cell in cells if cell.strip()]) for line, cells in rows)
    return [(line, cells) for line, cells in stripped if cells]


def _holds_sentences(filled_rows: Sequence[Row]) -> bool:
    words = [max(len(cell.split()) for cell in cells) for _, cells in filled_rows]
    return bool(words) and median(words) >= _SENTENCE_WORDS


def _header_or_pair(row: Row, columns: Sequence[int], file: str) -> InputError:
    line, cells = row
    names = " ".join(f'"{cell}"' if " " in cell else cell for cell in cells)
    numbers = " ".join(str(column + 1) for column in columns)
    return InputError(
        f"{file}, line {line}: this may be a header or the first pair. Give --columns {names} "
        f"if it is a header, or --columns {numbers} if it is a pair."
    )


def _no_columns(head: Sequence[Row], names: Sequence[str], file: str) -> InputError:
    line, cells = max(head, key=lambda row: sum(map(bool, row[1])), default=(1, []))
    headings = [cell.strip()[:_SHOWN_CHARACTERS].lower() for cell in cells if cell.strip()]
    choices = [*headings, *map(str, range(1, len(cells) + 1))]
    if missing := [name for name in names if name.lower() not in choices]:
        cause = f"no column '{missing[0]}'. {suggest(missing[0], choices)}"
    else:
        shown = ", ".join(headings[:_SHOWN_HEADINGS])
        cause = (
            f"cannot tell source and target among its columns ({shown}). "
            "Name or number them with --columns SOURCE TARGET."
        )
    return InputError(f"{file}, line {line}: {cause}")
