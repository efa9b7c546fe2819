"""Labelled spans in CoNLL's columns: a token a line, its label last, and blank lines between."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from somagent.corpus.lines import UTF_8, name_of, read_lines
from somagent.errors import InputError

_LABEL = re.compile(r"O|([BIESLU])(?:[-_](.+))?", re.IGNORECASE)


class Span(NamedTuple):
    """A labelled run of tokens, such as a name."""

    start: int  # tokens, counted from 0
    end: int  # just past the last
    label: str


class Labelled(NamedTuple):
    """A sentence with its spans."""

    tokens: list[str]
    spans: list[Span]


def fits(lines: Sequence[str]) -> bool:
    """Whether a file that begins so has a token a line."""
    rows = [cells for line in lines if (cells := line.split()) and cells[0] != "#"]
    labelled = sum(len(cells) > 1 and bool(_LABEL.fullmatch(cells[-1])) for cells in rows)
    return 2 * labelled > len(rows)


def read(path: Path, encoding: str = UTF_8) -> Iterator[Labelled]:
    return parse(read_lines(path, encoding), name_of(path))


def parse(lines: Iterable[str], file: str) -> Iterator[Labelled]:
    """Reads IOB1, IOB2, BIOES and BILOU. A first column that counts the tokens is skipped."""
    block: list[tuple[int, list[str]]] = []
    for number, line in enumerate(chain(lines, [""]), 1):
        cells = line.split()
        if "\t" in line.strip():
            cells = ["_".join(cell.split()) for cell in line.split("\t") if cell.strip()]
        if not cells and block:
            yield _sentence(block, file)
            block = []
        elif cells and cells[0] != "-DOCSTART-":
            is_remark = line.startswith("#") and (len(cells) < 2 or not _LABEL.fullmatch(cells[-1]))
            if not is_remark:
                block.append((number, cells))


def _sentence(block: list[tuple[int, list[str]]], file: str) -> Labelled:
    counted = all(len(row) > 2 and row[0] == str(n) for n, (_, row) in enumerate(block, 1))
    spans, is_open = list[Span](), False
    for position, (number, cells) in enumerate(block):
        if len(cells) < 2 or not (match := _LABEL.fullmatch(cells[-1])):
            raise InputError(
                f"{file}, line {number}: expected a token and then a label such as B-PER or O."
            )
        prefix, label = (match[1] or "O").upper(), match[2] or ""
        if prefix in "IEL" and is_open and spans[-1].label == label:
            spans[-1] = spans[-1]._replace(end=position + 1)
        elif prefix != "O":
            spans.append(Span(position, position + 1, label))
        is_open = prefix in "BI"
    return Labelled([cells[1 if counted else 0] for _, cells in block], spans)


def write(tokens: Sequence[str], spans: Iterable[Span]) -> str:
    """A sentence with its labels in IOB2."""
    labels = ["O"] * len(tokens)
    for start, end, label in spans:
        suffix = f"-{label}" if label else ""
        labels[start:end] = [f"B{suffix}", *[f"I{suffix}"] * (end - start - 1)]
    return "".join(map("{}\t{}\n".format, tokens, labels, strict=True)) + "\n"
