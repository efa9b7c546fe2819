import sys
from pathlib import Path
from typing import Annotated

from typer import Option

import somagent
from somagent.cli import options, terminal


def glossary(
    corpus: options.Corpus,
    target: options.Target = None,
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help="A .tsv, .xlsx or .tbx file. Default: TSV on standard output."),
    ] = None,
    force: options.Force = False,
    top: Annotated[int | None, Option(min=1, metavar="N", help="Only the best terms.")] = None,
    least_count: Annotated[int, Option(min=1, metavar="N", help="Of a term.")] = 2,
    longest: Annotated[int, Option(min=1, max=10, metavar="N", help="Words in a term.")] = 4,
    society: options.Society = None,
    model: options.Model = None,
    src_lang: options.SourceLanguage = None,
    tgt_lang: options.TargetLanguage = None,
    tokenized: options.Tokenized = False,
    skip_bad: options.SkipBad = False,
    encoding: options.Encoding = "utf-8-sig",
    columns: options.Columns = None,
    sheet: options.Sheet = None,
) -> None:
    """List a translation memory's terms, and flag those that were translated inconsistently."""
    from somagent.jobs.glossary import format_of

    terminal.check_free([out], force)
    if out:
        format_of(out)
    with terminal.aligning(locals()) as chosen:
        found = somagent.glossary(
            corpus, target, least_count=least_count, longest=longest, top=top, **chosen
        )
    if out:
        found.write(out, force=force)
    else:
        sys.stdout.write(found.tsv())
    terminal.say(
        f"Found {len(found.terms):,} terms; {sum(term.inconsistent for term in found.terms):,} "
        f"have more than one translation.\n{found.run.summary.signature}"
    )
