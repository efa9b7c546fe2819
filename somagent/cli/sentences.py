from collections import Counter
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

import somagent
from somagent.cli import options, terminal
from somagent.corpus.lines import UTF_8


def sentences(
    source: Annotated[Path, Argument(metavar="SOURCE", help="A document, as plain text.")],
    target: Annotated[Path, Argument(metavar="TARGET", help="Its translation.")],
    out: options.PairFiles = None,
    force: options.Force = False,
    presplit: Annotated[bool, Option("--presplit", help="Each line is one sentence.")] = False,
    omissions: Annotated[
        bool, Option("--omissions", help="Also give the sentences that have no translation.")
    ] = False,
    indices: Annotated[
        bool, Option("--indices", help="Print sentence numbers, from 1, and confidences instead.")
    ] = False,
    model: Annotated[
        Path | None, Option(metavar="RUN", help="Use this run's lexicon, for short documents.")
    ] = None,
    src_lang: options.SourceLanguage = None,
    tgt_lang: options.TargetLanguage = None,
    encoding: options.Encoding = UTF_8,
) -> None:
    """Split a document and its translation into sentences, and pair them."""
    from somagent.corpus.lines import read_lines
    from somagent.corpus.sources import holds_both_sides

    terminal.check_job_files(out or (), force, (source, target), {"model": model})
    terminal.check_pair_format(out or ())
    if both := next(filter(holds_both_sides, (source, target)), None):
        raise BadParameter(f"{both} is paired already. Give two documents of plain text.")
    lines = [list(read_lines(path, encoding)) for path in (source, target)]
    documents = [side if presplit else "\n".join(side) for side in lines]
    beads = somagent.align_sentences(
        documents[0],
        documents[1],
        model=model,
        src_lang=src_lang,
        tgt_lang=tgt_lang,
        notify=terminal.notify,
    )
    if indices:
        terminal.print_rows(
            (_numbers(bead.source_sentences), _numbers(bead.target_sentences), bead.confidence)
            for bead in beads
        )
    if out or not indices:
        texts = ((bead.source, bead.target) for bead in beads)
        pairs = filter(any if omissions else all, texts)
        terminal.write_pairs(pairs, out or (), (src_lang, tgt_lang), force)
    shapes = Counter(f"{len(bead.source_sentences)}:{len(bead.target_sentences)}" for bead in beads)
    counts = ", ".join(f"{count:,} × {shape}" for shape, count in shapes.most_common())
    terminal.say(f"Paired the sentences with the lexicon of '{model or 'fast'}': {counts}.")


def _numbers(sentences: range) -> str:
    return ",".join(str(number + 1) for number in sentences)
