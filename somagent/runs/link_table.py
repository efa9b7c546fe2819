"""A run as a table with a row a link."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from somagent.blackboard import topics
from somagent.corpus.segments import id_or_number
from somagent.runs import run_folder
from somagent.runs.run import Run

if TYPE_CHECKING:
    import pandas

HEADER = (
    *("pair", "file", "id"),
    *("source", "source_index", "source_start", "source_end"),
    *("target", "target_index", "target_start", "target_end"),
    "confidence",
)
_DECIMALS = 3  # of a confidence, as in the enriched output


def link_table(run: Run | str | Path, threshold: float | None = None) -> "pandas.DataFrame":
    """Return a row for each link between fine tokens, with the columns of `HEADER`.

    `pair` counts from 1. An index counts the user's own tokens from 0, as Pharaoh links do, and a
    start and an end are offsets into the user's text.
    """
    import pandas

    return pandas.DataFrame(link_rows(run_folder.opened(run), threshold), columns=list(HEADER))


def link_rows(run: Run, threshold: float | None) -> Iterator[tuple[object, ...]]:
    """Give the rows of `link_table`."""
    for view in run.views():
        text = view.text
        links, confidences = view[topics.LINKS].above(threshold)
        pairs = links.pair.tolist()
        columns: list[list[object]] = [
            [text.first_pair + pair + 1 for pair in pairs],
            [text.files[pair] if text.files else "" for pair in pairs],
            [id_or_number(text.ids, pair, text.first_pair) for pair in pairs],
        ]
        for side, tokens in zip(text.sides, links.tokens(text), strict=True):
            columns += [list(side.words.at(tokens).tolist()), side.user_index[tokens].tolist()]
            columns += side.spans[tokens].T.tolist()
        columns.append([round(confidence, _DECIMALS) for confidence in confidences.tolist()])
        yield from zip(*columns, strict=True)
