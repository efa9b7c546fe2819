"""XLIFF 1.2 and 2. A pair is a segment, or a whole unit where that is not segmented."""

from collections.abc import Iterator
from typing import IO

from somagent.corpus.formats import inline, xml
from somagent.corpus.formats.inline import XmlUnit
from somagent.corpus.formats.xml import Element
from somagent.corpus.segments import Unit, codes_of

_Part = tuple[str | None, Element | None, Element | None]  # id, source, target


def read(file: IO[bytes], place: str, encoding: str, *, keep: bool = False) -> Iterator[XmlUnit]:
    """A segment's id is its unit's, as in `u1`, or `u1/2` where the unit has several."""
    for unit in xml.elements(file, place, encoding, ("trans-unit", "unit"), keep=keep):
        parts = _segments(unit) if xml.name(unit) == "unit" else _marked_segments(unit)
        codes = _codes(unit)
        for number, (own_id, *holders) in enumerate(parts, 1):
            id = unit.get("id", "") + f"/{own_id or number}" * (len(parts) > 1)
            segments = [inline.segment(holder, id, place) for holder in holders]
            yield XmlUnit(Unit(unit.sourceline, codes, segments), holders, unit)


def _codes(unit: Element) -> tuple[str, ...]:
    found = []
    for old, new, own in (
        ("source-language", "srcLang", "source"),
        ("target-language", "trgLang", "target"),
    ):
        code = next(filter(None, (e.get(old) or e.get(new) for e in unit.iterancestors())), None)
        holder = None if code else unit.find(f"{{*}}{own}")
        found.append(code if holder is None else holder.get(xml.LANG))
    source, target = codes_of(found)
    return source, target * (target != source)  # tools fill in the source's until told better


def _segments(unit: Element) -> list[_Part]:
    found = unit.iterfind("{*}segment")
    return [(own.get("id"), own.find("{*}source"), own.find("{*}target")) for own in found]


def _marked_segments(unit: Element) -> list[_Part]:
    """Version 1.2 marks segments in a copy of the source, and in the target."""
    source, target = unit.find("{*}source"), unit.find("{*}target")
    sources, targets = _marks(unit.find("{*}seg-source")), _marks(target)
    if not sources or (target is not None and not targets and "".join(target.itertext()).strip()):
        return [(None, source, target)]
    return [(mid, mark, targets.get(mid)) for mid, mark in sources.items()]


def _marks(holder: Element | None) -> dict[str, Element]:
    found = () if holder is None else holder.iter("{*}mrk")
    return {mark.get("mid"): mark for mark in found if mark.get("mtype") == "seg"}
