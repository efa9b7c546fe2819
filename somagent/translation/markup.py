"""Moses's XML input: `<np translation="a||b" prob="0.8||0.2">words</np>`."""

import html
import re
from typing import NamedTuple

from somagent.errors import InputError

_ELEMENT = re.compile(r"""<([\w-]+)((?:\s+[\w-]+\s*=\s*(?:"[^"]*"|'[^']*'))+)\s*>([^<]*)</\1\s*>""")
_ATTRIBUTE = re.compile(r"""([\w-]+)\s*=\s*(?:"([^"]*)"|'([^']*)')""")
_STRAY = re.compile(r"<[\w-]+\s[^<>]*\b(translation|english)\s*=")


class Given(NamedTuple):
    begin: int  # character offsets into the text without its markup
    end: int
    translations: list[tuple[str, float]]


def parse(line: str, number: int) -> tuple[str, list[Given]]:
    text, found, done = "", [], 0
    for element in _ELEMENT.finditer(line):
        attributes = {name: one or other for name, one, other in _ATTRIBUTE.findall(element[2])}
        if (listed := attributes.get("translation", attributes.get("english"))) is None:
            continue
        choices, words = html.unescape(listed).split("||"), html.unescape(element[3]).strip()
        try:
            shares = list(
                map(float, attributes.get("prob", "||".join("1" * len(choices))).split("||"))
            )
            if not words or len(shares) != len(choices) or not all(0 < own <= 1 for own in shares):
                raise ValueError
        except ValueError:
            raise InputError(
                f"Line {number}: {element[0][:60]} needs words inside it, and for each translation "
                "a `prob` above 0 and up to 1, with || between."
            ) from None
        text += _plain(line[done : element.start()], number) + " "
        found.append(
            Given(len(text), len(text) + len(words), list(zip(choices, shares, strict=True)))
        )
        text, done = f"{text}{words} ", element.end()
    return text + _plain(line[done:], number), found


def _plain(text: str, number: int) -> str:
    if stray := _STRAY.search(text):
        raise InputError(f"Line {number}: {stray[0]}… is not closed, or holds another element.")
    return html.unescape(text)
