"""Learned spelling correspondences of up to four letters a side (Brill and Moore 2000).

Two words score the product of the likeliest way to cut them into corresponding pieces. `^` and `$`
stand for a word's start and end.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from somagent.corpus.columns import Columns, Floats, Ints, Keys, starts_of
from somagent.corpus.compiled import inlined, kernel
from somagent.corpus.text import code_points
from somagent.methods.cognates.spelling import MAX_LETTERS, sounds
from somagent.methods.kernels.keys import scramble
from somagent.methods.kernels.tables import Table, look_up

# These go by (source piece, target piece). A piece paired with "" counts all its occurrences.
PieceCounts = Counter[tuple[str, str]]

# Learning.
_LONGEST_PIECE = 4
_LEAST_SIMILARITY = 0.45  # Translations that are less alike are not taken for cognates.
_DISCOUNT = 0.7  # This is taken from each count, so that a rule seen once is weak.
_SOURCE_FACTOR = np.uint64(3)  # A rule's key is this times its source's key plus its target's.

# Scoring.
_MOST_STRETCH = 2  # The two pieces of a rule differ by at most this many letters.
_MOST_INSERTED = 3  # Without a rule, the target may add this many letters in a row.
_UNSEEN_EDIT, _UNSEEN_COPY = 0.002, 0.5  # Without a rule, a letter is changed or kept at this cost.
_BEAM = 0.01  # A partial match is dropped below this share of the best with as many source letters.
_LEAST_SCORE = 1e-30  # This keeps the logarithm finite.

# Listing correspondences for people, and for `rewrite`.
_MOST_LISTED = 2000
_LENGTH_SCALE = 50  # Of two equally good rules, the longer wins, by one part in this for a letter.
_SURER_BY = 0.2  # A rule that contains a listed one must be this much more probable to be listed.
_COMMONER_BY = 1.5  # A rule that is inside a listed one must be this many times as common.
_USUAL = 0.5  # Words are rewritten by the rules that are more probable than this.


class Correspondence(NamedTuple):
    """A piece of source words that is regularly spelled in another way in the target language."""

    source: str
    target: str
    pairs: int  # It occurs this often in the word pairs.
    probability: float  # This is P(target piece | source piece).


@dataclass(frozen=True, eq=False)
class EditModel(Columns):
    """The strength, up to 1, of each rule that turns a source piece into a target piece."""

    rules: Table


class Spelled(NamedTuple):
    """Strings as code points: string n is `letters[starts[n]:starts[n + 1]]`."""

    letters: Ints
    starts: Ints


def marked(words: Sequence[str]) -> Spelled:
    """The words as `log_scores` takes them, between `^` and `$`."""
    return _spelled([_with_marks(word) for word in words])


def _with_marks(word: str) -> str:
    return f"^{word[:MAX_LETTERS]}$"


def _spelled(strings: Sequence[str]) -> Spelled:
    return Spelled(code_points("".join(strings)), starts_of([len(string) for string in strings]))


def count_pieces(pairs: Iterable[tuple[str, str]]) -> PieceCounts:
    """Count the corresponding pieces of those word pairs that are alike enough to be cognates."""
    found: list[tuple[str, str]] = []
    for pair in pairs:
        source, target = map(_with_marks, pair)
        source_sounds, target_sounds = sounds(source), sounds(target)
        similarity = Levenshtein.normalized_similarity(source_sounds[1:-1], target_sounds[1:-1])
        if similarity < _LEAST_SIMILARITY:
            continue
        path = _edit_path(source_sounds, target_sounds)
        found += [
            (source[i:i_end], target[j:j_end])
            for step, (i, j) in enumerate(path)
            for i_end, j_end in path[step + 1 : step + 1 + _LONGEST_PIECE]
            if i_end > i and j_end > j
        ]
        found += [(piece, "") for piece in _pieces(source)]
        found += [("", piece) for piece in _pieces(target)]
    return Counter(found)


def _edit_path(source: str, target: str) -> list[tuple[int, int]]:
    """The positions in both words after each step of a cheapest edit, a letter at a time."""
    path = [(0, 0)]
    for _, i, i_end, j, j_end in Levenshtein.opcodes(source, target).as_list():
        steps = range(1, max(i_end - i, j_end - j) + 1)
        path += [(min(i + step, i_end), min(j + step, j_end)) for step in steps]
    return path


def _pieces(word: str) -> list[str]:
    lengths = range(1, _LONGEST_PIECE + 1)
    return [word[at : at + length] for length in lengths for at in range(len(word) - length + 1)]


def fit(counts: PieceCounts) -> EditModel:
    """A rule's strength is its discounted count over the geometric mean of its pieces' counts."""
    rules = [(source, target) for source, target in counts if source and target]
    together = np.array([counts[rule] for rule in rules], np.float32)
    products = [(counts[source, ""] + 1) * (counts["", target] + 1) for source, target in rules]
    strengths = np.minimum((together - _DISCOUNT) / np.sqrt(np.array(products, np.float32)), 1)
    source_keys = _piece_keys(*_spelled([source for source, _ in rules]))
    target_keys = _piece_keys(*_spelled([target for _, target in rules]))
    return EditModel(Table(source_keys * _SOURCE_FACTOR + target_keys, strengths))


def correspondences(counts: PieceCounts, least: int = 3) -> list[Correspondence]:
    """The differences seen `least` times or more, most telling first, without redundant ones."""
    found = [
        Correspondence(source, target, count, count / counts[source, ""])
        for (source, target), count in counts.items()
        if count >= least and source and target and sounds(source) != sounds(target)
    ]
    found.sort(key=lambda rule: (-_merit(rule), rule))
    kept: list[Correspondence] = []
    for rule in found[:_MOST_LISTED]:
        if not any(_is_redundant(rule, better) for better in kept):
            kept.append(rule)
    return kept


def _merit(rule: Correspondence) -> float:
    """A rule tells much if it is common and, above all, reliable."""
    return rule.pairs * rule.probability**2 * (1 + len(rule.source + rule.target) / _LENGTH_SCALE)


def _is_redundant(rule: Correspondence, better: Correspondence) -> bool:
    """Whether a rule only lengthens a better one or shortens it, and gains little by that."""
    if better.source in rule.source and better.target in rule.target:
        return rule.probability < better.probability + _SURER_BY
    if rule.source in better.source and rule.target in better.target:
        return rule.pairs < _COMMONER_BY * better.pairs
    return False


def rewrite(words: Sequence[str], rules: Iterable[Correspondence]) -> list[str]:
    """Each word as the other language would most likely spell it. Longer pieces go first."""
    usual = {rule.source: rule.target for rule in rules if rule.probability > _USUAL}
    if not usual:
        return list(words)
    pattern = re.compile("|".join(map(re.escape, sorted(usual, key=len, reverse=True))))
    return [pattern.sub(lambda match: usual[match[0]], f"^{word}$").strip("^$") for word in words]


def log_scores(model: EditModel, source: Spelled, target: Spelled, i: Ints, j: Ints) -> Floats:
    """The log score of source word `i[n]` against target word `j[n]`, for each n."""
    return _log_scores(model.rules.slots, source, target, i.astype(np.int32), j.astype(np.int32))


@kernel
def _extend(key: np.uint64, letter: int) -> np.uint64:
    """The key of a piece that is one letter longer. That of the empty piece is 0."""
    return scramble(key + np.uint64(letter) + np.uint64(1))


@kernel
def _piece_keys(letters: Ints, starts: Ints) -> Keys:
    keys = np.zeros(len(starts) - 1, np.uint64)
    for piece in range(len(keys)):
        for at in range(starts[piece], starts[piece + 1]):
            keys[piece] = _extend(keys[piece], letters[at])
    return keys


@kernel
def _write_piece_keys(word: Ints, keys: Keys) -> None:
    """Set `keys[at, n]` to the key of the piece of n + 1 letters that begins at `at`."""
    for at in range(len(word)):
        key = np.uint64(0)
        for n in range(min(_LONGEST_PIECE, len(word) - at)):
            key = _extend(key, word[at + n])
            keys[at, n] = key


@kernel
def _log_scores(
    rules: Ints, source: Spelled, target: Spelled, source_words: Ints, target_words: Ints
) -> Floats:
    size = MAX_LETTERS + 2 * _LONGEST_PIECE
    source_keys = np.empty((size, _LONGEST_PIECE), np.uint64)
    target_keys = np.empty((size, _LONGEST_PIECE), np.uint64)
    best = np.empty((size, size))
    scores = np.empty(len(source_words), np.float32)
    for pair in range(len(scores)):
        i, j = source_words[pair], target_words[pair]
        source_word = source.letters[source.starts[i] : source.starts[i + 1]]
        target_word = target.letters[target.starts[j] : target.starts[j + 1]]
        if pair == 0 or i != source_words[pair - 1]:
            _write_piece_keys(source_word, source_keys)
        _write_piece_keys(target_word, target_keys)
        score = _viterbi(rules, source_word, target_word, source_keys, target_keys, best)
        scores[pair] = np.log(max(score, _LEAST_SCORE))
    return scores


@inlined
def _viterbi(
    rules: Ints, source: Ints, target: Ints, source_keys: Keys, target_keys: Keys, best: Floats
) -> float:
    """The score of the best way to turn one word into the other, by a beam search.

    `best[i, j]` becomes the score of turning the first i source letters into j target letters.
    """
    rows, columns = len(source), len(target)
    best[: rows + 1, : columns + 1] = 0
    best[0, 0] = 1
    for i in range(rows):
        threshold = 0.0
        for j in range(columns):
            threshold = max(threshold, best[i, j] * _BEAM)
        for j in range(columns):
            so_far = best[i, j]
            if so_far <= threshold:
                continue
            # Without a rule, the source letter is deleted, or copied, or replaced.
            best[i + 1, j] = max(best[i + 1, j], so_far * _UNSEEN_EDIT)
            cost = _UNSEEN_COPY if source[i] == target[j] else _UNSEEN_EDIT
            best[i + 1, j + 1] = max(best[i + 1, j + 1], so_far * cost)
            # Or letters are inserted, before it is copied or replaced.
            for inserted in range(1, min(_MOST_INSERTED + 1, columns - j)):
                edits = inserted if source[i] == target[j + inserted] else inserted + 1
                end = j + inserted + 1
                best[i + 1, end] = max(best[i + 1, end], so_far * _UNSEEN_EDIT**edits)
            # Or a rule turns n + 1 letters of the source into m + 1 of the target.
            for n in range(min(_LONGEST_PIECE, rows - i)):
                longest = min(_LONGEST_PIECE, columns - j, n + _MOST_STRETCH + 1)
                for m in range(max(0, n - _MOST_STRETCH), longest):
                    key = source_keys[i, n] * _SOURCE_FACTOR + target_keys[j, m]
                    score = so_far * look_up(rules, key)
                    best[i + n + 1, j + m + 1] = max(best[i + n + 1, j + m + 1], score)
    return float(best[rows, columns])
