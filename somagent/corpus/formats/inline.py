"""The inline markup of TMX and XLIFF: taking it out of a segment, and putting it back in."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy
from typing import NamedTuple

from somagent.corpus.formats import xml
from somagent.corpus.formats.xml import Element
from somagent.corpus.segments import Marked, Tag, Unit
from somagent.errors import InputError

MAX_DEPTH, MAX_TAGS = 100, 2000  # in a segment
_AROUND_TEXT = {"g", "pc", "mrk", "hi"}  # any other element holds native code, not text
_OPENING, _CLOSING = {"bpt", "bx", "sc", "sm"}, {"ept", "ex", "ec", "em"}
_NATIVE = re.compile(r"<(/?)([\w:.-]+)(\s[^<>]*)?(?<!/)>")


class Code(NamedTuple):
    """A tag with its XML: one element, or an opening and a closing one."""

    tag: Tag
    elements: tuple[Element, ...]
    order: tuple[int, int] = (0, 0)  # of its two ends among all the ends in its segment

    @property
    def is_character(self) -> bool:
        """One that XML cannot hold as text."""
        return xml.name(self.elements[0]) == "cp"


class XmlUnit(NamedTuple):
    unit: Unit
    holders: Sequence[Element | None]  # the element of each segment
    element: Element


def segment(holder: Element | None, id: str, place: str) -> Marked:
    if holder is None or not len(holder):
        return Marked("" if holder is None else holder.text or "", id)
    text, codes = take_apart(holder, place)
    return Marked(text, id, (code.tag for code in codes))


def take_apart(holder: Element, place: str) -> tuple[str, list[Code]]:
    """The tag-free text and its codes, in the order in which they begin."""
    text, codes, unclosed = "", list[Code](), defaultdict[str, list[int]](list)
    counts: Counter[str] = Counter()
    for order, event in enumerate(_events(holder, place, 0)):
        if isinstance(event, str):
            text += event
            continue
        element, role, key = event
        if role == "closing" and unclosed[key]:
            tag, elements, (first, _) = codes[row := unclosed[key].pop()]
            both = elements if element is elements[0] else (*elements, element)
            codes[row] = Code(tag._replace(end=len(text), kind="pair"), both, (first, order))
            continue
        if len(codes) == MAX_TAGS:
            raise InputError(f"{place}, line {holder.sourceline}: over {MAX_TAGS:,} inline tags.")
        own = (element.get(attribute) for attribute in ("id", "x", "i", "mid", "startRef"))
        name = f"{xml.name(element)} {next(filter(None, own), '')}".strip()
        counts[name] += 1
        name += f" ({counts[name]})" * (counts[name] > 1)
        tag = Tag(len(text), len(text), name, role)  # type: ignore[arg-type]
        if role == "opening":
            unclosed[key].append(len(codes))
        codes.append(Code(tag, (element,), (order, order)))
    return text, codes


def _events(holder: Element, place: str, depth: int) -> Iterator[str | tuple[Element, str, str]]:
    """Text, and elements with their role and the key that pairs an opening with its closing."""
    if depth > MAX_DEPTH:
        raise InputError(f"{place}, line {holder.sourceline}: tags nested over {MAX_DEPTH} deep.")
    yield holder.text or ""
    for element in holder:
        name = xml.name(element)
        if name in _AROUND_TEXT:
            yield element, "opening", f"depth {depth}"
            yield from _events(element, place, depth + 1)
            yield element, "closing", f"depth {depth}"
        elif name:
            yield element, *_role(element)
        yield element.tail or ""


def _role(element: Element) -> tuple[str, str]:
    name = xml.name(element)
    key = next(filter(None, map(element.get, ("i", "rid", "startRef", "id"))), "")
    if name in _OPENING or element.get("pos") in ("begin", "open"):
        return "opening", key
    if name in _CLOSING or element.get("pos") in ("end", "close"):
        return "closing", key
    # Some filters write `<b>` and `</b>` as placeholders, which are a pair all the same.
    if native := _NATIVE.fullmatch((element.text or "").strip()):
        return "closing" if native[1] else "opening", f"<{native[2]}"
    return "alone", ""


def fitted(code: Code, others: Sequence[Code]) -> list[Code]:
    """All the codes, with this one in their order, and cut short where it would cross another."""
    start, end = code.tag[:2]
    ends = sorted((own.order[n], n, own.tag[:2][n]) for own in others for n in (0, 1))
    offsets, best = [at for _, _, at in ends] + [end], (-1, 0, 0)
    for first in range(
        bisect_left(offsets, start, hi=len(ends)), bisect_right(offsets, start, hi=len(ends)) + 1
    ):
        depth, last = 0, first
        while depth >= 0 and (last == first or offsets[last - 1] <= end):
            if not depth and min(offsets[last], end) > best[0]:
                best = min(offsets[last], end), first, last
            depth, last = depth + 1 - 2 * ends[last][1] if last < len(ends) else -1, last + 1
    (end, first, last), ranks = (
        best,
        {(order, n): 3 * k + 2 for k, (order, n, _) in enumerate(ends)},
    )
    moved = (own._replace(order=(ranks[own.order[0], 0], ranks[own.order[1], 1])) for own in others)
    return [*moved, Code(code.tag._replace(end=end), code.elements, (3 * first, 3 * last + 1))]


def put_together(holder: Element, text: str, codes: Iterable[Code]) -> None:
    """Replace the holder's content. Pairs must not cross; ends at one offset follow `order`."""
    ends = []
    for code in codes:
        ends.append((code.tag.start, code.order[0], False, code))
        if code.tag.kind == "pair":
            ends.append((code.tag.end, code.order[1], True, code))
    holder[:], holder.text = [], None
    inside, done = [holder], 0
    for offset, _, closes, code in sorted(ends, key=lambda end: end[:3]):
        _append(inside[-1], text[done:offset])
        done, around = offset, code.tag.kind == "pair" and len(code.elements) == 1
        if around and closes:
            inside.pop()
            continue
        inside[-1].append(element := deepcopy(code.elements[-closes]))
        element.tail = None
        if around:
            element[:], element.text = [], None
            inside.append(element)
    _append(holder, text[done:])


def _append(parent: Element, text: str) -> None:
    if len(parent):
        parent[-1].tail = (parent[-1].tail or "") + text
    else:
        parent.text = (parent.text or "") + text
