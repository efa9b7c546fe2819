"""Links as `i-j`, source first, a pair a line. Gold marks possible links as `ipj` or `i?j`."""

import re
from collections.abc import Container, Iterable

import numpy as np

from somagent.corpus.columns import Ints
from somagent.corpus.compiled import in_place_kernel
from somagent.corpus.links import Cells, Link

_LINK = re.compile(r"([0-9]{1,9})([-pP?])([0-9]{1,9})")
_HYPHEN, _SPACE, _ZERO, _LINE_FEED = b"- 0\n"


def parse(line: str) -> tuple[set[Link], set[Link]]:
    """The sure links, and all links. Raises ValueError with the cause."""
    sure, every = set(), set()
    for item in line.split():
        match = _LINK.fullmatch(item)
        if not match:
            raise ValueError(f"'{item[:40]}' is not a link such as 3-4")
        link = int(match[1]), int(match[3])
        every.add(link)
        if match[2] == "-":
            sure.add(link)
    return sure, every


def line(links: Iterable[Link], sure: Container[Link]) -> str:
    """One pair's line, in which the links that are not `sure` are possible ones."""
    return " ".join(f"{i}{'-' if (i, j) in sure else 'p'}{j}" for i, j in links) + "\n"


def write(links: Cells) -> bytes:
    """The lines of a shard, one a pair."""
    # A link takes at most 12 bytes: two indices of five digits, a hyphen and a space.
    out = np.empty(12 * len(links) + links.pairs, np.uint8)
    return out[: _write(*links.arrays, out)].tobytes()


@in_place_kernel
def _write(starts: Ints, i: Ints, j: Ints, out: Ints) -> int:
    """Write the lines to `out`, and return their size."""
    size = 0
    for pair in range(len(starts) - 1):
        for row in range(starts[pair], starts[pair + 1]):
            for index, after in ((i[row], _HYPHEN), (j[row], _SPACE)):
                for power in (10000, 1000, 100, 10, 1):
                    if index >= power or power == 1:
                        out[size] = _ZERO + index // power % 10
                        size += 1
                out[size] = after
                size += 1
        if starts[pair + 1] > starts[pair]:
            size -= 1  # the line end replaces the last space
        out[size] = _LINE_FEED
        size += 1
    return size
