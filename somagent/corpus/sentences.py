"""Splitting text into sentences, by ICU's rules and its lists of abbreviations.

Further abbreviations are learned from the text itself. The Arbiter splits segments in many threads,
so short searches keep the GIL (`concurrent=False`): handing it over would take longer than they do.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache, partial
from itertools import accumulate, groupby, pairwise

import numpy as np
import regex

from somagent.corpus.columns import Flags
from somagent.corpus.text import Labels, Side
from somagent.corpus.tokenise import is_unspaced

_CLOSING = r"""[\p{Pe}\p{Pf}\p{Pi}"']*"""
# ICU reads a copy of the text in which each of these matches is overwritten with one character.
_DISGUISES = (
    # A citation mark after a stop, or a French closing quote, stays with its sentence.
    (regex.compile(rf"(?<=\p{{STerm}}{_CLOSING})(?:(?:\[\w{{1,3}}\])+|[⁰¹²³⁴-⁹]+)"), ")"),
    (regex.compile(r"(?<=[\p{STerm}…])\s»(?=\s|$)"), ")"),
    (regex.compile(r"(?<=\p{Greek}\s?);"), "?"),  # This is the Greek question mark.
    (regex.compile(r"…"), "."),
    # ICU looks past a number for a capital, and so would miss a sentence such as "1990 was dry."
    (regex.compile(rf"\d(?<=\.{_CLOSING}\s+\d)"), "A"),
    (regex.compile(r"[\n\r\x85\u2028\u2029]"), " "),
)
_STOP = regex.compile(r"[\p{STerm}…;]")
_SPACED_STOP = regex.compile(r"\.(?=\s)")
_ROOT_LOCALE = ""
_USUAL_LANGUAGE = "en"  # Its abbreviations serve where the language is not known.

_FINISHED = regex.compile(rf"(?r)[\p{{STerm}}…:：]\s?{_CLOSING}$")
_WRAPPED_SHARE = 0.25  # of line breaks inside sentences, above which the text was wrapped
# A wrapped line fills this share of the usual width, and has at least so many characters.
_FULL_LINE, _NARROWEST_LINE = 0.8, 15
_WIDE_QUANTILE = 0.9  # This share of the lines is no longer than the usual width.

_WORD = regex.compile(r"(\w+)(\.?)")
_WORD_BEFORE_STOP, _NEXT_WORD = regex.compile(r"(?r)([\w.]+) ?\.\s*$"), regex.compile(r"\w+")
_LONGEST_ORDINAL, _LONGEST_ABBREVIATION = 2, 5  # in characters
_LOWER_CASE_ODDS = 5  # a word is no name if it has a capital less than five times as often as not

WordCounts = Counter[tuple[str, str]]  # It counts each word with a stop after it, and without one.


def split_sentences(lines: Iterable[str], language: str | None = None) -> list[str]:
    """Split a document. A line end is a sentence end too, unless the text was wrapped."""
    paragraphs = _paragraphs([line.strip() for line in lines])
    words = Counter(_WORD.findall("\n".join(paragraphs)))
    return [
        text[start:end].strip()
        for text in paragraphs
        for start, end in pairwise([0, *_breaks(text, language, words), len(text)])
    ]


def sentence_starts(side: Side, segment: int) -> list[int]:
    """Return the position of each sentence's first token in a segment, and the segment's length."""
    text = side.text[segment]
    begins = side.spans[side.starts[segment] : side.starts[segment + 1], 0].tolist()
    breaks = _breaks(text, None, Counter(_WORD.findall(text, concurrent=False)))
    return sorted({0, len(begins), *(bisect_left(begins, offset) for offset in breaks)})


def stops_of(words: Labels) -> Flags:
    """Tell which tokens end in a mark that can end a sentence."""
    last_letters = words.letters[np.flatnonzero(words.letters == ord("\n")) - 1]
    return _stop_table().take(last_letters, mode="clip")[words.ids]


@cache
def _stop_table() -> Flags:
    """Flag the stops among the first 65,536 code points, of which the last is none."""
    table = np.zeros(1 << 16, np.bool_)
    characters = np.arange(len(table), dtype="<u4").tobytes().decode("utf-32-le", "surrogatepass")
    table[[stop.start() for stop in _STOP.finditer(characters)]] = True
    return table


def join_text(pieces: Iterable[str]) -> str:
    """Join lines or sentences with spaces, except within a script that has none."""
    joined: list[str] = []
    for piece in filter(None, pieces):
        if joined and not (is_unspaced(joined[-1][-1]) and is_unspaced(piece[0])):
            joined.append(" ")
        joined.append(piece)
    return "".join(joined)


def _paragraphs(lines: Sequence[str]) -> list[str]:
    if not _is_wrapped(lines):
        return list(filter(None, lines))
    return [join_text(block) for filled, block in groupby(lines, bool) if filled]


def _is_wrapped(lines: Sequence[str]) -> bool:
    """Tell whether many lines end in mid-sentence.

    The sign of that is a small letter on the next line or, in a script without case, a full line.
    """
    breaks = [(line, after[0]) for line, after in pairwise(lines) if line and after]
    if not breaks:
        return False
    width = sorted(len(line) for line, _ in breaks)[int(_WIDE_QUANTILE * len(breaks))]
    full = max(_FULL_LINE * width, _NARROWEST_LINE)
    cut = sum(
        letter.islower() or (letter.isalpha() and not letter.isupper() and len(line) >= full)
        for line, letter in breaks
        if not _FINISHED.match(line)
    )
    return cut > _WRAPPED_SHARE * len(breaks)


def _breaks(text: str, language: str | None, words: WordCounts) -> Iterator[int]:
    """Yield those of ICU's breaks after which the sentence does not plainly go on."""
    has_capitals = not text.islower()
    # ICU's own offsets count UTF-16 units, so the lengths of its pieces are added up.
    offsets = [0, *accumulate(map(len, _pieces(_disguised(text, has_capitals), _ROOT_LOCALE)))]
    for start, offset, end in zip(offsets, offsets[1:], offsets[2:], strict=False):
        following = _NEXT_WORD.search(text, offset, end, concurrent=False)
        if not following or (has_capitals and following[0][0].islower()):
            continue
        last = _WORD_BEFORE_STOP.match(text, start, offset, concurrent=False)
        if not (last and _goes_on(last[1], following[0], language, words)):
            yield offset


def _pieces(text: str, locale: str) -> list[str]:
    from icu4py.breakers import SentenceBreaker

    return list(SentenceBreaker(text, locale))


def _disguised(text: str, has_capitals: bool) -> str:
    """Return text of the same length, in which ICU's rules find the ends that they would miss."""
    for pattern, character in _DISGUISES:
        text = pattern.sub(partial(_overwritten, character), text, concurrent=False)
    # To ICU, a full stop before a small letter ends no sentence.
    return text if has_capitals else _SPACED_STOP.sub("!", text)


def _overwritten(character: str, match: regex.Match[str]) -> str:
    return character * len(match[0])


def _goes_on(word: str, following: str, language: str | None, words: WordCounts) -> bool:
    """Whether the full stop after a word marks an abbreviation or an ordinal, and no more."""
    if _begins_sentence(following, words):
        return False
    if _is_shortened(word, following, words):
        return True
    may_be_listed = len(word) <= _LONGEST_ABBREVIATION and (word.istitle() or not words[word, ""])
    return may_be_listed and _is_listed(word, language or _USUAL_LANGUAGE)


@lru_cache(maxsize=4096)
def _is_listed(word: str, language: str) -> bool:
    """Whether ICU knows a word as an abbreviation.

    ICU also finds its abbreviations at the ends of longer words, such as `er.` in `Meer.` So its
    lists are not applied to whole texts, and here a word must be needed from its first letter.
    """
    locale = f"{language}@ss=standard"  # This keyword turns the lists on.
    whole, ending = (len(_pieces(f"So {part}. Then", locale)) for part in (word, word[1:]))
    return whole < ending


def _is_shortened(word: str, following: str, words: WordCounts) -> bool:
    """Whether a word that stands before a full stop looks like an abbreviation or an ordinal."""
    if word.isdigit():
        return len(word) <= _LONGEST_ORDINAL
    if "." in word or len(word) == 1:  # an initial, or the end of `z.B`
        return not word[-1].isdigit() and len(word.rpartition(".")[2]) <= 2
    dotted, plain = words[word, "."], words[word, ""]
    # The longer the word, the more often it must have been seen with a stop.
    usually_dotted = dotted >= max(2 * len(word) - 4, 3 * plain)
    is_supported = dotted > 1 or word.istitle() or following[0].isdigit()
    return 0 < len(word) <= _LONGEST_ABBREVIATION and usually_dotted and is_supported


def _begins_sentence(word: str, words: WordCounts) -> bool:
    """A word that is often in lower case has its capital from beginning a sentence."""
    if word == word.lower() or len(word) == 1:
        return False
    return _LOWER_CASE_ODDS * words[word.lower(), ""] > words[word, ""]
