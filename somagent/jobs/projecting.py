"""`somagent project`: labelled spans and inline tags, carried from source to target."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from somagent.blackboard import topics
from somagent.blackboard.board import View
from somagent.corpus.formats import inline, iob, xml
from somagent.corpus.formats.inline import Code
from somagent.corpus.formats.iob import Labelled, Span
from somagent.corpus.lines import name_of, opened, read_lines
from somagent.corpus.text import Side
from somagent.errors import InputError
from somagent.jobs.projection import Wanted, affinities, project
from somagent.runs import run_folder
from somagent.runs.run import Run
from somagent.society.aligning import align
from somagent.society.live_run import LiveRun
from somagent.society.options import Options, PathLike


@dataclass(frozen=True)
class Tagged:
    """A TMX or XLIFF file with its tags placed."""

    content: bytes
    segments: int  # that were given tags
    tags: int
    left: int  # segments whose target had some of them already
    untranslated: int  # segments with tags and no target
    run: Run


def project_spans(run: Run, spans: Sequence[Sequence[tuple[int, int, str]]]) -> list[Labelled]:
    """`spans` has each pair's (start, end, label), over the source's `str.split()` tokens. Returns
    the target's fine tokens with their spans. One that has no counterpart is left out."""
    if len(spans) != len(run):
        raise InputError(f"The run has {len(run)} pairs, but there are spans for {len(spans)}.")
    found: list[Labelled] = []
    for (view, pair), own in zip(_pairs(run), spans, strict=True):
        source, target = view.text.sides
        index = source.user_index[source.starts[pair] : source.starts[pair + 1]]
        own = sorted(own, key=lambda span: (span[0], -span[1]))
        wanted: list[Wanted] = []
        for number, (start, end, _) in enumerate(own):
            if not 0 <= start < end <= index.max(initial=-1) + 1:
                raise InputError(f"Pair {len(found) + 1} has no tokens {start}:{end}.")
            parent = next((n for n in reversed(range(number)) if own[n][1] >= end), -1)
            wanted.append(Wanted._make([*np.searchsorted(index, (start, end)).tolist(), parent]))
        places = zip(_project(view, pair, wanted), own, strict=True)
        labelled = (Span(*place, span[2]) for place, span in places if place[0] < place[1])
        found.append(Labelled(target.sentence(pair), sorted(labelled)))
    return found


def project_conll(
    source: PathLike, target: PathLike, **options: Any
) -> tuple[list[Labelled], list[Labelled], Run]:
    """`source` has IOB labels; `target` has a sentence a line, or is such a file too. Returns both
    sides with their spans, and the run."""
    encoding, paths = Options(**options).encoding, (Path(source), Path(target))
    given, lines = list(iob.read(paths[0], encoding)), list(read_lines(paths[1], encoding))
    if iob.fits(lines[:200]):
        lines = [" ".join(sentence.tokens) for sentence in iob.parse(lines, name_of(paths[1]))]
        options["tokenized"] = True
    if len(lines) != len(given):  # then blank lines cannot stand for sentences
        lines = list(filter(str.strip, lines))
    if len(lines) != len(given):
        raise InputError(
            f"{name_of(paths[0])} has {len(given)} sentences but {name_of(paths[1])} has "
            f"{len(lines)}. Give the translation of each sentence on a line of its own."
        )
    run = align(zip((" ".join(own.tokens) for own in given), lines, strict=True), **options)
    return given, project_spans(run, [own.spans for own in given]), run


def project_tags(path: PathLike, *, replace_tags: bool = False, **options: Any) -> Tagged:
    """Gives each translation in a TMX or XLIFF file the inline tags of its source. One that has
    some of them is left alone, unless `replace_tags`. Its other tags, such as comments, stay."""
    given, path = Options(**options), Path(path)
    model = None if given.model is None else run_folder.opened(given.model)
    given, reader = replace(given, model=model), given.reader(model)
    with opened(path) as file:
        if not (source := reader.source(path, file)).xml_format:
            raise InputError(f"{source.name} is not TMX or XLIFF. After IOB, give the translation.")
        units = list(source.xml_units(keep=True))
    choice = reader.choose(iter([own.unit for own in units]), path)
    with LiveRun(lambda _: choice.pairs(), given, reader) as live_run:
        run = live_run.finish()
    segments = tags = left = untranslated = 0
    for (view, pair), (unit, holders, _) in zip(_pairs(run), units, strict=True):
        source_place, target_place = choice.places(unit)
        if source_place is None or not unit.segments[source_place].tags:
            continue
        if target_place is None or not view.text.target.tokens(pair):
            untranslated += 1
            continue
        given_codes, own = (
            inline.take_apart(holders[n], source.name)[1] for n in (source_place, target_place)
        )
        codes = [code for code in given_codes if not code.is_character]
        names = {code.tag.name for code in codes}
        if not replace_tags and not names.isdisjoint(code.tag.name for code in own):
            left += 1
            continue
        placed = _placed(view, pair, codes)
        for code in (code for code in own if code.tag.name not in names):
            placed = inline.fitted(code, placed)
        inline.put_together(holders[target_place], unit.segments[target_place], placed)
        segments, tags = segments + bool(codes), tags + len(codes)
    return Tagged(xml.to_bytes(units[0].element), segments, tags, left, untranslated, run)


def _pairs(run: Run) -> Iterator[tuple[View, int]]:
    return ((view, pair) for view in run.views() for pair in range(len(view.text)))


def _project(view: View, pair: int, wanted: Sequence[Wanted]) -> list[tuple[int, int]]:
    if not wanted:
        return []
    matrix = affinities(view.text, view[topics.LINKS], view.get(topics.CATENAE), pair)
    return project(matrix, wanted)


def _placed(view: View, pair: int, codes: Sequence[Code]) -> list[Code]:
    """The source's codes, with their offsets and order in the target."""
    texts = [side.text[pair] for side in view.text.sides]
    source, target = (_offsets(side, pair) for side in view.text.sides)
    wanted: list[Wanted] = []
    children: dict[int, list[int]] = {}
    for number, (tag, _, order) in enumerate(codes):
        parent = next((n for n in reversed(range(number)) if codes[n].order[1] > order[1]), -1)
        start = sum(end <= tag.start for _, end in source)
        end = sum(begin < tag.end for begin, _ in source) if tag.end > tag.start else start
        wanted.append(Wanted(start, max(start, end), parent))
        children.setdefault(parent, []).append(number)
    places, placed, ends = _project(view, pair, wanted), list[Code](), count()

    def offsets(number: int) -> tuple[int, int]:
        tag, (first, stop), (begin, end) = codes[number].tag, wanted[number][:2], places[number]
        if begin == end:
            before, after = (
                target[begin - 1][1] if begin else 0,
                [*target, (len(texts[1]),)][begin][0],
            )
            at = min(before + texts[0][tag.start - 1 : tag.start].isspace(), after)
            return (len(texts[1]),) * 2 if tag.start == len(texts[0]) > 0 else (at, at)
        own, other = (source[first][0], source[stop - 1][1]), (target[begin][0], target[end - 1][1])
        if texts[0][slice(*own)] != texts[1][slice(*other)]:
            return other
        # The same words, so a tag inside one, as in H<sub>2</sub>O, stays there.
        return other[0] + max(tag.start - own[0], 0), other[1] - max(own[1] - tag.end, 0)

    def place(parent: int, low: int, high: int) -> None:
        for (start, end), number in sorted((offsets(n), n) for n in children.get(parent, ())):
            start = min(max(start, low), high)
            low, opening = min(max(end, start), high), next(ends)
            place(number, start, low)
            tag = codes[number].tag._replace(start=start, end=low)
            placed.append(Code(tag, codes[number].elements, (opening, next(ends))))

    place(-1, 0, len(texts[1]))
    return placed


def _offsets(side: Side, pair: int) -> list[list[int]]:
    spans: list[list[int]] = side.spans[side.starts[pair] : side.starts[pair + 1]].tolist()
    return spans
