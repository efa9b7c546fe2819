"""The checks that `filter` and `check` share, which need no links and no other pairs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from somagent.corpus.code import find_code
from somagent.corpus.columns import Flags, Keys
from somagent.corpus.languages import Languages
from somagent.corpus.text import MAX_TOKENS, Bitext
from somagent.jobs.review import markup
from somagent.jobs.review.language import wrong_languages
from somagent.jobs.review.negation import knows_negation, lone_negation
from somagent.jobs.review.numbers import differing_numbers
from somagent.jobs.review.words import (
    count_by_sentence,
    is_copied,
    is_word,
    kinds_of,
    sum_by_sentence,
)
from somagent.methods.kernels.keys import token_keys
from somagent.methods.kernels.shapes import shapes

OF_DETAIL = ("placeholder", "tag", "number", "negation")  # The other kinds are about a whole side.
KINDS = ("language", "swapped", "untranslated", *OF_DETAIL)

_PLURAL_ID = "/plural"  # This ends the id of a PO entry's plural, which follows its singular.
_LONGEST_PLAIN = 14  # A sentence of more tokens is too often negated by rewording.
_COPIED_SHARE = 0.8  # An untranslated pair has copies for more than this share of its words.
# A copy may be a name, or a term that both languages use, unless it has so many words in lower
# case, so many in all, or so many in a whole sentence.
_LOWER_CASE_WORDS, _ALL_WORDS, _SENTENCE_WORDS = 3, 6, 2


class Mismatch(NamedTuple):
    """Something that differs between the sides of a pair. One of the two texts may be empty."""

    kind: str
    expected: str
    found: str

    @property
    def detail(self) -> str:
        return f"expected {self.expected or 'none'}, found {self.found or 'none'}"


def mismatches(
    text: Bitext, languages: Languages, *, plain_only: bool = False
) -> dict[int, list[Mismatch]]:
    """Return the mismatches of each pair that has any. A pair with an empty side has none.

    A pair that is swapped, untranslated or in another language gets only that mismatch.
    `plain_only` passes a number on one side alone, which is often a gloss or a conversion, and the
    negation of a long sentence, which is often reworded.
    """
    found = defaultdict(list)
    negations = _negations(text, languages, _LONGEST_PLAIN if plain_only else MAX_TOKENS)
    for pair, mismatch in (*_code_and_numbers(text, languages, plain_only), *negations):
        found[pair].append(mismatch)
    found |= {pair: [mismatch] for pair, mismatch in _languages(text, languages)}
    filled = has_both_sides(text)
    return {pair: found[pair] for pair in sorted(found) if filled[pair]}


def has_both_sides(text: Bitext) -> Flags:
    """Flag the pairs in which neither side is empty."""
    return (text.source.lengths > 0) & (text.target.lengths > 0)


def unchecked(languages: Languages) -> Iterator[str]:
    """Give a notice for each check that cannot be made in these languages."""
    if not all(languages):
        yield (
            "The text does not show plainly which languages it is in, so language and negation "
            "were not fully checked. Give --src-lang and --tgt-lang."
        )
    for language in filter(None, languages):
        if not knows_negation(language):
            yield f"Negation was not checked, because its words in '{language}' are not known."


def _languages(text: Bitext, languages: Languages) -> Iterator[tuple[int, Mismatch]]:
    """Give the mismatches of language. Of a pair's several, the last is the most telling."""
    wrong = wrong_languages(text, languages)
    for expected, found in zip(languages, wrong.found, strict=True):
        for pair, language in found.items():
            yield pair, Mismatch("language", str(expected), language)
    source, target = (language or "" for language in languages)
    for pair in np.flatnonzero(wrong.swapped).tolist():
        yield pair, Mismatch("swapped", f"{source}-{target}", f"{target}-{source}")
    if not source or source != target:
        for pair in _untranslated(text):
            yield pair, Mismatch("untranslated", target, source)


def is_copy(text: Bitext) -> Flags:
    """Flag the pairs in which the target has words, and nearly all of them are the source's."""
    words = is_word(text.target)
    copies = count_by_sentence(text.target, words & is_copied(text)[1])
    flags: Flags = copies > _COPIED_SHARE * count_by_sentence(text.target, words)
    return flags


def _untranslated(text: Bitext) -> Iterator[int]:
    """Give the pairs whose target is a copy of a source that is more than a name."""
    side = text.target
    words = is_word(side)
    is_lower = ~shapes(side.words).capital[side.words.ids] | (side.position == 0)
    in_all, in_lower_case = (count_by_sentence(side, flags) for flags in (words, words & is_lower))
    for pair in np.flatnonzero(is_copy(text)).tolist():
        is_sentence = side.text[pair].rstrip().endswith(tuple(".!?"))
        needed = _SENTENCE_WORDS if is_sentence else _LOWER_CASE_WORDS
        if in_lower_case[pair] >= needed or in_all[pair] >= _ALL_WORDS:
            yield pair


def _code_and_numbers(
    text: Bitext, languages: Languages, plain_only: bool
) -> Iterator[tuple[int, Mismatch]]:
    """Read only the pairs that may hold code, or whose tokens with digits differ. Few do either."""
    has_sign, (source_digits, target_digits) = _signs_and_digits(text)
    in_source, in_target = source_digits != 0, target_digits != 0
    has_numbers = in_source & in_target if plain_only else in_source | in_target
    numbers_differ = has_numbers & (source_digits != target_digits)
    for pair in np.flatnonzero(has_sign | numbers_differ).tolist():
        texts = [side.text[pair] for side in text.sides]
        source, target = codes = [find_code(side) for side in texts]
        differences: dict[str, tuple[list[str], list[str]]] = {}
        if source or target:
            optional = _of_plural(text, pair)
            differences["placeholder"] = markup.differing_placeholders(source, target, optional)
            differences["tag"] = markup.differing_html(source, target)
        if numbers_differ[pair] or ((source or target) and has_numbers[pair]):
            source_prose, target_prose = map(markup.without_code, texts, codes, strict=True)
            differences["number"] = differing_numbers(source_prose, target_prose, languages)
        for kind, (lost, added) in differences.items():
            if (lost and added) if plain_only and kind == "number" else (lost or added):
                yield pair, _listing(kind, lost, added)


def _signs_and_digits(text: Bitext) -> tuple[Flags, list[Keys]]:
    """Flag the pairs that may hold code, and give each side a key for its tokens with digits."""
    has_code, digit_keys = np.zeros(len(text), np.bool_), []
    for side in text.sides:
        kinds, ids = kinds_of(side.words), side.words.ids
        has_code |= count_by_sentence(side, kinds.has_code_sign[ids]) > 0
        digit_keys.append(sum_by_sentence(side, token_keys(side.words) * kinds.has_digit[ids]))
    return has_code, digit_keys


def _of_plural(text: Bitext, pair: int) -> set[str]:
    """Return the key of the count's placeholder if the pair is a singular, which may say "one".

    Any placeholder of the plural that is formatted as a whole number, or that the source's singular
    lacks, may be the count.
    """
    if text.ids[pair + 1 : pair + 2] != (f"{text.ids[pair]}{_PLURAL_ID}" if text.ids else "",):
        return set()
    singular, plural = (
        {code.key for code in markup.placeholders_in(find_code(segment))}
        for segment in text.source.text[pair : pair + 2]
    )
    return {key for key in plural if key not in singular or key.endswith(("d", "i", "u"))}


def _negations(text: Bitext, languages: Languages, longest: int) -> Iterator[tuple[int, Mismatch]]:
    for pair in np.flatnonzero(text.source.lengths <= longest).tolist():
        if words := lone_negation(text.source.text[pair], text.target.text[pair], languages):
            yield pair, Mismatch("negation", *words)


def inline_tag_mismatches(text: Bitext) -> Iterator[tuple[int, Mismatch]]:
    """Give the pairs whose XLIFF or TMX tags differ."""
    if not (text.source.markup or text.target.markup):
        return
    for pair in np.flatnonzero(has_both_sides(text)).tolist():
        tags = (side.markup.tags(pair) if side.markup else [] for side in text.sides)
        lost, added = markup.differing_inline_tags(*tags)
        if lost or added:
            yield pair, _listing("tag", lost, added)


def _listing(kind: str, lost: Sequence[str], added: Sequence[str]) -> Mismatch:
    return Mismatch(kind, " ".join(lost), " ".join(added))
