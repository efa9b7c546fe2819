"""Files, or pairs from Python, as a stream of tokenised shards."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from io import BufferedReader
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np

from somagent.corpus.formats import conllu
from somagent.corpus.languages import Languages, is_code
from somagent.corpus.lines import MAX_LINE, STDIN, UTF_8, name_of, opened, read_lines
from somagent.corpus.segments import Choice, Marked, Unit
from somagent.corpus.sources import Lines, Source, holds_both_sides
from somagent.corpus.text import MAX_TOKENS, Bitext, Side
from somagent.corpus.tokenise import tokenise, tokenise_marked
from somagent.corpus.trees import Parse, Trees
from somagent.errors import InputError

Segment = str | conllu.Sentence
_SHARD_AREA = 200_000_000  # characters × characters: long pairs make short shards


class Shard(NamedTuple):
    text: Bitext
    trees: Parse | None  # given with the text


@dataclass
class Reader:
    """`skip_bad` turns a line that cannot be read into an empty pair, noted in `skipped`."""

    tokenized: bool = False
    skip_bad: bool = False
    encoding: str = UTF_8
    languages: Languages = (None, None)  # those wanted; once a pair is read, with the file's own
    columns: Sequence[str] = ()  # of a table
    sheet: str | None = None
    live: bool = False
    skipped: list[int] = field(default_factory=list)  # line numbers
    _places: tuple[str, str] = ("source of pair", "target of pair")

    @property
    def unit(self) -> str:
        """What the user would call a pair: a line, a sentence, a unit or a pair."""
        return self._places[0].rpartition(" ")[2]

    def pairs(self, corpus: Path, target: Path | None = None) -> Iterator[tuple[Segment, Segment]]:
        """The pairs of one file that holds both sides, or of two parallel files."""
        paths = (corpus, target or corpus)
        units = ["sentence" if is_conllu(path) else "line" for path in paths]
        self._places = f"{name_of(paths[0])}, {units[0]}", f"{name_of(paths[1])}, {units[1]}"
        if target is None and is_conllu(corpus):
            raise InputError(f"{corpus} holds one language. Give the target's CoNLL-U after it.")
        if target is not None and str(corpus) == str(target) == STDIN:
            raise InputError("Only one of two files can be standard input.")
        if target is not None and (both := next(filter(holds_both_sides, paths), None)):
            raise InputError(f"{both} holds both sides, so give no second file with it.")
        return self._one_file(corpus) if target is None else self._two_files(paths, units)

    def _one_file(self, path: Path) -> Iterator[tuple[str, str]]:
        with opened(path) as file:
            content = self.source(path, file).content()
            if not isinstance(content, Lines):
                self._places = (f"{name_of(path)}, unit",) * 2
                yield from self.choose(content, path).pairs()
                return
            for number, line in enumerate(content.lines, 1):
                try:
                    yield content.split(line) if line.strip() else ("", "")
                except ValueError as error:
                    lone_cr = " (a lone carriage return does not end a line)" * ("\r" in line)
                    self._refuse(self._places[0], number, f"{error}{lone_cr}")
                    yield "", ""

    def source(self, path: Path, file: BufferedReader) -> Source:
        return Source(path, file, self.encoding, self.columns, self.sheet, self.live)

    def choose(self, units: Iterator[Unit], path: Path) -> Choice:
        choice = Choice(units, self.languages, name_of(path))
        source, target = (code if is_code(code) else None for code in choice.codes)
        self.languages = source, target
        return choice

    def _two_files(
        self, paths: tuple[Path, Path], units: list[str]
    ) -> Iterator[tuple[Segment, Segment]]:
        readers: list[Iterator[Segment]] = [
            conllu.read(p, self.encoding, skipped=self.skipped if self.skip_bad else None)
            if is_conllu(p)
            else read_lines(p, self.encoding)
            for p in paths
        ]
        both = zip_longest(*readers)
        for number, (source, target) in enumerate(both):
            if source is None or target is None:
                longer = number + 1 + sum(1 for _ in both)
                counts = (number, longer) if source is None else (longer, number)
                raise InputError(
                    f"{name_of(paths[0])} has {counts[0]} {units[0]}s but {name_of(paths[1])} has "
                    f"{counts[1]} {units[1]}s. Parallel files must be equally long."
                )
            yield source, target

    def _refuse(self, place: str, number: int, cause: str) -> None:
        if not self.skip_bad:
            raise InputError(
                f"{place} {number}: {cause}. Correct it, or give --skip-bad to leave it unaligned."
            )
        self.skipped.append(number)

    def shards(
        self, pairs: Iterable[tuple[Segment, Segment]], size: int, first: int = 0
    ) -> Iterator[Shard]:
        sources: list[Segment] = []
        targets: list[Segment] = []
        area = 0
        for source, target in pairs:
            if len(source) > MAX_LINE or len(target) > MAX_LINE:
                cause = f"over the limit of {MAX_LINE:,} characters a side"
                self._refuse(self._places[0], first + len(sources) + 1, cause)
                source, target = _emptied(source), _emptied(target)
            sources.append(source)
            targets.append(target)
            area += len(source) * len(target)
            if len(sources) == size or area > _SHARD_AREA:
                yield self._shard(sources, targets, first)
                first, sources, targets, area = first + len(sources), [], [], 0
        if sources:
            yield self._shard(sources, targets, first)

    def _shard(self, sources: list[Segment], targets: list[Segment], first: int) -> Shard:
        (source, source_trees), (target, target_trees) = self._side(sources), self._side(targets)
        for place, side in zip(self._places, (source, target), strict=True):
            lengths = side.lengths
            if (overlong := np.flatnonzero(lengths > MAX_TOKENS)).size:
                for pair in overlong.tolist():
                    cause = f"{lengths[pair]:,} tokens, over the limit of {MAX_TOKENS:,} a side"
                    self._refuse(place, first + pair + 1, cause)
                    sources[pair], targets[pair] = _emptied(sources[pair]), _emptied(targets[pair])
                return self._shard(sources, targets, first)
        ids = tuple(getattr(segment, "id", "") for segment in sources)
        trees = Parse(source_trees, target_trees) if source_trees or target_trees else None
        return Shard(Bitext(source, target, first, ids if any(ids) else ()), trees)

    def _side(self, segments: Sequence[Segment]) -> tuple[Side, Trees | None]:
        if isinstance(segments[0], conllu.Sentence):
            return conllu.to_columns(cast(Sequence[conllu.Sentence], segments))
        if not isinstance(segments[0], Marked):
            return tokenise(cast(Sequence[str], segments), tokenized=self.tokenized), None
        return tokenise_marked(cast(Sequence[Marked], segments), tokenized=self.tokenized), None


def _emptied(segment: Segment) -> Segment:
    return "" if type(segment) is str else type(segment)(id=getattr(segment, "id", ""))  # type: ignore[call-overload]


def is_conllu(path: Path) -> bool:
    return not {".conllu", ".conll"}.isdisjoint(map(str.lower, path.suffixes))
