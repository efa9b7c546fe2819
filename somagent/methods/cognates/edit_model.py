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
from somagent.corpus.compiled import kernel
from somagent.corpus.text import code_points
from somagent.methods.cognates.spelling import MAX_LETTERS, sounds
from somagent.methods.kernels.keys import scramble
from somagent.methods.kernels.tables import Table, look_up

_LONGEST, _STRETCH = 4, 2  # letters in a piece, and by how many two pieces may differ
_UNSEEN_EDIT, _UNSEEN_COPY = 0.002, 0.5
_BEAM = 0.01
_DISCOUNT = 0.7
_LEAST_SIMILARITY = 0.45  # of the pairs that are taken for cognates


class Correspondence(NamedTuple):
    source: str
    target: str
    pairs: int  # that show it
    probability: float  # of the target piece, given the source piece


@dataclass(frozen=True, eq=False)
class EditModel(Columns):
    rules: Table


class Spelled(NamedTuple):
    letters: Ints
    starts: Ints


def marked(words: Sequence[str]) -> Spelled:
    cut = [f"^{word[:MAX_LETTERS]}$" for word in words]
    return Spelled(code_points("".join(cut)), starts_of([len(word) for word in cut]))


def count_pieces(pairs: Iterable[tuple[str, str]]) -> Counter[tuple[str, str]]:
    """Corresponding pieces. A piece paired with the empty string counts its own occurrences."""
    found: list[tuple[str, str]] = []
    for words in pairs:
        source, target = (f"^{word[:MAX_LETTERS]}$" for word in words)
        alike = sounds(source), sounds(target)
        if Levenshtein.normalized_similarity(alike[0][1:-1], alike[1][1:-1]) < _LEAST_SIMILARITY:
            continue
        cuts = [(0, 0)]
        for _, i, i_end, j, j_end in Levenshtein.opcodes(*alike).as_list():
            steps = range(1, max(i_end - i, j_end - j) + 1)
            cuts += [(min(i + step, i_end), min(j + step, j_end)) for step in steps]
        found += [
            (source[i:k], target[j:m])
            for n, (i, j) in enumerate(cuts)
            for k, m in cuts[n + 1 : n + 1 + _LONGEST]
            if k > i and m > j
        ]
        found += [(piece, "") for piece in _pieces(source)] + [
            ("", piece) for piece in _pieces(target)
        ]
    return Counter(found)


def _pieces(word: str) -> list[str]:
    return [word[at : at + n] for n in range(1, _LONGEST + 1) for at in range(len(word) - n + 1)]


def fit(counts: Counter[tuple[str, str]]) -> EditModel:
    rules = [rule for rule in counts if all(rule)]
    together = np.array([counts[rule] for rule in rules], np.float32)
    alone = np.array([(counts[a, ""] + 1) * (counts["", b] + 1) for a, b in rules], np.float32)
    keys = []
    for side in zip(*rules, strict=True) if rules else ((), ()):
        keys.append(
            _piece_keys(code_points("".join(side)), starts_of([len(piece) for piece in side]))
        )
    strengths = np.minimum((together - _DISCOUNT) / np.sqrt(alone), 1)
    return EditModel(Table(keys[0] * np.uint64(3) + keys[1], strengths))


def correspondences(counts: Counter[tuple[str, str]], least: int = 3) -> list[Correspondence]:
    """The regular differences, most telling first, without those that a better one contains."""
    found = [
        Correspondence(source, target, count, count / counts[source, ""])
        for (source, target), count in counts.items()
        if count >= least and source and target and sounds(source) != sounds(target)
    ]
    found.sort(
        key=lambda rule: (
            -rule.pairs * rule.probability**2 * (1 + len(rule.source + rule.target) / 50),
            rule,
        )
    )
    kept: list[Correspondence] = []
    for rule in found[:2000]:
        if not any(
            (
                old.source in rule.source
                and old.target in rule.target
                and rule.probability < old.probability + 0.2
            )
            or (
                rule.source in old.source
                and rule.target in old.target
                and rule.pairs < 1.5 * old.pairs
            )
            for old in kept
        ):
            kept.append(rule)
    return kept


def rewrite(words: Sequence[str], rules: Iterable[Correspondence]) -> list[str]:
    """Each word as the other language would most likely spell it."""
    likely = {rule.source: rule.target for rule in rules if rule.probability > 0.5}
    if not likely:
        return list(words)
    pattern = re.compile("|".join(map(re.escape, sorted(likely, key=len, reverse=True))))
    return [pattern.sub(lambda match: likely[match[0]], f"^{word}$").strip("^$") for word in words]


def log_scores(model: EditModel, source: Spelled, target: Spelled, i: Ints, j: Ints) -> Floats:
    """For the words `i` of the source against the words `j` of the target."""
    return _scores(
        model.rules.slots, tuple(source), tuple(target), i.astype(np.int32), j.astype(np.int32)
    )


@kernel
def _extend(key: np.uint64, letter: int) -> np.uint64:
    return scramble(key + np.uint64(letter) + np.uint64(1))


@kernel
def _piece_keys(letters: Ints, starts: Ints) -> Keys:
    keys = np.zeros(len(starts) - 1, np.uint64)
    for piece in range(len(keys)):
        for at in range(starts[piece], starts[piece + 1]):
            keys[piece] = _extend(keys[piece], letters[at])
    return keys


@kernel
def _scores(
    slots: Keys, source: tuple[Ints, ...], target: tuple[Ints, ...], left: Ints, right: Ints
) -> Floats:
    size, scores = MAX_LETTERS + 2 * _LONGEST, np.empty(len(left), np.float32)
    keys, best = np.empty((2, size, _LONGEST), np.uint64), np.empty((size, size))
    for pair in range(len(left)):
        begins = source[1][left[pair]], target[1][right[pair]]
        rows, columns = (
            source[1][left[pair] + 1] - begins[0],
            target[1][right[pair] + 1] - begins[1],
        )
        for side in range(int(pair > 0 and left[pair] == left[pair - 1]), 2):
            letters, length = (target[0], columns) if side else (source[0], rows)
            for at in range(length):
                key = np.uint64(0)
                for n in range(min(_LONGEST, length - at)):
                    key = _extend(key, letters[begins[side] + at + n])
                    keys[side, at, n] = key
        best[: rows + 1, : columns + 1] = 0
        best[0, 0] = 1
        for i in range(rows):
            floor = 0.0
            for j in range(columns):
                floor = max(floor, best[i, j] * _BEAM)
            for j in range(columns):
                here = best[i, j]
                if here <= floor:
                    continue
                same = source[0][begins[0] + i] == target[0][begins[1] + j]
                best[i + 1, j] = max(best[i + 1, j], here * _UNSEEN_EDIT)
                best[i + 1, j + 1] = max(
                    best[i + 1, j + 1], here * (_UNSEEN_COPY if same else _UNSEEN_EDIT)
                )
                for skipped in range(1, min(4, columns - j)):  # letters that only the target has
                    copy = source[0][begins[0] + i] == target[0][begins[1] + j + skipped]
                    gain = here * _UNSEEN_EDIT ** (skipped + 1 - copy)
                    best[i + 1, j + skipped + 1] = max(best[i + 1, j + skipped + 1], gain)
                for n in range(min(_LONGEST, rows - i)):
                    for m in range(
                        max(0, n - _STRETCH), min(_LONGEST, columns - j, n + _STRETCH + 1)
                    ):
                        strength = look_up(slots, keys[0, i, n] * np.uint64(3) + keys[1, j, m])
                        best[i + n + 1, j + m + 1] = max(
                            best[i + n + 1, j + m + 1], here * strength
                        )
        scores[pair] = np.log(max(best[rows, columns], 1e-30))
    return scores
