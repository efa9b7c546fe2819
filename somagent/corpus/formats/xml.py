"""Reading XML that came from elsewhere: no DTD is fetched, and no outside entity expanded."""

import codecs
import re
from collections.abc import Iterator, Sequence
from typing import IO, Any, TypeAlias

from lxml import etree

from somagent.corpus.lines import UTF_8, unknown_encoding
from somagent.errors import InputError

Element: TypeAlias = Any  # lxml's stubs cover too little of it
LANG = "{http://www.w3.org/XML/1998/namespace}lang"
_FORBIDDEN = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def name(element: Element) -> str:
    """Without its namespace; empty for a comment or an instruction."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def elements(
    file: IO[bytes], place: str, encoding: str, names: Sequence[str], *, keep: bool
) -> Iterator[Element]:
    """Each element of these names, once it is complete. Unless told to `keep` the document, each is
    dropped after use. The file's own declaration holds unless `encoding` was named."""
    try:
        named = None if encoding == UTF_8 else codecs.lookup(encoding).name
        found = etree.iterparse(
            file,
            tag=[f"{{*}}{own}" for own in names],
            encoding=named,
            load_dtd=False,
            no_network=True,
            resolve_entities="internal",
            huge_tree=True,  # Trados embeds whole documents; depth and entities keep their limits
        )
        for _, element in found:
            yield element
            if not keep and element.getparent() is not None:
                element.clear()
                for node in (element, *element.iterancestors()):
                    while node.getprevious() is not None and node.getparent() is not None:
                        del node.getparent()[0]
    except LookupError:
        raise unknown_encoding(encoding) from None
    except etree.XMLSyntaxError as error:
        raise InputError(f"{place}, line {error.lineno or 1}: {_cause(error.msg)}") from None


def _cause(message: str) -> str:
    if "encoding" in message.lower() or "UTF-8" in message:
        return "not in the encoding that it declares. Name its own, as in --encoding cp1252."
    if "depth" in message:
        return "XML nested more than 2,048 deep, which is the limit."
    message = re.sub(r", (see xml|line \d).*", "", message).rstrip(". \n")
    if "entity" in message.lower():
        return f"{message}. DTDs and outside entities are never read; write the text itself."
    return f"not well-formed XML ({message}). Correct it, or export it again."


def writable(text: str) -> str:
    """With spaces for the control characters that XML cannot hold."""
    return _FORBIDDEN.sub(" ", text)


def child(parent: Element, tag: str, text: str | None = None, **attributes: str) -> Element:
    """`lang` stands for `xml:lang`."""
    named = {LANG if key == "lang" else key: writable(value) for key, value in attributes.items()}
    element = etree.SubElement(parent, tag, named)
    element.text = text and writable(text)
    return element


def root(tag: str) -> Element:
    return etree.Element(tag)


def to_bytes(element: Element, *, indent: bool = False) -> bytes:
    """The whole document of an element."""
    document = element.getroottree()
    written: bytes = etree.tostring(
        document, encoding="UTF-8", xml_declaration=True, pretty_print=indent
    )
    return written
