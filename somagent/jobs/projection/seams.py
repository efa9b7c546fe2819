"""Where a tag may stand inside a token, so that the token has to be divided before aligning."""

from collections.abc import Iterable, Iterator, Sequence

import regex

from somagent.corpus.segments import Marked, Tag

# A seam is where two words, or a word and its footnote's number, meet once a tag is taken out.
_CASE_SEAM = regex.compile(r"(?<=\p{Ll})(?=\p{Lu})")
_SEAMS = (_CASE_SEAM, regex.compile(r"(?<=\p{L})(?=\d)"), regex.compile(r"(?<=\d)(?=\p{L})"))
_WORD = regex.compile(r"\w+")
_JOINING_HYPHEN = regex.compile(r"(?<=\w)-(?=\w)")


def divided(source: Marked, target: Marked, tags: Sequence[Tag]) -> tuple[Marked, Marked]:
    """Return a pair as it should be aligned for placing these tags of the source. Offsets stay.

    In `house<sup>3</sup>` a tag stands between a letter and a digit, so `casa3` is divided there
    too. For `<b>Linux</b> computers`, `Linux-Rechner` is divided at its hyphen.
    """
    pairs = [tag for tag in tags if tag.start < tag.end]
    source_seams, target_seams = _seams(source, target, tags)
    copies = (
        copy.span()
        for name in {source[tag.start : tag.end] for tag in pairs}
        for copy in regex.finditer(rf"(?<!\w){regex.escape(name)}(?!\w)", target)
    )
    return (
        _marked(source, source_seams, _hyphens_beside(source, (tag[:2] for tag in pairs))),
        _marked(target, target_seams, _hyphens_beside(target, copies)),
    )


def _seams(source: str, target: str, tags: Sequence[Tag]) -> tuple[set[int], set[int]]:
    """Find the source's seams that have a tag, and the target's seams of the same kinds.

    A word that the source has without a tag in it, such as a brand, stays whole.
    """
    starts, ends = {tag.start for tag in tags}, {tag.end for tag in tags}
    kinds = {seam for seam in _SEAMS for edge in starts | ends if seam.match(source, edge)}
    in_source = {edge for edge in starts | ends for seam in kinds if seam.match(source, edge)}
    in_source |= starts & ends
    pair_ends = {tag.end for tag in tags if tag.start < tag.end}
    if any(tag.start < tag.end and {tag.start, tag.start - 1} & pair_ends for tag in tags):
        kinds.add(_CASE_SEAM)  # Two neighbouring pairs may have nothing between them in the target.
    whole_words = {
        word[0]
        for word in _WORD.finditer(source)
        if in_source.isdisjoint(range(word.start() + 1, word.end()))
    }
    in_target = {
        word.start() + found.start()
        for seam in kinds
        for word in _WORD.finditer(target)
        if word[0] not in whole_words
        for found in seam.finditer(word[0])
    }
    return in_source, in_target


def _hyphens_beside(text: str, spans: Iterable[tuple[int, int]]) -> Iterator[int]:
    for start, end in spans:
        for offset in (max(start - 1, 0), end):
            if _JOINING_HYPHEN.match(text, offset):
                yield offset


def _marked(segment: Marked, seams: Iterable[int], hyphens: Iterable[int]) -> Marked:
    """Put a tag that stands alone at each seam, and a space in the place of each hyphen."""
    characters = list(segment)
    for offset in hyphens:
        characters[offset] = " "
    breaks = (Tag(offset, offset, "seam", "alone") for offset in sorted(seams))
    return Marked("".join(characters), segment.id, [*segment.tags, *breaks])
