from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option, Typer

from somagent.cli import options
from somagent.cli.run_lists import rows_of
from somagent.cli.terminal import print_rows, say

app = Typer(no_args_is_help=True, help="Learn and apply transfer rules.")
Source = Annotated[
    Path,
    Argument(
        metavar="SRC.mrs.tsv|RUN", help="Rows of id, sentence and SimpleMRS; or a run folder."
    ),
]
_LISTED = 12  # ids in the summary
_KIND, _COUNT = 0, 3  # These are columns of the list of contrastive rules.


@app.command()
def learn(
    source: Source,
    target: Annotated[
        Path | None, Argument(metavar="[TGT.mrs.tsv]", help="Joined with the source on id.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="RULES.tdl", help="Write all the rules to this file.")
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
    """Learn rules from predicate-argument graphs. A run's contrastive rules are listed."""
    from somagent import output
    from somagent.society import rules

    if out:
        output.check_free(out, rules.RULES_FILE, force=force, inputs=(source, target, dictionary))
    elif target:
        raise BadParameter("rules from MRS are written to a file: give --out RULES.tdl.")
    if target:
        learned = rules.learn_rules(
            source, target, partial=partial, dictionary=dictionary or (), least_count=least_count
        )
    elif source.is_file():
        raise BadParameter("give the target's MRS file after the source's, or a run folder alone.")
    elif not (out or partial or dictionary):
        _list_contrasts([row for row in rows_of(source, "rules") if row[_COUNT] >= least_count])
        return
    else:
        learned = rules.learn_rules_from_run(
            source, partial=partial, dictionary=dictionary or (), least_count=least_count
        )
    if out:
        learned.save(out, force=force)
    pairs = len(learned.contributed) + len(learned.rejected)
    say(f"{len(learned.rules):,} rules from {len(learned.contributed):,} of {pairs:,} pairs.")
    if not target:
        _list_contrasts([contrast.row for contrast in learned.contrasts])
    for ids, fate in (
        (learned.rejected, "Not completely aligned" if target else "Without linked predicates"),
        (learned.unpaired, "In one file only"),
    ):
        if ids:
            more = " …" if len(ids) > _LISTED else ""
            say(f"{fate} ({len(ids):,}): {' '.join(ids[:_LISTED])}{more}")


def _list_contrasts(rows: Sequence[Sequence[object]]) -> None:
    print_rows(rows)
    kinds = Counter(row[_KIND] for row in rows)
    found = ", ".join(f"{count:,} {kind}" for kind, count in kinds.most_common())
    say(f"Contrastive rules: {found or 'none; a rule has to recur, so they need more text'}.")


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
