"""`somagent filter`: the pairs that are translations, without those that are not."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from somagent import output
from somagent.blackboard import topics
from somagent.corpus.columns import Flags, Floats, Ints, Keys
from somagent.corpus.formats import xml
from somagent.corpus.lines import UTF_8, opened
from somagent.corpus.segments import Marked, breaks_in, spaced
from somagent.corpus.sources import Source
from somagent.corpus.text import Bitext, Side
from somagent.errors import ConfigError
from somagent.jobs.review import mismatches, relatedness, report
from somagent.jobs.review.classifiers import Features, shipped
from somagent.jobs.review.encoding import OptionalEncoder
from somagent.jobs.review.material import Material, gather, ignored_kinds
from somagent.jobs.review.words import pair_keys
from somagent.methods.contextual.sentence_similarity import similarities
from somagent.runs.run import Run
from somagent.society.aligning import Corpus
from somagent.society.options import Options, PathLike

REASONS = (*mismatches.KINDS, *relatedness.FAULTS, "duplicate")  # Each of these can be ignored.
REJECTS_HEADER = ("file", "id", "reason", "detail", "score", "source", "target")
THRESHOLD = 0.3  # It is below a half, so that a pair stays where the evidence is about even.
MOST_ASKED = 2000
# A large corpus has better statistics, and the encoder could read only a sliver of it.
_LARGE_CORPUS, _MOST_ASKED_IF_LARGE = 100_000, 250
_SURE = 0.95  # A pair that is kept with a lower probability is marked as unsure.


class ScoredPair(NamedTuple):
    """A sentence pair with its verdict."""

    source: str
    target: str
    score: float  # the probability that it is a translation; zero if it is empty or has a mismatch
    fault: str | None  # `empty` or one of `REASONS`; None if the pair is kept
    detail: str  # what differs, or which pair a duplicate repeats
    unsure: bool  # whether it is kept only because too little speaks against it
    file: str
    id: str


class _Reason(NamedTuple):
    fault: str
    detail: str = ""


class _Inspected(NamedTuple):
    """What is known of some pairs before the encoder is asked."""

    reasons: dict[int, _Reason]  # the faults that pairs show by themselves
    is_copy: Flags
    keys: Keys  # Duplicates have the same key.
    features: Features


@dataclass(frozen=True)
class Filtered:
    """The pairs of a run, in order, each with its verdict."""

    run: Run
    threshold: float
    asked: int  # the number of pairs that the encoder was asked about
    _scores: Floats
    _unsure: Flags
    _reasons: dict[int, _Reason]  # by the number of a dropped pair
    _corpus_name: str

    def __iter__(self) -> Iterator[ScoredPair]:
        for text, pair, number, sides in self._pairs():
            fault, detail = self._reasons.get(number, (None, ""))
            place = report.place_of(text, pair, self._corpus_name)
            score, unsure = float(self._scores[number]), bool(self._unsure[number])
            yield ScoredPair(*sides, score, fault, detail, unsure, *place)

    def kept(self) -> Iterator[tuple[str, str]]:
        """Give the pairs that pass."""
        return (sides for _, _, number, sides in self._pairs() if number not in self._reasons)

    def _pairs(self) -> Iterator[tuple[Bitext, int, int, tuple[str, str]]]:
        """Give each pair's shard, its place there, its number from 0, and its two texts."""
        for first, view in zip(self.run.summary.shard_starts, self.run.views(), strict=False):
            text = view.text
            sources, targets = map(_texts, text.sides)
            if text.ids:
                sources = list(map(Marked, sources, text.ids, strict=True))
            for pair, sides in enumerate(zip(sources, targets, strict=True)):
                yield text, pair, first + pair, sides

    @property
    def summary(self) -> str:
        """The numbers of pairs that were kept and dropped, in words."""
        faults = Counter(reason.fault for reason in self._reasons.values())
        dropped = ", ".join(f"{count:,} {fault}" for fault, count in faults.most_common())
        told = f"Kept {len(self.run) - faults.total():,} of {len(self.run):,} pairs."
        if unsure := int(self._unsure.sum()):
            told += f" For {unsure:,} of those, it is unsure whether they are translations."
        told += f" Dropped: {dropped or 'none'}."
        return f"{told} The encoder read {self.asked:,} pairs." if self.asked else told

    def rejects(self, path: PathLike) -> Iterable[bytes]:
        """Return the dropped pairs with their reasons, in the format of the path's suffix."""
        rows = (
            (p.file, p.id, p.fault, p.detail, round(p.score, 4), str(p.source), p.target)
            for p in self
            if p.fault
        )
        return report.content(Path(path), REJECTS_HEADER, rows, "Dropped pairs", self.summary)

    def write_rejects(self, path: PathLike, *, force: bool = False) -> None:
        """Write the dropped pairs with their reasons as TSV, xlsx or HTML, by the file's suffix."""
        output.write_files([Path(path)], [self.rejects(path)], force=force, inputs=self.run.inputs)

    def memory(self, path: PathLike, encoding: str = UTF_8) -> bytes | None:
        """Return the TMX file that was filtered, less the dropped units, or None if it is no TMX.

        Tags, properties and other languages stay.
        """
        with opened(Path(path)) as file:
            if (source := Source(Path(path), file, encoding, skip_bad=True)).xml_format != "tmx":
                return None
            units = [unit.element for unit in source.xml_units(keep=True)]
        body = units[0].getparent()
        for unit, number in zip(units, range(len(self.run)), strict=True):
            if number in self._reasons:
                unit.getparent().remove(unit)
        return xml.to_bytes(body)


def filter_pairs(
    corpus: Corpus,
    target: PathLike | None = None,
    *,
    threshold: float | None = None,
    ignore: Collection[str] = (),
    most_asked: int | None = None,
    **options: Any,
) -> Filtered:
    """Judge every pair of a corpus, so that those which are no translations can be dropped.

    A pair needs the probability `threshold`, by default 0.3, and no fault but those to `ignore`.
    The encoder is asked about the doubtful pairs, and at most about `most_asked`: by default 2,000,
    or 250 of more than 100,000.
    """
    threshold = THRESHOLD if threshold is None else float(threshold)
    if not 0 <= threshold <= 1:
        raise ConfigError(f"A threshold is a probability, from 0 to 1; {threshold} is not.")
    ignored, notify = ignored_kinds(ignore, REASONS), Options(**options).notify
    material = gather(corpus, target, options)
    run, name = material.run, report.name_of_corpus(material.run, corpus)
    if not len(run):
        return Filtered(run, threshold, 0, np.zeros(0), np.zeros(0, np.bool_), {}, name)
    for notice in mismatches.unchecked(material.languages):
        notify(notice)

    reasons, is_copy, keys, features = _inspect(material, ignored)
    passes = _all_but(reasons, len(run))
    if most_asked is None:
        most_asked = MOST_ASKED if len(run) <= _LARGE_CORPUS else _MOST_ASKED_IF_LARGE
    chances, asked = relatedness.probabilities(
        features,
        passes,
        shipped("filter"),
        _encoder(material, notify),
        max(most_asked, 0),
    )
    chances[:, 1:] *= [fault not in ignored for fault in relatedness.FAULTS]
    scores = 1 - chances[:, 1:].sum(axis=1)
    for number in np.flatnonzero(scores < threshold).tolist():
        # Sides that have nothing to do with each other differ in their numbers too.
        if number not in reasons or reasons[number].fault in mismatches.OF_DETAIL:
            reasons[number] = _Reason(relatedness.FAULTS[chances[number, 1:].argmax()])
    if "duplicate" not in ignored:
        reasons |= _duplicates(keys, np.flatnonzero(_all_but(reasons, len(run))))
    is_by_length = ~asked & ~relatedness.has_evidence(features)
    unsure = _all_but(reasons, len(run)) & ((scores < _SURE) | is_copy | is_by_length)
    return Filtered(run, threshold, int(asked.sum()), scores * passes, unsure, reasons, name)


def _all_but(numbers: Collection[int], size: int) -> Flags:
    flags = np.ones(size, np.bool_)
    flags[list(numbers)] = False
    return flags


def _inspect(material: Material, ignored: set[str]) -> _Inspected:
    """Inspect all the shards, on all cores."""
    run, describe = material.run, relatedness.describer(material.run, material.memories)

    def inspect(shard: int) -> _Inspected:
        view, first = run.board.view(shard), run.summary.shard_starts[shard]
        text = view.text
        empty = np.flatnonzero(~mismatches.has_both_sides(text)).tolist()
        reasons = {first + pair: _Reason("empty") for pair in empty}
        for pair, found in mismatches.mismatches(text, material.languages, plain_only=True).items():
            if heeded := [mismatch for mismatch in found if mismatch.kind not in ignored]:
                reasons[first + pair] = _Reason(heeded[0].kind, heeded[0].detail)
        features = describe(text, view[topics.LINKS].links)
        return _Inspected(reasons, mismatches.is_copy(text), pair_keys(text), features)

    with material.workers() as workers:
        shards = list(workers.map("filtering", inspect, range(len(run.board.shards))))
    return _Inspected(
        {number: reason for shard in shards for number, reason in shard.reasons.items()},
        np.concatenate([shard.is_copy for shard in shards]),
        np.concatenate([shard.keys for shard in shards]),
        Features.join([shard.features for shard in shards]),
    )


def _duplicates(keys: Keys, kept: Ints) -> dict[int, _Reason]:
    """Find the pairs among the `kept` that repeat an earlier one of them."""
    _, firsts, groups = np.unique(keys[kept], return_index=True, return_inverse=True)
    originals = kept[firsts[groups]]
    repeats = originals != kept
    return {
        number: _Reason("duplicate", f"of pair {original + 1}")
        for number, original in zip(
            kept[repeats].tolist(), originals[repeats].tolist(), strict=True
        )
    }


def _encoder(material: Material, notify: Callable[[str], None]) -> relatedness.Similarity:
    """Return a function that asks the encoder about pairs, or says why it cannot."""
    encode = OptionalEncoder(material, notify, "pairs")

    def similarity(pairs: Ints) -> dict[str, Floats] | None:
        encoded = encode(relatedness.sentences_of(material.run, pairs))
        return similarities(encoded[::2], encoded[1::2]) if encoded else None

    return similarity


def _texts(side: Side) -> Sequence[str]:
    """Return the segments without their tags, with a space where a tag parted two words."""
    if not (markup := side.markup):
        return side.text
    return [spaced(text, breaks_in(text, markup.tags(n))) for n, text in enumerate(side.text)]
