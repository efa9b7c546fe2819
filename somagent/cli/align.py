import sys
import time
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import somagent
from somagent.cli import options, terminal


def align(
    corpus: Annotated[
        Path,
        Argument(
            metavar="CORPUS",
            help="Both sides (`src ||| tgt` or TSV), or the source side. `-` is standard input.",
        ),
    ],
    target: Annotated[
        Path | None,
        Argument(metavar="[TARGET]", help="The target side: parallel lines or CoNLL-U."),
    ] = None,
    src_lang: options.SourceLanguage = None,
    tgt_lang: options.TargetLanguage = None,
    society: options.Society = None,
    tokenized: Annotated[bool, Option("--tokenized", help="Split at white space only.")] = False,
    out: Annotated[Path | None, Option(metavar="RUN", help="Also write a run folder.")] = None,
    force: options.Force = False,
    model: Annotated[
        Path | None, Option(metavar="RUN", help="Use what this run learned, without training.")
    ] = None,
    seed: Annotated[int | None, Option(metavar="N", help="In place of the society's.")] = None,
    runtime: Annotated[
        Literal["mesa", "spade"], Option(help="spade: a process an agent, talking over XMPP.")
    ] = "mesa",
    assignments: options.Assignments = None,
    workers: Annotated[int | None, Option(min=1, metavar="N", help="Default: all cores.")] = None,
    skip_bad: Annotated[
        bool, Option("--skip-bad", help="Give a line that cannot be read an empty output line.")
    ] = False,
    encoding: options.Encoding = "utf-8-sig",
) -> None:
    """Align a parallel corpus, and print Pharaoh links: a line a pair, 0-based, source first."""
    from somagent.society.yaml_file import assigned

    began = time.perf_counter()
    with terminal.progress() as progress:
        run = somagent.align_files(
            corpus,
            target,
            src_lang=src_lang,
            tgt_lang=tgt_lang,
            society=society,
            tokenized=tokenized,
            out=out,
            force=force,
            model=model,
            seed=seed,
            settings=assigned(assignments or ()),
            runtime=runtime,
            workers=workers,
            skip_bad=skip_bad,
            encoding=encoding,
            progress=progress,
            notify=terminal.notify,
        )
    sys.stdout.buffer.writelines(run.pharaoh())
    sys.stdout.flush()
    terminal.summarise(run, time.perf_counter() - began)
