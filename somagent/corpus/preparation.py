"""What is done to a segment before it is split into tokens. Most segments need none of it."""

import html
from collections.abc import Sequence
from typing import NamedTuple

from somagent.corpus.code import CODE_SIGNS, Code, find_code, segments_with
from somagent.corpus.edits import Edit, EditedText
from somagent.corpus.segments import Marked, breaks_in
from somagent.corpus.subwords import SUBWORD_SIGNS, joining_edits
from somagent.corpus.word_marks import SOFT_HYPHEN, WORD_MARK_SIGNS, unmarking_edits

CODE_STAND_IN = "\ufffc"  # This is Unicode's object replacement character, a token by itself.


class Prepared(NamedTuple):
    """A segment with its subwords joined, its words unmarked, and stand-ins for its code."""

    plain: EditedText
    code: dict[int, str]  # the name of each code token, by its offset in the original


def prepare(
    segments: Sequence[str], translations: Sequence[str] | None, *, tokenized: bool
) -> dict[int, Prepared]:
    """Return the segments that had to be changed, by their number."""
    if tokenized:
        numbers = set(segments_with(segments, SUBWORD_SIGNS))
    else:
        numbers = set(segments_with(segments, (*SUBWORD_SIGNS, *CODE_SIGNS, *WORD_MARK_SIGNS)))
        if segments and isinstance(segments[0], Marked):
            numbers |= {n for n, segment in enumerate(segments) if _breaks(segment)}
    changed = {}
    for number in sorted(numbers):
        translation = translations[number] if translations else ""
        prepared = _prepared(segments[number], translation, tokenized)
        if prepared.plain.text != segments[number]:
            changed[number] = prepared
    return changed


def _prepared(segment: str, translation: str, tokenized: bool) -> Prepared:
    plain = EditedText.of(segment)
    if not tokenized:
        plain = plain.edited(Edit(offset, offset, " ") for offset in _breaks(segment))
    plain = plain.edited(joining_edits(plain.text, keep_punctuation_apart=tokenized))
    if tokenized:
        return Prepared(plain, {})
    code = find_code(plain.text)
    names = {plain.starts[piece.start]: " ".join(piece.text.split()) for piece in code}
    plain = plain.edited(Edit(piece.start, piece.end, _stand_in(piece)) for piece in code)
    if any(sign in plain.text for sign in WORD_MARK_SIGNS):
        plain = plain.edited(unmarking_edits(plain.text, translation))
    return Prepared(plain, names)


def _breaks(segment: str) -> list[int]:
    """An inline tag that stands alone divides fine tokens, though not the user's own."""
    return breaks_in(segment, segment.tags) if isinstance(segment, Marked) and segment.tags else []


def _stand_in(code: Code) -> str:
    """An entity that spells a part of a word, as in `f&uuml;r`, is that part."""
    character = html.unescape(code.text) if code.kind == "entity" else ""
    if character.isalpha() or character == SOFT_HYPHEN:
        return character
    return f" {CODE_STAND_IN} "
