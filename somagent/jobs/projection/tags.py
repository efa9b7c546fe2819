"""The inline tags of TMX and XLIFF files, placed in translations that lack them."""

import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path
from typing import Any, Literal, NamedTuple

from somagent.corpus.code import TAG_KINDS, find_code
from somagent.corpus.formats import inline, inline_writing, xliff, xml_editing
from somagent.corpus.formats.inline import Code, EndId, XmlUnit
from somagent.corpus.formats.xml import Element
from somagent.corpus.language_choice import LanguageChoice
from somagent.corpus.lines import UTF_8, opened
from somagent.corpus.reading import Reader
from somagent.corpus.segments import Marked
from somagent.corpus.sources import Source
from somagent.errors import InputError
from somagent.jobs.projection.linked_pairs import LinkedShard, linked_pairs
from somagent.jobs.projection.offsets import place_codes
from somagent.jobs.projection.seams import divided
from somagent.runs.run import Run
from somagent.society.aligning import align_with
from somagent.society.options import Options, PathLike, files_in, paths_of

Problem = Literal["untranslated", "locked", "incomplete", "empty"]


class Remark(NamedTuple):
    """A segment that a person should look at.

    Its tags were not placed because it is `untranslated` or `locked`, or because it has some of
    them and is `incomplete`. Or a pair of them was placed `empty`, for lack of a counterpart.
    """

    file: str
    id: str
    problem: Problem


@dataclass(frozen=True)
class Tagged:
    """A TMX or XLIFF file with its tags placed."""

    path: Path
    content: bytes
    segments: int  # So many segments were given tags.
    tags: int
    left: int  # So many were left alone, because their target had tags already.
    remarks: list[Remark]
    run: Run  # Files in the same two languages share one.

    @property
    def untranslated(self) -> int:
        """The number of segments that have tags and no target."""
        return sum(remark.problem == "untranslated" for remark in self.remarks)


class _Content(NamedTuple):
    """One side of a segment."""

    holder: Element | None = None
    text: str = ""
    codes: Sequence[Code] = ()

    @property
    def ends(self) -> set[EndId]:
        return _ends_of(self.codes)


@dataclass
class _Segment:
    file: str
    id: str
    unit: Element
    source: _Content
    target: _Content
    missing: list[Code] = field(default_factory=list)  # the source's codes that are to be placed

    def for_aligning(self) -> tuple[Marked, Marked]:
        """Return the two texts, marked where their tokens must be divided."""
        source, target = (
            Marked(side.text, self.id, (code.tag for code in side.codes))
            for side in (self.source, self.target)
        )
        if self.missing:
            source, target = divided(source, target, [code.tag for code in self.missing])
        source.file = self.file
        return source, target


class _File:
    """A file whose segments have been read, and in which it is settled what to place."""

    def __init__(self, path: Path, options: Options, *, replace_tags: bool) -> None:
        self._path, self._encoding, self._replaces = path, options.encoding, replace_tags
        reader = options.reader(options.opened_model())
        with opened(path) as file:
            self._content = file.read()
        source = reader.source(path, io.BufferedReader(io.BytesIO(self._content)))
        if not source.xml_format:
            raise InputError(f"{source.name} is not TMX or XLIFF. After IOB, give the translation.")
        self._name, self._is_xliff = source.name, source.xml_format == "xliff"
        units = list(source.xml_units(keep=True))
        choice = reader.choose(iter([found.unit for found in units]), path)
        self.languages = reader.languages
        self.segments = list(self._read_segments(units, choice))
        self._left, self._remarks = 0, list[Remark]()
        for unit, segments in groupby(self.segments, lambda segment: segment.unit):
            self._plan(unit, list(segments))

    def tagged(self, run: Run, pairs: Iterator[tuple[LinkedShard, int]]) -> Tagged:
        """Place the tags. This takes one of the run's `pairs` for each segment."""
        replacements, tags = {}, 0
        for segment, (shard, pair) in zip(self.segments, pairs, strict=False):
            if not segment.missing:
                continue
            placed = place_codes(shard, pair, segment.missing)
            if any(map(_was_emptied, segment.missing, placed, strict=True)):
                self._remark(segment, "empty")
            holder, text, _ = segment.target
            codes = _with_codes_of(segment.target, placed)
            replacements[holder] = inline_writing.put_together(holder, text, codes)
            tags += len(placed)
        content = xml_editing.replace_contents(
            self._content, replacements, self._name, self._encoding
        )
        return Tagged(self._path, content, len(replacements), tags, self._left, self._remarks, run)

    def _read_segments(self, units: list[XmlUnit], choice: LanguageChoice) -> Iterator[_Segment]:
        for (unit, holders, element), texts in zip(units, choice.pairs(), strict=True):
            places = choice.places(unit)
            if self._is_xliff and places[1] == 0:
                raise InputError(
                    f"{self._name}, line {unit.line}: tags would be written into the source. "
                    "Swap --src-lang and --tgt-lang, or leave them out."
                )
            chosen = (
                holders[place] if place is not None and (text or text.tags) else None
                for place, text in zip(places, texts, strict=True)
            )
            # HTML that is quoted inside other tags, and that the translation has too, is text.
            is_quoted = bool(texts[0].tags) and _has_html(texts[1])
            source, target = (self._read_side(holder, html=not is_quoted) for holder in chosen)
            yield _Segment(self._name, texts[0].id, element, source, target)

    def _read_side(self, holder: Element | None, *, html: bool) -> _Content:
        if holder is None:
            return _Content()
        return _Content(holder, *inline.take_apart(holder, self._name, html=html))

    def _plan(self, unit: Element, segments: list[_Segment]) -> None:
        """Settle which codes each segment of a unit is given. Their ids belong to the unit."""
        moved = self._moved_ends(unit, segments)
        for segment in segments:
            segment.missing = self._missing_codes(segment, moved)
        if len(segments) > 1:
            _drop_lone_halves(segments, moved)

    def _moved_ends(self, unit: Element, segments: list[_Segment]) -> set[EndId]:
        """Find the codes that the unit's target has in another place than their own segment."""
        if not self._is_xliff:
            return set()
        targets = (inline.take_apart(target, self._name)[1] for target in xliff.targets_of(unit))
        ends = _ends_of(code for codes in targets for code in codes if not code.is_text)
        return ends.difference(*(each.source.ends & each.target.ends for each in segments))

    def _missing_codes(self, segment: _Segment, moved: set[EndId]) -> list[Code]:
        in_segment = segment.target.ends
        codes = [code for code in segment.source.codes if code.is_formatting]
        absent = [code for code in codes if code.ends.isdisjoint(in_segment | moved)]
        present = [code for code in codes if code.ends & in_segment and not code.is_marker]
        if not absent and not present:
            return []
        if not segment.target.text.strip():
            if absent and segment.source.text.strip():
                self._remark(segment, "untranslated")
            return []
        if self._is_xliff and xliff.is_locked(segment.target.holder):
            if absent:
                self._remark(segment, "locked")
            return []
        if present and not self._replaces:
            self._left += 1
            if absent:
                self._remark(segment, "incomplete")
            return []
        return sorted([*absent, *present], key=lambda code: code.order)

    def _remark(self, segment: _Segment, problem: Problem) -> None:
        self._remarks.append(Remark(self._name, segment.id, problem))


def project_tags(path: PathLike, *, replace_tags: bool = False, **options: Any) -> Tagged:
    """Give each translation in a TMX or XLIFF file the inline tags of its source.

    One that has some of them is left alone, unless `replace_tags`. Its other tags, such as
    comments, stay. So does every byte outside the targets that are given tags.
    """
    return _project([Path(path)], Options(**options), replace_tags=replace_tags)[0]


def project_files(
    paths: PathLike | Sequence[PathLike], *, replace_tags: bool = False, **options: Any
) -> list[Tagged]:
    """Do as `project_tags` does for several files, or for those in a folder.

    The files of each pair of languages are aligned together.
    """
    chosen = Options(**options)
    return _project(tag_files(paths_of(paths), chosen), chosen, replace_tags=replace_tags)


def tag_files(paths: Sequence[Path], options: Options) -> list[Path]:
    """List the named files, and each folder's TMX and XLIFF files."""
    files = [file for file in files_in(paths, options) if file in paths or holds_tags(file)]
    if not files:
        raise InputError(f"There is no TMX or XLIFF file in {', '.join(map(str, paths))}.")
    return files


def holds_tags(path: Path) -> bool:
    """Whether it is a TMX or XLIFF file. A pipe is not looked at, as it can be read only once."""
    if not path.is_file():
        return False
    with opened(path) as file:
        return bool(Source(path, file, UTF_8).xml_format)


def _project(paths: Sequence[Path], options: Options, *, replace_tags: bool) -> list[Tagged]:
    options = replace(options, model=options.opened_model())
    files = {path: _File(path, options, replace_tags=replace_tags) for path in paths}
    groups: dict[object, list[Path]] = {}
    for path, file in files.items():
        groups.setdefault(file.languages, []).append(path)
    done: dict[Path, Tagged] = {}
    for group in groups.values():
        run = _aligned([files[path] for path in group], group, options)
        pairs = linked_pairs(run.views())
        done |= {path: files[path].tagged(run, pairs) for path in group}
    return [done[path] for path in files]


def _aligned(files: Sequence[_File], paths: Sequence[Path], options: Options) -> Run:
    def read(reader: Reader) -> Iterator[tuple[Marked, Marked]]:
        reader.languages = files[0].languages
        return (segment.for_aligning() for file in files for segment in file.segments)

    return align_with(read, options, paths)


def _has_html(text: str) -> bool:
    return any(code.kind in TAG_KINDS for code in find_code(text))


def _ends_of(codes: Iterable[Code]) -> set[EndId]:
    return {end for code in codes for end in code.ends}


def _drop_lone_halves(segments: Sequence[_Segment], moved: set[EndId]) -> None:
    """Place neither end of a code that spans segments, if its other end cannot be placed."""
    in_source = set[EndId]().union(*(segment.source.ends for segment in segments))
    in_target = moved.union(*(each.target.ends | _ends_of(each.missing) for each in segments))
    widowed = {end._replace(closes=not end.closes) for end in in_source - in_target}
    for segment in segments:
        widowed_here = widowed - segment.target.ends
        segment.missing = [code for code in segment.missing if not code.ends <= widowed_here]


def _with_codes_of(target: _Content, placed: list[Code]) -> list[Code]:
    """Add the codes that only the translation has to those that were placed.

    A code that is placed anew keeps the translation's elements, whose attributes may be translated.
    """
    ends = _ends_of(placed)
    others = [code for code in target.codes if not code.is_formatting or ends.isdisjoint(code.ends)]
    elements = {(code.tag.name, code.tag.kind): code.elements for code in target.codes}
    copied = [code for code in placed if (code.tag.name, code.tag.kind) not in elements]
    reused = [
        code._replace(elements=elements[key])
        for code in placed
        if (key := (code.tag.name, code.tag.kind)) in elements
    ]
    codes = [*reused, *inline_writing.renumbered(copied, [*reused, *others])]
    for code in others:
        codes = inline_writing.fitted(code, codes)
    return codes


def _was_emptied(code: Code, placed: Code) -> bool:
    return code.tag.start < code.tag.end and placed.tag.start == placed.tag.end
