from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

import somagent
from somagent.cli import options, terminal
from somagent.corpus.lines import UTF_8, suffix_of
from somagent.errors import ConfigError
from somagent.output import real_path, write_files

if TYPE_CHECKING:
    from somagent.jobs.filtering import Filtered


def filter(
    corpus: options.Files,
    threshold: Annotated[
        float | None,
        Option(
            min=0, max=1, help="A pair needs this probability of being a translation. Default: 0.3."
        ),
    ] = None,
    scores: Annotated[
        bool, Option("--scores", help="Print each pair's probability and verdict, a line a pair.")
    ] = False,
    out: options.PairFiles = None,
    rejects: Annotated[
        Path | None,
        Option(metavar="FILE", help="Keep the dropped pairs, with reasons: .tsv, .xlsx or .html."),
    ] = None,
    force: options.Force = False,
    ignore: Annotated[
        list[str] | None, Option(metavar="REASON", help="Drop no pair for this reason.")
    ] = None,
    most_asked: Annotated[
        int | None,
        Option(
            min=0,
            metavar="N",
            help="Ask the encoder about at most N doubtful pairs. "
            "Default: 2000, or 250 of more than 100,000.",
        ),
    ] = None,
    society: options.FastSociety = None,
    model: options.Model = None,
    text: options.Text = None,
    trust_code: options.TrustCode = False,
    src_lang: options.SourceLanguage = None,
    tgt_lang: options.TargetLanguage = None,
    tokenized: options.Tokenized = False,
    skip_bad: options.SkipBad = False,
    encoding: options.Encoding = UTF_8,
    columns: options.Columns = None,
    sheet: options.Sheet = None,
) -> None:
    """Drop the pairs that are no translations, are in the wrong language, differ, or repeat."""
    from somagent.jobs.review.report import format_of

    chosen, paths = terminal.align_options(locals()), out or []
    reports = [rejects] if rejects else []
    terminal.check_job_files([*paths, *reports], force, corpus, chosen)
    terminal.check_pair_format(paths)
    if rejects:
        format_of(rejects)
        if real_path(rejects) in map(real_path, paths):
            raise ConfigError(f"{rejects} cannot hold both --out and --rejects. Name two files.")
    with terminal.progress() as progress:
        found = somagent.filter_pairs(
            corpus,
            threshold=threshold,
            ignore=ignore or (),
            most_asked=most_asked,
            progress=progress,
            **chosen,
        )
    files = _kept(found, corpus, paths, encoding) if paths else []
    write_files([*paths, *reports], [*files, *map(found.rejects, reports)], force=force)
    if scores:
        _print_scores(found)
    elif not paths:
        terminal.write_pairs(found.kept(), paths, found.run.summary.codes, force)
    terminal.say(f"{found.summary}\n{found.run.summary.signature}")


def _kept(
    found: "Filtered", corpus: Sequence[Path], paths: Sequence[Path], encoding: str
) -> list[Iterable[bytes]]:
    """Return the content of each --out file. From one TMX to another, units stay as they were."""
    from somagent.corpus.writing import contents

    to_tmx = list(map(suffix_of, paths)) == [".tmx"] and len(corpus) == 1 and corpus[0].is_file()
    if to_tmx and (memory := found.memory(corpus[0], encoding)):
        return [[memory]]
    return contents(found.kept(), paths, found.run.summary.codes)


def _print_scores(found: "Filtered") -> None:
    """Print each pair's probability and verdict and, among several files, its file and id."""
    has_files = any(view.text.files for view in found.run.views())
    terminal.print_rows(
        (f"{pair.score:.4f}", pair.fault or ("unsure" if pair.unsure else "kept"))
        + ((pair.file, pair.id) if has_files else ())
        for pair in found
    )
