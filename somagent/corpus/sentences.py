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
_LAST_WORD, _NEXT_WORD = regex.compile(r"(?r)[\w.]*$"), regex.compile(r"\w+")
_LOOK_BACK = 30  # characters in which the word before a full stop is sought
_LINE_ENDING = 5  # characters that hold a line's last stop and its closing quotes
_WRAPPED_SHARE = 0.25  # of line breaks inside sentences, above which the text was wrapped
_LONGEST_ORDINAL, _LONGEST_ABBREVIATION = 2, 5  # in characters
_LOWER_CASE_ODDS = 5  # a word is no name if it has a capital less than five times as often as not


def split_sentences(lines: Iterable[str]) -> list[str]:
    """A line end is a sentence end too, unless the text was wrapped to a width."""
    paragraphs = _paragraphs([line.strip() for line in lines])
    words = Counter(_WORD.findall("\n".join(paragraphs)))
    return [sentence for text in paragraphs for sentence in _split(text, words)]


def _paragraphs(lines: list[str]) -> list[str]:
    breaks = [(line, after) for line, after in pairwise(lines) if line and after]
    cut = sum(
        not _FINISHED.search(line[-_LINE_ENDING:]) and after[0].islower() for line, after in breaks
    )
    if cut <= _WRAPPED_SHARE * len(breaks):
        return list(filter(None, lines))
    return [" ".join(block) for filled, block in groupby(lines, bool) if filled]


def _split(text: str, words: Counter[tuple[str, str]]) -> Iterator[str]:
    begin = 0
    for end in _END.finditer(text):
        if end[0] == ".":
            last = _LAST_WORD.search(text, max(begin, end.start() - _LOOK_BACK), end.start())
            following = _NEXT_WORD.search(text, end.end())
            if last and following and _goes_on(last[0], following[0], words):
                continue
        yield text[begin : end.end()].strip()
        begin = end.end()
    if rest := text[begin:].strip():
        yield rest


def _goes_on(word: str, following: str, words: Counter[tuple[str, str]]) -> bool:
    """Whether the full stop after a word marks an abbreviation or an ordinal, and no more."""
    return _is_shortened(word, following, words) and not _begins_sentence(following, words)


def _is_shortened(word: str, following: str, words: Counter[tuple[str, str]]) -> bool:
    """`words` counts each word of the document with a stop after it, and without one."""
    if word.isdigit():
        return len(word) <= _LONGEST_ORDINAL
    if "." in word or len(word) == 1:  # an initial, or the end of `z.B`
        return not word[-1].isdigit() and len(word.rpartition(".")[2]) <= 2
    dotted, plain = words[word, "."], words[word, ""]
    # The longer the word, the more often it must have been seen with a stop.
    usually_dotted = dotted >= max(2 * len(word) - 4, 3 * plain)
    is_supported = dotted > 1 or word.istitle() or following[0].isdigit()
    return 0 < len(word) <= _LONGEST_ABBREVIATION and usually_dotted and is_supported


def _begins_sentence(word: str, words: Counter[tuple[str, str]]) -> bool:
    """A word that is often in lower case has its capital from beginning a sentence."""
    if word == word.lower() or len(word) == 1:
        return False
    return _LOWER_CASE_ODDS * words[word.lower(), ""] > words[word, ""]
