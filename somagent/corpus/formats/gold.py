"""Gold alignments: tokenised source, target and Pharaoh links in three columns, or links alone."""

from dataclasses import dataclass
from pathlib import Path

from somagent.corpus.formats import pharaoh
from somagent.corpus.lines import name_of, read_lines
from somagent.corpus.links import Link
from somagent.errors import InputError


@dataclass(frozen=True)
class GoldPair:
    sure: set[Link]
    possible: set[Link]  # includes the sure links
    text: tuple[str, str] | None = None


def read(path: Path, *, one_based: bool = False, encoding: str = "utf-8-sig") -> list[GoldPair]:
    lines = list(read_lines(path, encoding))
    separator = "|||" if any(line.count("|||") == 2 for line in lines[:1]) else "\t"
    with_text = any(separator in line.strip() for line in lines)
    pairs = []
    for number, line in enumerate(lines, 1):
        columns = line.split(separator) if line.strip() else ["", "", ""]
        try:
            if with_text and (len(columns) < 3 or "".join(columns[3:]).strip()):
                raise ValueError(f"{len(columns)} columns, not source, target and links")
            sure, possible = (
                {(i - one_based, j - one_based) for i, j in links}
                for links in pharaoh.parse(columns[2] if with_text else line)
            )
            pair = GoldPair(sure, possible, (columns[0], columns[1]) if with_text else None)
            check_fit(possible, pair, "If it counts from 1, give --one-based" * (not one_based))
        except ValueError as error:
            raise InputError(f"{name_of(path)}, line {number}: {error}.") from None
        pairs.append(pair)
    return pairs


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
