import re
import sys
from pathlib import Path
from typing import Annotated

from typer import BadParameter, Option

import somagent
from somagent.cli import options
from somagent.cli.terminal import say

_EXPORTED = 50  # pairs, unless they are chosen


def view(
    run: options.RunFolder,
    gold: Annotated[
        Path | None, Option(metavar="FILE", help="Gold links to lay over the run's.")
    ] = None,
    one_based: options.OneBased = False,
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="Default: any free one.")] = 0,
    export: Annotated[
        Path | None,
        Option(metavar="FILE.html", help="Write one file that works offline, and stop."),
    ] = None,
    pairs: Annotated[
        str | None,
        Option(metavar="1-20,35", help=f"Those to export. Default: the first {_EXPORTED}."),
    ] = None,
    force: options.Force = False,
) -> None:
    """Browse a run in a web page, served on 127.0.0.1."""
    from somagent.viewer import offline, server
    from somagent.viewer.catalogue import Catalogue

    catalogue = Catalogue(somagent.load(run), gold, one_based=one_based)
    if export:
        chosen = (
            _numbers(pairs, len(catalogue.run))
            if pairs
            else range(1, min(_EXPORTED, len(catalogue.run)) + 1)
        )
        offline.export(catalogue, chosen, export, force=force)
        say(f"Wrote {len(chosen):,} pairs to {export}.")
        return
    if pairs:
        raise BadParameter("--pairs chooses what --export writes.")
    with server.Viewer(catalogue, port) as viewer:
        print(viewer.address, flush=True)
        say("Open that address in a browser. Ctrl-C stops the viewer.")
        if sys.stdout.isatty():
            viewer.open_browser()
        viewer.serve_forever()


def _numbers(ranges: str, pairs: int) -> list[int]:
    chosen: set[int] = set()
    for part in ranges.split(","):
        match = re.fullmatch(r"\s*([0-9]{1,12})(?:\s*-\s*([0-9]{1,12}))?\s*", part)
        if not match or not 1 <= int(match[1]) <= int(match[2] or match[1]) <= pairs:
            raise BadParameter(
                f"'{part}' in --pairs is not a number or range between 1 and {pairs}."
            )
        chosen.update(range(int(match[1]), int(match[2] or match[1]) + 1))
    return sorted(chosen)
