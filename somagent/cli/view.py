"""`somagent view`: serve a run as a web page, or export some of its pairs as one."""

import re
import sys
from pathlib import Path
from typing import Annotated

from typer import BadParameter, Option

import somagent
from somagent.cli import options
from somagent.cli.terminal import notify, say

_EXPORTED = 50  # pairs, unless they are chosen
_RANGE = re.compile(r"\s*(?P<first>[0-9]{1,12})(?:\s*-\s*(?P<last>[0-9]{1,12}))?\s*")


def view(
    run: options.RunFolder,
    gold: Annotated[
        Path | None, Option(metavar="FILE", help="Lay these gold links over the run's.")
    ] = None,
    one_based: options.OneBased = False,
    corrections: Annotated[
        Path | None,
        Option(
            metavar="FILE.tsv", help="Correct links and senses in the page, and save them here."
        ),
    ] = None,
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
    """Browse and correct a run in a web page, served on 127.0.0.1 at a secret address."""
    from somagent.viewer import server
    from somagent.viewer.catalogue import Catalogue

    if pairs and not export:
        raise BadParameter("--pairs chooses what --export writes.")
    if corrections and export:
        raise BadParameter("An exported page cannot save corrections. Leave out one of the two.")
    catalogue = Catalogue(somagent.load(run), gold, one_based=one_based, corrections=corrections)
    if catalogue.gold and catalogue.gold.absent:
        notify(f"The run lacks {catalogue.gold.absent:,} of the pairs in {gold}.")
    if export:
        from somagent.viewer.export import export as export_pairs

        chosen = _pairs_to_export(pairs, len(catalogue.run))
        export_pairs(catalogue, chosen, export, force=force)
        say(f"Wrote {len(chosen):,} pairs to {export}.")
        return
    if catalogue.corrections:
        say("Links are saved to {}, and senses to {} and {}.".format(*catalogue.corrections.paths))
    with server.Viewer(catalogue, port) as viewer:
        print(viewer.address, flush=True)
        say("Open that address in a browser. Ctrl-C stops the viewer.")
        if sys.stdout.isatty():
            viewer.open_browser()
        catalogue.warm_up()  # A browser takes longer than this to open.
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
