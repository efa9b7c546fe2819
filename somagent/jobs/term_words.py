"""Which words a term may be made of: no code, no punctuation, and no function word at its ends."""

import runpy
from collections import Counter
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np
import regex

from somagent.blackboard import topics
from somagent.corpus.code_tokens import code_tokens
from somagent.corpus.columns import Flags, Keys
from somagent.corpus.languages import Languages
from somagent.corpus.text import Side, fold
from somagent.methods.kernels.keys import name_keys, string_keys, token_keys
from somagent.methods.kernels.shapes import shapes
from somagent.methods.senses.contexts import FIRST_IDEOGRAPH
from somagent.runs.run import Run

_WORD = regex.compile(r"\p{L}[\p{L}\p{M}'’·\u200c\u200d -]*|['’]\p{L}+")
# These stand before the names in `--force`, `/usr`, `.git` and `--out=FILE`.
_BEFORE_A_NAME = ("-", "/", ".", "$", "\\", "=")
_QUOTES = ("'", "`")  # One word between these is quoted as it is typed, and not translated.
_LEAST_LABEL_LETTERS = 4  # A shorter stop word, such as `on` or `to`, is mostly a function word.
_STEM_LETTERS = 3  # So many letters tell whether a word translates one word or many.
_MOSTLY, _OFTEN = 0.6, 0.25  # These are shares of a word's occurrences.

# In a language without a list of stop words, function words are short or frequent.
SURELY_FUNCTION_LETTERS, _MOST_FUNCTION_LETTERS = 2, 5
_FREQUENT_SHARE, _FREQUENT_COUNT = 0.001, 8  # A frequent word exceeds both.
_NOUN_LIKE_SHARE = 0.15  # A function word is less often than this in a place that suits a noun.


class FunctionWords(NamedTuple):
    """The keys of a run's function words."""

    source: Keys
    target: Keys


def function_words(run: Run, languages: Languages | None = None) -> FunctionWords:
    """Take each side's function words from spaCy's stop words, or else guess them from the text."""
    found = []
    for side, named in enumerate(languages or run.summary.languages):
        listed = _stop_words(named or run.summary.identified[side])
        found.append(listed or _guessed(view.text.sides[side] for view in run.views()))
    source, target = found
    source -= _labels_among(source, target, run)
    return FunctionWords(
        string_keys(sorted(source)), string_keys(sorted(_as_linked(source, target, run)))
    )


def is_function_word(side: Side, keys: Keys) -> Flags:
    """Flag the tokens that are among the function words, or are a single letter of an alphabet."""
    is_letter = [len(name) == 1 and name.lower() != name.upper() for name in side.words.names]
    flags: Flags = np.isin(name_keys(side.words), keys) | np.array(is_letter, np.bool_)
    return flags[side.words.ids]


def non_words(side: Side) -> Flags:
    """Flag punctuation, numbers, code, identifiers, and the names in options and paths."""
    names, ids = side.words.names, side.words.ids
    flags: Flags = np.array([not _WORD.fullmatch(name) for name in names], np.bool_)[ids]
    for sentence, code in code_tokens(side).items():
        flags[[side.starts[sentence] + position for position in code]] = True
    leads = np.array([name.endswith(_BEFORE_A_NAME) for name in names], np.bool_)[ids]
    touches_next = (side.spans[:-1, 1] == side.spans[1:, 0]) & (side.position[1:] > 0)
    flags[1:] |= leads[:-1] & touches_next
    is_quote = np.array([name in _QUOTES for name in names], np.bool_)[ids]
    flags[1:-1] |= is_quote[:-2] & touches_next[:-1] & touches_next[1:] & is_quote[2:]
    return flags


def _stop_words(language: str | None) -> set[str]:
    """Return spaCy's list. Its file is run alone, since importing spaCy takes over a second."""
    spacy = find_spec("spacy")
    if not (spacy and spacy.origin and language and language.isalpha()):
        return set()
    path = Path(spacy.origin).with_name("lang") / language / "stop_words.py"
    return set(map(fold, runpy.run_path(str(path))["STOP_WORDS"])) if path.is_file() else set()


def _labels_among(source_words: set[str], target_words: set[str], run: Run) -> set[str]:
    """Return those of the source's function words that are terms in this text all the same.

    Such a word, like `name` or `move`, is a whole segment somewhere, and there its translation is
    one word that is no function word.
    """
    labels = set()
    for view in run.views():
        source, target = view.text.sides
        linked = np.diff(view[topics.LINKS].links.starts) > 0
        alone = linked & (source.lengths == 1) & (target.lengths == 1)
        words = (side.words.folded_at(side.starts[:-1][alone]) for side in (source, target))
        labels |= {
            word
            for word, translation in zip(*words, strict=True)
            if word in source_words
            and translation not in target_words
            and len(word) >= _LEAST_LABEL_LETTERS
        }
    return labels


def _as_linked(source_words: set[str], target_words: set[str], run: Run) -> set[str]:
    """Correct the target's function words by what they translate.

    A word that mostly is the whole translation of one content word is none, as Spanish
    `cuenta` is for `account`. One that often translates a function word alone is one.
    """
    totals, of_function = Counter[str](), Counter[str]()
    of_content = Counter[tuple[str, int]]()  # by the word, and the stem of what it translates
    keys = string_keys(sorted(source_words))
    for view in run.views():
        source, target = view.text.sides
        sources, targets = view[topics.LINKS].links.tokens(view.text)
        one_to_one = (np.bincount(sources)[sources] == 1) & (np.bincount(targets)[targets] == 1)
        is_function = is_function_word(source, keys)[sources]
        is_content = ~is_function & ~non_words(source)[sources]
        totals.update(target.words.folded_at(np.arange(target.size)))
        stems = token_keys(source.words, _STEM_LETTERS)[sources[one_to_one & is_content]]
        words = target.words.folded_at(targets[one_to_one & is_content])
        of_content.update(zip(words, stems.tolist(), strict=True))
        of_function.update(target.words.folded_at(targets[one_to_one & is_function]))
    content = {word for (word, _), count in of_content.items() if count > _MOSTLY * totals[word]}
    function = {
        word for word, count in of_function.items() if count > 1 and count > _OFTEN * totals[word]
    }
    return (target_words - content) | function


def _guessed(sides: Iterable[Side]) -> set[str]:
    """Return the shortest words, and the short, frequent ones that seldom stand as a noun does."""
    counts: Counter[tuple[str, bool]] = Counter()
    for side in sides:
        counts.update(_noun_like(side))
    frequent = max(_FREQUENT_SHARE * counts.total(), _FREQUENT_COUNT)
    found = set()
    for word in {word for word, _ in counts}:
        if len(word) > _MOST_FUNCTION_LETTERS or max(word) >= FIRST_IDEOGRAPH:
            continue
        total = counts[word, True] + counts[word, False]
        seldom_noun_like = counts[word, True] < _NOUN_LIKE_SHARE * total
        if len(word) <= SURELY_FUNCTION_LETTERS or (total > frequent and seldom_noun_like):
            found.add(word)
    return found


def _noun_like(side: Side) -> Counter[tuple[str, bool]]:
    """Count the folded words, by whether they stand as a noun often does.

    That is last in the sentence, before punctuation, or inside the sentence with a capital.
    """
    shape, ids = shapes(side.words), side.words.ids
    is_boundary = shape.punctuation[ids] | (side.position == 0)
    before_boundary = np.append(is_boundary[1:], True)[: side.size]
    is_noun_like = before_boundary | (shape.capital[ids] & (side.position > 0))
    codes, frequencies = np.unique(2 * ids + is_noun_like, return_counts=True)
    counts: Counter[tuple[str, bool]] = Counter()
    for code, frequency in zip(codes.tolist(), frequencies.tolist(), strict=True):
        word, flag = divmod(code, 2)
        counts[fold(side.words.names[word]), bool(flag)] += frequency
    return counts
