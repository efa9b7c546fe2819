"""Splitting a document into sentences. Its abbreviations are learned from the document itself."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise

import regex

_CLOSING = r"""[\p{Pe}\p{Pf}\p{Pi}"']*"""
_END = regex.compile(
    rf"""[\p{{STerm}}…]+{_CLOSING}(?:\s»)?(?=\s+[^\w\s]*\s?[\p{{Lu}}\p{{Lo}}\d])"""
    rf"""|[。！？]+[\p{{Pe}}\p{{Pf}}]*"""
)
_FINISHED = regex.compile(rf"[\p{{STerm}}…:]\s?{_CLOSING}$")
_WORD = regex.compile(r"(\w+)(\.?)")
_LAST, _NEXT = regex.compile(r"(?r)[\w.]*$"), regex.compile(r"\w+")


def split_sentences(lines: Iterable[str]) -> list[str]:
    """A line end is a sentence end too, unless the text was wrapped to a width."""
    paragraphs = _paragraphs([line.strip() for line in lines])
    words = Counter(_WORD.findall("\n".join(paragraphs)))
    return [sentence for text in paragraphs for sentence in _split(text, words)]


def _paragraphs(lines: list[str]) -> list[str]:
    breaks = [(line, after) for line, after in pairwise(lines) if line and after]
    cut = sum(not _FINISHED.search(line[-5:]) and after[0].islower() for line, after in breaks)
    if 4 * cut <= len(breaks):
        return list(filter(None, lines))
    return [" ".join(block) for filled, block in groupby(lines, bool) if filled]


def _split(text: str, words: Counter[tuple[str, str]]) -> Iterator[str]:
    begin = 0
    for end in _END.finditer(text):
        if end[0] == ".":
            last = _LAST.search(text, max(begin, end.start() - 30), end.start())
            following = _NEXT.search(text, end.end())
            if last and following and _goes_on(last[0], following[0], words):
                continue
        yield text[begin : end.end()].strip()
        begin = end.end()
    if rest := text[begin:].strip():
        yield rest


def _goes_on(word: str, following: str, words: Counter[tuple[str, str]]) -> bool:
    """Whether the full stop after a word marks an abbreviation or an ordinal, and no more."""
    dotted, plain = words[word, "."], words[word, ""]
    if word.isdigit():
        shortened = len(word) < 3
    elif "." in word or len(word) == 1:
        shortened = not word[-1].isdigit() and len(word.rpartition(".")[2]) < 3
    else:  # the longer the word, the more often it must have been seen with a stop
        shortened = 0 < len(word) < 6 and dotted >= max(2 * len(word) - 4, 3 * plain)
        shortened &= dotted > 1 or word.istitle() or following[0].isdigit()
    # A word that is often in lower case has its capital from beginning a sentence.
    lower, upper = (words[form, ""] for form in (following.lower(), following))
    return shortened and not (
        following != following.lower() and len(following) > 1 and 5 * lower > upper
    )
