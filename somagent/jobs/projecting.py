"""`somagent project`: labelled spans and inline tags, carried from source to target."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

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
from somagent.runs.run import Run
from somagent.society.aligning import align
from somagent.society.live_run import LiveRun
from somagent.society.options import Options, PathLike

_SNIFFED = 200  # lines that show whether a translation is in IOB columns


@dataclass(frozen=True)
class Tagged:
    """A TMX or XLIFF file with its tags placed."""

    content: bytes
    segments: int  # So many segments were given tags.
    tags: int
    left: int  # So many were left alone, because their target had some of the tags already.
    untranslated: int  # So many have tags and no target.
    run: Run


def project_spans(run: Run, spans: Sequence[Sequence[tuple[int, int, str]]]) -> list[Labelled]:
    """Carry labelled spans from each source sentence to its translation.

    `spans` has each pair's (start, end, label), over the source's `str.split()` tokens. The result
    has the target's fine tokens with their spans. A span without a counterpart is left out.
    """
    if len(spans) != len(run):
        raise InputError(f"The run has {len(run)} pairs, but there are spans for {len(spans)}.")
    found: list[Labelled] = []
    for (view, pair), source_spans in zip(_pairs(run), spans, strict=True):
        source, target = view.text.sides
        index = source.user_index[source.starts[pair] : source.starts[pair + 1]]
        ordered = sorted(source_spans, key=lambda span: (span[0], -span[1]))
        wanted: list[Wanted] = []
        for number, (start, end, _) in enumerate(ordered):
            if not 0 <= start < end <= index.max(initial=-1) + 1:
                raise InputError(f"Pair {len(found) + 1} has no tokens {start}:{end}.")
            parent = next((n for n in reversed(range(number)) if ordered[n][1] >= end), -1)
            wanted.append(Wanted._make([*np.searchsorted(index, (start, end)).tolist(), parent]))
        places = zip(_project(view, pair, wanted), ordered, strict=True)
        labelled = (Span(*place, span[2]) for place, span in places if place[0] < place[1])
        found.append(Labelled(target.sentence(pair), sorted(labelled)))
    return found


def project_conll(
    source: PathLike, target: PathLike, **options: Any
) -> tuple[list[Labelled], list[Labelled], Run]:
    """Carry IOB labels to a translation, and return both sides with their spans, and the run.

    `target` has a sentence a line, or is an IOB file too.
    """
    encoding, paths = Options(**options).encoding, (Path(source), Path(target))
    sources, lines = list(iob.read(paths[0], encoding)), list(read_lines(paths[1], encoding))
    if iob.fits(lines[:_SNIFFED]):
        lines = [" ".join(sentence.tokens) for sentence in iob.parse(lines, name_of(paths[1]))]
        options["tokenized"] = True
    if len(lines) != len(sources):  # Then blank lines cannot stand for sentences.
        lines = list(filter(str.strip, lines))
    if len(lines) != len(sources):
        raise InputError(
            f"{name_of(paths[0])} has {len(sources)} sentences but {name_of(paths[1])} has "
            f"{len(lines)}. Give the translation of each sentence on a line of its own."
        )
    run = align(
        zip((" ".join(sentence.tokens) for sentence in sources), lines, strict=True), **options
    )
    return sources, project_spans(run, [sentence.spans for sentence in sources]), run


def project_tags(path: PathLike, *, replace_tags: bool = False, **options: Any) -> Tagged:
    """Give each translation in a TMX or XLIFF file the inline tags of its source.

    One that has some of them is left alone, unless `replace_tags`. Its other tags, such as
    comments, stay.
    """
    chosen, path = Options(**options), Path(path)
    model = chosen.opened_model()
    chosen, reader = replace(chosen, model=model), chosen.reader(model)
    with opened(path) as file:
        if not (source := reader.source(path, file)).xml_format:
            raise InputError(f"{source.name} is not TMX or XLIFF. After IOB, give the translation.")
        units = list(source.xml_units(keep=True))
    choice = reader.choose(iter([found.unit for found in units]), path)
    with LiveRun(lambda _: choice.pairs(), chosen, reader, files=[path]) as live_run:
        run = live_run.finish()
    segments = tags = left_alone = untranslated = 0
    for (view, pair), (unit, holders, _) in zip(_pairs(run), units, strict=True):
        source_place, target_place = choice.places(unit)
        if source_place is None or not unit.segments[source_place].tags:
            continue
        if target_place is None or not view.text.target.tokens(pair):
            untranslated += 1
            continue
        source_codes, target_codes = (
            inline.take_apart(holders[n], source.name)[1] for n in (source_place, target_place)
        )
        codes = [code for code in source_codes if code.is_formatting]
        names = {code.tag.name for code in codes}
        if not replace_tags and not names.isdisjoint(code.tag.name for code in target_codes):
            left_alone += 1
            continue
        placed = _placed(view, pair, codes)
        for code in (code for code in target_codes if code.tag.name not in names):
            placed = inline.fitted(code, placed)
        inline.put_together(holders[target_place], unit.segments[target_place], placed)
        if codes:
            segments, tags = segments + 1, tags + len(codes)
    return Tagged(xml.to_bytes(units[0].element), segments, tags, left_alone, untranslated, run)


def _pairs(run: Run) -> Iterator[tuple[View, int]]:
    return ((view, pair) for view in run.views() for pair in range(len(view.text)))


def _project(view: View, pair: int, wanted: Sequence[Wanted]) -> list[tuple[int, int]]:
    if not wanted:
        return []
    matrix = affinities(view.text, view[topics.LINKS], view.get(topics.CATENAE), pair)
    return project(matrix, wanted)


def _placed(view: View, pair: int, codes: Sequence[Code]) -> list[Code]:
    """Return the source's codes, with their offsets and order in the target."""
    source, target = (_Segment(side.text[pair], _offsets(side, pair)) for side in view.text.sides)
    wanted: list[Wanted] = []
    children: dict[int, list[int]] = {}
    for number, (tag, _, order) in enumerate(codes):
        parent = next((n for n in reversed(range(number)) if codes[n].order[1] > order[1]), -1)
        start = sum(end <= tag.start for _, end in source.tokens)
        end = sum(begin < tag.end for begin, _ in source.tokens) if tag.end > tag.start else start
        wanted.append(Wanted(start, max(start, end), parent))
        children.setdefault(parent, []).append(number)
    offsets = [
        _target_offsets(code, source, target, tokens[:2], place)
        for code, tokens, place in zip(codes, wanted, _project(view, pair, wanted), strict=True)
    ]
    placed, ranks = list[Code](), count()

    def place_children(parent: int, low: int, high: int) -> None:
        """Place the codes inside a parent from left to right, so that no two overlap."""
        for (start, end), number in sorted((offsets[n], n) for n in children.get(parent, ())):
            start = min(max(start, low), high)
            low, opening = min(max(end, start), high), next(ranks)
            place_children(number, start, low)
            tag = codes[number].tag._replace(start=start, end=low)
            placed.append(Code(tag, codes[number].elements, (opening, next(ranks))))

    place_children(-1, 0, len(target.text))
    return placed


class _Segment(NamedTuple):
    text: str
    tokens: list[list[int]]  # the start and end of each in the text


def _target_offsets(
    code: Code,
    source: _Segment,
    target: _Segment,
    source_tokens: tuple[int, int],
    target_tokens: tuple[int, int],
) -> tuple[int, int]:
    """Turn the range of target tokens that a code goes to into offsets in the target's text."""
    tag, (first, stop), (begin, end) = code.tag, source_tokens, target_tokens
    if begin == end:
        if tag.start == len(source.text) > 0:
            return len(target.text), len(target.text)
        at = target.tokens[begin - 1][1] if begin else 0
        if source.text[tag.start - 1 : tag.start].isspace():
            at += 1  # It follows a space in the source, so it does in the target.
        next_token = target.tokens[begin][0] if begin < len(target.tokens) else len(target.text)
        return min(at, next_token), min(at, next_token)
    source_start, source_end = source.tokens[first][0], source.tokens[stop - 1][1]
    start, finish = target.tokens[begin][0], target.tokens[end - 1][1]
    if source.text[source_start:source_end] != target.text[start:finish]:
        return start, finish
    # The words are the same, so a tag inside one, as in H<sub>2</sub>O, stays there.
    return start + max(tag.start - source_start, 0), finish - max(source_end - tag.end, 0)


def _offsets(side: Side, pair: int) -> list[list[int]]:
    spans: list[list[int]] = side.spans[side.starts[pair] : side.starts[pair + 1]].tolist()
    return spans
