"""A run's aligned catenae, gathered over the corpus: counted, ranked and exported."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from somagent import output
from somagent.blackboard import topics
from somagent.blackboard.board import View
from somagent.corpus.aligned import Pairs
from somagent.corpus.formats import fields, moses
from somagent.errors import InputError
from somagent.methods.catenae.catena_pairs import aligned_catenae
from somagent.methods.phrases import phrase_scores
from somagent.runs import lexicon, run_folder
from somagent.runs.index.database import Part, Writer
from somagent.runs.index.lists import ListKind, ListWriter, Place, read_list
from somagent.runs.run import Run
from somagent.society.catena_expressions import Expression, Expressions
from somagent.society.catena_occurrences import Occurrence, ShardCatenae, trees_of, usual_shifts

_TRAINING_SIZE, _PHRASE_SIZE = 20, 7  # tokens: the paper's sets A and B
_TABLE = "phrase-table"
_EXPORT = output.Kind((_TABLE, "train.src", "train.tgt"))
_LEAST_EXPRESSION_COUNT = 2  # The index lists the expressions that occur so often.
_SHIFT_SEPARATOR = ", "

CATENAE = ListKind(
    "catenae",
    "catenae",
    "Most frequent",
    ("Source", "Target", "Count", "Confidence", "Kind", "Shifts"),
    kind_column=4,
)
NON_LITERAL = ListKind(
    "non-literal",
    "catenae",
    "Non-literal",
    ("Source", "Target", "Count", "Score", "Construction", "Shifts"),
    kind_column=4,
)
SHIFTED = ListKind(
    "shifts", "catenae", "Shifts", ("Source", "Target", "Count", "Shift"), kind_column=3
)
LISTS = (CATENAE, NON_LITERAL, SHIFTED)


@dataclass(frozen=True)
class CatenaPair:
    """A pair of catenae, counted over the corpus."""

    source: str
    target: str
    count: int
    confidence: float  # the mean
    kind: str
    shifts: tuple[str, ...]

    @property
    def row(self) -> tuple[object, ...]:
        shifted = _SHIFT_SEPARATOR.join(self.shifts)
        return self.source, self.target, self.count, self.confidence, self.kind, shifted

    @classmethod
    def of_row(cls, row: Sequence[Any]) -> CatenaPair:
        source, target, count, confidence, kind, shifted = row
        shifts = tuple(shifted.split(_SHIFT_SEPARATOR)) if shifted else ()
        return cls(source, target, count, confidence, kind, shifts)


def _described(expression: Expression) -> CatenaPair:
    """Describe an expression by its commonest wording."""
    seen = expression.occurrences
    phrases = Counter(one.phrases for one in seen).most_common(1)[0][0]
    worded_so = [one for one in seen if one.phrases == phrases]
    shifts = usual_shifts([shift for one in worded_so for shift in one.shifts], len(worded_so))
    return CatenaPair(*phrases, len(seen), expression.score, expression.construction, shifts)


def _place(key: int, one: Occurrence) -> Place:
    return Place(key, one.pair, *one.positions)


@dataclass(slots=True)
class _Tally:
    key: int
    shifts: tuple[str, ...] = ()  # of all occurrences
    count: int = 0
    confidence: float = 0.0  # the sum
    minimal: bool = False


class _Tallies:
    """Counts the occurrences of each distinct pair of phrases."""

    def __init__(self) -> None:
        self._tallies: dict[tuple[str, str], _Tally] = {}

    def add(self, one: Occurrence) -> int:
        """Count an occurrence, and return the key of its pair."""
        if one.phrases not in self._tallies:
            self._tallies[one.phrases] = _Tally(key=len(self._tallies))
        tally = self._tallies[one.phrases]
        tally.shifts += one.shifts
        tally.count += 1
        tally.confidence += one.confidence
        tally.minimal |= one.minimal
        return tally.key

    def rows(self) -> Iterator[tuple[int, Sequence[object]]]:
        """Give the key and the row of each pair, most frequent first."""
        for phrases, tally in sorted(self._tallies.items(), key=lambda entry: -entry[1].confidence):
            kind = "minimal" if tally.minimal else "composed"
            shifts = usual_shifts(tally.shifts, tally.count)
            mean = tally.confidence / tally.count
            yield tally.key, CatenaPair(*phrases, tally.count, mean, kind, shifts).row


def _fill_index(writer: Writer) -> None:
    """Write the three lists of catenae, from one pass over the run."""
    tallies, expressions = _Tallies(), Expressions()
    shifted: defaultdict[tuple[str, str, str], list[Occurrence]] = defaultdict(list)
    with ListWriter(writer) as lists:
        for view in writer.views("indexing the catenae"):
            shard = ShardCatenae(view, writer.run)
            lists.add_places(CATENAE, (_place(tallies.add(one), one) for one in shard.occurrences))
            expressions.add(shard)
            for one in shard.occurrences:
                for shift in one.shifts:
                    shifted[*one.phrases, shift].append(one)
        lists.add_rows(CATENAE, tallies.rows())
        link_counts = lexicon.lexicon(writer.run, lemmas=True)
        ranked = expressions.ranked(link_counts, _LEAST_EXPRESSION_COUNT)
        _add_list(lists, NON_LITERAL, [(_described(one).row, one.occurrences) for one in ranked])
        by_count = sorted(shifted.items(), key=lambda entry: -len(entry[1]))
        rows = [((*phrases, len(seen), shift), seen) for (*phrases, shift), seen in by_count]
        _add_list(lists, SHIFTED, rows)


def _add_list(
    lists: ListWriter, listed: ListKind, rows: Sequence[tuple[Sequence[object], list[Occurrence]]]
) -> None:
    """Write a list from the cells and the occurrences of each row."""
    lists.add_rows(listed, enumerate(cells for cells, _ in rows))
    places = (_place(key, one) for key, (_, seen) in enumerate(rows) for one in seen)
    lists.add_places(listed, places)


PART = Part("catenae", _fill_index)


def catena_pairs(run: Run | str | Path) -> Iterator[CatenaPair]:
    """Give every distinct pair of more than two tokens in all, most frequent first."""
    return map(CatenaPair.of_row, read_list(run_folder.opened(run), PART, CATENAE))


def non_literal_catenae(
    run: Run | str | Path, least_count: int = _LEAST_EXPRESSION_COUNT
) -> list[CatenaPair]:
    """List the expressions that word links miss, best first. `confidence` is their score.

    Such a pair goes together regularly, while elsewhere one of its words is translated otherwise.
    """
    run = run_folder.opened(run)
    if least_count < _LEAST_EXPRESSION_COUNT:
        expressions = Expressions()
        for view in run.views():
            expressions.add(ShardCatenae(view, run))
        ranked = expressions.ranked(lexicon.lexicon(run, lemmas=True), least_count)
        return list(map(_described, ranked))
    listed = map(CatenaPair.of_row, read_list(run, PART, NON_LITERAL))
    return [pair for pair in listed if pair.count >= least_count]


def export_catenae(
    run: Run | str | Path, folder: str | Path, *, force: bool = False
) -> tuple[int, int]:
    """Write Sanguinetti's two sets of catena pairs, and return their sizes.

    `train.src` and `train.tgt` are to be appended to the training text. The contiguous pairs of up
    to seven tokens make a Moses `phrase-table`.
    """
    run = run_folder.opened(run)
    output.check_free(Path(folder), _EXPORT, force=force, inputs=run.inputs)
    if not (shards := [_large_pairs(view, run) for view in run.views()]):
        raise InputError("This run has no pairs, so no catenae. Align some text first.")
    corpus, pairs = run.corpus(), Pairs.join(shards)
    sizes = [np.diff(starts) for starts, _ in (pairs.source, pairs.target)]
    (begin, end), (first, stop) = (
        (tokens[starts[:-1]], tokens[starts[1:] - 1] + 1)
        for starts, tokens in (pairs.source, pairs.target)
    )
    spans = np.stack([corpus.source.sentence_of[begin], begin, end, first, stop], 1, dtype=np.int32)
    short = (
        (end - begin == sizes[0])
        & (stop - first == sizes[1])
        & (np.maximum(*sizes) <= _PHRASE_SIZE)
    )
    phrases = phrase_scores.Phrases(corpus, phrase_scores.lexicon(corpus), spans[short])
    scored, several = phrases.scored, sizes[0] + sizes[1] > 2
    with output.whole(Path(folder), _EXPORT, force=force) as out:
        for name, side, (starts, tokens) in (
            ("src", corpus.source, pairs.source),
            ("tgt", corpus.target, pairs.target),
        ):
            words = fields.words(side.words.names, side.words.ids[tokens])
            lines = fields.phrases(words, starts[:-1][several], starts[1:][several])
            (out / f"train.{name}").write_bytes(fields.join([lines], "\n"))
        with (out / _TABLE).open("wb") as file:
            rows = moses.Phrases(corpus, phrases.spans[scored.example])
            file.writelines(rows.phrase_table(np.exp(scored.scores), scored.counts))
    return int(several.sum()), len(scored.example)


def _large_pairs(view: View, run: Run) -> Pairs:
    """Find a shard's catena pairs anew, up to the size that the training set takes."""
    trees = trees_of(view, run)
    if (agent := run.config.name_of("catena")) is None:
        raise InputError("Only the Catena agent's pairs can be exported. Align with `default`.")
    settings = run.config.agents[agent].settings.model_dump()
    floors = settings["least_confidence"], settings["least_composed"]
    most = 2 * settings["composed"]  # Larger catenae can be composed in more ways.
    groups = aligned_catenae(view.text, trees, view[topics.LINKS], _TRAINING_SIZE, most, floors)
    return Pairs.of(view.text, groups)


# With this module's name before them, the short names say as much.
pairs, non_literal, export = catena_pairs, non_literal_catenae, export_catenae
