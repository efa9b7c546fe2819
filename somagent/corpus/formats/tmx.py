"""TMX translation memories, versions 1.1 to 1.4."""

from collections.abc import Iterable, Iterator

from somagent.corpus.formats import inline, xml
from somagent.corpus.formats.inline import XmlUnit
from somagent.corpus.languages import primary
from somagent.corpus.segments import UNREADABLE_UNIT, Unit, codes_of
from somagent.version import __version__


def read(document: xml.Document) -> Iterator[XmlUnit]:
    """A unit's own `srclang` goes before the header's. One without a `tuid` has its number."""
    header_source, number = None, 0
    for element in document.elements(("header", "tu")):
        if xml.name(element) == "header":
            header_source = element.get("srclang")
            continue
        number += 1
        (source,) = codes_of([element.get("srclang") or header_source])
        variants = element.findall("{*}tuv")
        codes = codes_of(variant.get(xml.LANG) or variant.get("lang") for variant in variants)
        order = _source_first(codes, source)
        holders = [variants[place].find("{*}seg") for place in order]
        id = element.get("tuid", str(number))
        segments = [inline.segment(holder, id, document.name) for holder in holders]
        fault = ""
        if any(map(document.is_damaged, holders)):
            fault = UNREADABLE_UNIT
        elif None in holders and any(map(_has_loose_text, variants)):
            fault = "a <tuv> whose text is not inside a <seg>"
        unit = Unit(element.sourceline, tuple(codes[place] for place in order), segments, fault)
        yield XmlUnit(unit, holders, element)


def _source_first(codes: tuple[str, ...], source: str) -> list[int]:
    """The places of the codes: the source's own, then its other regions, then the rest."""
    language = primary(source)
    return sorted(
        range(len(codes)), key=lambda n: (codes[n] != source, primary(codes[n]) != language)
    )


def _has_loose_text(variant: xml.Element) -> bool:
    """Whether a `tuv` lacks its `seg`, and yet has text apart from notes and properties."""
    if variant.find("{*}seg") is not None:
        return False
    loose = variant.xpath("text() | *[local-name() != 'note' and local-name() != 'prop']//text()")
    return bool("".join(loose).strip())


def write(pairs: Iterable[tuple[str, str]], languages: tuple[str, str]) -> bytes:
    """A TMX 1.4 file, in which segments that have an id keep it as the `tuid`."""
    root = xml.root("tmx")
    root.set("version", "1.4")
    header = {"creationtool": "SOMAgent", "creationtoolversion": __version__, "o-tmf": "SOMAgent"}
    header |= {"segtype": "sentence", "adminlang": "en", "datatype": "plaintext"}
    xml.child(root, "header", srclang=languages[0], **header)
    body = xml.child(root, "body")
    for pair in pairs:
        unit = xml.child(body, "tu")
        if id := getattr(pair[0], "id", ""):
            unit.set("tuid", "_".join(xml.writable(id).split()))
        for language, text in zip(languages, pair, strict=True):
            xml.child(xml.child(unit, "tuv", lang=language), "seg", text)
    return xml.to_bytes(root, indent=True)
