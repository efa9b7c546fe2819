from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import somagent
from somagent.cli import options, terminal


def experiment(
    plan: Annotated[Path, Argument(metavar="FILE.yaml", help="See config/experiments.")],
    data: Annotated[
        Path | None,
        Option(metavar="FOLDER", help="The folder of the texts. Default: that of the file."),
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="FOLDER", help="Also write the table and the translations.")
    ] = None,
    force: options.Force = False,
) -> None:
    """Build, tune and score a baseline translation system and its variants, and print the table."""
    from somagent.translation.experiment import HEADER

    with terminal.progress() as progress:
        outcomes = somagent.run_experiment(
            plan, data=data, out=out, force=force, progress=progress, notify=terminal.notify
        )
    table = zip(HEADER, *(outcome.row() for outcome in outcomes), strict=True)
    columns = [column for column in table if any(column[1:])]
    widths = [max(map(len, column)) for column in columns]
    rows = list(zip(*columns, strict=True))
    for row in (rows[0], ["-" * width for width in widths], *rows[1:]):
        print(f"| {' | '.join(map(str.ljust, row, widths, strict=True))} |")
    for outcome in outcomes:
        terminal.say(f"{outcome.pair} {outcome.variant}: {outcome.signature}")
