"""The inline markup of TMX and XLIFF: taking it out of a segment, and putting it back in."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy
from typing import NamedTuple

from somagent.corpus.formats import xml
from somagent.corpus.formats.xml import Element
from somagent.corpus.segments import Marked, Tag, TagKind, Unit
from somagent.errors import InputError

MAX_DEPTH, MAX_TAGS = 100, 2000  # in a segment

_AROUND_TEXT = {"g", "pc", "mrk", "hi"}  # any other element holds native code, not text
_OPENING, _CLOSING = {"bpt", "bx", "sc", "sm"}, {"ept", "ex", "ec", "em"}
_NATIVE_TAG = re.compile(r"<(/?)([\w:.-]+)(\s[^<>]*)?(?<!/)>")
_NAMING_ATTRIBUTES = ("id", "x", "i", "mid", "startRef")  # the first that is there names a tag
_PAIRING_ATTRIBUTES = ("i", "rid", "startRef", "id")  # and these tie an opening to its closing
# Tracked changes are `mrk` elements of these types. memoQ tells the kind in another attribute.
_TRADOS_DELETIONS = ("x-sdl-deleted", "x-sdl-feedback-deleted")
_REVISIONS = (*_TRADOS_DELETIONS, "x-sdl-added", "x-sdl-feedback-added", "x-mq-tc")


class Code(NamedTuple):
    """A tag with its XML: one element, or an opening and a closing one."""

    tag: Tag
    elements: tuple[Element, ...]
    order: tuple[int, int] = (0, 0)  # of its two ends among all the ends in its segment

    @property
    def is_character(self) -> bool:
        """Whether it stands for a character that XML cannot hold as text."""
        return xml.name(self.elements[0]) == "cp"

    @property
    def is_formatting(self) -> bool:
        """Whether a translation should have it too, as a character or a tracked change need not."""
        return not self.is_character and not _is_revision(self.elements[0])


class XmlUnit(NamedTuple):
    """A translation unit with the elements that it was read from."""

    unit: Unit
    holders: Sequence[Element | None]  # the element of each segment
    element: Element


class _Markup(NamedTuple):
    """An element, or one end of it, as it is met in a segment."""

    element: Element
    kind: TagKind
    pairing_key: str  # the same for an opening and its closing


class _End(NamedTuple):
    """One end of a code. Ends sort in the order in which they stand in the segment."""

    order: int
    closes: bool
    offset: int


def segment(holder: Element | None, id: str, file: str) -> Marked:
    """The segment in an element. Tracked changes count as accepted."""
    if holder is None:
        return Marked("", id)
    if not len(holder):
        return Marked(holder.text or "", id)
    text, codes = take_apart(holder, file)
    return Marked(text, id, (code.tag for code in codes if not _is_revision(code.elements[0])))


def take_apart(holder: Element, file: str) -> tuple[str, list[Code]]:
    """The tag-free text and its codes, in the order in which they begin."""
    text, codes = "", list[Code]()
    unclosed = defaultdict[str, list[int]](list)  # places in `codes`, by pairing key
    name_counts: Counter[str] = Counter()
    for order, piece in enumerate(_pieces(holder, file, 0)):
        if isinstance(piece, str):
            text += piece
            continue
        element, kind, key = piece
        if kind == "closing" and unclosed[key]:
            place = unclosed[key].pop()
            codes[place] = _closed(codes[place], element, len(text), order)
            continue
        if len(codes) == MAX_TAGS:
            raise InputError(f"{file}, line {holder.sourceline}: over {MAX_TAGS:,} inline tags.")
        name = _tag_name(element)
        name_counts[name] += 1
        if name_counts[name] > 1:
            name += f" ({name_counts[name]})"
        if kind == "opening":
            unclosed[key].append(len(codes))
        codes.append(Code(Tag(len(text), len(text), name, kind), (element,), (order, order)))
    return text, codes


def _closed(opening: Code, closing: Element, offset: int, order: int) -> Code:
    elements = opening.elements if closing is opening.elements[0] else (*opening.elements, closing)
    return Code(opening.tag._replace(end=offset, kind="pair"), elements, (opening.order[0], order))


def _tag_name(element: Element) -> str:
    if _is_revision(element):
        return "revision"
    return f"{xml.name(element)} {_first_attribute(element, _NAMING_ATTRIBUTES)}".strip()


def _first_attribute(element: Element, names: Sequence[str]) -> str:
    return next(filter(None, map(element.get, names)), "")


def _is_revision(element: Element) -> bool:
    return element.get("mtype") in _REVISIONS


def _is_deletion(element: Element) -> bool:
    if element.get("mtype") == "x-mq-tc":
        return any(key.endswith("tctype") and kind == "del" for key, kind in element.items())
    return element.get("mtype") in _TRADOS_DELETIONS


def _pieces(holder: Element, file: str, depth: int) -> Iterator[str | _Markup]:
    """An element's text and markup, in order. A tracked deletion is markup, with all in it."""
    if depth > MAX_DEPTH:
        raise InputError(f"{file}, line {holder.sourceline}: tags nested over {MAX_DEPTH} deep.")
    yield holder.text or ""
    for element in holder:
        name = xml.name(element)
        if name == "mrk" and _is_deletion(element):
            yield _Markup(element, "alone", "")
        elif name in _AROUND_TEXT:
            yield _Markup(element, "opening", f"depth {depth}")
            yield from _pieces(element, file, depth + 1)
            yield _Markup(element, "closing", f"depth {depth}")
        elif name:
            yield _native_code(element)
        yield element.tail or ""


def _native_code(element: Element) -> _Markup:
    name, key = xml.name(element), _first_attribute(element, _PAIRING_ATTRIBUTES)
    if name in _OPENING or element.get("pos") in ("begin", "open"):
        return _Markup(element, "opening", key)
    if name in _CLOSING or element.get("pos") in ("end", "close"):
        return _Markup(element, "closing", key)
    # Some filters write `<b>` and `</b>` as placeholders, which are a pair all the same.
    if native := _NATIVE_TAG.fullmatch((element.text or "").strip()):
        return _Markup(element, "closing" if native[1] else "opening", f"<{native[2]}")
    return _Markup(element, "alone", "")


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
    renumbered = [
        other._replace(order=(ranks[other.order[0], False], ranks[other.order[1], True]))
        for other in others
    ]
    order = 3 * opens_before, 3 * closes_before + 1
    return [*renumbered, Code(code.tag._replace(end=end_offset), code.elements, order)]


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


def put_together(holder: Element, text: str, codes: Iterable[Code]) -> None:
    """Replaces the holder's content. Pairs must not cross; ends at one offset follow `order`."""
    ends = []
    for code in codes:
        ends.append((code.tag.start, code.order[0], False, code))
        if code.tag.kind == "pair":
            ends.append((code.tag.end, code.order[1], True, code))
    holder[:], holder.text = [], None
    open_elements, written = [holder], 0
    for offset, _, closes, code in sorted(ends, key=lambda end: end[:3]):
        _append_text(open_elements[-1], text[written:offset])
        written = offset
        wraps_text = code.tag.kind == "pair" and len(code.elements) == 1
        if wraps_text and closes:
            open_elements.pop()
            continue
        element = deepcopy(code.elements[-1 if closes else 0])
        element.tail = None
        open_elements[-1].append(element)
        if wraps_text:
            element[:], element.text = [], None
            open_elements.append(element)
    _append_text(holder, text[written:])


def _append_text(parent: Element, text: str) -> None:
    if len(parent):
        parent[-1].tail = (parent[-1].tail or "") + text
    else:
        parent.text = (parent.text or "") + text
