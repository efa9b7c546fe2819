from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import somagent
from somagent.cli.terminal import say


def simulate(
    sweep: Annotated[
        Path, Argument(metavar="SWEEP.yaml", help="See config/sweeps/ for one to copy.")
    ],
    out: Annotated[
        Path | None, Option(metavar="FOLDER", help="Default: the sweep's name and `-results`.")
    ] = None,
) -> None:
    """Run a grid of societies, settings, sizes and seeds. Run it again to resume."""
    out = out or Path(f"{sweep.stem}-results")
    somagent.simulate(sweep, out, report=say)
    say(f"Wrote results.csv, aer.png, rounds.png and agents.png to {out}.")
