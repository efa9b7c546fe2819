import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

import somagent
from somagent.cli import options, terminal
from somagent.corpus.lines import STDIN, UTF_8

if TYPE_CHECKING:
    from somagent.runs.run import Run, Summary

_LINKS_IN_MEMORY = 16 << 20  # bytes; more of them wait in a temporary file


def align(
    corpus: Annotated[
        list[Path],
        Argument(
            metavar="CORPUS…",
            help="Files or folders that hold both sides (`src ||| tgt`, TSV, CSV, xlsx, TMX, "
            "XLIFF, PO, MO, JSON Lines), a source and a target file, or a run, whose parses "
            "are reused. `-` is standard input.",
        ),
    ],
    src_lang: options.SourceLanguage = None,
    tgt_lang: options.TargetLanguage = None,
    society: options.Society = None,
    tokenized: options.Tokenized = False,
    out: Annotated[Path | None, Option(metavar="RUN", help="Also write a run folder.")] = None,
    force: options.Force = False,
    model: options.Model = None,
    learn: Annotated[
        bool, Option("--learn", help="Add the text to what --model knows; --out saves the result.")
    ] = False,
    text: options.Text = None,
    corrections: Annotated[
        Path | None,
        Option(
            metavar="GOLD.tsv",
            help="Source, target and links between tabs. These pairs get exactly these links, "
            "and teach the others.",
        ),
    ] = None,
    one_based: Annotated[
        bool | None,
        Option("--one-based/--zero-based", help="The corrections count from 1, or from 0."),
    ] = None,
    terms: Annotated[
        Path | None, Option(metavar="FILE", help="A dictionary or term list: any table, or TBX.")
    ] = None,
    terms_columns: options.TermsColumns = None,
    terms_sheet: options.TermsSheet = None,
    trust_code: options.TrustCode = False,
    seed: Annotated[
        int | None, Option(metavar="N", help="Use this seed, not the society's.")
    ] = None,
    runtime: Annotated[
        Literal["mesa", "spade"], Option(help="spade: a process an agent, talking over XMPP.")
    ] = "mesa",
    assignments: options.Assignments = None,
    workers: options.Workers = None,
    skip_bad: options.SkipBad = False,
    encoding: options.Encoding = UTF_8,
    columns: options.Columns = None,
    sheet: options.Sheet = None,
    cluster: Annotated[
        str | None, Option(metavar="ADDRESS", help="A Dask scheduler whose workers do the work.")
    ] = None,
) -> None:
    """Align a parallel corpus, and print Pharaoh links: a line a pair, 0-based, source first."""
    from somagent.runtime.yaml_file import assigned

    began = time.perf_counter()
    chosen = terminal.align_options(locals())
    chosen["settings"] = assigned(assignments or ())
    chosen["links_only"] = out is None
    needs_whole_corpus = out or learn or text or cluster or runtime == "spade"
    if model and corpus == [Path(STDIN)] and not needs_whole_corpus:
        summaries = [_print(run, workers) for run in somagent.stream(None, **chosen)]
    else:
        summaries = [_align_and_print(corpus, chosen | {"out": out, "force": force})]
    if summaries:
        terminal.summarise(summaries, time.perf_counter() - began)


def _align_and_print(corpus: list[Path], chosen: dict[str, Any]) -> "Summary":
    """The links wait until all are there, so that a run or a cluster which fails prints none."""
    from shutil import copyfileobj
    from tempfile import SpooledTemporaryFile

    from somagent.society.aligning import convene_files
    from somagent.society.options import Options

    with SpooledTemporaryFile(_LINKS_IN_MEMORY) as links:
        with (
            terminal.progress() as progress,
            convene_files(corpus, Options(progress=progress, **chosen)) as live_run,
        ):
            summary = live_run.write_links(links)
        links.seek(0)
        copyfileobj(links, sys.stdout.buffer)
    sys.stdout.flush()
    return summary


def _print(run: "Run", workers: int | None) -> "Summary":
    sys.stdout.buffer.writelines(run.pharaoh(workers=workers))
    sys.stdout.flush()
    return run.summary
