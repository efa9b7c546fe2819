"""The placeholders and tags that one side of a pair has and the other lacks."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from somagent.corpus.code import TAG_KINDS, Code, twins
from somagent.corpus.segments import Tag

_ADDRESS = re.compile(r"(?i)\s(?:href|src)\s*=")
_DATE_FIELDS = frozenset(f"%{letter}" for letter in "YyBbHIM")  # Only strftime has these.
_REMARKS = ("mrk", "sm", "em")  # These XLIFF tags annotate a text, and need no counterpart.
_LITERAL_PER_CENT = "%%"  # It takes no argument, and a translation may spell it as a word.


def placeholders_in(codes: Sequence[Code]) -> Iterator[Code]:
    """Give the placeholders among some code, with those in the attributes of tags."""
    for code in codes:
        if code.kind == "placeholder" and code.key != _LITERAL_PER_CENT:
            yield code
        yield from placeholders_in(code.inner)


def differing_placeholders(
    source: Sequence[Code], target: Sequence[Code], optional: Collection[str] = ()
) -> tuple[list[str], list[str]]:
    """Return each side's placeholders that have no twin. Those with an `optional` key need none.

    A placeholder that names or numbers its argument may be used any number of times, and each
    language formats a date with fields of its own choice.
    """
    sides = [list(placeholders_in(side)) for side in (source, target)]
    if all(any(code.text in _DATE_FIELDS for code in side) for side in sides):
        return [], []
    lost, added = (
        [code.text for code in _unused(side, other) if code.key not in optional]
        for side, other in zip(sides, sides[::-1], strict=True)
    )
    return lost, added


def _unused(placeholders: Sequence[Code], others: Sequence[Code]) -> list[Code]:
    """Return the placeholders whose argument none of the `others` takes.

    A `#` before a brace may be the sign for a number, and each `{}` takes the next argument.
    """
    keys = Counter(code.key.lstrip("#") for code in others)
    unnamed = [code for code in placeholders if code.key == "{}"]
    named = [code for code in placeholders if code.key != "{}"]
    return [code for code in named if code.key.lstrip("#") not in keys] + unnamed[keys["{}"] :]


def differing_html(source: Sequence[Code], target: Sequence[Code]) -> tuple[list[str], list[str]]:
    """Return each side's HTML tags that have no twin.

    Attributes may differ, as titles and addresses do, but a link or an image must keep its address.
    """
    tags = [[code for code in side if code.kind in TAG_KINDS] for side in (source, target)]
    pairs = [
        (i, j) for i, j in twins(*tags) if _has_address(tags[0][i]) == _has_address(tags[1][j])
    ]
    paired = {i for i, _ in pairs}, {j for _, j in pairs}
    lost, added = (
        [code.text for number, code in enumerate(side) if number not in numbers]
        for side, numbers in zip(tags, paired, strict=True)
    )
    return lost, added


def _has_address(tag: Code) -> bool:
    return bool(_ADDRESS.search(tag.text))


def differing_inline_tags(
    source: Sequence[Tag], target: Sequence[Tag]
) -> tuple[list[str], list[str]]:
    """Return the names of each side's XLIFF or TMX tags that the other side lacks."""
    in_source, in_target = (
        Counter(f"<{tag.name}>" for tag in side if not tag.name.startswith(_REMARKS))
        for side in (source, target)
    )
    return list((in_source - in_target).elements()), list((in_target - in_source).elements())


def without_code(text: str, codes: Sequence[Code]) -> str:
    """Return the text with a space in place of each piece of its code."""
    for code in reversed(codes):
        text = f"{text[: code.start]} {text[code.end :]}"
    return text
