"""Files, or pairs from Python, as a stream of tokenised shards."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from io import BufferedReader
from itertools import chain, zip_longest
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np

from somagent.corpus import segmentation
from somagent.corpus.formats import conllu
from somagent.corpus.identification import LanguageSample, check_direction, language_notices
from somagent.corpus.language_choice import LanguageChoice
from somagent.corpus.languages import Languages, is_code, language_pair
from somagent.corpus.lines import MAX_LINE, STDIN, UNREADABLE, UTF_8, name_of, opened, read_lines
from somagent.corpus.segments import Marked, Unit
from somagent.corpus.sources import Lines, Source, holds_both_sides
from somagent.corpus.text import MAX_TOKENS, Bitext, Side
from somagent.corpus.tokenise import has_segmented_words, tokenise, tokenise_marked
from somagent.corpus.trees import Parse, Trees
from somagent.errors import InputError

Segment = str | conllu.Sentence
_SHARD_AREA = 200_000_000  # characters × characters: long pairs make short shards


class Shard(NamedTuple):
    """Some thousand tokenised pairs, with their trees if the input had any."""

    text: Bitext
    trees: Parse | None


@dataclass
class Reader:
    """Reads one corpus, and keeps what it finds out on the way.

    `skip_bad` turns a line that cannot be read into an empty pair, and notes it in `skipped`.
    """

    tokenized: bool = False
    segment_words: bool = True  # If not, scripts without spaces are cut into characters.
    skip_bad: bool = False
    encoding: str = UTF_8
    languages: Languages = (None, None)  # those wanted; once a pair is read, with the file's own
    columns: Sequence[str] = ()  # of a table
    sheet: str | None = None
    live: bool = False  # the writer waits for answers, so nothing may be read ahead
    model_languages: Languages = (None, None)  # of the saved model that will align the text
    skipped: list[int] = field(default_factory=list)  # line numbers
    resources: dict[str, str] = field(default_factory=dict)  # the segmenter, once it has been used
    # How messages begin that are about a source and about a target; a number follows.
    _places: tuple[str, str] = ("source of pair", "target of pair")
    _sample: LanguageSample = field(default_factory=LanguageSample)
    _file_notices: list[str] = field(default_factory=list)

    @property
    def unit(self) -> str:
        """What the user would call a pair: a line, a sentence, a unit or a pair."""
        return self._places[0].rpartition(" ")[2]

    @property
    def identified(self) -> Languages:
        """The languages that the text read so far plainly looks like."""
        return self._sample.languages()

    def notices(self) -> list[str]:
        """What the user should know about the text that has been read."""
        named = language_pair(*self.languages)
        about_languages = language_notices(self.identified, named, self.model_languages)
        return [*self._file_notices, *about_languages]

    def pairs(self, corpus: Path, target: Path | None = None) -> Iterator[tuple[Segment, Segment]]:
        """The pairs of one file that holds both sides, or of two parallel files."""
        paths = (corpus, target or corpus)
        first, second = (f"{name_of(path)}, {_unit_of(path)}" for path in paths)
        self._places = first, second
        if target is None:
            if is_conllu(corpus):
                raise InputError(
                    f"{corpus} holds one language. Give the target's CoNLL-U after it."
                )
            return self._one_file(corpus)
        if str(corpus) == str(target) == STDIN:
            raise InputError("Only one of two files can be standard input.")
        if bilingual := next(filter(holds_both_sides, paths), None):
            raise InputError(f"{bilingual} holds both sides, so give no second file with it.")
        return self._two_files(paths)

    def source(self, path: Path, file: BufferedReader, *, skip_bad: bool = False) -> Source:
        """An open file under this reader's options. A file that is to be written back must be read
        exactly, so `skip_bad` has to be asked for."""
        return Source(path, file, self.encoding, self.columns, self.sheet, self.live, skip_bad)

    def choose(self, units: Iterator[Unit], path: Path) -> LanguageChoice:
        """Chooses two of the units' languages, which become this reader's `languages`."""
        refuse = partial(self._refuse, f"{name_of(path)}, line")
        choice = LanguageChoice(units, self.languages, name_of(path), refuse, live=self.live)
        source, target = (code if is_code(code) else None for code in choice.codes)
        self.languages = source, target
        return choice

    def shards(
        self, pairs: Iterable[tuple[Segment, Segment]], size: int, first: int = 0
    ) -> Iterator[Shard]:
        """Shards of up to `size` pairs, which are numbered from `first`. Text that is plainly the
        wrong way round is refused."""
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

    def _one_file(self, path: Path) -> Iterator[tuple[str, str]]:
        with opened(path) as file:
            source = self.source(path, file, skip_bad=self.skip_bad)
            content = source.content()
            self._file_notices += source.notices
            if isinstance(content, Lines):
                yield from self._split_lines(content)
            else:
                self._places = (f"{name_of(path)}, unit",) * 2
                yield from self.choose(content, path).pairs()

    def _split_lines(self, content: Lines) -> Iterator[tuple[str, str]]:
        for number, line in enumerate(content.lines, 1):
            try:
                if UNREADABLE in line:
                    raise ValueError("it cannot be read")
                yield content.split(line) if line.strip() else ("", "")
            except ValueError as error:
                hint = " (a lone carriage return does not end a line)" if "\r" in line else ""
                self._refuse(self._places[0], number, f"{error}{hint}")
                yield "", ""

    def _two_files(self, paths: tuple[Path, Path]) -> Iterator[tuple[Segment, Segment]]:
        """Blank lines at the end of the longer file are no pairs."""
        both = zip_longest(*map(self._segments, paths))
        for done, (source, target) in enumerate(both):
            if source is None or target is None:
                longer = 1 if source is None else 0
                blank = [_is_blank(pair[longer]) for pair in chain([(source, target)], both)]
                if all(blank):
                    return
                counts = [done, done]
                counts[longer] += len(blank)
                raise _unequal(paths, counts)
            if self.skip_bad and (_is_unreadable(source) or _is_unreadable(target)):
                self.skipped.append(done + 1)
                source, target = _emptied(source), _emptied(target)
            yield source, target

    def _segments(self, path: Path) -> Iterator[Segment]:
        if is_conllu(path):
            return conllu.read(path, self.encoding, skipped=self.skipped if self.skip_bad else None)
        return read_lines(path, self.encoding, skip_bad=self.skip_bad)

    def _refuse(self, place: str, number: int, cause: str) -> None:
        if not self.skip_bad:
            raise InputError(
                f"{place} {number}: {cause}. Correct it, or give --skip-bad to leave it unaligned."
            )
        self.skipped.append(number)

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
        self._sample.add(source.text, target.text)
        if any(self.languages) or any(self.model_languages):
            check_direction(self.identified, language_pair(*self.languages), self.model_languages)
        ids = tuple(getattr(segment, "id", "") for segment in sources)
        trees = Parse(source_trees, target_trees) if source_trees or target_trees else None
        return Shard(Bitext(source, target, first, ids if any(ids) else ()), trees)

    def _side(self, segments: Sequence[Segment]) -> tuple[Side, Trees | None]:
        if isinstance(segments[0], conllu.Sentence):
            return conllu.to_columns(cast(Sequence[conllu.Sentence], segments))
        options = {"tokenized": self.tokenized, "segment_words": self.segment_words}
        if isinstance(segments[0], Marked):
            side = tokenise_marked(cast(Sequence[Marked], segments), **options)
        else:
            side = tokenise(cast(Sequence[str], segments), **options)
        if self.segment_words and not self.tokenized and has_segmented_words(side):
            self.resources |= segmentation.signature()
        return side, None


def is_conllu(path: Path) -> bool:
    return not {".conllu", ".conll"}.isdisjoint(map(str.lower, path.suffixes))


def _unit_of(path: Path) -> str:
    return "sentence" if is_conllu(path) else "line"


def _unequal(paths: Sequence[Path], counts: Sequence[int]) -> InputError:
    first, second = (
        f"{name_of(path)} has {count} {_unit_of(path)}s"
        for path, count in zip(paths, counts, strict=True)
    )
    return InputError(f"{first} but {second}. Parallel files must be equally long.")


def _is_blank(segment: Segment) -> bool:
    return isinstance(segment, str) and not segment.strip()


def _is_unreadable(segment: Segment) -> bool:
    return isinstance(segment, str) and UNREADABLE in segment


def _emptied(segment: Segment) -> Segment:
    """An empty segment of the same kind and with the same id."""
    if isinstance(segment, conllu.Sentence | Marked):
        return type(segment)(id=segment.id)
    return ""
