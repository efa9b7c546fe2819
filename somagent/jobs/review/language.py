"""The sides of pairs that are not in their language, or are each in the other's."""

from collections import Counter
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import numpy as np
import regex
from scipy import sparse

from somagent.corpus import identification
from somagent.corpus.columns import Flags, Floats
from somagent.corpus.languages import Languages
from somagent.corpus.text import Bitext, Side
from somagent.jobs.review.words import is_copied, is_word

# These are differences of log likelihood, which the identifier overstates.
_MOST_PER_WORD = 20.0  # One word counts no more than this, since it may be a name or a loan.
_LEAST_LEAD = 4.0  # Another language must lead the expected one by this,
_OTHER_LANGUAGE = 16.0  # and by this once the strangeness of the words is added.
_STRANGENESS_WEIGHT = 3.0  # This brings the strangeness to the identifier's scale.
_SWAPPED = 10.0  # The swapped order of the two languages must lead by this.

_LEAST_WORDS = 4  # Fewer words do not show a language.
_LONGEST_HEADING = 12  # Up to so many Japanese words may be a name or heading without any kana.
# Translations from these languages have romanised names, which look like Finnish or Swahili,
_ROMANISED = ("ja", "ko", "zh")
_UNLIKE_ROMANISED = ("de", "en", "es", "fr", "it", "nl", "pt")  # but seldom like these.
_NOT_LATIN = regex.compile(r"[^\p{Latin}\P{L}]")
_KNOWN_IF_FOREIGN = 0.2  # About this share of a foreign sentence's words are native words too.
_MOST_KNOWN = 0.9  # Any native sentence may have rare words, however large the corpus is.
_MAJORITY = 0.5  # A side's language has more than this share of its words that are not swapped,
_LEAST_SHARE = 0.25  # more than this share of all,
_LEAST_VOTES = 10  # and more than so many words, unless it is English, as most sources are.


class _Scores(NamedTuple):
    """How well each sentence of a side fits each language, by the words that are not copied."""

    by_language: Floats  # (sentences, languages)
    words: sparse.csr_array  # (sentences, distinct words): how often each sentence has each

    @property
    def lengths(self) -> Floats:
        counts: Floats = self.words.sum(axis=1)
        return counts


class WrongLanguages(NamedTuple):
    """The pairs of a shard that are not in the expected languages."""

    swapped: Flags
    found: tuple[dict[int, str], dict[int, str]]  # for each side, the other language by pair


def _scores(text: Bitext) -> list[_Scores]:
    sides = zip(text.sides, is_copied(text), strict=True)
    return [_side_scores(side, is_word(side) & ~copied) for side, copied in sides]


def _side_scores(side: Side, counted: Flags) -> _Scores:
    by_word = identification.log_likelihoods(side.words.names)
    by_word -= by_word.max(axis=1, keepdims=True)
    np.maximum(by_word, -_MOST_PER_WORD, out=by_word)
    shape = len(side.text), len(side.words.names)
    occurrences = sparse.csr_array((counted.astype(np.float32), side.words.ids, side.starts), shape)
    return _Scores(occurrences @ by_word, occurrences)


def usual_languages(shards: Iterable[Bitext], named: Languages) -> Languages:
    """Return the `named` languages, and in place of a missing one that of most of its side."""
    if all(named):
        return named
    votes: list[Counter[str]] = [Counter(), Counter()]
    codes = identification.identifiable()
    for text in shards:
        for side, scores in zip(votes, _scores(text), strict=True):
            words = np.bincount(scores.by_language.argmax(axis=1), scores.lengths, len(codes))
            side.update(dict(zip(codes, words.tolist(), strict=True)))
    source = named[0] or _commonest(votes[0], other_side=named[1])
    target = named[1] or _commonest(votes[1], other_side=source)
    return source, target


def _commonest(votes: Counter[str], other_side: str | None) -> str | None:
    """Return the language of most words. Those in the other side's may be from swapped pairs."""
    ranked = [code for code, count in votes.most_common(2) if count and code != other_side]
    if not ranked:
        return None
    agreeing = sum(n for code, n in votes.items() if identification.confusable(code, ranked[0]))
    swapped = votes[other_side] if other_side else votes[ranked[-1]] * (len(ranked) - 1)
    needed = max(_MAJORITY * (votes.total() - swapped), _LEAST_SHARE * votes.total())
    if ranked[0] != "en":
        needed = max(needed, _LEAST_VOTES)
    return ranked[0] if agreeing > needed else None


def wrong_languages(text: Bitext, languages: Languages) -> WrongLanguages:
    """Find the sides in another language. A language that the identifier lacks is not checked."""
    codes = identification.identifiable()
    scores = _scores(text)
    found: tuple[dict[int, str], dict[int, str]] = {}, {}
    for number, (side, language) in enumerate(zip(scores, languages, strict=True)):
        if language not in codes:
            continue
        has_romanised_names = languages[1 - number] in _ROMANISED and language in _UNLIKE_ROMANISED
        for pair in np.flatnonzero(_is_foreign(side, language)).tolist():
            other = codes[side.by_language[pair].argmax()]
            if not (has_romanised_names and _may_be_names(text.sides[number], pair, other)):
                found[number][pair] = other
    swapped = np.zeros(len(text), np.bool_)
    source, target = languages
    if source in codes and target in codes:
        leads = (
            _fit(scores[0], target) - _fit(scores[0], source),
            _fit(scores[1], source) - _fit(scores[1], target),
        )
        swapped = (np.minimum(*leads) > 0) & (leads[0] + leads[1] > _SWAPPED)
    return WrongLanguages(swapped, found)


def _may_be_names(side: Side, pair: int, language: str) -> bool:
    """Tell whether a sentence that looks like this language may be romanised names instead."""
    is_latin = not _NOT_LATIN.search(side.text[pair])
    return is_latin and language not in _UNLIKE_ROMANISED


def _is_foreign(scores: _Scores, language: str) -> Flags:
    """Flag the sentences that fit another language better, and whose words are strange here."""
    fit = _fit(scores, language)
    if language == "ja":
        fit = np.where(scores.lengths <= _LONGEST_HEADING, np.maximum(fit, _fit(scores, "zh")), fit)
    lead = scores.by_language.max(axis=1) - fit
    evidence = lead + _STRANGENESS_WEIGHT * _strangeness(scores, is_native=lead == 0)
    flags: Flags = (
        (scores.lengths >= _LEAST_WORDS) & (lead > _LEAST_LEAD) & (evidence > _OTHER_LANGUAGE)
    )
    return flags


def _strangeness(scores: _Scores, is_native: Flags) -> Floats:
    """Return the log odds that each sentence is foreign, by which of its words native ones have."""
    counts = is_native.astype(np.float32) @ scores.words
    # By Good and Turing, this share of the words of one more native sentence would be known.
    known_share = max(counts[counts > 1].sum() / (counts.sum() + 1), _KNOWN_IF_FOREIGN)
    if_known = np.log(_KNOWN_IF_FOREIGN / known_share)
    if_unknown = np.log((1 - _KNOWN_IF_FOREIGN) / (1 - min(known_share, _MOST_KNOWN)))
    odds: Floats = scores.words @ np.where(counts > 0, if_known, if_unknown)
    return odds


def _fit(scores: _Scores, language: str) -> Floats:
    """Return each sentence's score for a language, or for one that may be taken for it."""
    best: Floats = scores.by_language[:, _alike(language)].max(axis=1)
    return best


@cache
def _alike(language: str) -> Flags:
    """Flag the identifiable languages that may be taken for this one."""
    return np.array([identification.confusable(c, language) for c in identification.identifiable()])
