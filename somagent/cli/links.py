from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import somagent
from somagent.cli import options, terminal
from somagent.corpus.lines import UTF_8


def links(
    source: Annotated[
        Path, Argument(metavar="RUN|FILE", help="A run folder, or a Pharaoh, NAACL or A3 file.")
    ],
    threshold: Annotated[
        float | None,
        Option(min=0.02, max=1, help="The confidence that a link needs. Default: the run's own."),
    ] = None,
    format: Annotated[
        Literal["pharaoh", "naacl", "giza", "conllu", "tsv"],
        Option(help="giza is the A3 format, and tsv has a row a link."),
    ] = "pharaoh",
    side: Annotated[
        Literal["source", "target"], Option(help="The language that CoNLL-U holds.")
    ] = "source",
    encoding: options.Encoding = UTF_8,
) -> None:
    """Print links in another format, or at another threshold to trade precision for recall."""
    terminal.write_text(
        somagent.format_links(source, format, side=side, threshold=threshold, encoding=encoding)
    )
