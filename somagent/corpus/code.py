"""Code inside text: placeholders, HTML tags and entities, and web addresses.

A translation copies code and does not translate it. The copy is called its twin.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from typing import Literal, NamedTuple

import numpy as np
import regex

from somagent.corpus.columns import Ints
from somagent.corpus.text import code_points

CodeKind = Literal["placeholder", "choice", "opening", "closing", "empty", "entity", "url"]
TAG_KINDS = ("opening", "closing", "empty")
CODE_SIGNS = ("%", "{", "<", "&", "@", "$(", "://", "www.")  # All code holds one of these.

_PLACEHOLDER = r"""
    (?P<printf> % (?<!(?<![%\d])\d+%)                   # A number's per cent sign begins none.
        (?: (?P<position>\d+)\$ | (?P<mapping>\([\w.-]+\)) )?
        (?P<format> [-+\#0']*+ (?:\d++|\*(?:\d+\$)?)? (?:\.(?:\d++|\*(?:\d+\$)?))?
                    (?:hh|ll|[hlLqjzt])? [diouxXeEfFgGcsp@] ) )
  | (?P<variable>
        %% | %\([\w.-]+\)[a-z] | %[A-Z][A-Z_\d]++%      # %%, %(name)r, %NAME%
      | (?<!\d)%[-_]?[A-Za-z](?![A-Za-z])               # strftime's %Y
      | %L?[1-9](?![.,]?\d)                             # Qt's %1
      | \{\{[^{}\n]++\}\} | \{%[^{}%\n]++%\}            # {{ name }}, {% tag %}
      | \$\(\w+\)
      | [$%\#]?\{ (?:[/$]?[\w.\[\]-]++)? (?:![rsa])? (?::[^{}\n]*+)? \}  # {}, {0:>5}, ${name}
      | \{\s*\w+\s*,\s*(?:number|date|time|spellout|ordinal|duration|-?\d+)\b[^{}]*+\} )
"""
_ATTRIBUTE = r"""(?: [\w:.@-]++\s*=\s*(?:"[^"]*+"|'[^']*+'|[^\s<>"']++) | [%{$][^\s<>]++ )"""
_SELECTOR = r"=?\w+\s*\{"  # This begins a branch of an ICU message, as `one {` and `=0 {` do.
_CODE = rf"""
    (?P<argument> \{{\s*(?P<name>\w+)\s*,\s*(?P<type>plural|selectordinal|select)\s*,
                  \s*(?:offset:\s*\d+\s+)?{_SELECTOR} )
  | {_PLACEHOLDER}
  | (?P<tag> <(?P<closes>/)?(?P<element>[A-Za-z\d][A-Za-z\d:_-]*+)
             (?: (?:\s++[\w-]++(?!\s*[=:.]))*+ \s*+{_ATTRIBUTE}
                 (?:\s*+(?:{_ATTRIBUTE}|[\w-]++))*+ )?
             \s*+/?> )
  | (?P<comment> <!--[^<>]*--> )
  | (?P<entity> &(?:[A-Za-z][A-Za-z\d]{{1,30}}|\#\d{{1,7}}|\#[xX][\da-fA-F]{{1,6}}); )
  | (?P<url> (?:(?:https?|ftps?|file)://|(?<![A-Za-z])www\.) [[!-~]--[<>"]]* [A-Za-z\d_/}}=]
           | (?<![A-Za-z\d_.+%-])[A-Za-z\d_.+-]++@[A-Za-z\d-]++(?:\.[A-Za-z\d-]++)+ )
"""
_FLAGS = regex.VERBOSE | regex.VERSION1
_IN_TEXT = regex.compile(_CODE, _FLAGS)
_IN_BRANCH = regex.compile(
    rf"{_CODE} | (?P<last>\}}\s*\}}) | (?P<choice>\}}\s*{_SELECTOR} | \#)", _FLAGS
)
_CLOSED_ELEMENT = regex.compile(r"</([^\s<>]++)>")
_VOID_ELEMENTS = frozenset({"br", "hr", "img", "wbr"})  # HTML never closes these.
# These are tags even if nothing closes them. Any other word in angle brackets may be prose, as
# `<file>` is in a program's usage line.
_PLAIN_ELEMENTS = _VOID_ELEMENTS | {"a", "b", "i", "u", "p", "em", "strong", "span", "div", "li"}


class Code(NamedTuple):
    """One piece of code.

    An ICU message such as `{n, plural, one {# file} other {# files}}` holds words. Its head, up to
    `one {`, is a placeholder, and `#`, `} other {` and `}}` are of the kind `choice`.
    """

    start: int  # character offsets into the text
    end: int
    kind: CodeKind
    text: str
    key: str  # A twin has the same key: `%1$s` for a first `%s`, and `<a>` for `<a href="…">`.
    inner: tuple[Code, ...] = ()  # the placeholders and addresses in a tag's attributes


def find_code(text: str) -> list[Code]:
    """Return the code in a text, from left to right. No two pieces overlap."""
    if not any(sign in text for sign in CODE_SIGNS):
        return []
    return list(_scan(text, 0, len(text), count(1)))


def segments_with(segments: Sequence[str], signs: Sequence[str]) -> list[int]:
    """Return the numbers of the segments that hold any of the signs. Most text has few of them."""
    joined = "\n".join(segments)
    if not (possible := [sign for sign in signs if all(letter in joined for letter in sign)]):
        return []
    ends = np.cumsum(np.fromiter(map(len, segments), np.int64, len(segments)) + 1)
    places = places_of(possible, code_points(joined))
    return sorted(set(ends.searchsorted(places, "right").tolist()))


def places_of(signs: Sequence[str], points: Ints) -> Ints:
    """Return where any of the signs begins among code points, in no order.

    Arrays are searched without the GIL, so that shards can be read side by side.
    """
    found = []
    for sign in signs:
        places = np.flatnonzero(points[: max(len(points) - len(sign) + 1, 0)] == ord(sign[0]))
        for offset, letter in enumerate(sign[1:], 1):
            places = places[points[places + offset] == ord(letter)]
        found.append(places)
    return np.concatenate(found)


def twins(source: Sequence[Code], target: Sequence[Code]) -> list[tuple[int, int]]:
    """Pair the code of a text with that of its translation, as indices into the two lists.

    Pieces that agree in both key and text pair first. Equal pieces pair in their order.
    """
    likenesses: tuple[Callable[[Code], object], ...] = (
        lambda code: (code.key, code.text),
        lambda code: code.key,
        lambda code: code.text,
    )
    twin_of: dict[int, int] = {}
    for likeness in likenesses:
        taken = set(twin_of.values())
        waiting: defaultdict[object, deque[int]] = defaultdict(deque)
        for j, code in enumerate(target):
            if j not in taken:
                waiting[likeness(code)].append(j)
        for i, code in enumerate(source):
            if i not in twin_of and (alike := waiting[likeness(code)]):
                twin_of[i] = alike.popleft()
    return sorted(twin_of.items())


def _scan(text: str, start: int, end: int, positions: Iterator[int]) -> Iterator[Code]:
    """Give the code between two offsets. `positions` numbers printf's unnumbered arguments."""
    open_messages, closed = 0, set(_CLOSED_ELEMENT.findall(text, start, end, concurrent=False))
    while match := (_IN_BRANCH if open_messages else _IN_TEXT).search(text, start, end):
        start = match.end()
        if match.lastgroup == "argument":
            open_messages += 1
        elif match.lastgroup == "last":
            open_messages -= 1
        if match.lastgroup != "tag":
            kind, key = _kind_and_key(match, positions)
            yield Code(match.start(), match.end(), kind, match[0], key)
        elif _is_markup(match, closed):
            inner = tuple(_scan(text, match.end("element"), match.end(), positions))
            kind, key = _tag_kind_and_key(match)
            yield Code(match.start(), match.end(), kind, match[0], key, inner)
        else:
            start = match.end("element")  # Prose in angle brackets may hold code.


def _kind_and_key(match: regex.Match[str], positions: Iterator[int]) -> tuple[CodeKind, str]:
    unspaced = "".join(match[0].split())
    match match.lastgroup:
        case "printf" if not match["mapping"]:
            return "placeholder", f"%{match['position'] or next(positions)}${match['format']}"
        case "argument":
            return "placeholder", f"{{{match['name']},{match['type']}}}"
        case "choice" | "last":
            return "choice", unspaced
        case "comment":
            return "empty", "<!---->"
        case "entity":
            return "entity", unspaced
        case "url":
            return "url", unspaced
    return "placeholder", unspaced


def _is_markup(tag: regex.Match[str], closed: set[str]) -> bool:
    """Whether something in angle brackets is a tag, and no prose. The text has closing tags for
    the elements in `closed`."""
    if tag["closes"] or "=" in tag[0] or tag[0].endswith("/>"):
        return True
    return tag["element"].lower() in _PLAIN_ELEMENTS or tag["element"] in closed


def _tag_kind_and_key(tag: regex.Match[str]) -> tuple[CodeKind, str]:
    element = tag["element"].lower()
    if tag[0].endswith("/>") or element in _VOID_ELEMENTS:
        return "empty", f"<{element}/>"
    if tag["closes"]:
        return "closing", f"</{element}>"
    return "opening", f"<{element}>"
