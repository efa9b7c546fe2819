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

    from somagent.runs.diff import LinkChange
    from somagent.runs.diff import diff as changes_between

    runs = somagent.load(first), somagent.load(second)
    counts, agents, last_pair = Counter[str](), Counter[str](), 0
    for change in changes_between(*runs):
        if isinstance(change, LinkChange):
            mark, subject = "+" if change.added else "-", "–".join(change.words)
            agents.update(change.evidence.keys() - {runs[0].config.name_of("arbiter")})
            detail = "; ".join(
                f"{agent} {' → '.join(map(_shown, values))}"
                for agent, values in change.evidence.items()
            )
        else:
            mark, subject = "~", change.word
            detail = "sense " + " → ".join(sense or "none" for sense in change.senses)
        counts[mark] += 1
        if as_json:
            print(orjson.dumps(asdict(change)).decode())
            continue
        if change.pair != last_pair:
            print(f"pair {change.pair}")
            last_pair = change.pair
        print(f"  {mark} {subject:<32} {detail}")
    say(f"From {runs[0].summary.signature}\nto   {runs[1].summary.signature}")
    say(f"{counts['+']:,} links added, {counts['-']:,} removed, {counts['~']:,} senses changed.")
    if agents:
        say(
            "Evidence on them differs for: "
            + ", ".join(f"{name} ({n:,})" for name, n in agents.most_common())
        )


def _shown(evidence: float | None) -> str:
    return "none" if evidence is None else f"{evidence:.2f}"
