from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, BadParameter, Option

import somagent
from somagent.cli import options
from somagent.cli.run_lists import rows_of
from somagent.cli.terminal import print_rows, say
from somagent.corpus.lines import UTF_8
from somagent.errors import InputError

_SHOWN = 12  # correspondences in the summary
_USABLE = 0.5  # the score from which a candidate counts as a translation of an unknown word


def cognates(
    source: Annotated[
        Path,
        Argument(metavar="SRC.freq|RUN", help="`word<TAB>count` lines or text; or a run alone."),
    ],
    target: Annotated[
        Path | None, Argument(metavar="[TGT.freq]", help="The target language's word list or text.")
    ] = None,
    seed_pairs: Annotated[
        list[Path] | None,
        Option(
            metavar="PAIRS.tsv|RUN",
            help="Translations to learn the ranking from. Repeat it to add other domains.",
        ),
    ] = None,
    top: Annotated[
        int, Option(min=1, max=1000, metavar="N", help="The most candidates for a word of a list.")
    ] = 10,
    least_score: Annotated[float, Option(min=0, max=1, help="Leave out weaker candidates.")] = 0,
    measure: Annotated[
        Literal["L", "L-R", "L-C"],
        Option(help="Levenshtein; roots and endings apart; or only words with the same prefix."),
    ] = "L",
    prefix: Annotated[int, Option(min=1, help="Letters that L-C requires to agree.")] = 3,
    bins: Annotated[int, Option(min=1, help="Frequency bins to cut both lists into.")] = 1,
    window: Annotated[int, Option(min=0, help="Bins compared on each side of a word's own.")] = 1,
    model: Annotated[
        Literal["full", "E", "EC"],
        Option(help="The ranking's features: learned correspondences, or the paper's."),
    ] = "full",
    ranker: Annotated[
        Literal["network", "svm"] | None, Option(help="Default: svm for E and EC, else network.")
    ] = None,
    vectors: Annotated[
        tuple[Path, Path] | None,
        Option(metavar="SRC.vec TGT.vec", help="Word vectors, in word2vec's text format."),
    ] = None,
    test_text: Annotated[
        Path | None, Option(metavar="FILE", help="Report how far the list cuts its unknown words.")
    ] = None,
    known: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="The source text or words that you can translate already. Default: the seeds.",
        ),
    ] = None,
    correspondences: Annotated[
        bool, Option("--correspondences", help="Print the learned correspondences instead.")
    ] = False,
    false_friends: Annotated[
        bool,
        Option("--false-friends", help="Print a run's look-alikes that are used differently."),
    ] = False,
    encoding: options.Encoding = UTF_8,
) -> None:
    """List cognates: source, target and score, best first for each word."""
    if target is None:
        _list_run(source, least_score, false_friends=false_friends, correspondences=correspondences)
        return
    if false_friends:
        raise BadParameter("false friends show in use, so give a run in place of the two lists.")
    if (correspondences and not seed_pairs) or (test_text and not (known or seed_pairs)):
        raise BadParameter(
            "--correspondences needs --seed-pairs; --test-text needs them or --known."
        )
    found = somagent.find_cognates(
        source,
        target,
        seeds=seed_pairs or (),
        top=top,
        least_score=least_score,
        measure=measure,
        prefix=prefix,
        bins=bins,
        window=window,
        model=model,
        ranker=ranker,
        vectors=vectors,
        encoding=encoding,
    )
    if test_text:
        needed = max(least_score, _USABLE)
        types, before, after = found.unknown(test_text, known, needed, encoding)
        if not types:
            raise InputError(f"{test_text} holds no words. Give a text in the source language.")
        say(
            f"Unknown in {test_text}: {before:,} of {types:,} types ({before / types:.1%}), and "
            f"{after:,} ({after / types:.1%}) with the candidates that score {needed} or more."
        )
    if correspondences:
        print_rows(found.correspondences)
    else:
        print_rows((word, other, float(score)) for word, other, score in found.rows())
        if rules := found.correspondences[:_SHOWN]:
            say("Learned: " + ", ".join(f"{rule.source}→{rule.target}" for rule in rules))


def _list_run(
    folder: Path, least_score: float, *, false_friends: bool, correspondences: bool
) -> None:
    if folder.is_file():
        raise BadParameter("give the target language's list after the source's.")
    if correspondences:
        print_rows(rows_of(folder, "correspondences"))
    else:
        rows = rows_of(folder, "false-friends" if false_friends else "cognates")
        print_rows(row for row in rows if row[2] >= least_score)
