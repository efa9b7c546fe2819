"""Putting inline markup into a segment of TMX or XLIFF."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from copy import deepcopy
from itertools import count
from typing import NamedTuple

from somagent.corpus.formats import xml
from somagent.corpus.formats.inline import Code
from somagent.corpus.formats.xml import Element
from somagent.corpus.segments import Tag


class _End(NamedTuple):
    """One end of a code. Ends sort in the order in which they stand in the segment."""

    order: int
    closes: bool
    offset: int


def renumbered(codes: Sequence[Code], others: Sequence[Code]) -> list[Code]:
    """Return the codes with a new `i` where one of the others has theirs.

    TMX ties a `bpt` to its `ept` by that attribute, which must be unique in the segment.
    """

    def numbers(group: Sequence[Code]) -> set[str]:
        return {code.elements[0].get("i") for code in group} - {None}

    taken, used = numbers(others), numbers([*codes, *others])
    unused = (number for number in map(str, count(1)) if number not in used)
    result = []
    for code in codes:
        elements = code.elements
        if elements[0].get("i") in taken:
            elements, number = deepcopy(elements), next(unused)
            for element in elements:
                element.set("i", number)
        result.append(code._replace(elements=elements))
    return result


def fitted(code: Code, others: Sequence[Code]) -> list[Code]:
    """All the codes, with this one in their order, and cut short where it would cross another."""
    ends = sorted(
        end
        for other in others
        for end in (
            _End(other.order[0], False, other.tag.start),
            _End(other.order[1], True, other.tag.end),
        )
    )
    end_offset, opens_before, closes_before = _longest_fit(code.tag, ends)
    # The ends are numbered anew in steps of three, which leaves room for two before each.
    ranks = {(end.order, end.closes): 3 * place + 2 for place, end in enumerate(ends)}
    spread = [
        other._replace(order=(ranks[other.order[0], False], ranks[other.order[1], True]))
        for other in others
    ]
    order = 3 * opens_before, 3 * closes_before + 1
    return [*spread, Code(code.tag._replace(end=end_offset), code.elements, order)]


def _longest_fit(tag: Tag, ends: Sequence[_End]) -> tuple[int, int, int]:
    """How far a tag can reach while it holds only whole codes. Returns that offset, and the places
    among `ends` before which it then opens and closes."""
    offsets = [end.offset for end in ends]
    best = (-1, 0, 0)
    for first in range(bisect_left(offsets, tag.start), bisect_right(offsets, tag.start) + 1):
        depth = 0  # of the codes that were opened inside the tag
        for last in range(first, len(ends) + 1):
            reach = min(offsets[last], tag.end) if last < len(ends) else tag.end
            if depth == 0 and reach > best[0]:
                best = reach, first, last
            if last == len(ends) or offsets[last] > tag.end:
                break
            depth += -1 if ends[last].closes else 1
            if depth < 0:  # a code around the tag closes here
                break
    return best


def put_together(holder: Element, text: str, codes: Iterable[Code]) -> Element:
    """Return an element like the holder, with this content.

    Pairs must not cross. Ends at one offset follow their `order`.
    """
    ends = []
    for code in codes:
        ends.append((code.tag.start, code.order[0], False, code))
        if code.tag.kind == "pair":
            ends.append((code.tag.end, code.order[1], True, code))
    filled = xml.empty_like(holder)
    open_elements, written = [filled], 0
    for offset, _, closes, code in sorted(ends, key=lambda end: end[:3]):
        _append_text(open_elements[-1], text[written:offset] + code.padding[0])
        written = offset
        wraps_text = code.tag.kind == "pair" and len(code.elements) == 1
        if wraps_text and closes:
            open_elements.pop()
            continue
        element = deepcopy(code.elements[-1 if closes else 0])
        element.tail = code.padding[1]
        open_elements[-1].append(element)
        if wraps_text:
            element[:], element.text = [], None
            open_elements.append(element)
    _append_text(filled, text[written:])
    return filled


def _append_text(parent: Element, text: str) -> None:
    if len(parent):
        parent[-1].tail = (parent[-1].tail or "") + text
    else:
        parent.text = (parent.text or "") + text or None
