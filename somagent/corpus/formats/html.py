"""The text of an HTML page, as a reader sees it."""

from typing import Any

from lxml import etree

from somagent.corpus.lines import UTF_8, unknown_encoding
from somagent.corpus.sentences import join_text
from somagent.errors import InputError

_BLOCKS = (
    *("address", "article", "aside", "blockquote", "br", "button", "caption", "dd", "details"),
    *("div", "dl", "dt", "figcaption", "figure", "footer", "form", "h1", "h2", "h3", "h4", "h5"),
    *("h6", "header", "hr", "legend", "li", "main", "nav", "ol", "option", "p", "pre", "section"),
    *("summary", "table", "td", "th", "title", "tr", "ul"),
)
# Besides code and pronunciation guides, these are the arrows that lead back from a docx's notes.
_NOT_TEXT = (
    "//script | //style | //template | //noscript | //svg | //rt | //rp | //*[@hidden]"
    "| //a[starts-with(@href, '#footnote-ref-') or starts-with(@href, '#endnote-ref-')]"
)
_PARAGRAPH_SEPARATOR, _REPLACEMENT = "\u2029", "\ufffd"


def decode(content: bytes, name: str, encoding: str = UTF_8) -> str:
    """Decode a page as a browser does. An encoding other than the default overrides the page's."""
    from w3lib.encoding import html_to_unicode, resolve_encoding

    if encoding != UTF_8 and not resolve_encoding(encoding):
        raise unknown_encoding(encoding)
    header = None if encoding == UTF_8 else f"text/html; charset={encoding}"
    used, page = html_to_unicode(header, content)
    bad = "\0" if _REPLACEMENT.encode() in content else _REPLACEMENT
    if bad in page or "\0" in page:
        line = page.replace("\0", bad).partition(bad)[0].count("\n") + 1
        raise InputError(
            f"{name}, line {line}: not {used.upper()} text. Name its encoding, as in "
            "--encoding cp1252."
        )
    return page


def paragraphs(page: str, name: str) -> list[str]:
    """Return the text of each heading, paragraph, list item and table cell."""
    parser = etree.HTMLParser(
        encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True
    )
    root = etree.fromstring(page.encode(), parser)
    if fatal := parser.error_log.filter_from_fatals():
        raise InputError(
            f"{name}, line {fatal[0].line}: {fatal[0].message.strip()}. Save it as text instead."
        )
    if root is None:
        return []
    not_text: Any = root.xpath(_NOT_TEXT)  # The stubs of lxml lack `keep_tail`.
    for element in not_text:
        element.clear(keep_tail=True)
    pieces = []
    for event, element in etree.iterwalk(root, events=("start", "end")):
        if element.tag in _BLOCKS:
            pieces.append(_PARAGRAPH_SEPARATOR)
        pieces.append((element.text if event == "start" else element.tail) or "")
    blocks = "".join(pieces).split(_PARAGRAPH_SEPARATOR)
    return [
        join_text(" ".join(line.split()) for line in block.split("\n"))
        for block in blocks
        if block.strip()
    ]
