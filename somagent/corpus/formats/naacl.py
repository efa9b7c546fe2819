"""The NAACL 2003 format: `sentence source target [S|P] [confidence]`, a link a line. All count from
1, and 0 stands for no word."""

import re
from collections.abc import Iterator, Sequence

from somagent.corpus.columns import Floats
from somagent.corpus.links import Cells, Link
from somagent.errors import InputError

MAX_GAP = 1_000_000  # pairs without links; past that, a number is surely wrong
_LINK = re.compile(
    r"(\d{1,9})\s+(\d{1,4})\s+(\d{1,4})(?:\s+([SPsp]))?(?:\s+\d*[.,]?\d+)?", re.ASCII
)


def fits(line: str) -> bool:
    """Whether a file that begins with this line is in NAACL format."""
    return bool(_LINK.fullmatch(line.strip()))


def read(lines: Sequence[str], file: str) -> list[tuple[set[Link], set[Link]]]:
    """The sure links and all links of each pair, counted from 0, up to the last that has any."""
    pairs: list[tuple[set[Link], set[Link]]] = []
    for number, text in enumerate(lines, 1):
        if not text.strip():
            continue
        match = _LINK.fullmatch(text.strip())
        if not match or not 0 < int(match[1]) <= len(lines) + MAX_GAP:
            raise InputError(
                f"{file}, line {number}: expected `sentence source target [S|P] [confidence]`, "
                "all counted from 1."
            )
        pair, i, j = (int(index) - 1 for index in match.groups()[:3])
        pairs.extend((set(), set()) for _ in range(len(pairs), pair + 1))
        if i >= 0 and j >= 0:
            sure, every = pairs[pair]
            every.add((i, j))
            if match[4] not in ("P", "p"):
                sure.add((i, j))
    return pairs


def line(pair: int, link: Link, sure: bool = True) -> str:
    """One link's line, without a confidence or a line end. The arguments count from 0."""
    return f"{pair + 1} {link[0] + 1} {link[1] + 1} {'S' if sure else 'P'}"


def write(links: Cells, first_pair: int, confidence: Floats) -> Iterator[str]:
    """The lines of a shard's links, each with its confidence."""
    columns = links.pair + first_pair, links.i, links.j, confidence
    rows = zip(*(column.tolist() for column in columns), strict=True)
    return (f"{line(pair, (i, j))} {value:.3f}\n" for pair, i, j, value in rows)
