"""Excel workbooks."""

import io
import string
import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

import openpyxl
from openpyxl.cell import WriteOnlyCell
from openpyxl.utils.escape import unescape

from somagent.corpus.formats import xml
from somagent.corpus.formats.table import Row
from somagent.errors import InputError

MAX_UNPACKED = 2 << 30  # bytes
MAX_CELL = 32_767  # UTF-16 code units, which is Excel's limit


def read(file: IO[bytes], name: str) -> dict[str, Iterator[Row]]:
    """The rows of each visible sheet. A formula counts as the value that was saved with it."""
    content = io.BytesIO(file.read())
    try:
        if sum(entry.file_size for entry in ZipFile(content).infolist()) > MAX_UNPACKED:
            raise InputError(f"{name} unpacks to over 2 GB, which is the limit. Save it as CSV.")
        with warnings.catch_warnings(action="ignore"):  # about styles
            book = openpyxl.load_workbook(content, read_only=True, data_only=True)
    except BadZipFile, KeyError, ValueError, TypeError, OSError, SyntaxError:
        raise InputError(f"{name} is not an xlsx workbook. Save it as xlsx or CSV.") from None
    sheets = (sheet for sheet in book.worksheets if sheet.sheet_state == "visible")
    return {sheet.title: _rows(sheet, name) for sheet in sheets}


def _rows(sheet: Any, name: str) -> Iterator[Row]:
    sheet.reset_dimensions()  # which some programs state wrongly
    try:
        for number, cells in enumerate(sheet.iter_rows(values_only=True), 1):
            yield number, ["" if cell is None else unescape(str(cell)) for cell in cells]
    except BadZipFile, ValueError, IndexError, SyntaxError:
        raise InputError(f"{name}: the sheet '{sheet.title}' is damaged. Save it again.") from None


def write(header: Sequence[str], rows: Iterable[Sequence[object]], widths: Sequence[int]) -> bytes:
    """A workbook of one sheet, in which strings stay text whatever they start with. A string that
    is too long for a cell raises InputError."""
    table = [header, *rows]
    for number, row in enumerate(table, 1):
        if any(map(_is_overlong, row)):
            raise InputError(
                f"Row {number} has a cell of over {MAX_CELL:,} characters, which is all that xlsx "
                "can hold. Write a TSV or CSV file instead."
            )
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    sheet.freeze_panes = "A2"
    for letter, width in zip(string.ascii_uppercase, widths, strict=False):
        sheet.column_dimensions[letter].width = width

    def cell(value: object) -> object:
        if not isinstance(value, str):
            return value
        text = WriteOnlyCell(sheet, xml.writable(value))
        text.data_type = "s"
        return text

    for row in table:
        sheet.append([cell(value) for value in row])
    book.save(content := io.BytesIO())
    return content.getvalue()


def _is_overlong(value: object) -> bool:
    return isinstance(value, str) and len(value.encode("utf-16-le")) // 2 > MAX_CELL
