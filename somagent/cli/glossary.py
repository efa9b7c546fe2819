import sys
from pathlib import Path
from typing import Annotated

from typer import Option

import somagent
from somagent.cli import options, terminal
from somagent.corpus.lines import UTF_8


def glossary(
    corpus: options.Files,
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help="A .tsv, .xlsx or .tbx file. Default: TSV on standard output."),
    ] = None,
    force: options.Force = False,
    top: Annotated[
        int | None, Option(min=1, metavar="N", help="List only the N best terms.")
    ] = None,
    least_count: Annotated[
        int, Option(min=1, metavar="N", help="The occurrences that a term needs.")
    ] = 2,
    longest: Annotated[
        int, Option(min=1, max=10, metavar="N", help="The most words in a term.")
    ] = 4,
    society: options.Society = None,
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
    """List a translation memory's terms, and flag those that were translated inconsistently."""
    from somagent.jobs.glossary import format_of

    chosen = terminal.align_options(locals())
    if out:
        format_of(out)
        terminal.check_job_files([out], force, corpus, chosen)
    with terminal.progress() as progress:
        found = somagent.glossary(
            corpus,
            least_count=least_count,
            longest=longest,
            top=top,
            progress=progress,
            **chosen,
        )
    if out:
        found.write(out, force=force)
    else:
        sys.stdout.write(found.tsv())
    terminal.say(
        f"Found {len(found.terms):,} terms; {sum(term.inconsistent for term in found.terms):,} "
        f"have more than one translation.\n{found.run.summary.signature}"
    )
