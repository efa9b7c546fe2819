import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import somagent
from somagent.cli import options, terminal
from somagent.corpus.lines import UTF_8

FINDINGS_STATUS, ERROR_STATUS = 1, 2


def check(
    corpus: Annotated[
        list[Path],
        Argument(metavar="FILE…", help="Bilingual files or folders, two parallel files, or a run."),
    ],
    terms: Annotated[
        Path | None,
        Option(metavar="LIST", help="The terms and their translations: TBX, or a file of pairs."),
    ] = None,
    model: Annotated[
        Path | None, Option(metavar="RUN", help="Take this run of earlier translations as memory.")
    ] = None,
    text: options.Text = None,
    out: Annotated[
        Path | None,
        Option(
            metavar="FILE", help="A .tsv, .xlsx or .html file. Default: TSV on standard output."
        ),
    ] = None,
    force: options.Force = False,
    ignore: Annotated[
        list[str] | None, Option(metavar="KIND", help="Leave out this kind of finding.")
    ] = None,
    terms_columns: options.TermsColumns = None,
    terms_sheet: options.TermsSheet = None,
    society: options.FastSociety = None,
    trust_code: options.TrustCode = False,
    src_lang: options.SourceLanguage = None,
    tgt_lang: options.TargetLanguage = None,
    tokenized: options.Tokenized = False,
    skip_bad: options.SkipBad = False,
    encoding: options.Encoding = UTF_8,
    columns: options.Columns = None,
    sheet: options.Sheet = None,
) -> None:
    """Review translations: terms, numbers, placeholders, tags, omissions, additions and negation.

    The exit status is 1 if there are findings, and 2 after an error.
    """
    from somagent.jobs.review.report import format_of

    chosen = terminal.align_options(locals())
    if out:
        format_of(out)
        terminal.check_job_files([out], force, corpus, chosen)
    with terminal.progress() as progress:
        review = somagent.check(corpus, ignore=ignore or (), progress=progress, **chosen)
    if out:
        review.write(out, force=force)
    else:
        sys.stdout.write(review.tsv())
    terminal.say(f"{review.summary}\n{review.run.summary.signature}")
    if review.findings:
        raise Exit(FINDINGS_STATUS)
