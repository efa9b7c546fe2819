"""Segments with their inline tags, and the translation units in which CAT files hold them."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple, Self

from somagent.corpus.languages import normalised

TagKind = Literal["pair", "opening", "closing", "alone"]  # the middle two have no partner here
UNREADABLE_UNIT = "characters that cannot be read"  # a `Unit.fault`


class Tag(NamedTuple):
    """Inline markup. One that stands alone, such as an image, has `start == end`."""

    start: int  # character offsets into the tag-free text
    end: int
    name: str  # the same for a tag and its counterpart in the translation
    kind: TagKind


class Marked(str):
    """A segment's tag-free text, with its id, its inline markup and, among several, its file."""

    id: str
    tags: tuple[Tag, ...]
    file: str = ""

    def __new__(cls, text: str = "", id: str = "", tags: Iterable[Tag] = ()) -> Self:
        segment = super().__new__(cls, text)
        segment.id, segment.tags = id, tuple(tags)
        return segment


class Unit(NamedTuple):
    """A translation unit: one segment in each of several languages, the source's first."""

    line: int
    codes: Sequence[str]  # each segment's language; empty where the file does not say
    segments: Sequence[Marked]
    fault: str = ""  # why the unit cannot be aligned, if it cannot


def codes_of(codes: Iterable[str | None]) -> tuple[str, ...]:
    """Language codes as a `Unit` holds them."""
    return tuple(normalised(code or "") for code in codes)


def source_and_target_codes(source: str | None, targets: Iterable[str | None]) -> tuple[str, ...]:
    """Like `codes_of`, but a target in the source's language counts as unnamed, because tools fill
    in the source's language until they are told better."""
    first, *rest = codes_of([source, *targets])
    return first, *("" if code == first else code for code in rest)


def id_or_number(ids: Sequence[str], pair: int, first_pair: int) -> str:
    """What outputs call a pair of a shard: its id from the file, or else its number from 1."""
    if ids and ids[pair]:
        return ids[pair]
    return str(first_pair + pair + 1)


def breaks_in(text: str, tags: Iterable[Tag]) -> list[int]:
    """The offsets at which only a tag, such as a line break, stands between two words."""
    offsets = {tag.start for tag in tags if tag.kind != "pair" and 0 < tag.start < len(text)}
    return sorted(at for at in offsets if text[at - 1].isalnum() and text[at].isalnum())


def spaced(text: str, breaks: Sequence[int]) -> str:
    """The text with a space put in at each of the offsets."""
    return " ".join(text[begin:end] for begin, end in pairwise([0, *breaks, len(text)]))
