from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option, Typer

from somagent.cli import options
from somagent.cli.terminal import say

app = Typer(no_args_is_help=True, help="Learn and apply transfer rules.")
Source = Annotated[
    Path,
    Argument(
        metavar="SRC.mrs.tsv|RUN", help="Rows of id, sentence and SimpleMRS; or a run folder."
    ),
]
_LISTED = 12  # ids in the summary


@app.command()
def learn(
    source: Source,
    out: Annotated[Path, Option(metavar="RULES.tdl", help="The file to write.")],
    target: Annotated[
        Path | None, Argument(metavar="[TGT.mrs.tsv]", help="Joined with the source on id.")
    ] = None,
    partial: Annotated[
        bool, Option("--partial", help="Also learn from incomplete alignments.")
    ] = False,
    dictionary: Annotated[
        Path | None,
        Option(metavar="PAIRS.tsv", help="Lemma pairs, to align by and to make rules of."),
    ] = None,
    least_count: Annotated[int, Option(min=1, metavar="N", help="Leave out rarer rules.")] = 1,
    force: options.Force = False,
) -> None:
    """Learn rules from aligned predicate-argument graphs, and write them as TDL."""
    from somagent import output
    from somagent.society import rules

    output.check_free(out, rules.RULES_FILE, force=force, inputs=(source, target, dictionary))
    if target:
        learned = rules.learn_rules(
            source, target, partial=partial, dictionary=dictionary or (), least_count=least_count
        )
    elif source.is_file():
        raise BadParameter("give the target's MRS file after the source's, or a run folder alone.")
    else:
        learned = rules.learn_rules_from_run(
            source, partial=partial, dictionary=dictionary or (), least_count=least_count
        )
    learned.save(out, force=force)
    pairs = len(learned.contributed) + len(learned.rejected)
    say(f"{len(learned.rules):,} rules from {len(learned.contributed):,} of {pairs:,} pairs.")
    for ids, fate in (
        (learned.rejected, "Not completely aligned"),
        (learned.unpaired, "In one file only"),
    ):
        if ids:
            more = " …" if len(ids) > _LISTED else ""
            say(f"{fate} ({len(ids):,}): {' '.join(ids[:_LISTED])}{more}")


@app.command()
def apply(
    rules: Annotated[Path, Argument(metavar="RULES.tdl")],
    source: Source,
    top: Annotated[
        int, Option(min=1, max=1000, metavar="N", help="The most results for an item.")
    ] = 10,
) -> None:
    """Print id and target SimpleMRS, a row a result, best first."""
    from somagent.corpus.formats import mrs
    from somagent.corpus.formats.table import inert
    from somagent.society.rules import apply_rules, source_graphs

    items = covered = 0
    for item in apply_rules(rules, source_graphs(source) if source.is_dir() else source, top):
        items += 1
        for result in item.results:
            print(inert(item.id), mrs.encode(result), sep="\t")
        if item.results:
            covered += 1
        else:
            cause = (
                f"no rule for {', '.join(item.uncovered)}"
                if item.uncovered
                else "no rules fit together"
            )
            say(f"Not covered: {item.id}: {cause}")
    say(f"Covered {covered:,} of {items:,} items.")
