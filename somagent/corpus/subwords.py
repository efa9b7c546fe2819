"""Text in subword pieces: SentencePiece's `▁Ha us`, and BPE's `Ha@@ us`."""

import re
from collections.abc import Iterator

import regex

from somagent.corpus.edits import Edit

_WORD_START, _CONTINUED = "▁", "@@ "
SUBWORD_SIGNS = (_WORD_START, "@@")

_BPE_JOINT = re.compile(r"(?<=\S)@@ (?=\S)")
_SENTENCEPIECE_MARK = re.compile(
    r"""(?P<bytes> (?:▁\ )? <0x[0-9A-F]{2}> (?:\ <0x[89AB][0-9A-F]>)* )  # a character in UTF-8
      | ▁\ (?P<first>[^\s▁])  # The mark is a piece alone, which belongs to the word after it.
      | (?P<joint>\ (?!▁))
      | ▁""",
    re.VERBOSE,
)
_BYTE = re.compile("<0x(..)>")
_PUNCTUATION = regex.compile(r"\p{P}")


def joining_edits(text: str, *, keep_punctuation_apart: bool) -> Iterator[Edit]:
    """Give the edits that join pieces into words. Text that is not in pieces needs none.

    SentencePiece works on raw text, so that its words have their punctuation on them. With
    `keep_punctuation_apart`, only letters and digits are joined.
    """
    if text.lstrip().startswith(_WORD_START) or f" {_WORD_START}" in text:
        yield from _sentencepiece_edits(text, keep_punctuation_apart)
    elif _CONTINUED in text:
        yield from (Edit(*joint.span(), "") for joint in _BPE_JOINT.finditer(text))


def _sentencepiece_edits(text: str, keep_punctuation_apart: bool) -> Iterator[Edit]:
    for mark in _SENTENCEPIECE_MARK.finditer(text):
        start, end = mark.span()
        if mark["bytes"]:
            encoded = bytes.fromhex("".join(_BYTE.findall(mark[0])))
            yield Edit(start, end, encoded.decode(errors="replace"))
        elif mark["joint"] and keep_punctuation_apart:
            if not _PUNCTUATION.search(text[start - 1 : end + 1]):
                yield Edit(start, end, "")
        else:
            yield Edit(start, end, mark["first"] or "")
