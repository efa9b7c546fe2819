"""Gettext catalogues (PO), read as `msgfmt` reads them, with their plural forms.

The declared charset is often wrong, so it is not used.
"""

import gettext
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

from somagent.corpus.lines import UNREADABLE
from somagent.corpus.segments import UNREADABLE_UNIT, Marked, Unit, source_and_target_codes
from somagent.errors import InputError

SUFFIXES = (".po", ".pot")

_ENTRY_START = re.compile(r'msg(id|ctxt)\s*("|$)')
_TOKEN = re.compile(
    r"""\s*(?: (?P<comment>\#.*)
             | "(?P<string>(?:[^"\\]|\\.)*+)"
             | (?P<keyword>msgctxt|msgid_plural|msgid|msgstr(?:\s*\[\s*\d{1,3}\s*\])?|domain)
             | (?P<other>\S) )""",
    re.VERBOSE,
)
_BYTE_ESCAPE = r"\\(?:[0-7]{1,3}|x[0-9a-fA-F]{1,2})"
_ESCAPE = re.compile(rf"(?P<bytes>(?:{_BYTE_ESCAPE})+)|\\(?P<letter>.)")
_ESCAPED_LETTERS = dict(zip('ntrabfv"\\', '\n\t\r\a\b\f\v"\\', strict=True))
_PLURAL_RULE = re.compile(r"\bplural\s*=\s*([^;]+)")
# Counts whose form may stand for "many". Several languages have a form of its own for 2, or 2 to 4.
_MANY = (5, 11, 100, 2)


@dataclass
class _Entry:
    line: int
    fuzzy: bool
    # Each keyword, such as `msgid` or `msgstr[1]`, with its strings, still escaped.
    fields: dict[str, list[str]] = field(default_factory=dict)

    @property
    def has_translation(self) -> bool:
        return "msgstr" in self.fields or "msgstr[0]" in self.fields


class Message(NamedTuple):
    """An entry other than the header."""

    line: int
    texts: dict[str, str]  # by keyword, such as `msgid` or `msgstr[1]`
    fuzzy: bool


class _PluralForms(NamedTuple):
    """Which `msgstr[n]` translates `msgid`, and which `msgid_plural`."""

    one: int
    many: int


def fits(lines: Sequence[str]) -> bool:
    """Whether a file that begins with these lines is a catalogue."""
    return any(map(_ENTRY_START.match, lines)) and any("msgstr" in line for line in lines)


def read(lines: Iterable[str], file: str, encoding: str) -> Iterator[Unit]:
    """Read a PO file's entries as units, whose id is the entry's context or else its number.

    A fuzzy entry is untranslated, as it is for `msgfmt`. An entry's plural is a second unit.
    """
    header: dict[str, str] = {}
    messages = []
    for entry in _entries(lines, file):
        texts = {key: _unescaped(strings, encoding) for key, strings in entry.fields.items()}
        if texts["msgid"] or "msgctxt" in texts:
            messages.append(Message(entry.line, texts, entry.fuzzy))
        else:
            header = header or _header(texts.get("msgstr", ""))
    yield from units(messages, header)


def units(messages: Iterable[Message], header: dict[str, str]) -> Iterator[Unit]:
    """Give a catalogue's units. The names in its `header` are in lower case."""
    target_language = header.get("language") or header.get("x-language")
    codes = source_and_target_codes(header.get("x-source-language"), [target_language])
    forms = _plural_forms(header.get("plural-forms", ""))
    for number, (line, texts, fuzzy) in enumerate(messages, 1):
        fault = UNREADABLE_UNIT if UNREADABLE in "".join(texts.values()) else ""
        if forms is None and "msgstr[2]" in texts:
            fault = "several plural forms, and no valid Plural-Forms in the header to tell them by"
        id = texts.get("msgctxt", "").replace(UNREADABLE, "") or str(number)
        for id_suffix, original, translation in _translations(texts, forms):
            sides = original, "" if fuzzy else translation
            yield Unit(line, codes, [Marked(side, id + id_suffix) for side in sides], fault)


def _translations(texts: dict[str, str], forms: _PluralForms | None) -> list[tuple[str, str, str]]:
    """An entry's pairs, each as the suffix of its id, the original and the translation."""
    if "msgid_plural" not in texts:
        return [("", texts["msgid"], texts.get("msgstr", texts.get("msgstr[0]", "")))]
    one, many = forms or _PluralForms(0, 1 if "msgstr[1]" in texts else 0)
    return [
        ("", texts["msgid"], texts.get(f"msgstr[{one}]", texts.get("msgstr", ""))),
        ("/plural", texts["msgid_plural"], texts.get(f"msgstr[{many}]", "")),
    ]


def _plural_forms(declaration: str) -> _PluralForms | None:
    """Works out the header's `Plural-Forms` for one and for many; None if it has no valid rule."""
    if not (rule := _PLURAL_RULE.search(declaration)):
        return None
    try:
        form_of = gettext.c2py(rule[1].strip())  # accepts only gettext's arithmetic on `n`
        one = form_of(1)
        return _PluralForms(one, next((form for form in map(form_of, _MANY) if form != one), one))
    except ValueError, ArithmeticError:
        return None


def _header(text: str) -> dict[str, str]:
    fields = (line.partition(":") for line in text.split("\n"))
    return {name.strip().lower(): value.strip() for name, _, value in fields}


def _entries(lines: Iterable[str], file: str) -> Iterator[_Entry]:
    """The entries that are not obsolete. Line ends and white space between tokens mean nothing."""
    entry: _Entry | None = None
    strings: list[str] | None = None  # those of the last keyword
    fuzzy = False
    for line, kind, text in chain(_tokens(lines), [(0, "keyword", "domain")]):  # ends the last one
        if kind == "comment":
            if text.startswith("#~"):  # an obsolete entry, which takes the flags above it
                fuzzy = False
            elif text.startswith(("#,", "#!")):
                fuzzy = fuzzy or "fuzzy" in re.split(r"[\s,]+", text[2:])
        elif kind == "string" and strings is not None:
            strings.append(text)
        elif kind != "keyword":
            raise _invalid(file, line, "Check its quotes")
        else:
            keyword = "".join(text.split())
            continues = keyword == "msgid" and entry and list(entry.fields) == ["msgctxt"]
            if keyword in ("msgctxt", "msgid", "domain") and not continues:
                if entry:
                    yield _checked(entry, file)
                entry = None if keyword == "domain" else _Entry(line, fuzzy)
                fuzzy = False
            elif entry is None or keyword in entry.fields:
                raise _invalid(file, line, f"Put a msgid before this {keyword}")
            strings = []
            if entry:
                entry.fields[keyword] = strings


def _checked(entry: _Entry, file: str) -> _Entry:
    if not ("msgid" in entry.fields and entry.has_translation and all(entry.fields.values())):
        raise _invalid(file, entry.line, "Give the entry a msgid and a msgstr, each with a string")
    return entry


def _tokens(lines: Iterable[str]) -> Iterator[tuple[int, str, str]]:
    """Each token's line, its group in `_TOKEN`, and its text."""
    carried = ""
    for number, line in enumerate(lines, 1):
        line, carried = carried + line, ""
        if line.endswith("\\") and not line.startswith("#"):  # continued on the next line
            carried = line[:-1]
            continue
        for token in _TOKEN.finditer(line.rstrip()):
            kind = token.lastgroup or "other"
            yield number, kind, token[kind]
    if carried:
        yield number, "other", carried


def _unescaped(strings: Sequence[str], encoding: str) -> str:
    """A keyword's text. Octal and hexadecimal escapes are bytes in the file's encoding."""

    def replacement(escape: re.Match[str]) -> str:
        if escape["letter"]:
            return _ESCAPED_LETTERS.get(escape["letter"], escape[0])
        digits = escape["bytes"].split("\\")[1:]
        try:
            values = bytes(int(d[1:], 16) if d.startswith("x") else int(d, 8) for d in digits)
            return values.decode(encoding)
        except ValueError:
            return UNREADABLE

    # The strings are joined first, because the bytes of one character may lie in two of them.
    return _ESCAPE.sub(replacement, "".join(strings))


def _invalid(file: str, line: int, advice: str) -> InputError:
    return InputError(f"{file}, line {line}: not valid PO. {advice}.")
