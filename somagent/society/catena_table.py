"""A run's aligned catenae, gathered over the corpus: counted, ranked and exported."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from somagent import output
from somagent.blackboard import topics
from somagent.blackboard.board import View
from somagent.corpus.aligned import Pairs
from somagent.corpus.findings import Groups
from somagent.corpus.formats import fields, moses
from somagent.corpus.links import Link
from somagent.corpus.text import Side, fold
from somagent.corpus.trees import ROOT, UPOS, Trees
from somagent.errors import InputError
from somagent.methods.catenae import shifts
from somagent.methods.catenae.catena_pairs import aligned_catenae
from somagent.methods.catenae.shifts import Catena, Member
from somagent.methods.phrases import phrase_scores
from somagent.methods.transfer.predicates import passives
from somagent.runs import lexicon
from somagent.runs.run import Run

GAP = "…"
_TRAINING_SIZE, _PHRASE_SIZE = 20, 7  # tokens: the paper's sets A and B
_MOST_CONTENT = 3  # words a side of an expression
_TABLE = "phrase-table"
_EXPORT = output.Kind((_TABLE, "train.src", "train.tgt"))


class Occurrence(NamedTuple):
    source: Catena
    target: Catena
    links: tuple[Link, ...]  # within the catenae
    phrases: tuple[str, str]  # with an ellipsis for each gap
    confidence: float
    minimal: bool
    place: tuple[int, int]  # the pair, and the position of the source's top


@dataclass(frozen=True)
class CatenaPair:
    source: str
    target: str
    count: int
    confidence: float  # the mean
    kind: str
    shifts: tuple[str, ...]

    @property
    def row(self) -> tuple[object, ...]:
        shifted = ", ".join(self.shifts)
        return self.source, self.target, self.count, self.confidence, self.kind, shifted


def _found(view: View, run: Run) -> tuple[tuple[Trees, Trees], Groups]:
    groups, parse = view.get(topics.CATENAE), view.get(topics.PARSE)
    if not (groups and parse and (trees := parse.both)):
        raise InputError(
            f"This run of '{run.summary.society}' has no catenae. They need the Catena agent "
            "and trees for both languages: align with `default` and pipelines, or CoNLL-U."
        )
    return trees, groups


def occurrences(run: Run) -> Iterator[Occurrence]:
    """Those of more than two tokens in all that the Catena agent posted."""
    for view in run.views():
        yield from _occurrences(view, *_found(view, run))


def _occurrences(view: View, trees: tuple[Trees, Trees], groups: Groups) -> Iterator[Occurrence]:
    source, target = (_words(side, own) for side, own in zip(view.text.sides, trees, strict=True))
    links, confidence, kinds = (
        view[topics.LINKS].links,
        groups.confidence.tolist(),
        groups.kind.tolist(),
    )
    for pair, (first, end) in enumerate(pairwise(groups.starts.tolist())):
        linked = links.links(pair)
        for row in range(first, end):
            own, other = groups.members(row)
            if len(own) + len(other) == 2:  # a word link
                continue
            inside = tuple((own.index(i), other.index(j)) for i, j in linked if i in own)
            sides = _catena(source[pair], own), _catena(target[pair], other)
            phrases = _phrase(sides[0], own), _phrase(sides[1], other)
            yield Occurrence(
                *sides,
                inside,
                phrases,
                confidence[row],
                kinds[row] == "minimal",
                (view.text.first_pair + pair, own[shifts.top(sides[0])]),
            )


def _words(side: Side, trees: Trees) -> list[Sequence[Member]]:
    """By sentence, with heads counted in the sentence."""
    heads = (side.position[trees.head] * (trees.head != ROOT) - (trees.head == ROOT)).tolist()
    tags, lemmas = [UPOS[tag] for tag in trees.upos.tolist()], map(fold, trees.lemma.tolist())
    columns = (
        side.words.unspaced().tolist(),
        lemmas,
        tags,
        trees.relation.tolist(),
        passives(trees).tolist(),
        heads,
    )
    return side.split(list(map(Member, *columns)))


def _catena(sentence: Sequence[Member], positions: list[int]) -> Catena:
    words = (sentence[position] for position in positions)
    return [
        Member(*w[:-1], positions.index(w.head) if w.head in positions else None) for w in words
    ]


def _phrase(catena: Catena, positions: list[int]) -> str:
    gaps = ["", *(f"{GAP} " * (after > before + 1) for before, after in pairwise(positions))]
    return " ".join(gap + word.form for gap, word in zip(gaps, catena, strict=True))


def _pair(seen: Sequence[Occurrence], kind: str, score: float) -> CatenaPair:
    phrases = Counter(one.phrases for one in seen).most_common(1)[0][0]
    usual = next(one for one in seen if one.phrases == phrases)
    found = shifts.shifts(usual.source, usual.target, usual.links)
    return CatenaPair(*phrases, len(seen), score, kind, found)


def catena_pairs(run: Run) -> Iterator[CatenaPair]:
    """Every distinct pair of more than two tokens in all, most frequent first."""
    found: dict[tuple[str, str], tuple[int, float, bool, tuple[str, ...]]] = {}
    for one in occurrences(run):
        seen = found.get(one.phrases) or (0, 0.0, False, shifts.shifts(*one[:3]))
        count, total, minimal, shifted = seen
        found[one.phrases] = count + 1, total + one.confidence, minimal or one.minimal, shifted
    for phrases, (count, total, minimal, shifted) in sorted(
        found.items(), key=lambda entry: -entry[1][1]
    ):
        yield CatenaPair(
            *phrases, count, total / count, "minimal" if minimal else "composed", shifted
        )


def non_literal_catenae(run: Run, least_count: int = 2) -> list[CatenaPair]:
    """Expressions that word links miss, best first; `confidence` is their score.

    Such a pair goes together regularly, while elsewhere one of its words is translated otherwise.
    """
    grouped: defaultdict[tuple[tuple[str, ...], ...], dict[object, Occurrence]] = defaultdict(dict)
    alone: Counter[tuple[int, tuple[str, ...]]] = Counter()
    for one in occurrences(run):
        key = tuple(tuple(sorted(w.lemma for w in side if w.is_content)) for side in one[:2])
        if all(key) and 1 < max(map(len, key)) <= _MOST_CONTENT and _is_tight(one):
            grouped[key].setdefault(one.place, one)  # the smallest of those with these words
    for key, places in grouped.items():
        alone.update(dict.fromkeys(enumerate(key), len(places)))
    counts = lexicon.lexicon(run, lemmas=True)
    totals: Counter[tuple[int, str]] = Counter()
    for words, count in counts.items():
        totals.update(dict.fromkeys(enumerate(words), count))
    scored = []
    for key, places in grouped.items():
        seen = list(places.values())
        if (count := len(seen)) < least_count or _is_copied(seen[0]):
            continue
        regularity = count / (min(alone[side] for side in enumerate(key) if len(side[1]) > 1) + 2)
        literal = min(
            _literalness(side, word, key[1 - side], count, counts, totals)
            for side in (0, 1)
            for word in key[side]
        )
        if len(key[0]) != len(key[1]):
            literal = min(literal, 0.1)
        score = regularity * max(1 - 4 * literal, 0) * sum(one.confidence for one in seen) / count
        scored.append(_pair(seen, shifts.construction(seen[0].source, seen[0].target), score))
    return sorted(
        (pair for pair in scored if pair.confidence > 0), key=lambda pair: -pair.confidence
    )


def _is_tight(one: Occurrence) -> bool:
    """Minimal, or two content words a side and nothing that could be left out."""
    bound = ("case", "expl", "fixed", "mark")
    sides = [[w.is_content for w in side if not w.relation.startswith(bound)] for side in one[:2]]
    return one.minimal or all(side == [True, True] for side in sides)


def _is_copied(one: Occurrence) -> bool:
    """A name, or words that were left untranslated."""
    source, target = ([word for word in side if word.is_content] for side in one[:2])
    names = len(source) == len(target) and all(w.upos == "PROPN" for w in source + target)
    return names or any(
        {fold(w.form) for w in own} <= {fold(w.form) for w in other}
        for own, other in ((source, target), (target, source))
    )


def _literalness(
    side: int,
    word: str,
    others: Sequence[str],
    inside: int,
    counts: Counter[tuple[str, str]],
    totals: Counter[tuple[int, str]],
) -> float:
    """The share of the word's links outside the expression that go to the same words."""
    together = max(counts[(other, word) if side else (word, other)] for other in others)
    return (max(together - inside, 0) + 0.5) / (max(totals[side, word] - inside, 0) + 1)


def export_catenae(run: Run, folder: str | Path, *, force: bool = False) -> tuple[int, int]:
    """Sanguinetti's two sets: `train.src` and `train.tgt` to append to the training text, and the
    contiguous pairs of up to seven tokens as a Moses `phrase-table`. Returns their sizes."""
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
    """Found anew, up to the size of the training set's."""
    trees, limits = _found(view, run)[0], run.config.agents["catena"].settings.model_dump()
    floors, most = (limits["least_confidence"], limits["least_composed"]), 2 * limits["composed"]
    groups = aligned_catenae(view.text, trees, view[topics.LINKS], _TRAINING_SIZE, most, floors)
    return Pairs.of(view.text, groups)


# With this module's name before them, the short names say as much.
pairs, non_literal, export = catena_pairs, non_literal_catenae, export_catenae
