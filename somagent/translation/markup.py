"""Moses's XML input: `<np translation="a||b" prob="0.8||0.2">words</np>`."""

import html
import re
from typing import NamedTuple

from somagent.errors import InputError

# The groups of an element are its name, its attributes and its text.
_ELEMENT = re.compile(r"""<([\w-]+)((?:\s+[\w-]+\s*=\s*(?:"[^"]*"|'[^']*'))+)\s*>([^<]*)</\1\s*>""")
_ATTRIBUTE = re.compile(r"""([\w-]+)\s*=\s*(?:"([^"]*)"|'([^']*)')""")
_OPENING_TAG = re.compile(r"<[\w-]+\s[^<>]*\b(translation|english)\s*=")
_QUOTED_LENGTH = 60  # of an element, in a message


class Given(NamedTuple):
    """Translations that the markup gives for some words, each with its probability."""

    begin: int  # character offsets into the text without its markup
    end: int
    translations: list[tuple[str, float]]


def parse(line: str, number: int) -> tuple[str, list[Given]]:
    """Return a line without its markup, and what the markup gives. Errors name its `number`."""
    text, given, read_up_to = "", [], 0
    for element in _ELEMENT.finditer(line):
        attributes = {
            name: double_quoted or single_quoted
            for name, double_quoted, single_quoted in _ATTRIBUTE.findall(element[2])
        }
        listed = attributes.get("translation", attributes.get("english"))  # Moses reads both
        if listed is None:
            continue
        words = html.unescape(element[3]).strip()
        translations = _with_probabilities(listed, attributes.get("prob"))
        if not words or not translations:
            raise InputError(
                f"Line {number}: {element[0][:_QUOTED_LENGTH]} needs words inside it, and for each "
                "translation a `prob` above 0 and up to 1, with || between."
            )
        text += _plain(line[read_up_to : element.start()], number) + " "
        given.append(Given(len(text), len(text) + len(words), translations))
        text, read_up_to = f"{text}{words} ", element.end()
    return text + _plain(line[read_up_to:], number), given


def _with_probabilities(listed: str, probabilities: str | None) -> list[tuple[str, float]] | None:
    """Pair the translations with their probabilities, or return None if those do not fit."""
    translations = html.unescape(listed).split("||")
    if probabilities is None:
        return [(translation, 1.0) for translation in translations]
    try:
        pairs = list(zip(translations, map(float, probabilities.split("||")), strict=True))
    except ValueError:
        return None
    return pairs if all(0 < probability <= 1 for _, probability in pairs) else None


def _plain(text: str, number: int) -> str:
    """Unescape the text between elements, and refuse markup that is left in it."""
    if tag := _OPENING_TAG.search(text):
        raise InputError(f"Line {number}: {tag[0]}… is not closed, or holds another element.")
    return html.unescape(text)
