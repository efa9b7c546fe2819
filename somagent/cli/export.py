from pathlib import Path
from typing import Annotated

from typer import Option

import somagent
from somagent.cli import options, terminal
from somagent.corpus.lines import UTF_8


def export(
    run: options.RunFolder,
    out: Annotated[Path, Option(metavar="FOLDER", help="The folder to write.")],
    force: options.Force = False,
    longest: Annotated[
        int, Option(min=1, max=15, metavar="N", help="The most words in a phrase.")
    ] = 7,
    order: Annotated[
        int, Option(min=1, max=9, metavar="N", help="The language model's order.")
    ] = 4,
    monolingual: options.Monolingual = None,
    encoding: options.Encoding = UTF_8,
) -> None:
    """Write a run's lexicons, phrase and reordering tables and language model, for Moses."""
    rows = somagent.export_tables(
        run,
        out,
        monolingual=monolingual or (),
        force=force,
        encoding=encoding,
        longest=longest,
        order=order,
    )
    terminal.say(f"Wrote {rows:,} phrase pairs, two lexicons and a language model to {out}.")
