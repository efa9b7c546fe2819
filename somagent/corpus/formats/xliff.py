"""XLIFF 1.2 and 2. A pair is a segment, or a whole unit where that is not segmented."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from somagent.corpus.formats import inline, xml
from somagent.corpus.formats.inline import XmlUnit
from somagent.corpus.formats.xml import Element
from somagent.corpus.segments import UNREADABLE_UNIT, Marked, Unit, source_and_target_codes

# A target in one of these states is a placeholder, often a copy of the source. The last is
# version 2's.
_UNTRANSLATED_STATES = ("new", "needs-translation", "initial")
_LOCKED = ("true", "locked")
_PHRASE_NAMESPACE = "http://www.memsource.com/mxlf/2.0"
# Phrase writes tags as text: `{1>bold<1}`, `{b>bold<b}`, and `{2}` or `{j}` alone.
_PHRASE_ID = r"\d+|[biu^_]{1,4}"
_PHRASE_TAG = re.compile(rf"(\{{(?:{_PHRASE_ID})>|<(?:{_PHRASE_ID})\}}|\{{(?:\d+|j)\}})")


class _Segment(NamedTuple):
    id: str | None
    source: Element | None
    target: Element | None
    state: str | None


def read(document: xml.Document, *, from_phrase: bool = False) -> Iterator[XmlUnit]:
    """A segment's id is its unit's, as in `u1`, or `u1/2` where the unit has several."""
    for element in document.elements(("trans-unit", "unit")):
        is_version_2 = xml.name(element) == "unit"
        segments = _segments_2(element) if is_version_2 else _segments_1(element)
        codes = source_and_target_codes(
            _language(element, "source", "source-language", "srcLang"),
            [_language(element, "target", "target-language", "trgLang")],
        )
        has_text_tags = from_phrase or _PHRASE_NAMESPACE in element.nsmap.values()
        for number, segment in enumerate(segments, 1):
            id = element.get("id", "")
            if len(segments) > 1:
                id += f"/{segment.id or number}"
            holders = segment.source, segment.target
            if has_text_tags:
                for holder in holders:
                    _wrap_phrase_tags(holder)
            source, target = (inline.segment(holder, id, document.name) for holder in holders)
            if segment.state in _UNTRANSLATED_STATES:
                target = Marked("", id)
            fault = UNREADABLE_UNIT if any(map(document.is_damaged, holders)) else ""
            yield XmlUnit(
                Unit(element.sourceline, codes, [source, target], fault), holders, element
            )


def is_locked(target: Element) -> bool:
    """Whether the file says that a segment's target is not to be translated or edited."""
    unit = next(target.iterancestors("{*}trans-unit", "{*}unit"))
    settings = (element.get("translate") for element in (unit, *unit.iterancestors()))
    if next(filter(None, settings), "yes") == "no":
        return True
    # memoQ and Phrase lock a unit, each in its own namespace. Trados locks a segment.
    locks = [value for key, value in unit.items() if key.endswith("}locked")]
    for segment in unit.iterfind("{*}seg-defs/{*}seg"):
        if target.get("mid") in (segment.get("id"), None):
            locks.append(segment.get("locked"))
    return any(lock in _LOCKED for lock in locks)


def targets_of(unit: Element) -> list[Element]:
    """Return a unit's `target` elements, without those of its alternative translations."""
    paths = ("{*}target", "{*}segment/{*}target", "{*}ignorable/{*}target")
    return [target for path in paths for target in unit.iterfind(path)]


def _language(unit: Element, side: str, attribute_1: str, attribute_2: str) -> str | None:
    """A side's language, by the file's attribute in either version, or else the side's own."""
    for ancestor in unit.iterancestors():
        if code := ancestor.get(attribute_1) or ancestor.get(attribute_2):
            return str(code)
    holder = unit.find(f"{{*}}{side}")
    return None if holder is None else holder.get(xml.LANG)


def _segments_2(unit: Element) -> list[_Segment]:
    return [
        _Segment(part.get("id"), part.find("{*}source"), part.find("{*}target"), part.get("state"))
        for part in unit.iterfind("{*}segment")
    ]


def _segments_1(unit: Element) -> list[_Segment]:
    """Version 1.2 marks segments in a copy of the source, and in the target."""
    source, target = unit.find("{*}source"), unit.find("{*}target")
    state = None if target is None else target.get("state")
    sources, targets = _segment_marks(unit.find("{*}seg-source")), _segment_marks(target)
    if not sources or (not targets and target is not None and "".join(target.itertext()).strip()):
        return [_Segment(None, source, target, state)]
    return [_Segment(id, mark, targets.get(id), state) for id, mark in sources.items()]


def _segment_marks(holder: Element | None) -> dict[str, Element]:
    marks = () if holder is None else holder.iter("{*}mrk")
    return {mark.get("mid"): mark for mark in marks if mark.get("mtype") == "seg"}


def _wrap_phrase_tags(holder: Element | None) -> None:
    """Puts an element around each of Phrase's tags, so that it is read and moved like any other."""
    if holder is None or len(holder) or not holder.text:
        return
    holder.text, *pieces = _PHRASE_TAG.split(holder.text)
    for tag, text_after in zip(pieces[::2], pieces[1::2], strict=True):
        element = xml.child(holder, xml.TEXT_CODE, tag, id=tag[1:-1])
        element.tail = text_after
        if tag.endswith(">"):
            element.set("pos", "open")
        elif tag.startswith("<"):
            element.set("pos", "close")
