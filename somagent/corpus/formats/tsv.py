"""Source, a tab, target. A third column of links, as in gold files, is left unread."""

import re

SEPARATOR = "\t"
_LINKS = re.compile(r"(\s*\d+[-p?]\d+)*\s*")


def split(line: str) -> tuple[str, str]:
    """Raises ValueError with the cause."""
    source, *rest = line.split(SEPARATOR)
    if not rest or not _LINKS.fullmatch(" ".join(rest[1:])):
        choice = " (--columns chooses two of several)" * bool(rest)
        raise ValueError(f"{len(rest)} tabs where one is needed, between source and target{choice}")
    return source, rest[0]
