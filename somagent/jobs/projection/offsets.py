"""From the tokens that a tag goes to, to its exact characters in the translation."""

import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

import regex

from somagent.corpus.formats.inline import Code
from somagent.corpus.segments import Tag
from somagent.corpus.text import Side
from somagent.corpus.tokenise import is_unspaced
from somagent.jobs.projection.candidates import Range
from somagent.jobs.projection.linked_pairs import LinkedShard
from somagent.jobs.projection.placing import NO_PARENT, Wanted, project

_CLOSING_PUNCTUATION = regex.compile(r"[\p{Terminal_Punctuation}\p{Pe}]+\s*")
_OPENING_CATEGORIES = ("Ps", "Pi")  # Unicode's opening brackets and quotation marks


class _Segment(NamedTuple):
    text: str
    starts: list[int]  # the offset of each token
    ends: list[int]

    @classmethod
    def of(cls, side: Side, pair: int) -> _Segment:
        starts, ends = side.spans[side.starts[pair] : side.starts[pair + 1]].T.tolist()
        return cls(side.text[pair], starts, ends)

    def tokens_in(self, tag: Tag) -> Range:
        first = bisect_right(self.ends, tag.start)
        stop = bisect_left(self.starts, tag.end) if tag.end > tag.start else first
        return first, max(first, stop)

    def offsets_of(self, tokens: Range) -> Range:
        return self.starts[tokens[0]], self.ends[tokens[1] - 1]


def place_codes(shard: LinkedShard, pair: int, codes: Sequence[Code]) -> list[Code]:
    """Return the source's codes, with their offsets and order in the target."""
    source, target = (_Segment.of(side, pair) for side in shard.text.sides)
    wanted = _wanted(codes, source)
    places = project(shard[pair], wanted, as_tags=True)
    children: dict[int, list[int]] = {}
    for number in sorted(range(len(codes)), key=places.__getitem__):
        children.setdefault(wanted[number].parent, []).append(number)
    placed, ranks = dict[int, Code](), count()

    def place_children(parent: int, low: int, high: int) -> None:
        """Place the codes inside a parent from left to right, so that no two overlap."""
        for number in children.get(parent, ()):
            code, (first, stop) = codes[number], places[number]
            if first < stop:
                start, end = _span_offsets(code.tag, source, target, (first, stop))
            else:
                start = end = _cut_offset(code.tag.start, source, target, first)
            start = min(max(start, low), high)
            low, opening = min(max(end, start), high), next(ranks)
            place_children(number, start, low)
            padding = _padding(code, source.text, target.text, start)
            tag = code.tag._replace(start=start, end=low)
            placed[number] = Code(tag, code.elements, (opening, next(ranks)), padding)

    place_children(NO_PARENT, 0, len(target.text))
    return [placed[number] for number in range(len(codes))]


def _wanted(codes: Sequence[Code], source: _Segment) -> list[Wanted]:
    wanted: list[Wanted] = []
    for number, code in enumerate(codes):
        around = (n for n in reversed(range(number)) if codes[n].order[1] > code.order[1])
        wanted.append(
            Wanted(*source.tokens_in(code.tag), next(around, NO_PARENT), code.keeps_order)
        )
    for number in reversed(range(len(codes))):
        if wanted[number].keeps_order and (parent := wanted[number].parent) != NO_PARENT:
            wanted[parent] = wanted[parent]._replace(keeps_order=True)
    return wanted


def _span_offsets(tag: Tag, source: _Segment, target: _Segment, tokens: Range) -> Range:
    """Return the characters that a pair of tags encloses, given its target tokens."""
    source_start, source_end = source.offsets_of(source.tokens_in(tag))
    start, end = target.offsets_of(tokens)
    before, after = max(tag.start - source_start, 0), max(source_end - tag.end, 0)
    tagged = source.text[tag.start : tag.end]
    if source.text[source_start:source_end] == target.text[start:end]:
        start, end = start + before, end - after  # The words are the same, and so is the place.
    if tagged[0].isspace():
        start = len(target.text[:start].rstrip())
    if tagged[-1].isspace():
        end = len(target.text) - len(target.text[end:].lstrip())
    return start, end


def _cut_offset(offset: int, source: _Segment, target: _Segment, next_token: int) -> int:
    """Return the place of a tag without text, which stands at `offset` in the source."""
    if source.text and offset == len(source.text) and next_token == len(target.starts):
        return len(target.text)
    gap_start = target.ends[next_token - 1] if next_token else 0
    gap_end = target.starts[next_token] if next_token < len(target.starts) else len(target.text)
    spaces_before = offset - len(source.text[:offset].rstrip())
    begins_word = spaces_before and source.text[offset : offset + 1].isalnum()
    if begins_word and (mark := _CLOSING_PUNCTUATION.match(target.text, gap_end)):
        # The tag stays with its word, behind a comma that only the translation has.
        return mark.end() if mark.end() < len(target.text) else gap_start
    return min(gap_start + spaces_before, gap_end)


def _padding(code: Code, source: str, target: str, offset: int) -> tuple[str, str]:
    """Return the spaces that keep a variable apart from the target's words, as in the source."""
    source_before, source_after = _characters_round(source, code.tag.start)
    is_variable = (
        code.tag.kind == "alone"
        and not code.is_marker
        and (source_before.isspace() or source_after.isspace())
        and not (source_before.isalnum() or source_after.isalnum())
    )
    if not is_variable:
        return "", ""
    before, after = (
        "" if is_unspaced(character) else character.strip()
        for character in _characters_round(target, offset)
    )
    follows_mark = bool(before) and unicodedata.category(before) not in _OPENING_CATEGORIES
    pads_before = before.isalnum() or (follows_mark and source_before.isspace())
    return " " if pads_before else "", " " if after.isalnum() else ""


def _characters_round(text: str, offset: int) -> tuple[str, str]:
    return text[offset - 1 : offset] if offset else "", text[offset : offset + 1]
