"""A run's aligned catenae, gathered over the corpus: counted, ranked and exported."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from somagent import output
from somagent.blackboard import topics
from somagent.blackboard.board import View
from somagent.corpus.aligned import Pairs
from somagent.corpus.columns import Flags
from somagent.corpus.findings import Groups
from somagent.corpus.formats import fields, moses
from somagent.corpus.text import Side, fold
from somagent.corpus.trees import ROOT, UPOS, Trees
from somagent.errors import InputError
from somagent.methods.catenae import constructions
from somagent.methods.catenae.catena_pairs import aligned_catenae
from somagent.methods.catenae.constructions import Catena, Member, content_words
from somagent.methods.catenae.shifts import SHIFTS, find_shifts
from somagent.methods.phrases import phrase_scores
from somagent.runs import lexicon
from somagent.runs.index.database import Part, Writer
from somagent.runs.index.lists import ListKind, ListWriter, Place, read_list
from somagent.runs.run import Run

GAP = "…"
_TRAINING_SIZE, _PHRASE_SIZE = 20, 7  # tokens: the paper's sets A and B
_MOST_CONTENT = 3  # words a side of an expression
_UNSEEN = 2  # added to the count of a side, so that a rare pair does not look regular
_UNEQUAL_LITERALNESS = 0.1  # Sides with unequal numbers of content words are at most so literal.
_LITERAL_PENALTY = 4  # An expression scores nothing from a quarter of literal links on.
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


class Occurrence(NamedTuple):
    """One aligned pair of catenae, at one place in the corpus."""

    source: Catena
    target: Catena
    shifts: tuple[str, ...]
    phrases: tuple[str, str]  # with an ellipsis for each gap
    confidence: float
    minimal: bool
    place: tuple[int, int]  # the pair, and the position of the source's top
    positions: tuple[list[int], list[int]]

    def shown_for(self, key: int) -> Place:
        """Return the occurrence as a place that shows the row with this key."""
        return Place(key, self.place[0] + 1, *self.positions)


_Lemmas = tuple[tuple[str, ...], ...]  # These are the sorted content lemmas of each side.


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
    def of_row(cls, row: Sequence[Any]) -> "CatenaPair":
        source, target, count, confidence, kind, shifted = row
        shifts = tuple(shifted.split(_SHIFT_SEPARATOR)) if shifted else ()
        return cls(source, target, count, confidence, kind, shifts)


def _trees_and_catenae(view: View, run: Run) -> tuple[tuple[Trees, Trees], Groups]:
    groups, parse = view.get(topics.CATENAE), view.get(topics.PARSE)
    if not (groups and parse and (trees := parse.both)):
        raise InputError(
            f"This run of '{run.summary.society}' has no catenae. They need the Catena agent "
            "and trees for both languages: align with `default` and pipelines, or CoNLL-U."
        )
    return trees, groups


def occurrences(run: Run) -> Iterator[Occurrence]:
    """Give the pairs that the Catena agent posted, if they have more than two tokens in all."""
    for view in run.views():
        yield from _occurrences(view, *_trees_and_catenae(view, run))


def _occurrences(view: View, trees: tuple[Trees, Trees], groups: Groups) -> Iterator[Occurrence]:
    i, j = view[topics.LINKS].links.tokens(view.text)
    source = _words(view.text.source, trees[0], content_words(trees[0], trees[1], i, j))
    target = _words(view.text.target, trees[1], content_words(trees[1], trees[0], j, i))
    shifts = find_shifts(view.text, trees, view[topics.LINKS], groups)
    confidence, kinds = groups.confidence.tolist(), groups.kind.tolist()
    for pair, (first, end) in enumerate(pairwise(groups.starts.tolist())):
        for row in range(first, end):
            sources, targets = groups.members(row)
            if len(sources) + len(targets) == 2:  # This is a word link.
                continue
            sides = _catena(source[pair], sources), _catena(target[pair], targets)
            phrases = _phrase(sides[0], sources), _phrase(sides[1], targets)
            yield Occurrence(
                *sides,
                shifts[row],
                phrases,
                confidence[row],
                kinds[row] == "minimal",
                (view.text.first_pair + pair, sources[constructions.top(sides[0])]),
                (sources, targets),
            )


def _words(side: Side, trees: Trees, is_content: Flags) -> list[Sequence[Member]]:
    """Return the words of each sentence, with heads counted in that sentence."""
    heads = np.where(trees.head == ROOT, -1, side.position[trees.head]).tolist()
    tags, lemmas = [UPOS[tag] for tag in trees.upos.tolist()], map(fold, trees.lemma.tolist())
    columns = (
        side.words.unspaced().tolist(),
        lemmas,
        tags,
        trees.relation.tolist(),
        is_content.tolist(),
        heads,
    )
    return side.split(list(map(Member, *columns)))


def _catena(sentence: Sequence[Member], positions: list[int]) -> Catena:
    words = (sentence[position] for position in positions)
    return [
        Member(*w[:-1], positions.index(w.head) if w.head in positions else None) for w in words
    ]


def _phrase(catena: Catena, positions: list[int]) -> str:
    gaps = ["", *(f"{GAP} " if after > before + 1 else "" for before, after in pairwise(positions))]
    return " ".join(gap + word.form for gap, word in zip(gaps, catena, strict=True))


def _pair(seen: Sequence[Occurrence], kind: str, score: float) -> CatenaPair:
    """Describe a group of occurrences by its commonest wording."""
    phrases = Counter(one.phrases for one in seen).most_common(1)[0][0]
    worded_so = [one for one in seen if one.phrases == phrases]
    shifts = _usual_shifts([shift for one in worded_so for shift in one.shifts], len(worded_so))
    return CatenaPair(*phrases, len(seen), score, kind, shifts)


def _usual_shifts(seen: Sequence[str], occurrences: int) -> tuple[str, ...]:
    """Keep the shifts that were `seen` in at least half of a pair's occurrences."""
    return tuple(shift for shift in SHIFTS if 2 * seen.count(shift) >= occurrences) if seen else ()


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
            shifts = _usual_shifts(tally.shifts, tally.count)
            mean = tally.confidence / tally.count
            yield tally.key, CatenaPair(*phrases, tally.count, mean, kind, shifts).row


def _fill_index(writer: Writer) -> None:
    """Write the three lists of catenae, from one pass over the run."""
    tallies, candidates = _Tallies(), []
    shifted: defaultdict[tuple[str, str, str], list[Occurrence]] = defaultdict(list)
    with ListWriter(writer) as lists:
        for view in writer.views("indexing the catenae"):
            found = list(_occurrences(view, *_trees_and_catenae(view, writer.run)))
            lists.add_places(CATENAE, (one.shown_for(tallies.add(one)) for one in found))
            candidates += filter(_may_be_expression, found)
            for one in found:
                for shift in one.shifts:
                    shifted[*one.phrases, shift].append(one)
        lists.add_rows(CATENAE, tallies.rows())
        ranked = _ranked_expressions(writer.run, candidates, _LEAST_EXPRESSION_COUNT)
        _add_list(lists, NON_LITERAL, [(pair.row, seen) for pair, seen in ranked])
        by_count = sorted(shifted.items(), key=lambda entry: -len(entry[1]))
        rows = [((*phrases, len(seen), shift), seen) for (*phrases, shift), seen in by_count]
        _add_list(lists, SHIFTED, rows)


def _add_list(
    lists: ListWriter, listed: ListKind, rows: Sequence[tuple[Sequence[object], list[Occurrence]]]
) -> None:
    """Write a list from the cells and the occurrences of each row."""
    lists.add_rows(listed, enumerate(cells for cells, _ in rows))
    places = (one.shown_for(key) for key, (_, seen) in enumerate(rows) for one in seen)
    lists.add_places(listed, places)


PART = Part("catenae", _fill_index)


def catena_pairs(run: Run) -> Iterator[CatenaPair]:
    """Give every distinct pair of more than two tokens in all, most frequent first."""
    return map(CatenaPair.of_row, read_list(run, PART, CATENAE))


def non_literal_catenae(run: Run, least_count: int = _LEAST_EXPRESSION_COUNT) -> list[CatenaPair]:
    """List the expressions that word links miss, best first. `confidence` is their score.

    Such a pair goes together regularly, while elsewhere one of its words is translated otherwise.
    """
    if least_count < _LEAST_EXPRESSION_COUNT:
        ranked = _ranked_expressions(run, filter(_may_be_expression, occurrences(run)), least_count)
        return [pair for pair, _ in ranked]
    listed = map(CatenaPair.of_row, read_list(run, PART, NON_LITERAL))
    return [pair for pair in listed if pair.count >= least_count]


def _ranked_expressions(
    run: Run, candidates: Iterable[Occurrence], least_count: int
) -> list[tuple[CatenaPair, list[Occurrence]]]:
    """Return the non-literal ones among the `candidates`, best first, with their occurrences."""
    expressions = _expressions(candidates)
    side_counts: Counter[tuple[int, tuple[str, ...]]] = Counter()
    for lemmas, seen in expressions.items():
        side_counts.update(dict.fromkeys(enumerate(lemmas), len(seen)))
    link_counts = lexicon.lexicon(run, lemmas=True)
    word_totals: Counter[tuple[int, str]] = Counter()
    for words, count in link_counts.items():
        word_totals.update(dict.fromkeys(enumerate(words), count))
    scored = []
    for lemmas, seen in expressions.items():
        if (count := len(seen)) < least_count or _is_copied(seen[0]):
            continue
        rarer_side = min(side_counts[n, side] for n, side in enumerate(lemmas) if len(side) > 1)
        regularity = count / (rarer_side + _UNSEEN)
        literalness = {
            (side, word): _literalness(
                side, word, lemmas[1 - side], count, link_counts, word_totals
            )
            for side in (0, 1)
            for word in lemmas[side]
        }
        if any(one.minimal for one in seen):
            literal = min(literalness.values())
        else:  # These are two verbs with their objects, and it is the verbs that must be unusual.
            verbs = (side[constructions.top(side)].lemma for side in seen[0][:2])
            literal = max(literalness[verb] for verb in enumerate(verbs))
        if len(lemmas[0]) != len(lemmas[1]):
            literal = min(literal, _UNEQUAL_LITERALNESS)
        idiomatic = max(1 - _LITERAL_PENALTY * literal, 0)
        score = regularity * idiomatic * sum(one.confidence for one in seen) / count
        if score > 0:
            kind = constructions.construction(seen[0].source, seen[0].target)
            scored.append((_pair(seen, kind, score), seen))
    return sorted(scored, key=lambda entry: -entry[0].confidence)


def _expressions(candidates: Iterable[Occurrence]) -> dict[_Lemmas, list[Occurrence]]:
    """Group pairs by the content lemmas of their two sides."""
    grouped: defaultdict[_Lemmas, dict[object, Occurrence]] = defaultdict(dict)
    for one in candidates:
        # The smallest at each place comes first.
        grouped[_content_lemmas(one)].setdefault(one.place, one)
    return {lemmas: list(by_place.values()) for lemmas, by_place in grouped.items()}


def _content_lemmas(one: Occurrence) -> _Lemmas:
    return tuple(
        tuple(sorted(word.lemma for word in side if word.is_content))
        for side in (one.source, one.target)
    )


def _may_be_expression(one: Occurrence) -> bool:
    """Tell whether a pair is tight, and has content words on both sides and several on one."""
    if not _is_tight(one):
        return False
    lemmas = _content_lemmas(one)
    return all(lemmas) and 1 < max(map(len, lemmas)) <= _MOST_CONTENT


def _is_tight(one: Occurrence) -> bool:
    """Tell whether a pair is minimal, or is a verb with its object on both sides.

    Other pairs that the links divide are nearly all literal, however rare their words' links.
    """
    return one.minimal or all(map(constructions.is_verb_with_object, (one.source, one.target)))


def _is_copied(one: Occurrence) -> bool:
    """Tell whether a pair is a name, or words that were left untranslated."""
    source, target = ([word for word in side if word.is_content] for side in one[:2])
    names = len(source) == len(target) and all(w.upos == "PROPN" for w in source + target)
    source_forms, target_forms = ({fold(word.form) for word in side} for side in (source, target))
    return names or source_forms <= target_forms or target_forms <= source_forms


def _literalness(
    side: int,
    word: str,
    others: Sequence[str],
    inside: int,
    counts: Counter[tuple[str, str]],
    totals: Counter[tuple[int, str]],
) -> float:
    """Return the share of the word's links outside the expression that go to the same words."""
    together = max(counts[(other, word) if side else (word, other)] for other in others)
    return (max(together - inside, 0) + 0.5) / (max(totals[side, word] - inside, 0) + 1)


def export_catenae(run: Run, folder: str | Path, *, force: bool = False) -> tuple[int, int]:
    """Write Sanguinetti's two sets of catena pairs, and return their sizes.

    `train.src` and `train.tgt` are to be appended to the training text. The contiguous pairs of up
    to seven tokens make a Moses `phrase-table`.
    """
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
    trees, _ = _trees_and_catenae(view, run)
    if (agent := run.config.name_of("catena")) is None:
        raise InputError("Only the Catena agent's pairs can be exported. Align with `default`.")
    settings = run.config.agents[agent].settings.model_dump()
    floors = settings["least_confidence"], settings["least_composed"]
    most = 2 * settings["composed"]  # Larger catenae can be composed in more ways.
    groups = aligned_catenae(view.text, trees, view[topics.LINKS], _TRAINING_SIZE, most, floors)
    return Pairs.of(view.text, groups)


# With this module's name before them, the short names say as much.
pairs, non_literal, export = catena_pairs, non_literal_catenae, export_catenae
