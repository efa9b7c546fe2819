"""The inline markup of TMX and XLIFF: taking it out of a segment, and pairing its ends."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from somagent.corpus.code import TAG_KINDS, find_code
from somagent.corpus.code import Code as TextCode
from somagent.corpus.formats import xml
from somagent.corpus.formats.xml import Element
from somagent.corpus.segments import Marked, Tag, TagKind, Unit
from somagent.errors import InputError

MAX_DEPTH, MAX_TAGS = 100, 2000  # in a segment

_AROUND_TEXT = {"g", "pc", "mrk", "hi"}  # any other element holds native code, not text
_OPENING, _CLOSING = {"bpt", "bx", "sc", "sm"}, {"ept", "ex", "ec", "em"}
_TIED_BY_RID = {"bx", "ex", "bpt", "ept"}
_ENDS = ("opening", "closing")
_MARKERS = {"mrk", "sm", "em"}  # These annotate the text, and stand for nothing in the document.
_NATIVE_TAG = re.compile(r"[<{\[](?P<closes>/?)(?P<name>[\w:.-]+)([\s=][^<>]*)?(?<!/)[>}\]]")
_NATIVE_ATTRIBUTES = ("equiv-text", "equiv", "disp")  # An empty element shows its code in these.
_ANGULAR_ID = re.compile(r"(?:START|(?P<closes>CLOSE))_(?P<name>\w+?)(?:_\d+)?")
_HTML_IDENTITY = re.compile(r"""\b(?:href|src|id)\s*=\s*("[^"]*"|'[^']*'|[^\s>]+)""")
_NAMING_ATTRIBUTES = ("id", "x", "i", "mid", "startRef")  # the first that is there names a tag
_PAIRING_ATTRIBUTES = ("i", "rid", "startRef", "id")  # and these tie an opening to its closing
# Tracked changes are `mrk` elements of these types. memoQ tells the kind in another attribute.
_TRADOS_DELETIONS = ("x-sdl-deleted", "x-sdl-feedback-deleted")
_REVISIONS = (*_TRADOS_DELETIONS, "x-sdl-added", "x-sdl-feedback-added", "x-mq-tc")
_COMMENTS = ("comment", "x-sdl-comment", "x-mq-comment")  # These are types of markers too.


class Code(NamedTuple):
    """A tag with its XML: one element, or an opening and a closing one."""

    tag: Tag
    elements: tuple[Element, ...]
    order: tuple[int, int] = (0, 0)  # of its two ends among all the ends in its segment
    padding: tuple[str, str] = ("", "")  # the spaces to write before and after a lone element

    @property
    def is_formatting(self) -> bool:
        """Whether a translation should have it too.

        A tracked change, a comment and a character that XML cannot hold belong to one side.
        """
        element = self.elements[0]
        is_comment = _first_attribute(element, ("mtype", "type")) in _COMMENTS
        return _is_tag(element) and not is_comment and xml.name(element) != "cp"

    @property
    def is_marker(self) -> bool:
        """Whether it is an annotation, such as a bookmark or the mark of a term."""
        return xml.name(self.elements[0]) in _MARKERS

    @property
    def is_text(self) -> bool:
        """Whether the file writes it as text, and not as an element."""
        return xml.name(self.elements[0]) == xml.TEXT_CODE

    @property
    def keeps_order(self) -> bool:
        """Whether XLIFF 2 forbids moving it past its neighbours."""
        return self.elements[0].get("canReorder") in ("no", "firstNo")

    @property
    def ends(self) -> set[EndId]:
        """What identifies its ends, whichever elements write them: `pc` may become `sc`, `ec`."""
        first, last = self.elements[0], self.elements[-1]
        id = _first_attribute(first, _NAMING_ATTRIBUTES) or xml.name(first)
        if self.tag.kind == "pair":
            closing_id = id if self.is_text else last.get("id", id)
            return {EndId(id, self.is_marker, False), EndId(closing_id, self.is_marker, True)}
        return {EndId(id, self.is_marker, self.tag.kind == "closing")}


class EndId(NamedTuple):
    """One end of a code, as it is known in both source and target."""

    id: str
    is_marker: bool
    closes: bool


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
    is_guess: bool = False  # If so, it is an opening or a closing only if it has a partner.


def segment(holder: Element | None, id: str, file: str) -> Marked:
    """The segment in an element. Tracked changes count as accepted."""
    if holder is None:
        return Marked("", id)
    if not len(holder):
        return Marked(holder.text or "", id)
    text, codes = take_apart(holder, file)
    return Marked(text, id, (code.tag for code in codes if _is_tag(code.elements[0])))


def take_apart(holder: Element, file: str, *, html: bool = False) -> tuple[str, list[Code]]:
    """Return the tag-free text and its codes, in the order in which they begin.

    With `html`, the tags of HTML that is held as text are codes too.
    """
    pieces = list(_pieces(holder, file, 0))
    if html:
        pieces = list(_with_html_tags(pieces))
    text, codes = "", list[Code]()
    unclosed = defaultdict[str, list[int]](list)  # places in `codes`, by pairing key
    name_counts: Counter[str] = Counter()
    for order, piece in enumerate(_with_loose_ends_tied(pieces)):
        if isinstance(piece, str):
            text += piece
            continue
        element, kind, key, _ = piece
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
    if not _is_tag(element):
        return "remark"
    return f"{xml.name(element)} {_first_attribute(element, _NAMING_ATTRIBUTES)}".strip()


def _first_attribute(element: Element, names: Sequence[str]) -> str:
    return next(filter(None, map(element.get, names)), "")


def _is_tag(element: Element) -> bool:
    """Whether it is neither a tracked change nor a comment or an instruction of XML's."""
    return bool(xml.name(element)) and element.get("mtype") not in _REVISIONS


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
        if not name or (name == "mrk" and _is_deletion(element)):
            yield _Markup(element, "alone", "")
        elif name in _AROUND_TEXT:
            yield _Markup(element, "opening", f"depth {depth}")
            yield from _pieces(element, file, depth + 1)
            yield _Markup(element, "closing", f"depth {depth}")
        else:
            yield _native_code(element)
        yield element.tail or ""


def _native_code(element: Element) -> _Markup:
    name, key = xml.name(element), _first_attribute(element, _PAIRING_ATTRIBUTES)
    if name in _OPENING or element.get("pos") in ("begin", "open"):
        return _Markup(element, "opening", key)
    if name in _CLOSING or element.get("pos") in ("end", "close"):
        return _Markup(element, "closing", key)
    # Some filters write `<b>` and `</b>` as placeholders, which are a pair all the same.
    native = _ANGULAR_ID.fullmatch(element.get("id", ""))
    if native := native or _NATIVE_TAG.fullmatch(_original_code(element).strip()):
        kind: TagKind = "closing" if native["closes"] else "opening"
        return _Markup(element, kind, f"<{native['name']}", is_guess=native[0][0] in "{[")
    return _Markup(element, "alone", "")


def _original_code(element: Element) -> str:
    """Return what a placeholder stands for in the document, if the file tells."""
    if reference := element.get("dataRef"):
        for unit in element.iterancestors("{*}unit"):
            for data in unit.iterfind("{*}originalData/{*}data"):
                if data.get("id") == reference:
                    return data.text or ""
    return element.text or _first_attribute(element, _NATIVE_ATTRIBUTES)


def _with_loose_ends_tied(pieces: Sequence[str | _Markup]) -> Iterator[str | _Markup]:
    """Settle the ends whose key finds no partner in the segment.

    `{name}` is then a variable, and no opening. A `bx` and an `ex` that have different ids, and
    no `rid` to tie them, pair by their nesting.
    """
    ends = {(piece.kind, piece.pairing_key) for piece in pieces if not isinstance(piece, str)}
    for piece in pieces:
        if isinstance(piece, str) or all((kind, piece.pairing_key) in ends for kind in _ENDS):
            yield piece
        elif piece.is_guess:
            yield piece._replace(kind="alone")
        elif xml.name(piece.element) in _TIED_BY_RID and not _first_attribute(
            piece.element, ("i", "rid")
        ):
            yield piece._replace(pairing_key="loose end")
        else:
            yield piece


def _with_html_tags(pieces: Sequence[str | _Markup]) -> Iterator[str | _Markup]:
    """Turn the HTML tags in the text into markup. One that an element divides stays text."""
    text = "".join(piece for piece in pieces if isinstance(piece, str))
    tags = deque(code for code in find_code(text) if code.kind in TAG_KINDS)
    done = 0
    for piece in pieces:
        if not isinstance(piece, str):
            yield piece
            continue
        end = done + len(piece)
        while tags and tags[0].start < end:
            if (tag := tags.popleft()).end <= end:
                yield text[done : tag.start]
                yield _html_tag(tag)
                done = tag.end
        yield text[done:end]
        done = end


def _html_tag(tag: TextCode) -> _Markup:
    """A tag's id is its name, with the address or id that tells it from others of that name."""
    name = tag.key.strip("</>")
    element = xml.root(xml.TEXT_CODE)
    element.text = tag.text
    element.set("id", " ".join([f"<{name}>", *_HTML_IDENTITY.findall(tag.text)]))
    if tag.kind == "opening" or tag.kind == "closing":
        return _Markup(element, tag.kind, f"text <{name}")
    return _Markup(element, "alone", "")
