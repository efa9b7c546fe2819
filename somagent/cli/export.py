from pathlib import Path
from typing import Annotated

from typer import Option

import somagent
from somagent.cli import options, terminal


def export(
    run: options.RunFolder,
    out: Annotated[Path, Option(metavar="FOLDER", help="For the tables.")],
    force: options.Force = False,
    longest: Annotated[int, Option(min=1, max=15, metavar="N", help="Words in a phrase.")] = 7,
    order: Annotated[int, Option(min=1, max=9, metavar="N", help="Of the language model.")] = 4,
    monolingual: options.Monolingual = None,
    encoding: options.Encoding = "utf-8-sig",
) -> None:
    """Write a run's lexicons, phrase and reordering tables and language model, for Moses."""
    sizes = {"longest": longest, "order": order}
    rows = somagent.export_tables(
        run, out, monolingual=monolingual or (), force=force, encoding=encoding, **sizes
    )
    terminal.say(f"Wrote {rows:,} phrase pairs, two lexicons and a language model to {out}.")
