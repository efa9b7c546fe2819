"""TMX translation memories, versions 1.1 to 1.4."""

from collections.abc import Iterable, Iterator
from typing import IO

from somagent.corpus.formats import inline, xml
from somagent.corpus.formats.inline import XmlUnit
from somagent.corpus.languages import primary
from somagent.corpus.segments import Unit, codes_of
from somagent.version import __version__


def read(file: IO[bytes], place: str, encoding: str, *, keep: bool = False) -> Iterator[XmlUnit]:
    """A unit without a `tuid` has its number as its id."""
    source, number = "", 0
    for element in xml.elements(file, place, encoding, ("header", "tu"), keep=keep):
        if xml.name(element) == "header":
            (source,) = codes_of([element.get("srclang")])
            continue
        number += 1
        variants = element.findall("{*}tuv")
        codes = codes_of(tuv.get(xml.LANG) or tuv.get("lang") for tuv in variants)
        rows = sorted(
            range(len(codes)), key=lambda n: (codes[n] != source, primary(codes[n]) != source[:2])
        )
        holders, id = [variants[n].find("{*}seg") for n in rows], element.get("tuid", str(number))
        segments = [inline.segment(holder, id, place) for holder in holders]
        unit = Unit(element.sourceline, tuple(codes[n] for n in rows), segments)
        yield XmlUnit(unit, holders, element)


def write(pairs: Iterable[tuple[str, str]], languages: tuple[str, str]) -> bytes:
    (root := xml.root("tmx")).set("version", "1.4")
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
