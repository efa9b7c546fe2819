from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument

import somagent
from somagent.cli import options
from somagent.cli.terminal import say


def diff(
    first: Annotated[Path, Argument(metavar="RUN1")],
    second: Annotated[Path, Argument(metavar="RUN2", help="A run of the same corpus.")],
    as_json: options.Json = False,
) -> None:
    """Show the links and senses that changed, and whose evidence differs."""
    import orjson

    from somagent.runs import inquiry

    runs, counts, agents, shown = (
        (somagent.load(first), somagent.load(second)),
        Counter[str](),
        Counter[str](),
        0,
    )
    for change in inquiry.diff(*runs):
        if isinstance(change, inquiry.LinkChange):
            mark = "+" if change.added else "-"
            agents.update(change.evidence.keys() - {"arbiter"})
            values = (
                " → ".join("none" if v is None else f"{v:.2f}" for v in own)
                for own in change.evidence.values()
            )
            told = f"{'–'.join(change.words):<32} " + "; ".join(
                map(" ".join, zip(change.evidence, values, strict=True))
            )
        else:
            mark, told = (
                "~",
                f"{change.word:<32} sense " + " → ".join(own or "none" for own in change.senses),
            )
        counts[mark] += 1
        if as_json:
            print(orjson.dumps(asdict(change)).decode())
        else:
            print(f"pair {change.pair}\n" * (change.pair != shown) + f"  {mark} {told}")
            shown = change.pair
    say(f"From {runs[0].summary.signature}\nto   {runs[1].summary.signature}")
    say(f"{counts['+']:,} links added, {counts['-']:,} removed, {counts['~']:,} senses changed.")
    if agents:
        say(
            "Evidence on them differs for: "
            + ", ".join(f"{name} ({n:,})" for name, n in agents.most_common())
        )
