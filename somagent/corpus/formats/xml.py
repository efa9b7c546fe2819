"""XML that came from elsewhere: no DTD is fetched, and no outside entity is expanded."""

import codecs
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from lxml import etree

from somagent.corpus.lines import BUFFER_SIZE, UTF_8, decoded, unknown_encoding
from somagent.errors import InputError

type Element = Any  # lxml's stubs cover too little of it
LANG = "{http://www.w3.org/XML/1998/namespace}lang"
TEXT_CODE = "text-code"  # our element around a tag that the file writes as text; it is not written

_FORBIDDEN = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_CHARACTER_REFERENCE = re.compile(r"&#(?:x([0-9a-fA-F]{1,8})|([0-9]{1,8}));")
_LONGEST_REFERENCE = len("&#x00000000;")
_SURROGATES = range(0xD800, 0xE000)
_DECLARED_ENCODING = re.compile(rb"""<\?xml[^>]*encoding\s*=\s*["'](?!utf)([\w.-]+)""", re.I)
_DAMAGE = "\ufdd0"  # a noncharacter that XML allows, put in for the characters that it forbids


@dataclass(frozen=True)
class Document:
    """An open XML file. Its own declaration of the encoding holds unless `encoding` was named."""

    file: io.BufferedReader
    name: str
    encoding: str
    keep: bool  # the whole tree, so that it can be written back
    skip_bad: bool = False  # forbidden characters damage their element, and not the file

    def elements(self, names: Sequence[str]) -> Iterator[Element]:
        """Each element of these names, once it is complete. Unless the tree is kept, each is
        dropped after use."""
        try:
            source: Any = self.file
            encoding = None if self.encoding == UTF_8 else codecs.lookup(self.encoding).name
            if self.skip_bad:
                source, encoding = _DamageMarker(self.file, self.encoding), "utf-8"
            events = etree.iterparse(
                source,
                tag=[f"{{*}}{local_name}" for local_name in names],
                encoding=encoding,
                load_dtd=False,
                no_network=True,
                resolve_entities="internal",
                huge_tree=True,  # Trados embeds whole documents; depth and entities stay limited
            )
            for _, element in events:
                yield element
                if not self.keep:
                    _drop(element)
        except LookupError:
            raise unknown_encoding(self.encoding) from None
        except UnicodeError:
            raise InputError(f"{self.name}, line 1: {_cause('encoding')}") from None
        except etree.XMLSyntaxError as error:
            line = error.lineno or 1
            raise InputError(f"{self.name}, line {line}: {_cause(error.msg)}") from None

    def is_damaged(self, holder: Element | None) -> bool:
        """Whether the element's text had a character that XML forbids, or an undecodable byte."""
        return self.skip_bad and holder is not None and _DAMAGE in "".join(holder.itertext())


class _DamageMarker:
    """Gives a file to the parser in UTF-8, with `_DAMAGE` for whatever would make it stop."""

    def __init__(self, file: io.BufferedReader, encoding: str) -> None:
        if encoding == UTF_8 and (declared := _DECLARED_ENCODING.match(file.peek(BUFFER_SIZE))):
            encoding = declared[1].decode()
        self._text = decoded(file, encoding)

    def read(self, size: int) -> bytes:
        text = self._text.read(size)
        if "&" in text[-_LONGEST_REFERENCE:]:  # a reference must not be cut in two
            while not text.endswith((";", "<")) and (character := self._text.read(1)):
                text += character
        return _FORBIDDEN.sub(_DAMAGE, _CHARACTER_REFERENCE.sub(_if_allowed, text)).encode()


def _if_allowed(reference: re.Match[str]) -> str:
    point = int(reference[1], 16) if reference[1] else int(reference[2])
    if point in _SURROGATES or point > 0x10FFFF or _FORBIDDEN.match(chr(point)):
        return _DAMAGE
    return reference[0]


def _drop(element: Element) -> None:
    """Frees the memory of an element and of all that came before it."""
    if element.getparent() is None:
        return
    element.clear()
    for node in (element, *element.iterancestors()):
        while node.getprevious() is not None and node.getparent() is not None:
            del node.getparent()[0]


def _cause(message: str) -> str:
    """libxml2's message in the user's terms, with what to do."""
    if "encoding" in message.lower() or "UTF-8" in message:
        return "not in the encoding that it declares. Name its own, as in --encoding cp1252."
    if "depth" in message:
        return "XML nested more than 2,048 deep, which is the limit."
    message = re.sub(r", (see xml|line \d).*", "", message).rstrip(". \n")
    if "entity" in message.lower():
        return f"{message}. DTDs and outside entities are never read; write the text itself."
    if "char value" in message.lower():
        return (
            f"a character that XML forbids ({message}). Remove it, or give --skip-bad to leave "
            "its unit unaligned; `project`, which writes the file back, cannot skip it."
        )
    return f"not well-formed XML ({message}). Correct it, or export it again."


def name(element: Element) -> str:
    """An element's name without its namespace; empty for a comment or an instruction."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def writable(text: str) -> str:
    """The text with spaces for the control characters that XML cannot hold."""
    return _FORBIDDEN.sub(" ", text)


def root(tag: str) -> Element:
    """The root element of a new document."""
    return etree.Element(tag)


def empty_like(element: Element) -> Element:
    """Return a new element of the same name, in which the same namespace prefixes hold."""
    return etree.Element(element.tag, nsmap=element.nsmap)


def child(parent: Element, tag: str, text: str | None = None, **attributes: str) -> Element:
    """Appends a new element. The attribute `lang` stands for `xml:lang`."""
    named = {LANG if key == "lang" else key: writable(value) for key, value in attributes.items()}
    element = etree.SubElement(parent, tag, named)
    element.text = writable(text) if text else text
    return element


def to_bytes(element: Element, *, indent: bool = False) -> bytes:
    """The whole document that an element is part of."""
    document = element.getroottree()
    etree.strip_tags(document, TEXT_CODE)
    written: bytes = etree.tostring(
        document, encoding="UTF-8", xml_declaration=True, pretty_print=indent
    )
    return written.replace(_DAMAGE.encode(), b" ")
