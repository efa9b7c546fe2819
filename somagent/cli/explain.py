import shutil
from typing import Annotated

from typer import Argument, Option

import somagent
from somagent.cli import options


def explain(
    run: options.RunFolder,
    pair: Annotated[int, Argument(metavar="N", help="The pair, counted from 1 as lines are.")],
    link: Annotated[
        str | None, Option(metavar="I-J|WORD-WORD", help="Why this link was made, or was not.")
    ] = None,
) -> None:
    """Print the agents' conversation about one pair, or about one link."""
    width = shutil.get_terminal_size((100, 24)).columns
    if link:
        from somagent.runs.why import why

        print(why(somagent.load(run), pair, link, width))
        return
    print(somagent.load(run).explain(pair, width))
