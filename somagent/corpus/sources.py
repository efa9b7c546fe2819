"""One file that holds both sides: which format it has, and its pairs."""

import io
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

from somagent.corpus.formats import bilingual_table, jsonl, mo, po, table, triple_bar, tsv
from somagent.corpus.formats.table import Row
from somagent.corpus.lines import BUFFER_SIZE, UNREADABLE, lines_of, name_of, suffix_of
from somagent.corpus.segments import Unit
from somagent.errors import InputError, suggest

if TYPE_CHECKING:
    from somagent.corpus.formats.inline import XmlUnit

SNIFFED_LINES = 50  # decide a text file's format
_SNIFFED_BYTES = 2000  # hold an XML file's prolog and its root element
_XML_SUFFIXES = {".tmx": "tmx"} | dict.fromkeys(
    (".xlf", ".xliff", ".sdlxliff", ".mxliff", ".mqxliff"), "xliff"
)
_XML_ROOT = re.compile(rb"\s*(?:<[?!].*?>\s*)*<(?:\w+:)?(tmx|xliff)[\s>]", re.DOTALL)
_BYTE_ORDER_MARKS = b"\xef\xbb\xbf\xff\xfe"
_XLSX_MAGIC, _XLS_MAGIC = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


@dataclass(frozen=True)
class Lines:
    """A file with a pair a line. For a bad line, `split` raises ValueError with the cause."""

    lines: Iterator[str]
    split: Callable[[str], tuple[str, str]]


@dataclass
class Source:
    """An open file, with the options that say how to read it."""

    path: Path
    file: io.BufferedReader
    encoding: str
    columns: Sequence[str] = ()
    sheet: str | None = None
    live: bool = False  # its writer waits for answers, so nothing may be read ahead
    skip_bad: bool = False  # unreadable characters spoil their line or unit, and not the file
    notices: list[str] = field(default_factory=list)  # about what `content` had to assume

    def __post_init__(self) -> None:
        self.name = name_of(self.path)
        self._start = self.file.peek(BUFFER_SIZE)

    @property
    def xml_format(self) -> str | None:
        """`tmx` or `xliff`, by the root element or else the suffix; None for any other file."""
        start = self._start[:_SNIFFED_BYTES].replace(b"\0", b"")  # UTF-16 has a NUL a character
        if root := _XML_ROOT.match(start.lstrip(_BYTE_ORDER_MARKS)):
            return root[1].decode()
        return _XML_SUFFIXES.get(suffix_of(self.path))

    def xml_units(self, *, keep: bool) -> Iterator["XmlUnit"]:
        """The units of a TMX or XLIFF file. With `keep`, its document can be written back."""
        from somagent.corpus.formats import tmx, xliff, xml

        document = xml.Document(self.file, self.name, self.encoding, keep, self.skip_bad)
        if self.xml_format == "tmx":
            units = tmx.read(document)
        else:
            units = xliff.read(document, from_phrase=suffix_of(self.path) == ".mxliff")
        if (first := next(units, None)) is None:
            raise InputError(f"{self.name} holds no translation units. Export it again.")
        yield first
        yield from units

    def content(self) -> Lines | Iterator[Unit]:
        """The file's lines if it has a pair a line, or else its translation units."""
        if self.xml_format:
            return (found.unit for found in self.xml_units(keep=False))
        if self._start.startswith(_XLS_MAGIC):
            raise InputError(f"{self.name} is an xls or a protected workbook. Save it as xlsx.")
        if self._start.startswith(_XLSX_MAGIC):
            return self._workbook()
        if self._start.startswith(mo.MAGIC) or suffix_of(self.path) in mo.SUFFIXES:
            return mo.read(self.file.read(), self.name)
        return self._text()

    def _text(self) -> Lines | Iterator[Unit]:
        rest = lines_of(self.file, self.name, self.encoding, skip_bad=self.skip_bad, live=self.live)
        available = max(self._start.count(b"\n"), 1) if self.live else SNIFFED_LINES
        head = list(islice(rest, min(available, SNIFFED_LINES)))
        lines, suffix = chain(head, rest), suffix_of(self.path)
        if suffix in po.SUFFIXES or po.fits(head):
            return po.read(lines, self.name, self.encoding)
        if suffix in jsonl.SUFFIXES or jsonl.fits(head):
            return jsonl.read(lines, self.name, self.columns)
        with_bars = sum(triple_bar.SEPARATOR in line for line in head)
        with_tabs = sum(tsv.SEPARATOR in line for line in head)
        must_be_table = suffix == ".csv" or bool(self.columns)
        # A tab may be white space in a `|||` line, and `|||` may be text in a cell.
        bars_separate = with_bars > 0 and with_tabs <= 2 * with_bars
        if bars_separate and (not must_be_table or 2 * with_bars > len(head)):
            return Lines(lines, triple_bar.split)
        separators = tsv.SEPARATOR if with_tabs and not must_be_table else table.SEPARATORS
        if units := self._table_with_header(head, lines, separators):
            return units
        if not any(line.strip() for line in head if line != UNREADABLE):
            return Lines(lines, _split_either_way)
        if must_be_table:
            return self._table_without_header(head, lines)
        if not with_tabs:
            raise InputError(
                f"{self.name}, line 1: neither '|||' nor a tab separates source from target. "
                "If the file holds one language, give the other language's file after it."
            )
        rows = [(number, line.split(tsv.SEPARATOR)[:2]) for number, line in enumerate(head, 1)]
        if bilingual_table.may_have_header(rows):
            self.notices.append(bilingual_table.first_row_notice(rows, self.name))
        return Lines(lines, tsv.split)

    def _table_with_header(
        self, head: list[str], lines: Iterator[str], separators: str
    ) -> Iterator[Unit] | None:
        for separator in separators:
            # Each line is parsed alone, since a title's quotes need not be in order.
            rows = [
                (number, cells)
                for number, line in enumerate(head[: table.HEADER_WITHIN], 1)
                for _, cells in table.readable_rows([line], separator)[:1]
            ]
            if layout := bilingual_table.with_header(rows, self.columns, self.name):
                header_line, headings = layout.header
                above = header_line - 1
                untitled = chain([""] * above, islice(lines, above, None))
                body = table.rows(untitled, separator, self.name)
                return bilingual_table.units(body, layout, len(headings))
        return None

    def _table_without_header(self, head: list[str], lines: Iterator[str]) -> Iterator[Unit]:
        """The separator is the one that divides the most rows."""
        heads = {mark: table.readable_rows(head, mark) for mark in table.SEPARATORS}
        separator = max(heads, key=lambda mark: sum(len(cells) > 1 for _, cells in heads[mark]))
        first_rows, rows = heads[separator], table.rows(lines, separator, self.name)
        if not first_rows:
            next(rows)  # raises the error that the first row has
        width = bilingual_table.usual_width(first_rows)
        if self.columns:
            width = max(len(cells) for _, cells in first_rows)
        regular = [(line, cells) for line, cells in first_rows if len(cells) <= width]
        return bilingual_table.units(rows, self._unnamed_columns(regular), width)

    def _unnamed_columns(self, head: Sequence[Row]) -> bilingual_table.Layout:
        layout = bilingual_table.without_header(head, self.columns, self.name)
        if not self.columns:
            self.notices.append(bilingual_table.first_row_notice(head, self.name))
        return layout

    def _workbook(self) -> Iterator[Unit]:
        from somagent.corpus.formats import xlsx

        sheets = xlsx.read(self.file, self.name)
        heads = {name: list(islice(rows, SNIFFED_LINES)) for name, rows in sheets.items()}
        name = self._sheet_name(heads)
        layout = bilingual_table.with_header(heads[name], self.columns, self.name)
        layout = layout or self._unnamed_columns(heads[name])
        return bilingual_table.units(chain(heads[name], sheets[name]), layout, None)

    def _sheet_name(self, heads: dict[str, list[Row]]) -> str:
        """The sheet that was named, or else the only one that may hold pairs."""
        if not heads:
            raise InputError(f"{self.name} has no visible sheet. Unhide the one with the text.")
        if self.sheet:
            for name in heads:
                if name.lower() == self.sheet.lower():
                    return name
            advice = suggest(self.sheet, heads)
            raise InputError(f"{self.name} has no sheet '{self.sheet}'. {advice}")
        tables = [name for name, head in heads.items() if bilingual_table.has_two_columns(head)]
        if len(tables) > 1:
            raise InputError(
                f"{self.name} has several sheets: {', '.join(tables)}. Choose one with --sheet."
            )
        return tables[0] if tables else max(heads, key=lambda name: len(heads[name]))


def holds_both_sides(path: Path) -> bool:
    """Whether the suffix is that of a format which cannot hold one language alone."""
    return suffix_of(path) in (*_XML_SUFFIXES, *mo.SUFFIXES, *jsonl.SUFFIXES, ".po", ".xlsx")


def _split_either_way(line: str) -> tuple[str, str]:
    """Splits a line of a file whose first lines were empty, and so showed no separator."""
    if tsv.SEPARATOR in line and triple_bar.SEPARATOR not in line:
        return tsv.split(line)
    return triple_bar.split(line)
