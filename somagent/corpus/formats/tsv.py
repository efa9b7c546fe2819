"""Source, a tab, target. A third column of links, as in gold files, is left unread."""

import re

from somagent.corpus.formats import table

SEPARATOR = "\t"
_LINKS = re.compile(r"(\s*\d+[-p?]\d+)*\s*")


def split(line: str) -> tuple[str, str]:
    """A line's source and target. Raises ValueError with the cause."""
    source, *rest = line.split(SEPARATOR)
    if not rest or not _LINKS.fullmatch(" ".join(rest[1:])):
        hint = " (--columns chooses two of several)" if rest else ""
        raise ValueError(f"{len(rest)} tabs where one is needed, between source and target{hint}")
    return table.plain(source), table.plain(rest[0])


def join(source: str, target: str) -> str:
    """A pair's line, without the line end. A spreadsheet takes neither side for a formula."""
    return SEPARATOR.join(
        str(table.inert(side.replace(SEPARATOR, " "))) for side in (source, target)
    )
