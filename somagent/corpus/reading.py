"""Files, or pairs from Python, as a stream of tokenised shards."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from io import BufferedReader
from itertools import chain, zip_longest
from pathlib import Path
from typing import cast

from somagent.corpus import segmentation
from somagent.corpus.file_sets import BilingualFile, are_many, bilingual_files
from somagent.corpus.formats import conllu
from somagent.corpus.identification import LanguageSample, check_direction, language_notices
from somagent.corpus.language_choice import LanguageChoice, OtherLanguagesError
from somagent.corpus.languages import Languages, is_code, language_pair
from somagent.corpus.lines import MAX_LINE, STDIN, UNREADABLE, UTF_8, name_of, opened, read_lines
from somagent.corpus.segments import Marked, Unit
from somagent.corpus.shards import Batch, PendingShards, Shard, ShardNotes, emptied
from somagent.corpus.shards import Segment as Segment
from somagent.corpus.sources import Lines, Source
from somagent.corpus.text import MAX_TOKENS
from somagent.errors import InputError

_SHARD_AREA = 200_000_000  # characters × characters: long pairs make short shards
_LISTED_FILES = 3  # in a notice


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
    skipped: list[int] = field(
        default_factory=list
    )  # line numbers; among several files, those of pairs
    resources: dict[str, str] = field(default_factory=dict)  # the segmenter, once it has been used
    from_conllu: tuple[bool, bool] = (False, False)  # by side, once a shard has been read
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

    def pairs(self, *paths: Path) -> Iterator[tuple[Segment, Segment]]:
        """The pairs of two parallel files, or of any files and folders that hold both sides."""
        if sum(str(path) == STDIN for path in paths) > 1:
            raise InputError("Only one of two files can be standard input.")
        if are_many(paths, self.encoding):
            return self.pairs_of_many(paths)
        first, second = (f"{name_of(path)}, {_unit_of(path)}" for path in (paths[0], paths[-1]))
        self._places = first, second
        if len(paths) == 2:
            return self._two_files((paths[0], paths[1]))
        if is_conllu(paths[0]):
            raise InputError(f"{paths[0]} holds one language. Give the target's CoNLL-U after it.")
        return self._one_file(paths[0])

    def pairs_of_many(self, paths: Sequence[Path]) -> Iterator[tuple[Marked, Marked]]:
        """The pairs of bilingual files and folders, in one pair of languages. Each segment names
        its file, and has its line for an id if the file gives it none."""
        wanted, done = self.languages, 0
        passed_over: list[str] = []
        for file in bilingual_files(paths, wanted, self.encoding):
            try:
                for pair in self._named_pairs(file.path, done):
                    done += 1
                    yield pair
            except OtherLanguagesError as error:
                if not (file.in_folder and wanted[1]):
                    raise self._mixed_languages(error, file, done) from None
                passed_over.append(str(file.path))
        if passed_over and not done:
            raise InputError(f"No file in {paths[0]} has the languages given. Check the codes.")
        if passed_over:
            more = ", …" if len(passed_over) > _LISTED_FILES else ""
            names = ", ".join(passed_over[:_LISTED_FILES])
            self._file_notices.append(
                f"Left out {len(passed_over):,} files in other languages: {names}{more}."
            )

    def _named_pairs(self, path: Path, first: int) -> Iterator[tuple[Marked, Marked]]:
        """The pairs of one of several files, after `first` pairs of the others."""
        reader, name = replace(self, skipped=[]), name_of(path)
        for number, pair in enumerate(reader.pairs(path), 1):
            self.languages = reader.languages
            if reader.skipped:
                self.skipped.append(first + number)
                reader.skipped.clear()
            source, target = (_in_file(cast(str, side), name, number) for side in pair)
            yield source, target

    def _mixed_languages(self, error: InputError, file: BilingualFile, done: int) -> InputError:
        if not done:
            return error
        languages = "-".join(filter(None, self.languages))
        advice = "Choose one with --tgt-lang" if file.in_folder else "Leave it out"
        return InputError(
            f"{file.path} is in another language than the files before it ({languages}). {advice}."
        )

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
        """Shards of up to `size` pairs, which are numbered from `first`."""
        for batch in self._batches(pairs, size, first):
            shard, notes = batch.shard()
            self.take_notes(notes)
            yield shard

    def pending_shards(
        self, pairs: Iterable[tuple[Segment, Segment]], size: int, first: int = 0
    ) -> PendingShards:
        """The same shards, for workers to tokenise."""
        makers = (batch.shard for batch in self._batches(pairs, size, first))
        return PendingShards(makers, self.take_notes)

    def take_notes(self, notes: ShardNotes) -> None:
        """Learn of the next shard. Overlong pairs, and text the wrong way round, are refused."""
        for segment, side, pair, tokens in notes.overlong:
            cause = f"{tokens:,} tokens, over the limit of {MAX_TOKENS:,} a side"
            self._refuse(_place_of(segment, self._places[side]), pair, cause)
        if notes.is_segmented:
            self.resources |= segmentation.signature()
        self.from_conllu = notes.from_conllu
        self._sample.add(*notes.sample)
        if any(self.languages) or any(self.model_languages):
            check_direction(self.identified, language_pair(*self.languages), self.model_languages)

    def _batches(
        self, pairs: Iterable[tuple[Segment, Segment]], size: int, first: int
    ) -> Iterator[Batch]:
        sources: list[Segment] = []
        targets: list[Segment] = []
        area = 0
        for source, target in pairs:
            if len(source) > MAX_LINE or len(target) > MAX_LINE:
                cause = f"over the limit of {MAX_LINE:,} characters a side"
                self._refuse(_place_of(source, self._places[0]), first + len(sources) + 1, cause)
                source, target = emptied(source), emptied(target)
            sources.append(source)
            targets.append(target)
            area += len(source) * len(target)
            if len(sources) == size or area > _SHARD_AREA:
                yield Batch(sources, targets, first, self.tokenized, self.segment_words)
                first, sources, targets, area = first + len(sources), [], [], 0
        if sources:
            yield Batch(sources, targets, first, self.tokenized, self.segment_words)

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
                source, target = emptied(source), emptied(target)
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


def _in_file(text: str, file: str, number: int) -> Marked:
    """The segment with its file's name, and with its number there if it has no id."""
    segment = text if isinstance(text, Marked) else Marked(text)
    segment.id, segment.file = segment.id or str(number), file
    return segment


def _place_of(segment: Segment, usual: str) -> str:
    """How a message about a segment begins. The number of its pair in the corpus follows."""
    if isinstance(segment, Marked) and segment.file:
        return f"{segment.file}, id {segment.id}, which is pair"
    return usual
