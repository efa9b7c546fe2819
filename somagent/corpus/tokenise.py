"""The one tokeniser. It needs no language.

It joins what `str.split()` separates only in a piece of code, and in a word that is in subwords.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, groupby

import numpy as np
import regex

from somagent.corpus.columns import Flags, Ints, gather_runs, owners_of, starts_of
from somagent.corpus.preparation import CODE_STAND_IN, Prepared, prepare
from somagent.corpus.segmentation import find_words
from somagent.corpus.segments import Marked
from somagent.corpus.text import Labels, Markup, Side, code_points
from somagent.corpus.token_spans import THAI, Tokens, cut_plain_words, find_tokens, labels_of

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}_\u00ad\u200c\u200d]--[{_UNSPACED}]]"
_CLITIC = rf"(?i:n['’]t|['’](?:s|re|ve|ll|d|m))(?!{_LETTER})"
_TOKEN = regex.compile(
    rf"""
      (?:https?://|www\.)[!-~]*[\w/&&\p{{ASCII}}]    # a web address
    | (?:\p{{Lu}}\.){{2,}} | (?:\p{{Ll}}\.){{2,}}    # U.S., e.g.
    | \d+(?:[.,:]\d+)+                               # 2.6, 1,000, 10:30
    | (?<={_LETTER}){_CLITIC}                        # do|n't, John|'s
    | \p{{Latin}}{{1,6}}(?!{_CLITIC})(?<![nN](?=['’][tT]))['’](?=\p{{L}})  # l'|eau, dell'|anno
    | (?:(?!{_CLITIC}){_LETTER} | (?<={_LETTER})[-'’·](?<!(?={_CLITIC}).)(?={_LETTER}))+
    | [\p{{Katakana}}ー]+
    | \.{{2,}} | -{{2,}}
    | \X                                             # a mark, or a character of an unspaced script
    """,
    regex.VERBOSE | regex.VERSION1,
)
_UNSPACED_LETTER = regex.compile(rf"[{_UNSPACED}\u3001-\u303f\uff01-\uff1f]")
_SEGMENTED_LETTER = regex.compile(rf"[[{_UNSPACED}]&&[\p{{L}}\p{{M}}\p{{Nl}}]]", regex.VERSION1)
_SAMPLED_SEGMENTS, _UNSPACED_SHARE = 100, 0.25  # decide whether a text lacks spaces
_UNSPACED_RUN = regex.compile(rf"[{_UNSPACED}]{{6}}")


def split_word(word: str, *, segment_words: bool = True) -> list[str]:
    """The fine tokens of one white-space token. Joined, they give it back.

    A script without spaces is cut into words or, without `segment_words`, into characters.
    """
    if word.isalpha() and max(word) < THAI:
        return [word]
    # By default each search hands the GIL to another thread, which takes longer than a short one.
    tokens: list[str] = _TOKEN.findall(word, concurrent=False)
    if not segment_words or max(word) < THAI:
        return tokens
    words = []
    for needs_segmenting, group in groupby(tokens, _needs_segmenting):
        stretch = list(group)
        words += find_words("".join(stretch)) if needs_segmenting else stretch
    return words


def _needs_segmenting(token: str) -> bool:
    return token >= THAI and bool(_SEGMENTED_LETTER.match(token))


def has_segmented_words(side: Side) -> bool:
    """Whether any of the tokens is in a script that the segmenter cuts."""
    _, initials = side.words.outlines
    return any(
        _needs_segmenting(chr(point)) for point in np.unique(initials[initials >= ord(THAI)])
    )


def is_unspaced(token: str) -> bool:
    """Whether it is in a script that puts no spaces between words."""
    return token >= THAI and bool(_UNSPACED_LETTER.match(token))


def lacks_spaces(side: Side) -> bool:
    """Whether the text runs words together, as Chinese, Japanese and Thai do."""
    sample = side.text[:_SAMPLED_SEGMENTS]
    return sum(bool(_UNSPACED_RUN.search(text)) for text in sample) > _UNSPACED_SHARE * len(sample)


def tokenise(
    segments: Sequence[str],
    *,
    tokenized: bool = False,
    segment_words: bool = True,
    translations: Sequence[str] | None = None,
) -> Side:
    """Split at white space and, unless the text is `tokenized`, further as `split_word` does.

    Subwords are joined first. In raw text a piece of code is one token, and a word loses its
    accelerator, which the `translations` help to tell from an identifier's underscore.
    """
    prepared = prepare(segments, translations, tokenized=tokenized)
    texts = tuple(map(str, segments))
    plain = list(texts)
    for sentence, segment in prepared.items():
        plain[sentence] = segment.plain.text
    side = _split(plain, tokenized, segment_words)
    if prepared:
        side = _in_original(side, texts, prepared)
    if segments and isinstance(segments[0], Marked):
        tags = [getattr(segment, "tags", ()) for segment in segments]
        side = replace(side, markup=Markup.of(tags) if any(tags) else None)
    return side


def _split(segments: Sequence[str], tokenized: bool, segment_words: bool) -> Side:
    points = code_points("\n".join(segments))
    segment_starts = starts_of(_lengths(segments) + 1)
    cuts = np.zeros(len(points), np.bool_)
    tokens = find_tokens(points, cuts)
    if not tokenized:
        _cut_words(points, tokens, segment_words, cuts)
        tokens = find_tokens(points, cuts)
    starts = tokens.begins.searchsorted(segment_starts).astype(np.int32)
    sentence = owners_of(starts)
    spans = np.stack([tokens.begins, tokens.ends], axis=1) - segment_starts.take(sentence)[:, None]
    user_index = tokens.words - tokens.words.take(starts.take(sentence))
    words = labels_of(points, tokens.begins, tokens.ends)
    return Side(tuple(segments), starts, words, spans, user_index)


def _cut_words(points: Ints, words: Tokens, segment_words: bool, cuts: Flags) -> None:
    """Flag in `cuts` the characters at which `split_word` begins a token."""
    is_other = ~cut_plain_words(points, words, cuts)
    begins = words.begins[is_other]
    others = labels_of(points, begins, words.ends[is_other])
    # Each distinct word is split once, and its cuts are then copied to its occurrences.
    pieces = [split_word(name, segment_words=segment_words) for name in others.names]
    piece_starts = starts_of(list(map(len, pieces)))
    before = starts_of(_lengths(list(chain.from_iterable(pieces))))
    offsets = before[:-1] - before[piece_starts[owners_of(piece_starts)]]
    counts = np.diff(piece_starts)[others.ids]
    cuts[begins.repeat(counts) + offsets[gather_runs(piece_starts, others.ids)]] = True


def _in_original(side: Side, texts: tuple[str, ...], prepared: dict[int, Prepared]) -> Side:
    """Restate the tokens of prepared text by their places in the user's, and name their code."""
    spans, first, last = side.spans.copy(), side.user_index.copy(), side.user_index.copy()
    words, ids, code_names = side.words, side.words.ids.copy(), list[str]()
    _, initials = words.outlines
    for sentence, (plain, code) in prepared.items():
        tokens = slice(*side.starts[sentence : sentence + 2].tolist())
        plain_starts, plain_ends = spans[tokens].T.tolist()
        starts = [plain.starts[start] for start in plain_starts]
        spans[tokens, 0], spans[tokens, 1] = starts, [plain.ends[end - 1] for end in plain_ends]
        user_begins = _word_begins(texts[sentence])
        first[tokens] = user_begins.searchsorted(spans[tokens, 0], "right") - 1
        last[tokens] = user_begins.searchsorted(spans[tokens, 1]) - 1
        for token, start in enumerate(starts if code else (), tokens.start):
            if start in code and initials[ids[token]] == ord(CODE_STAND_IN):
                ids[token] = len(initials) + len(code_names)
                code_names.append(code[start])
    if code_names:
        words = _with_more_names(words, code_names, ids)
    return Side(texts, side.starts, words, spans, first, user_last=last)


def _with_more_names(words: Labels, more: Sequence[str], ids: Ints) -> Labels:
    """Labels for `ids` into the words' names and `more`, in which no name is repeated or unused."""
    points = np.append(words.points, code_points("\n".join((*more, ""))))
    points.setflags(write=False)  # The kernel has been compiled for such an array.
    starts = np.append(0, np.flatnonzero(points == ord("\n")) + 1).astype(np.int32)
    return labels_of(points, starts[ids], starts[ids + 1] - 1)


def merge(side: Side, pattern: regex.Pattern[str]) -> Side:
    """The side with each match of the pattern as one token."""
    keep, spans, names = np.ones(side.size, np.bool_), side.spans.copy(), list(side.words.names)
    ids = side.words.ids.copy()
    for sentence, text in enumerate(side.text):
        begins = side.spans[side.starts[sentence] : side.starts[sentence + 1], 0]
        for match in pattern.finditer(text):
            first, end = side.starts[sentence] + begins.searchsorted(match.span())
            if end - first > 1 and spans[first, 0] == match.start():
                keep[first + 1 : end] = False
                spans[first, 1] = spans[end - 1, 1]
                ids[first] = len(names)
                names.append(" ".join(text[spans[first, 0] : spans[first, 1]].split()))
    starts, words = starts_of(keep.astype(np.int32))[side.starts], Labels(tuple(names), ids[keep])
    return Side(side.text, starts, words, spans[keep], side.user_index[keep])


def _lengths(names: Sequence[str]) -> Ints:
    return np.fromiter(map(len, names), np.int32, len(names))


def _word_begins(text: str) -> Ints:
    """The offset of each word that `str.split()` gives."""
    return find_tokens(code_points(text), np.zeros(len(text), np.bool_)).begins
