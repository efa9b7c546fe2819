"""Excel workbooks."""

import io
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


def read(file: IO[bytes], place: str) -> dict[str, Iterator[Row]]:
    """The rows of each visible sheet. A formula counts as the value that was saved with it."""
    content = io.BytesIO(file.read())
    try:
        if sum(entry.file_size for entry in ZipFile(content).infolist()) > MAX_UNPACKED:
            raise InputError(f"{place} unpacks to over 2 GB, which is the limit. Save it as CSV.")
        with warnings.catch_warnings(action="ignore"):  # about styles
            book = openpyxl.load_workbook(content, read_only=True, data_only=True)
    except (BadZipFile, KeyError, ValueError, TypeError, OSError, SyntaxError):
        raise InputError(f"{place} is not an xlsx workbook. Save it as xlsx or CSV.") from None
    sheets = (sheet for sheet in book.worksheets if sheet.sheet_state == "visible")
    return {sheet.title: _rows(sheet, place) for sheet in sheets}


def _rows(sheet: Any, place: str) -> Iterator[Row]:
    sheet.reset_dimensions()  # which some programs state wrongly
    try:
        for number, cells in enumerate(sheet.iter_rows(values_only=True), 1):
            yield number, ["" if cell is None else unescape(str(cell)) for cell in cells]
    except (BadZipFile, ValueError, IndexError, SyntaxError):
        raise InputError(f"{place}: the sheet '{sheet.title}' is damaged. Save it again.") from None


def write(header: Sequence[str], rows: Iterable[Sequence[object]], widths: Sequence[int]) -> bytes:
    """Strings stay text, whatever they start with."""
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    sheet.freeze_panes = "A2"
    for letter, width in zip("ABCDEFGHIJKLMNOPQRSTUVWXYZ", widths, strict=False):
        sheet.column_dimensions[letter].width = width

    def cell(value: object) -> object:
        if not isinstance(value, str):
            return value
        text = WriteOnlyCell(sheet, xml.writable(value))
        text.data_type = "s"
        return text

    for row in (header, *rows):
        sheet.append([cell(value) for value in row])
    book.save(content := io.BytesIO())
    return content.getvalue()
