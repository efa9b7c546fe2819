"""`somagent view`: serve a run as a web page, or export some of its pairs as one."""

import re
import sys
from pathlib import Path
from typing import Annotated

from typer import BadParameter, Option

import somagent
from somagent.cli import options
from somagent.cli.terminal import say

_EXPORTED = 50  # pairs, unless they are chosen
_RANGE = re.compile(r"\s*(?P<first>[0-9]{1,12})(?:\s*-\s*(?P<last>[0-9]{1,12}))?\s*")


def view(
    run: options.RunFolder,
    gold: Annotated[
        Path | None, Option(metavar="FILE", help="Lay these gold links over the run's.")
    ] = None,
    one_based: options.OneBased = False,
    port: Annotated[
        int,
        Option(min=0, max=65535, metavar="N", help="Listen on this port. Default: any free one."),
    ] = 0,
    export: Annotated[
        Path | None,
        Option(metavar="FILE.html", help="Write one file that works offline, and stop."),
    ] = None,
    pairs: Annotated[
        str | None,
        Option(metavar="1-20,35", help=f"Export these pairs. Default: the first {_EXPORTED}."),
    ] = None,
    force: options.Force = False,
) -> None:
    """Browse a run in a web page, served on 127.0.0.1 at a secret address."""
    from somagent.viewer import offline, server
    from somagent.viewer.catalogue import Catalogue

    catalogue = Catalogue(somagent.load(run), gold, one_based=one_based)
    if export:
        chosen = _pairs_to_export(pairs, len(catalogue.run))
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


def _pairs_to_export(ranges: str | None, pair_count: int) -> list[int]:
    """Return the sorted numbers that a text such as `1-20,35` names, or else the first pairs'."""
    if not ranges:
        return list(range(1, min(_EXPORTED, pair_count) + 1))
    chosen: set[int] = set()
    for part in ranges.split(","):
        match = _RANGE.fullmatch(part)
        first, last = (
            (int(match["first"]), int(match["last"] or match["first"])) if match else (0, 0)
        )
        if not 1 <= first <= last <= pair_count:
            raise BadParameter(
                f"'{part}' in --pairs is not a number or range between 1 and {pair_count}."
            )
        chosen.update(range(first, last + 1))
    return sorted(chosen)
