"""Files of links: tokenised source, target and Pharaoh links in three columns; links alone; NAACL;
or GIZA++'s A3."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from somagent.corpus.formats import giza, naacl, pharaoh, table
from somagent.corpus.lines import UTF_8, name_of, read_lines
from somagent.corpus.links import Link
from somagent.errors import InputError

_GIZA_LINES = 3  # An A3 file has so many lines a pair.
_LINK_HEADINGS = {"link", "links", "alignment", "alignments", "gold"}


@dataclass(frozen=True)
class GoldPair:
    """The links of one pair, and its tokenised text where the file has that."""

    sure: set[Link]
    possible: set[Link]  # includes the sure links
    text: tuple[str, str] | None = None
    line: int = field(default=0, compare=False)  # where its file has that text


def read(
    path: Path, *, one_based: bool = False, encoding: str = UTF_8, pairs: int = 0
) -> list[GoldPair]:
    """NAACL cannot show that its last pairs have no links, so it is filled up to `pairs`."""
    lines, file = list(read_lines(path, encoding)), name_of(path)
    first = next(filter(str.strip, lines), "")
    if giza.fits(first):
        return [
            GoldPair(links, links, (source, target), line=_GIZA_LINES * number + 1)
            for number, (source, target, links) in enumerate(giza.read(lines, file))
        ]
    if naacl.fits(first):
        found = [GoldPair(*links) for links in naacl.read(lines, file)]
        return found + [GoldPair(set(), set())] * (pairs - len(found))
    if first.count("|||") == 2:
        rows = [(number, line.split("|||")) for number, line in enumerate(lines, 1)]
    elif any("\t" in line.strip() for line in lines):
        rows = _below_header(lines, file)
    else:
        return [_pair([line], f"{file}, line {n}", one_based) for n, line in enumerate(lines, 1)]
    found = []
    for number, cells in rows:
        place = f"{file}, line {number}"
        if not "".join(cells).strip():
            cells = ["", "", ""]
        if len(cells) < 3 or "".join(cells[3:]).strip():
            raise InputError(f"{place}: {len(cells)} columns, not source, target and links.")
        found.append(replace(_pair(cells[:3], place, one_based), line=number))
    return found


def _below_header(lines: Sequence[str], file: str) -> list[table.Row]:
    """Quotes are tokens here, unless a spreadsheet has put them around the links as well."""
    rows = [(number, line.split("\t")) for number, line in enumerate(lines, 1)]
    if any(cell.startswith('"') for _, cells in rows for cell in cells[2:3]):
        rows = list(table.rows(lines, "\t", file))
    for n, (_, cells) in enumerate(rows[: table.HEADER_WITHIN]):
        if len(cells) > 2 and cells[2].strip().lower() in _LINK_HEADINGS:
            return [(number, row[:3]) for number, row in rows[n + 1 :]]
    return rows


def _pair(cells: Sequence[str], place: str, one_based: bool) -> GoldPair:
    try:
        sure, possible = (
            {(i - 1, j - 1) for i, j in links} if one_based else links
            for links in pharaoh.parse(cells[-1])
        )
        text = (table.plain(cells[0]), table.plain(cells[1])) if len(cells) > 1 else None
        pair = GoldPair(sure, possible, text)
        check_fit(possible, pair, "" if one_based else "If it counts from 1, give --one-based")
    except ValueError as error:
        raise InputError(f"{place}: {error}.") from None
    return pair


def check_fit(links: set[Link], pair: GoldPair, advice: str) -> None:
    """Raises ValueError if a link points outside the pair's tokens."""
    sizes = [len(side.split()) for side in pair.text] if pair.text else None
    for i, j in sorted(links):
        if min(i, j) < 0:
            raise ValueError("an index 0, so this file does not count from 1: drop --one-based")
        if sizes and (i >= sizes[0] or j >= sizes[1]):
            raise ValueError(
                f"the link {i}-{j} does not fit {sizes[0]} source and {sizes[1]} target tokens, "
                f"counted from 0. {advice or 'Correct the link'}"
            )
