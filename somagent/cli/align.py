import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

import somagent
from somagent.cli import options, terminal

if TYPE_CHECKING:
    from somagent.runs.run import Run, Summary


def align(
    corpus: Annotated[
        Path,
        Argument(
            metavar="CORPUS",
            help="Both sides (`src ||| tgt`, TSV, CSV, xlsx, TMX, XLIFF, PO), or the source side. "
            "`-` is standard input.",
        ),
    ],
    target: options.Target = None,
    src_lang: options.SourceLanguage = None,
    tgt_lang: options.TargetLanguage = None,
    society: options.Society = None,
    tokenized: options.Tokenized = False,
    out: Annotated[Path | None, Option(metavar="RUN", help="Also write a run folder.")] = None,
    force: options.Force = False,
    model: options.Model = None,
    seed: Annotated[int | None, Option(metavar="N", help="In place of the society's.")] = None,
    runtime: Annotated[
        Literal["mesa", "spade"], Option(help="spade: a process an agent, talking over XMPP.")
    ] = "mesa",
    assignments: options.Assignments = None,
    workers: options.Workers = None,
    skip_bad: options.SkipBad = False,
    encoding: options.Encoding = "utf-8-sig",
    columns: options.Columns = None,
    sheet: options.Sheet = None,
    cluster: Annotated[
        str | None, Option(metavar="ADDRESS", help="A Dask scheduler whose workers do the work.")
    ] = None,
) -> None:
    """Align a parallel corpus, and print Pharaoh links: a line a pair, 0-based, source first."""
    from somagent.runtime.yaml_file import assigned

    began = time.perf_counter()
    given = {"src_lang": src_lang, "tgt_lang": tgt_lang, "society": society, "tokenized": tokenized}
    chosen: dict[str, Any] = given | {
        "seed": seed,
        "settings": assigned(assignments or ()),
        "runtime": runtime,
        "workers": workers,
        "skip_bad": skip_bad,
        "encoding": encoding,
        "columns": columns or (),
        "sheet": sheet,
        "cluster": cluster,
        "notify": terminal.notify,
    }
    if model and str(corpus) == "-" and not (target or out or cluster or runtime == "spade"):
        summaries = [_print(run) for run in somagent.stream(None, model, **chosen)]
    else:
        with terminal.progress() as progress:
            run = somagent.align_files(
                corpus, target, out=out, force=force, model=model, progress=progress, **chosen
            )
        summaries = [_print(run)]
    if summaries:
        terminal.summarise(summaries, time.perf_counter() - began)


def _print(run: "Run") -> "Summary":
    sys.stdout.buffer.writelines(run.pharaoh())
    sys.stdout.flush()
    return run.summary
