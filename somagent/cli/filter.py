from collections import Counter
from typing import Annotated

from typer import Option

import somagent
from somagent.cli import options, terminal
from somagent.corpus.lines import UTF_8


def filter(
    corpus: options.Corpus,
    target: options.Target = None,
    threshold: Annotated[
        float | None,
        Option(
            min=0,
            max=1,
            help="A pair needs this score. By default it follows from the corpus's scores.",
        ),
    ] = None,
    scores: Annotated[
        bool, Option("--scores", help="Print each pair's score and verdict, a line a pair.")
    ] = False,
    out: options.PairFiles = None,
    force: options.Force = False,
    society: Annotated[
        str | None, Option(metavar="NAME|FILE.yaml", help="The society. Default: fast.")
    ] = None,
    model: options.Model = None,
    trust_code: options.TrustCode = False,
    src_lang: options.SourceLanguage = None,
    tgt_lang: options.TargetLanguage = None,
    tokenized: options.Tokenized = False,
    skip_bad: options.SkipBad = False,
    encoding: options.Encoding = UTF_8,
    columns: options.Columns = None,
    sheet: options.Sheet = None,
) -> None:
    """Score sentence pairs, and drop the misaligned, untranslated and truncated."""
    from somagent.corpus.lines import suffix_of
    from somagent.output import write_files

    chosen, paths = terminal.align_options(locals()), out or []
    terminal.check_job_files(paths, force, (corpus, target), chosen)
    terminal.check_pair_format(paths)
    with terminal.progress() as progress:
        found = somagent.filter_pairs(
            corpus, target, threshold=threshold, progress=progress, **chosen
        )
    faults: Counter[str | None] = Counter()
    for pair in found:
        faults[pair.fault] += 1
        if scores:
            print(f"{pair.score:.4f}\t{pair.fault or 'kept'}")
    same_kind = list(map(suffix_of, paths)) == [".tmx"] and corpus.is_file()
    if same_kind and (memory := found.memory(corpus, encoding)):
        write_files(paths, [[memory]], force=force)
    elif paths or not scores:
        terminal.write_pairs(found.kept(), paths, found.run.summary.codes, force)
    dropped = ", ".join(f"{count:,} {fault}" for fault, count in faults.most_common() if fault)
    terminal.say(
        f"Kept {faults[None]:,} of {faults.total():,} pairs, at a score of {found.threshold} or "
        f"more. Dropped: {dropped or 'none'}.\n{found.run.summary.signature}"
    )
