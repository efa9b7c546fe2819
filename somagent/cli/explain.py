import shutil
from typing import Annotated

from typer import Argument

import somagent
from somagent.cli import options


def explain(
    run: options.RunFolder,
    pair: Annotated[int, Argument(metavar="N", help="The pair, counted from 1 as lines are.")],
) -> None:
    """Print the agents' conversation about one pair."""
    print(somagent.load(run).explain(pair, shutil.get_terminal_size((100, 24)).columns))
