"""Replacing the content of some elements of an XML file, while every other byte stays."""

import codecs
import json
import re
from collections.abc import Collection, Mapping
from xml.parsers import expat

from lxml import etree

from somagent.corpus.formats import xml
from somagent.corpus.formats.xml import Element
from somagent.corpus.lines import UTF_8
from somagent.errors import InputError

_START_TAG = re.compile(rb"""<(?:[^>"']|"[^"]*"|'[^']*')*>""")
_CDATA_START, _CDATA_END = "<![CDATA[", "]]>"


def replace_contents(
    content: bytes, replacements: Mapping[Element, Element], file: str, encoding: str
) -> bytes:
    """Give each key of `replacements` the content of its value.

    The keys are elements that were read from `content` under this `encoding`, and are unchanged.
    """
    if not replacements:
        return content
    tree = next(iter(replacements)).getroottree()
    in_file = (element for element in tree.iter(etree.Element) if element.tag != xml.TEXT_CODE)
    numbered = {n: replacements[old] for n, old in enumerate(in_file) if old in replacements}
    try:
        codec = _codec(content, tree.docinfo.encoding if encoding == UTF_8 else encoding)
        utf_8 = content.decode(codec).encode()
        ranges = _content_ranges(utf_8, numbered)
    except (LookupError, ValueError, expat.ExpatError) as error:
        raise InputError(
            f"{file} cannot be edited in place ({error}). Save it as plain XML in UTF-8."
        ) from None
    pieces, position, utf_8_position = [], 0, 0
    for number, (start, end) in sorted(ranges.items()):
        kept, old = utf_8[utf_8_position:start].decode(), utf_8[start:end].decode()
        kept_end = position + len(kept.encode(codec))
        pieces += [content[position:kept_end], _written(numbered[number], old, codec)]
        position, utf_8_position = kept_end + len(old.encode(codec)), end
    return b"".join([*pieces, content[position:]])


def _codec(content: bytes, declared: str | None) -> str:
    """Name the file's codec so that it keeps a byte order mark as a character, and adds none."""
    detected = json.detect_encoding(content)
    if detected in ("utf-16", "utf-32"):
        return detected + ("-le" if content.startswith(codecs.BOM_LE) else "-be")
    if detected == "utf-8":
        return declared or detected
    return detected.removesuffix("-sig")


def _content_ranges(utf_8: bytes, numbers: Collection[int]) -> dict[int, tuple[int, int]]:
    """Find the bytes between the two tags of some elements, which are counted from 0.

    lxml does not tell where an element stands in the file, and Expat does.
    """
    parser = expat.ParserCreate("utf-8")
    ranges, open_elements, seen = {}, list[tuple[int, int]](), 0

    def opens(*_: object) -> None:
        nonlocal seen
        open_elements.append((seen, parser.CurrentByteIndex))
        seen += 1

    def closes(_: str) -> None:
        number, start = open_elements.pop()
        if number in numbers:
            if not (start_tag := _START_TAG.match(utf_8, start)):
                raise ValueError(f"line {parser.CurrentLineNumber} has a target inside an entity")
            ranges[number] = start_tag.end(), parser.CurrentByteIndex

    parser.StartElementHandler, parser.EndElementHandler = opens, closes
    parser.Parse(utf_8, True)
    return ranges


def _written(element: Element, old: str, codec: str) -> bytes:
    """Return an element's content, with the line ends and the CDATA of what it replaces."""
    etree.strip_tags(element, xml.TEXT_CODE)
    text = element.text or ""
    fits_cdata = (
        not len(element)
        and _CDATA_END not in text
        and "\r" not in text
        and text.encode(codec, "replace").decode(codec) == text
    )
    if old.startswith(_CDATA_START) and fits_cdata:
        new = f"{_CDATA_START}{text}{_CDATA_END}"
    else:
        whole = etree.tostring(element, encoding="unicode")
        new = whole[whole.index(">") + 1 : whole.rindex("<")]
    if "\r\n" in old:
        new = new.replace("\n", "\r\n")
    return new.encode(codec, "xmlcharrefreplace")
