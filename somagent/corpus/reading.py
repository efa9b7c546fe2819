"""Files, or pairs from Python, as a stream of tokenised shards."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np

from somagent.corpus.formats import conllu, triple_bar, tsv
from somagent.corpus.lines import STDIN, name_of, read_lines
from somagent.corpus.text import MAX_TOKENS, Bitext, Side
from somagent.corpus.tokenise import tokenise
from somagent.corpus.trees import Parse, Trees
from somagent.errors import InputError

Segment = str | conllu.Sentence
_SHARD_AREA = 200_000_000  # characters × characters: long pairs make short shards
_SNIFFED = 50  # lines that decide a file's separator


class Shard(NamedTuple):
    text: Bitext
    trees: Parse | None  # given with the text


@dataclass
class Reader:
    """`skip_bad` turns a line that cannot be read into an empty pair, noted in `skipped`."""

    tokenized: bool = False
    skip_bad: bool = False
    encoding: str = "utf-8-sig"
    skipped: list[int] = field(default_factory=list)  # line numbers
    _places: tuple[str, str] = ("source of pair", "target of pair")

    def pairs(self, corpus: Path, target: Path | None = None) -> Iterator[tuple[Segment, Segment]]:
        """The pairs of one file that holds both sides, or of two parallel files."""
        paths = (corpus, target or corpus)
        units = ["sentence" if is_conllu(path) else "line" for path in paths]
        self._places = f"{name_of(paths[0])}, {units[0]}", f"{name_of(paths[1])}, {units[1]}"
        if target is None and is_conllu(corpus):
            raise InputError(f"{corpus} holds one language. Give the target's CoNLL-U after it.")
        if target is not None and str(corpus) == str(target) == STDIN:
            raise InputError("Only one of two files can be standard input.")
        return self._one_file(corpus) if target is None else self._two_files(paths, units)

    def _one_file(self, path: Path) -> Iterator[tuple[str, str]]:
        lines = read_lines(path, self.encoding)
        head = list(islice(lines, _SNIFFED))
        bars, tabs = (sum(f.SEPARATOR in line for line in head) for f in (triple_bar, tsv))
        if not bars and not tabs and any(map(str.strip, head)):
            raise InputError(
                f"{name_of(path)}, line 1: neither '|||' nor a tab separates source from target. "
                "If the file holds one language, give the other language's file after it."
            )
        split = tsv.split if tabs > 2 * bars else triple_bar.split
        for number, line in enumerate(chain(head, lines), 1):
            try:
                yield split(line) if line.strip() else ("", "")
            except ValueError as error:
                lone_cr = " (a lone carriage return does not end a line)" * ("\r" in line)
                self._refuse(self._places[0], number, f"{error}{lone_cr}")
                yield "", ""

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

    def shards(self, pairs: Iterable[tuple[Segment, Segment]], size: int) -> Iterator[Shard]:
        sources: list[Segment] = []
        targets: list[Segment] = []
        first, area = 0, 0
        for source, target in pairs:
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
            lengths = np.diff(side.starts)
            if (overlong := np.flatnonzero(lengths > MAX_TOKENS)).size:
                for pair in overlong.tolist():
                    cause = f"{lengths[pair]:,} tokens, over the limit of {MAX_TOKENS:,} a side"
                    self._refuse(place, first + pair + 1, cause)
                    sources[pair], targets[pair] = type(sources[pair])(), type(targets[pair])()
                return self._shard(sources, targets, first)
        ids = tuple(s.id for s in sources if isinstance(s, conllu.Sentence))
        trees = Parse(source_trees, target_trees) if source_trees or target_trees else None
        return Shard(Bitext(source, target, first, ids if any(ids) else ()), trees)

    def _side(self, segments: Sequence[Segment]) -> tuple[Side, Trees | None]:
        if isinstance(segments[0], conllu.Sentence):
            return conllu.to_columns(cast(Sequence[conllu.Sentence], segments))
        return tokenise(cast(Sequence[str], segments), tokenized=self.tokenized), None


def is_conllu(path: Path) -> bool:
    return not {".conllu", ".conll"}.isdisjoint(map(str.lower, path.suffixes))
