"""The viewer's tables of cognates, catenae and transfer rules."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

from somagent.blackboard.board import Board
from somagent.errors import InputError
from somagent.runs.run import Run

_SAMPLED_SHARDS = 3  # Gathering from all of a large run would keep the reader waiting.
_MOST_ROWS = 400


class _Table(NamedTuple):
    title: str
    columns: tuple[str, ...]
    rows: Iterable[Iterable[object]]


def first_shards(run: Run) -> Run:
    """Return the part of a run that the tables are gathered from."""
    shards = run.board.shards[:_SAMPLED_SHARDS]
    pairs = (*run.summary.shard_starts, len(run))[len(shards)]
    board = Board(message for shard in shards for message in shard)
    return replace(run, board=board, summary=replace(run.summary, pairs=pairs))


def cognates(run: Run) -> dict[str, Any]:
    from somagent.society import run_cognates

    return _answer(
        run,
        _Table("Cognates", ("Source", "Target", "Score"), run_cognates.cognates(run)),
        _Table(
            "False friends",
            ("Source", "Look-alike", "Similarity", "Translation"),
            run_cognates.false_friends(run),
        ),
        _Table(
            "Correspondences",
            ("Letters", "Become", "Word pairs", "Probability"),
            run_cognates.correspondences(run),
        ),
    )


def catenae(run: Run) -> dict[str, Any]:
    from somagent.society import catena_table

    return _answer(
        run,
        _Table(
            "Non-literal",
            ("Source", "Target", "Count", "Score", "Construction", "Shifts"),
            (pair.row for pair in catena_table.non_literal(run)),
        ),
        _Table(
            "Most frequent",
            ("Source", "Target", "Count", "Confidence", "Kind", "Shifts"),
            (pair.row for pair in catena_table.pairs(run)),
        ),
    )


def rules(run: Run) -> dict[str, Any]:
    """Count the transfer rules of each kind by their lemmas."""
    counts: defaultdict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
    for pair in run:
        for rule in pair.rules:
            source = " ".join(pair.source.tokens[i].lemma or "" for i in rule.source)
            target = " ".join(pair.target.tokens[j].lemma or "" for j in rule.target)
            counts[rule.kind][source, target] += 1
    if not counts:
        raise InputError(
            "This run has no transfer rules. They need `default`, and trees on both sides. "
            "A small corpus may show none."
        )
    tables = []
    for kind in sorted(counts):
        rows = [(*lemmas, count) for lemmas, count in counts[kind].most_common()]
        tables.append(_Table(f"{kind.capitalize()} rules", ("Source", "Target", "Count"), rows))
    return _answer(run, *tables)


def _answer(run: Run, *tables: _Table) -> dict[str, Any]:
    """Return the tables' first rows as JSON values, with the number of pairs that they cover."""
    listed = [
        table._asdict() | {"rows": list(map(tuple, islice(table.rows, _MOST_ROWS)))}
        for table in tables
    ]
    return {"tables": listed, "pairs": len(run)}
