from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument

import somagent
from somagent.cli import options
from somagent.corpus.lines import UTF_8


def evaluate(
    gold: Annotated[
        Path,
        Argument(metavar="GOLD", help="Source, target and links between tabs; or as LINKS."),
    ],
    links: Annotated[Path, Argument(metavar="LINKS", help="Pharaoh, NAACL, A3 or a run.")],
    one_based: options.OneBased = False,
    encoding: options.Encoding = UTF_8,
    as_json: options.Json = False,
) -> None:
    """Score links against gold: AER, precision, recall and F1, with 95% bootstrap intervals."""
    import orjson

    result = somagent.evaluate(gold, links, one_based=one_based, encoding=encoding)
    scores = result.scores
    if as_json:
        print(orjson.dumps({**asdict(scores), "signature": result.signature}).decode())
        return
    rows = {
        "AER": scores.aer,
        "precision": scores.precision,
        "recall": scores.recall,
        "F1": scores.f1,
    }
    for name, estimate in rows.items():
        print(f"{name:<10}{estimate.value:6.2f}  [{estimate.low:.2f}, {estimate.high:.2f}]")
    unsigned = f"somagent:{somagent.__version__}|society:unknown (give the run folder to sign it)"
    print(f"{scores.pairs:,} pairs; {result.signature or unsigned}")
