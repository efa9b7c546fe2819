"""Where a word, a lemma or a phrase occurs in one language of a run, and what it is linked to."""

from functools import cached_property
from itertools import islice, product
from typing import Self

import numpy as np
import orjson

from somagent.corpus.aligned import ranges
from somagent.corpus.columns import Ints, Keys, gather_runs, owners_of, starts_of
from somagent.corpus.text import fold
from somagent.corpus.trees import CONTENT_TAGS, UPOS
from somagent.errors import InputError
from somagent.methods.kernels.keys import combine
from somagent.runs.index.answers import Lemma, Page, Paging, Translation, Use
from somagent.runs.index.database import Database
from somagent.runs.index.text import EMPTY_WORD, use_in
from somagent.runs.lexicon import NO_TAG

_UNKNOWN_WORD = -1
_MOST_SPELLINGS = 8  # A phrase with many contractions is sought in so many of its spellings.
_IS_CONTENT = np.array([*(tag in CONTENT_TAGS for tag in UPOS), True])  # The last is for NO_TAG.


def check_side(side: int) -> None:
    if side not in (0, 1):
        raise InputError(f"There is no side {side}: give 0 for the source, or 1 for the target.")


class Occurrences:
    """Runs of adjacent tokens on one side, in the order of the corpus."""

    def __init__(self, text: Database, side: int, firsts: Ints, ends: Ints) -> None:
        self._text, self._side, self._firsts, self._ends = text, side, firsts, ends

    @classmethod
    def of(cls, text: Database, query: str, side: int, *, lemma: bool) -> Self:
        """Find a word or phrase in any case, among the side's forms or among its lemmas."""
        check_side(side)
        words = text.array(f"{side}.{'lemmas' if lemma else 'forms'}")
        firsts: list[Ints] = [np.zeros(0, np.intp)]
        ends = firsts.copy()
        for spelling in _spellings(text, query, side):
            found = _find(words, text.array(f"{side}.starts"), _ids_of(text, spelling))
            firsts.append(found)
            ends.append(found + len(spelling))
        distinct, rows = np.unique(np.concatenate(firsts), return_index=True)
        return cls(text, side, distinct, np.concatenate(ends)[rows])

    def __len__(self) -> int:
        return len(self._firsts)

    def uses(self, paging: Paging) -> Page[Use]:
        """Page through the sentences, with each occurrence and its translation marked."""
        return Page([self._use(row) for row in paging.among(len(self))], len(self), paging.offset)

    def _use(self, row: int) -> Use:
        text, side = self._text, self._side
        first, end = self._firsts[row], self._ends[row]
        starts, other_starts = text.array(f"{side}.starts"), text.array(f"{1 - side}.starts")
        pair = int(starts.searchsorted(np.int32(first), "right")) - 1
        partner_starts = text.array(f"{side}.partner_starts")
        partners = text.array(f"{side}.partners")[partner_starts[first] : partner_starts[end]]
        positions = range(first - starts[pair], end - starts[pair])
        linked = set((partners - other_starts[pair]).tolist())
        source, target = (positions, linked) if side == 0 else (linked, positions)
        return use_in(text, pair + 1, source, target)

    def translated_as(self, translation: str) -> Occurrences:
        """Keep the occurrences that have this translation."""
        words = np.array(_ids_of(self._text, fold(translation).split()), np.int64)
        [wanted] = _sequence_keys(starts_of([len(words)]), words)
        kept = _sequence_keys(*self._translations) == wanted
        return Occurrences(self._text, self._side, self._firsts[kept], self._ends[kept])

    def translations(self, paging: Paging) -> Page[Translation]:
        """Page through the distinct translations, commonest first."""
        starts, words = self._translations
        keys = _sequence_keys(starts, words)
        _, examples, counts = np.unique(keys, return_index=True, return_counts=True)
        shown = np.lexsort((examples, -counts))[paging.among(len(counts))]
        names = iter(_words_of(self._text, words[gather_runs(starts, examples[shown])]))
        rows = [
            Translation(" ".join(islice(names, starts[example + 1] - starts[example])), count)
            for example, count in zip(examples[shown].tolist(), counts[shown].tolist(), strict=True)
        ]
        return Page(rows, len(counts), paging.offset)

    @cached_property
    def _translations(self) -> tuple[Ints, Ints]:
        """This has each occurrence's run of linked lemmas, in the order of their sentence.

        Articles, pronouns and auxiliaries would split one translation into many. So they count
        only where an occurrence is linked to no content word.
        """
        text, side = self._text, self._side
        partner_starts = text.array(f"{side}.partner_starts")
        starts, rows = ranges(partner_starts[self._firsts], partner_starts[self._ends])
        links = np.sort(
            owners_of(starts).astype(np.int64) << 32 | text.array(f"{side}.partners")[rows]
        )
        links = links[np.diff(links, prepend=-1) > 0]  # Words of a phrase may share a partner.
        owners, partners = links >> 32, links.astype(np.int32)
        is_content = _IS_CONTENT[text.array(f"{1 - side}.upos")[partners]]
        has_content = np.bincount(owners[is_content], minlength=len(self)) > 0
        kept = is_content | ~has_content[owners]
        lemmas = text.array(f"{1 - side}.lemmas")[partners[kept]]
        return starts_of(np.bincount(owners[kept], minlength=len(self))), lemmas

    @property
    def _single_tokens(self) -> Ints:
        """These are the occurrences that consist of one token."""
        tokens: Ints = self._firsts[self._ends - self._firsts == 1]
        return tokens

    def senses(self) -> dict[str, int]:
        """Count the senses of a single word's tokens, commonest first."""
        senses = self._text.array(f"{self._side}.senses")[self._single_tokens]
        ids, counts = _commonest_first(senses[senses != EMPTY_WORD])
        return dict(zip(_words_of(self._text, ids), counts.tolist(), strict=True))

    def lemmas(self) -> list[Lemma]:
        """Count the lemmas of a single word's tokens by part of speech, commonest first."""
        tokens = self._single_tokens
        lemmas = self._text.array(f"{self._side}.lemmas")[tokens].astype(np.int64)
        tags = self._text.array(f"{self._side}.upos")[tokens]
        analyses, counts = _commonest_first((lemmas * len(UPOS) + tags)[tags != NO_TAG])
        lemma_ids, tag_ids = np.divmod(analyses, len(UPOS))
        names = _words_of(self._text, lemma_ids)
        return list(map(Lemma, names, (UPOS[tag] for tag in tag_ids), counts.tolist(), strict=True))


def _spellings(text: Database, query: str, side: int) -> set[tuple[str, ...]]:
    """Return the sequences of tokens that a query may stand for.

    It is split as the run's text was, or at its spaces, or not at all. A treebank may also have
    split its contractions.
    """
    typed = fold(query).split()
    if not typed:
        return set()
    printable = query.encode(errors="backslashreplace").decode()
    tokens = [fold(token) for token in text.run.summary.tokenise([printable]).sentence(0)]
    choices = []
    for token in tokens:
        split = text.select(
            "SELECT words FROM contractions WHERE side = ? AND form = ?", side, token
        )
        choices.append([*(words for (words,) in split), token])
    phrases = islice(product(*choices), _MOST_SPELLINGS)
    found = {tuple(" ".join(phrase).split()) for phrase in phrases}
    return {*found, tuple(typed), ("_".join(typed),)} - {()}


def _ids_of(text: Database, words: tuple[str, ...] | list[str]) -> list[int]:
    found = (text.select("SELECT id FROM words WHERE word = ?", word) for word in words)
    return [rows[0][0] if rows else _UNKNOWN_WORD for rows in found]


def _words_of(text: Database, ids: Ints) -> list[str]:
    rows = text.select(
        "SELECT word FROM json_each(?) AS asked JOIN words ON words.id = asked.value "
        "ORDER BY asked.key",
        orjson.dumps(ids.tolist()).decode(),
    )
    return [word for (word,) in rows]


def _find(words: Ints, sentence_starts: Ints, phrase: list[int]) -> Ints:
    """Return the tokens at which the phrase begins and goes on within one sentence."""
    if _UNKNOWN_WORD in phrase or len(phrase) > len(words):
        return np.zeros(0, np.intp)
    firsts = np.flatnonzero(words[: len(words) - len(phrase) + 1] == phrase[0])
    for distance, word in enumerate(phrase[1:], 1):
        firsts = firsts[words[firsts + distance] == word]
    sentence_ends = sentence_starts[sentence_starts.searchsorted(firsts, "right")]
    inside: Ints = firsts[firsts + len(phrase) <= sentence_ends]
    return inside


def _sequence_keys(starts: Ints, words: Ints) -> Keys:
    """Hash each run of words, with regard to their order."""
    owners = owners_of(starts)
    places = np.arange(len(words)) - starts[owners]
    sums = np.zeros(len(words) + 1, np.uint64)
    np.cumsum(combine(words.astype(np.uint64), places.astype(np.uint64)), out=sums[1:])
    keys: Keys = sums[starts[1:]] - sums[starts[:-1]]
    return keys


def _commonest_first(values: Ints) -> tuple[Ints, Ints]:
    """Return the distinct values and their counts."""
    distinct, counts = np.unique(values, return_counts=True)
    order = np.argsort(-counts, kind="stable")
    return distinct[order], counts[order]
