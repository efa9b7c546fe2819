"""Language models in the ARPA format, whose scores are logarithms to the base ten."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from somagent.corpus.columns import Array, Ints
from somagent.corpus.formats import fields, moses
from somagent.corpus.lines import name_of, read_lines
from somagent.errors import InputError
from somagent.translation.language_model import MARKS, NEVER, LanguageModel

MAX_ORDER = 9
_TEN = np.float32(np.log(10))
_ABSENT = -7.0  # the score of unknown words, in a model that has none for them


def write(model: LanguageModel, names: Sequence[str]) -> Iterator[bytes]:
    """Each section is sorted by its words' places among the 1-grams, as IRSTLM needs."""
    counts = "".join(f"ngram {n}={size}\n" for n, size in enumerate(np.diff(model.ends), 1))
    yield f"\\data\\\n{counts}".encode()
    words, ranks = fields.words(names), np.zeros(len(model.word), np.int64)
    for n in range(1, model.order + 1):
        rows = np.arange(model.ends[n - 1], model.ends[n])
        rows = rows[np.argsort(ranks[model.context[rows]] << 32 | model.word[rows])]
        ranks[rows], columns, shorter = np.arange(len(rows)), list[fields.Field](), rows
        for _ in range(n):
            columns.insert(0, words.at(model.word[shorter]))
            shorter = model.context[shorter]
        numbers = [fields.numbers(own[rows] / _TEN) for own in (model.score, model.backoff)]
        columns = [numbers[0], *columns, *numbers[1:] * (n < model.order)]
        yield f"\n\\{n}-grams:\n".encode()
        yield fields.join(columns, "\t" + " " * (n - 1) + "\t" * (n < model.order) + "\n")
    yield b"\n\\end\\\n"


def read(path: Path, encoding: str) -> tuple[LanguageModel, tuple[str, ...]]:
    """The model and its vocabulary."""
    file, index = name_of(path), {mark: n for n, mark in enumerate(MARKS)}
    sections: list[tuple[list[int], list[float]]] = []  # words, and scores with back-offs
    for number, line in enumerate(read_lines(path, encoding), 1):
        cells, order = line.split(), len(sections)
        try:
            if line.startswith("\\"):
                if cells == ["\\end\\"] and sections:
                    return _model(sections, len(index), file), moses.unescaped(list(index))
                if cells != ["\\data\\"]:
                    if not re.fullmatch(rf"\\{order + 1}-grams:", cells[0]) or order == MAX_ORDER:
                        raise ValueError
                    sections.append(([], []))
            elif cells and order:
                if len(cells) - order not in (1, 2):
                    cells = re.findall(r"[^ \t]+", line)  # a word may hold other white space
                if order == 1:
                    index.setdefault(cells[1], len(index))
                sections[-1][0].extend([index[cells[n + 1]] for n in range(order)])
                sections[-1][1].extend((float(cells[0]), float("".join(cells[order + 1 :]) or 0)))
        except (ValueError, IndexError, KeyError):
            raise InputError(
                f"{file}, line {number}: expected a score, {order} words that the 1-grams have, "
                f"and perhaps a back-off; or the next section, of at most {MAX_ORDER}."
            ) from None
    raise InputError(f"{file} is not a whole ARPA model: it has no \\end\\. Copy it again.")


def _model(sections: list[tuple[list[int], list[float]]], size: int, file: str) -> LanguageModel:
    values = np.zeros((size + 1, 2), np.float32)
    values[:, 0] = _ABSENT
    values[np.array(sections[0][0], np.intp) + 1] = np.reshape(sections[0][1], (-1, 2))
    zeros = np.zeros(size + 1, np.int64)
    parts: list[tuple[Array, ...]] = [(zeros, np.arange(-1, size).clip(0), zeros, values)]
    ends = [1, size + 1]
    levels: list[Ints] = []  # from the 2-grams on: context << 32 | word, ascending

    def find(words: Ints) -> Ints:
        """The row of each n-gram, or -1."""
        rows: Ints = words[:, 0] + 1
        for n, keys in enumerate(levels[: words.shape[1] - 1], 1):
            at = keys.searchsorted(wanted := rows << 32 | words[:, n])
            rows = np.where(np.append(keys, 0)[at] == wanted, ends[n] + at, -1)
        return rows

    for order, (flat, numbers) in enumerate(sections[1:], 2):
        words = np.array(flat, np.int64).reshape(-1, order)
        if ((context := find(words[:, :-1])) < 0).any():
            raise InputError(
                f"{file} has a {order}-gram whose first words it lacks. Prune it less."
            )
        suffix = np.full(len(words), -1)
        for dropped in range(1, order):
            missing = suffix < 0
            suffix[missing] = find(words[missing, dropped:])
        keys, rows = np.unique(context << 32 | words[:, -1], return_index=True)
        values = np.array(numbers, np.float32).reshape(-1, 2)
        parts.append((context[rows], words[rows, -1], suffix[rows], values[rows]))
        levels.append(keys)
        ends.append(ends[-1] + len(rows))
    *columns, values = map(np.concatenate, zip(*parts, strict=True))
    values[ends[-2] :, 1] = 0
    score, backoff = np.maximum(values.T * _TEN, np.float32(NEVER))
    context, word, suffix = (column.astype(np.int32) for column in columns)
    return LanguageModel(np.array(ends), context, word, suffix, score.copy(), backoff.copy())
