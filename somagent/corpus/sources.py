"""One file that holds both sides: which format it has, and its pairs."""

import io
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

from somagent.corpus.formats import bilingual_table, table, triple_bar, tsv
from somagent.corpus.lines import lines_of, name_of, suffix_of
from somagent.corpus.segments import Unit
from somagent.errors import InputError, suggest

if TYPE_CHECKING:
    from somagent.corpus.formats.inline import XmlUnit

_SNIFFED = 50  # lines that decide a file's separator
_XML = {"tmx": (".tmx",), "xliff": (".xlf", ".xliff", ".sdlxliff", ".mxliff", ".mqxliff")}
_ROOT = re.compile(rb"\s*(<[?!].*?>\s*)*<(?:\w+:)?(tmx|xliff)[\s>]", re.DOTALL)
_ENTRY = re.compile(r'msg(id|ctxt)\s+"')
_WORKBOOK, _OLD_WORKBOOK = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


@dataclass(frozen=True)
class Lines:
    """A pair a line. `split` raises ValueError with the cause."""

    lines: Iterator[str]
    split: Callable[[str], tuple[str, str]]


@dataclass
class Source:
    path: Path
    file: io.BufferedReader
    encoding: str
    columns: Sequence[str] = ()
    sheet: str | None = None
    live: bool = False  # its writer waits for answers, so nothing may be read ahead

    def __post_init__(self) -> None:
        self.name, self._start = name_of(self.path), self.file.peek(1 << 16)

    @property
    def xml_format(self) -> str | None:
        plain = self._start[:2000].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe")
        if root := plain.lstrip().startswith(b"<") and _ROOT.match(plain):
            return root[2].decode()
        return next((own for own, names in _XML.items() if suffix_of(self.path) in names), None)

    def xml_units(self, *, keep: bool) -> Iterator["XmlUnit"]:
        from somagent.corpus.formats import tmx, xliff

        read, empty = (tmx.read if self.xml_format == "tmx" else xliff.read), True
        for unit in read(self.file, self.name, self.encoding, keep=keep):
            empty = False
            yield unit
        if empty:
            raise InputError(f"{self.name} holds no translation units. Export it again.")

    def content(self) -> Lines | Iterator[Unit]:
        if self.xml_format:
            return (found.unit for found in self.xml_units(keep=False))
        if self._start.startswith(_OLD_WORKBOOK):
            raise InputError(f"{self.name} is an xls or a protected workbook. Save it as xlsx.")
        if self._start.startswith(_WORKBOOK):
            return self._workbook()
        rest, suffix = lines_of(self.file, self.name, self.encoding), suffix_of(self.path)
        ready = min(max(self._start.count(b"\n"), 1), _SNIFFED) if self.live else _SNIFFED
        lines = chain(head := list(islice(rest, ready)), rest)
        if suffix in (".po", ".pot") or (any(map(_ENTRY.match, head)) and "msgstr" in str(head)):
            from somagent.corpus.formats import po

            return po.read(lines, self.name)
        bars, tabs = (sum(f.SEPARATOR in line for line in head) for f in (triple_bar, tsv))
        asked = suffix == ".csv" or bool(self.columns)
        if bars and tabs <= 2 * bars and (not asked or 2 * bars > len(head)):
            return Lines(lines, triple_bar.split)
        if found := self._table(
            head, lines, "\t" if tabs and not asked else table.SEPARATORS, asked
        ):
            return found
        if not tabs and any(map(str.strip, head)):
            raise InputError(
                f"{self.name}, line 1: neither '|||' nor a tab separates source from target. "
                "If the file holds one language, give the other language's file after it."
            )
        return Lines(lines, tsv.split if tabs else _either)

    def _table(
        self, head: list[str], lines: Iterator[str], separators: str, asked: bool
    ) -> Iterator[Unit] | None:
        """Text is a table if it has a header, or is `asked` to be one."""
        for mark in separators:
            # Line by line, since a title's quotes need not be in order.
            rows = (
                bilingual_table.first_rows([line], mark) for line in head[: table.HEADER_WITHIN]
            )
            single = [(number, own[0][1]) for number, own in enumerate(rows, 1) if own]
            if layout := bilingual_table.with_header(single, self.columns):
                above = layout.header[0] - 1
                below = table.rows(chain([""] * above, islice(lines, above, None)), mark, self.name)
                return bilingual_table.units(below, layout, self.name, len(layout.header[1]))
        if not asked or not any(map(str.strip, head)):
            return None
        heads = {mark: bilingual_table.first_rows(head, mark) for mark in separators}
        mark = max(heads, key=lambda mark: sum(len(cells) > 1 for _, cells in heads[mark]))
        below = table.rows(lines, mark, self.name)
        if not (layout := bilingual_table.without_header(heads[mark], self.columns)):
            if not heads[mark]:
                next(below)  # for its error
            raise bilingual_table.not_found(heads[mark], self.columns, self.name)
        width = max(len(cells) for _, cells in heads[mark])
        return bilingual_table.units(below, layout, self.name, width)

    def _workbook(self) -> Iterator[Unit]:
        from somagent.corpus.formats import xlsx

        sheets = xlsx.read(self.file, self.name)
        if self.sheet:
            names = [name for name in sheets if name.lower() == self.sheet.lower()]
            if not names:
                advice = suggest(self.sheet, sheets)
                raise InputError(f"{self.name} has no sheet '{self.sheet}'. {advice}")
            sheets = {names[0]: sheets[names[0]]}
        heads = {name: list(islice(rows, _SNIFFED)) for name, rows in sheets.items()}
        for find in (bilingual_table.with_header, bilingual_table.without_header):
            found = {name: own for name in heads if (own := find(heads[name], self.columns))}
            if len(found) > 1:
                raise InputError(
                    f"{self.name} has several sheets: {', '.join(found)}. Choose one with --sheet."
                )
            for name, layout in found.items():
                rows = chain(heads[name], sheets[name])
                return bilingual_table.units(rows, layout, self.name, None)
        head = max(heads.values(), key=len, default=[])
        raise bilingual_table.not_found(head, self.columns, self.name)


def holds_both_sides(path: Path) -> bool:
    return suffix_of(path) in (*chain(*_XML.values()), ".po", ".xlsx")


def _either(line: str) -> tuple[str, str]:
    """For a file whose first lines are empty."""
    return (tsv if triple_bar.SEPARATOR not in line and "\t" in line else triple_bar).split(line)  # type: ignore[no-any-return]
