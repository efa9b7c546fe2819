"""Language models in the ARPA format, whose scores are logarithms to the base ten."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Array, Ints
from somagent.corpus.formats import fields, moses
from somagent.corpus.lines import name_of, read_lines
from somagent.errors import InputError
from somagent.translation.language_model import MARKS, NEVER, LanguageModel

MAX_ORDER = 9  # each item of the chart decoder has room for one word fewer than this
_LN_10 = np.float32(np.log(10))
_UNKNOWN_SCORE = -7.0  # of unknown words, in a model that has none for them


class _Section(NamedTuple):
    """The n-grams of one length, as they were read."""

    words: list[int]  # n ids for each
    numbers: list[float]  # a score and a back-off for each


def write(model: LanguageModel, names: Sequence[str]) -> Iterator[bytes]:
    """Write a model whose words are spelled as in `names`.

    Each section is sorted by its words' places among the 1-grams, as IRSTLM needs.
    """
    counts = "".join(f"ngram {n}={size}\n" for n, size in enumerate(np.diff(model.ends), 1))
    yield f"\\data\\\n{counts}".encode()
    words, place_in_section = fields.words(names), np.zeros(len(model.word), np.int64)
    for n in range(1, model.order + 1):
        rows = np.arange(model.ends[n - 1], model.ends[n])
        rows = rows[np.argsort(place_in_section[model.context[rows]] << 32 | model.word[rows])]
        place_in_section[rows] = np.arange(len(rows))
        columns, prefixes = [fields.numbers(model.score[rows] / _LN_10)], rows
        for _ in range(n):  # from the last word to the first
            columns.insert(1, words.at(model.word[prefixes]))
            prefixes = model.context[prefixes]
        separators = "\t" + " " * (n - 1)
        if n < model.order:
            columns.append(fields.numbers(model.backoff[rows] / _LN_10))
            separators += "\t"
        yield f"\n\\{n}-grams:\n".encode()
        yield fields.join(columns, separators + "\n")
    yield b"\n\\end\\\n"


def read(path: Path, encoding: str) -> tuple[LanguageModel, tuple[str, ...]]:
    """Read a model, and return it with its vocabulary."""
    file, word_ids = name_of(path), {mark: n for n, mark in enumerate(MARKS)}
    sections: list[_Section] = []
    for number, line in enumerate(read_lines(path, encoding), 1):
        cells, order = line.split(), len(sections)
        try:
            if not line.startswith("\\"):
                if cells and sections:
                    _add_ngram(line, cells, order, sections[-1], word_ids)
            elif cells == ["\\end\\"] and sections:
                return _model(sections, len(word_ids), file), moses.unescaped(list(word_ids))
            elif cells[0] == f"\\{order + 1}-grams:" and order < MAX_ORDER:
                sections.append(_Section([], []))
            elif cells != ["\\data\\"]:
                raise ValueError
        except ValueError, IndexError, KeyError:
            raise InputError(
                f"{file}, line {number}: expected a score, {order} words that the 1-grams have, "
                f"and perhaps a back-off; or the next section, of at most {MAX_ORDER}."
            ) from None
    raise InputError(f"{file} is not a whole ARPA model: it has no \\end\\. Copy it again.")


def _add_ngram(
    line: str, cells: list[str], order: int, section: _Section, word_ids: dict[str, int]
) -> None:
    """Add a line's n-gram to its section. A 1-gram also joins the vocabulary."""
    if len(cells) - order not in (1, 2):
        cells = re.findall(r"[^ \t]+", line)  # a word may hold other white space
    if order == 1:
        word_ids.setdefault(cells[1], len(word_ids))
    section.words.extend([word_ids[cells[n + 1]] for n in range(order)])
    backoff = "".join(cells[order + 1 :]) or "0"
    section.numbers.extend((float(cells[0]), float(backoff)))


def _model(sections: list[_Section], vocabulary_size: int, file: str) -> LanguageModel:
    """Arrange the sections as a model's rows, linking each n-gram to its context and suffix."""
    rows = np.arange(vocabulary_size + 1)
    numbers = np.zeros((len(rows), 2), np.float32)
    numbers[:, 0] = _UNKNOWN_SCORE
    numbers[np.array(sections[0].words, np.intp) + 1] = np.reshape(sections[0].numbers, (-1, 2))
    empty = np.zeros_like(rows)
    # For each length, the columns context, word, suffix and numbers.
    by_length: list[tuple[Array, ...]] = [(empty, (rows - 1).clip(0), empty, numbers)]
    ends = [1, len(rows)]
    keys_by_length: list[Ints] = []  # from the 2-grams on: context << 32 | word, ascending

    def find(ngrams: Ints) -> Ints:
        """Return the row of each n-gram, or -1."""
        found: Ints = ngrams[:, 0] + 1
        for n, keys in enumerate(keys_by_length[: ngrams.shape[1] - 1], 1):
            wanted = found << 32 | ngrams[:, n]
            at = keys.searchsorted(wanted)
            found = np.where(np.append(keys, 0)[at] == wanted, ends[n] + at, -1)
        return found

    for order, section in enumerate(sections[1:], 2):
        ngrams = np.array(section.words, np.int64).reshape(-1, order)
        context = find(ngrams[:, :-1])
        if (context < 0).any():
            raise InputError(
                f"{file} has a {order}-gram whose first words it lacks. Prune it less."
            )
        suffix = np.full(len(ngrams), -1)
        for dropped in range(1, order):  # a pruned model may lack the longest suffix
            missing = suffix < 0
            suffix[missing] = find(ngrams[missing, dropped:])
        keys, kept = np.unique(context << 32 | ngrams[:, -1], return_index=True)
        numbers = np.array(section.numbers, np.float32).reshape(-1, 2)
        by_length.append((context[kept], ngrams[kept, -1], suffix[kept], numbers[kept]))
        keys_by_length.append(keys)
        ends.append(ends[-1] + len(kept))
    *columns, numbers = map(np.concatenate, zip(*by_length, strict=True))
    numbers[ends[-2] :, 1] = 0  # the longest n-grams have no back-off
    score, backoff = np.maximum(numbers.T * _LN_10, np.float32(NEVER))
    context, word, suffix = (column.astype(np.int32) for column in columns)
    return LanguageModel(np.array(ends), context, word, suffix, score.copy(), backoff.copy())
