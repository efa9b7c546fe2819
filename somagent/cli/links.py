import sys
from typing import Annotated

from typer import Option

import somagent
from somagent.cli import options


def links(
    run: options.RunFolder,
    threshold: Annotated[
        float | None,
        Option(min=0.02, max=1, help="The confidence that a link needs. Default: the run's own."),
    ] = None,
) -> None:
    """Print a run's links at another threshold, to trade precision for recall."""
    sys.stdout.buffer.writelines(somagent.load(run).pharaoh(threshold))
