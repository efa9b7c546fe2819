import sys
from itertools import islice
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

import somagent
from somagent.cli import options
from somagent.cli.run_lists import rows_of
from somagent.cli.terminal import print_rows, say
from somagent.corpus.lines import UTF_8


def catenae(
    source: Annotated[
        Path, Argument(metavar="FILE.conllu|RUN", help="A treebank, or a run folder.")
    ],
    max_size: Annotated[
        int | None, Option(min=1, metavar="N", help="The most words in a treebank's catena.")
    ] = None,
    count: Annotated[
        bool, Option("--count", help="Print the exact count for each sentence of a treebank.")
    ] = False,
    limit: Annotated[
        int,
        Option(
            min=1,
            max=10**9,
            metavar="N",
            help="The most catenae listed for a sentence of a treebank, smallest first.",
        ),
    ] = 10_000,
    non_literal: Annotated[
        bool, Option("--non-literal", help="Rank a run's expressions that word links miss.")
    ] = False,
    shifts: Annotated[
        bool, Option("--shifts", help="List a run's catenae that show a translation shift.")
    ] = False,
    export: Annotated[
        Path | None,
        Option(metavar="FOLDER", help="Write a run's catenae as training text and a phrase table."),
    ] = None,
    force: options.Force = False,
    encoding: options.Encoding = UTF_8,
) -> None:
    """List or count a treebank's catenae, or list a run's aligned pairs of catenae."""
    if source.is_dir():
        if count or max_size:
            raise BadParameter("--count and --max-size are for a CoNLL-U file, not a run.")
        if non_literal and shifts:
            raise BadParameter("--non-literal and --shifts are two lists. Choose one.")
        if export:
            _export(source, export, force)
        elif shifts:
            print_rows(rows_of(source, "shifts"))
        else:
            print_rows(rows_of(source, "non-literal" if non_literal else "catenae"))
    elif non_literal or shifts or export:
        raise BadParameter(
            "--non-literal, --shifts and --export need a run: see `somagent align --out`."
        )
    else:
        _list_treebank(source, max_size, None if count else limit, encoding)


def _list_treebank(path: Path, max_size: int | None, limit: int | None, encoding: str) -> None:
    """List each sentence's catenae up to the `limit`, or count them if there is none."""
    from somagent.corpus.formats import conllu
    from somagent.corpus.formats.table import line_of
    from somagent.methods import catenae

    sys.set_int_max_str_digits(0)  # A count has up to a digit for every three words.
    cut = 0
    for number, sentence in enumerate(conllu.read(path, encoding, as_given=True), 1):
        heads, forms = [word.head for word in sentence.words], sentence.forms
        if limit is None:
            print(catenae.count(heads, max_size))
            continue
        ids, found = [str(n) for n in range(1, len(heads) + 1)], catenae.catenae(heads, max_size)
        rows = (
            (number, " ".join([ids[n] for n in catena]), " ".join([forms[n] for n in catena]))
            for catena in islice(found, limit)
        )
        if all(line_of([form]) == f"{form}\n" for form in forms):  # Then plain tabs are safe.
            sys.stdout.writelines(f"{n}\t{places}\t{words}\n" for n, places, words in rows)
        else:
            print_rows(rows)
        if next(found, None) is not None:
            cut += 1
    if cut:
        say(f"Note: {cut:,} sentences were cut at {limit:,} catenae. Set --max-size or --limit.")


def _export(run: Path, folder: Path, force: bool) -> None:
    lines, rows = somagent.export_catenae(somagent.load(run), folder, force=force)
    say(f"Wrote {lines:,} lines of training text and {rows:,} phrase-table rows to {folder}.")
