import sys
from itertools import islice
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

import somagent
from somagent.cli import options
from somagent.cli.terminal import print_rows, say


def catenae(
    source: Annotated[
        Path, Argument(metavar="FILE.conllu|RUN", help="A treebank, or a run folder.")
    ],
    max_size: Annotated[
        int | None, Option(min=1, metavar="N", help="Of a treebank: words in the largest catena.")
    ] = None,
    count: Annotated[
        bool, Option("--count", help="Of a treebank: print one exact count a sentence.")
    ] = False,
    limit: Annotated[
        int,
        Option(
            min=1,
            max=10**9,
            metavar="N",
            help="Of a treebank: catenae listed a sentence, smallest first.",
        ),
    ] = 10_000,
    non_literal: Annotated[
        bool, Option("--non-literal", help="Of a run: rank the expressions that word links miss.")
    ] = False,
    export: Annotated[
        Path | None,
        Option(metavar="FOLDER", help="Of a run: write training text and a phrase table."),
    ] = None,
    force: options.Force = False,
    encoding: options.Encoding = "utf-8-sig",
) -> None:
    """List or count a treebank's catenae, or list a run's aligned pairs of catenae."""
    if source.is_dir():
        if count or max_size:
            raise BadParameter("--count and --max-size are for a CoNLL-U file, not a run.")
        _of_run(source, non_literal, export, force)
    elif non_literal or export:
        raise BadParameter("--non-literal and --export need a run: see `somagent align --out`.")
    else:
        _of_treebank(source, max_size, None if count else limit, encoding)


def _of_treebank(path: Path, max_size: int | None, limit: int | None, encoding: str) -> None:
    from somagent.corpus.formats import conllu
    from somagent.methods import catenae

    sys.set_int_max_str_digits(0)  # a count has up to a digit for every three words
    cut = 0
    for number, sentence in enumerate(conllu.read(path, encoding, as_given=True), 1):
        heads, forms = [word.head for word in sentence.words], sentence.forms
        if limit is None:
            print(catenae.count(heads, max_size))
            continue
        ids, found = [str(n) for n in range(1, len(heads) + 1)], catenae.catenae(heads, max_size)
        sys.stdout.writelines(
            f"{number}\t{' '.join([ids[n] for n in own])}\t{' '.join([forms[n] for n in own])}\n"
            for own in islice(found, limit)
        )
        cut += next(found, None) is not None
    if cut:
        say(f"Note: {cut:,} sentences were cut at {limit:,} catenae. Set --max-size or --limit.")


def _of_run(folder: Path, non_literal: bool, export: Path | None, force: bool) -> None:
    from somagent.society import catena_table

    run = somagent.load(folder)
    if export:
        lines, rows = catena_table.export(run, export, force=force)
        say(f"Wrote {lines:,} lines of training text and {rows:,} phrase-table rows to {export}.")
        return
    found = catena_table.non_literal(run) if non_literal else catena_table.pairs(run)
    print_rows(pair.row for pair in found)
