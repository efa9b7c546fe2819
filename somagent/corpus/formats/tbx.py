"""TBX term bases: versions 2 and 3 are read, and the `martif` form of version 2 is written."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from somagent.corpus.formats import xml
from somagent.corpus.segments import UNREADABLE_UNIT, Marked, Unit, codes_of

SUFFIXES = (".tbx", ".tbxm", ".xml")


class Term(NamedTuple):
    """A term in one language, with a sentence that shows it in use."""

    text: str
    context: str
    note: str = ""


class Entry(NamedTuple):
    """A source term and its translations."""

    source: Term
    targets: Sequence[Term]  # the preferred one first
    note: str


def read(document: xml.Document) -> Iterator[Unit]:
    """A unit for each concept. Each language's segment has its terms, one a line."""
    for concept in document.elements(("termEntry", "conceptEntry")):
        sections = list(concept.iterchildren("{*}langSet", "{*}langSec"))
        codes = codes_of(section.get(xml.LANG) or section.get("lang") for section in sections)
        segments = [Marked("\n".join(map(_text, section.iter("{*}term")))) for section in sections]
        fault = UNREADABLE_UNIT if document.is_damaged(concept) else ""
        yield Unit(concept.sourceline, codes, segments, fault)


def _text(term: xml.Element) -> str:
    return " ".join("".join(term.itertext()).split())


def write(entries: Iterable[Entry], languages: tuple[str, str], origin: str) -> bytes:
    """The term base. `origin` says in its header where the terms came from."""
    root = xml.root("martif")
    root.attrib.update({"type": "TBX", xml.LANG: languages[0]})
    about = xml.child(xml.child(root, "martifHeader"), "fileDesc")
    xml.child(xml.child(about, "sourceDesc"), "p", origin)
    body = xml.child(xml.child(root, "text"), "body")
    for number, entry in enumerate(entries, 1):
        concept = xml.child(body, "termEntry", id=f"t{number}")
        if entry.note:
            xml.child(concept, "note", entry.note)
        for language, terms in zip(languages, ([entry.source], entry.targets), strict=True):
            section = xml.child(concept, "langSet", lang=language)
            for rank, term in enumerate(terms):
                group = xml.child(section, "tig")
                xml.child(group, "term", term.text)
                if len(terms) > 1:
                    status = f"{'admitted' if rank else 'preferred'}Term-admn-sts"
                    xml.child(group, "termNote", status, type="administrativeStatus")
                xml.child(group, "descrip", term.context, type="context")
                if term.note:
                    xml.child(group, "note", term.note)
    return xml.to_bytes(root, indent=True)
