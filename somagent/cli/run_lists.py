"""A run's lists for the commands that print them."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from somagent.cli import terminal


def rows_of(run: Path, name: str) -> Iterator[list[Any]]:
    """Give all rows of a run's list. If it is not indexed yet, show the progress of that."""
    from somagent.society.run_index import LISTS, RunIndex

    index, part = RunIndex(run), LISTS[name].part
    if not index.is_built(part):
        with terminal.progress() as progress:
            index.build(part, progress)
    return index.all_rows(name)
