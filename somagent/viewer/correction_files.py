"""The files in which the viewer keeps a person's corrections.

A change reads its file afresh and replaces it whole, so a crash loses nothing, and neither do an
editor or a second viewer that have written in between. Only the changed row is rewritten.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from somagent import output
from somagent.corpus.formats import gold, pharaoh, table, tsv
from somagent.corpus.lines import read_lines
from somagent.errors import InputError, RunError
from somagent.methods.people.corrected_pairs import Correction, Key

SenseKey = tuple[str, str]  # An example's word and sentence.


class _SavedPair(NamedTuple):
    """One corrected pair in a file of links."""

    line: int
    key: Key
    correction: Correction


class _TableFile:
    """A file with a header and tabs, which need not exist until the first change."""

    columns: tuple[str, ...]

    def __init__(self, path: Path, inputs: output.Inputs) -> None:
        self.path, self._inputs = path, list(inputs)
        for given in filter(None, self._inputs):
            if output.real_path(path).is_relative_to(output.real_path(Path(given))):
                raise RunError(
                    f"Writing {path} would change {given}, which is an input. Choose another name."
                )
        if path.suffix == ".gz":
            raise RunError(f"Corrections are saved as plain text. Name {path} without .gz.")
        output.check_free(path, output.Kind(), force=True, inputs=self._inputs)

    def _lines(self) -> list[str]:
        """Read the file, and refuse one that another header shows to be something else."""
        lines = list(read_lines(self.path)) if self.path.exists() else []
        if not any(map(str.strip, lines)):
            return ["\t".join(self.columns)]
        names = tuple(name.strip().strip('"').lower() for name in lines[0].split("\t"))
        if names[: len(self.columns)] != self.columns:
            raise InputError(
                f"{self.path} exists, and does not begin with the header "
                f"{', '.join(self.columns)}, between tabs. Add that line, or choose another name."
            )
        return lines

    @contextmanager
    def _editing(self) -> Iterator[list[str]]:
        """Give the file's lines, and save them as the block leaves them."""
        goal = output.real_path(self.path)
        output.check_free(self.path, output.Kind(), force=True)  # The lock needs that folder too.
        with (
            output.locked(goal.with_name(f"{output.WORK_PREFIX}{goal.name}.lock"), self.path),
            output.whole(self.path, output.Kind(), force=True, inputs=self._inputs) as new,
        ):
            lines = self._lines()
            yield lines
            with new.open("wb") as file:
                file.write("".join(f"{line}\n" for line in lines).encode())
                file.flush()
                os.fsync(file.fileno())


def _replace_rows(lines: list[str], numbers: list[int], row: str | None) -> None:
    """Put `row` in the place of the lines with these numbers from 1, or else at the end.

    It keeps the further columns of the line that it replaces, such as a comment, which may run
    over several lines if it is quoted.
    """
    starts = [start for start, _ in table.rows(lines, "\t", "")] if _is_quoted(lines) else []
    ends = dict(pairwise([*starts, len(lines) + 1]))
    if row is not None and numbers:
        first, *numbers = numbers
        further_cells = lines[first - 1].split("\t")[row.count("\t") + 1 :]
        lines[first - 1] = "\t".join([row, *further_cells])
    elif row is not None:
        lines.append(row)
    for number in reversed(numbers):
        del lines[number - 1 : ends.get(number, number + 1) - 1]


def _is_quoted(lines: list[str]) -> bool:
    """Whether a spreadsheet has put quotes round every cell, as it has round the header's."""
    return lines[0].startswith('"')


class LinksFile(_TableFile):
    """Corrected pairs, as `--corrections`, `evaluate` and `train-arbiter` read them."""

    columns = ("source", "target", "links")

    def __init__(self, path: Path, inputs: output.Inputs) -> None:
        super().__init__(path, inputs)
        self._parsed = lru_cache(maxsize=1)(self._parse)

    def _parse(self, lines: tuple[str, ...]) -> list[_SavedPair]:
        """Parse the file, whose `lines` tell the cache whether it has changed."""
        saved = []
        for pair in gold.read(self.path) if len(lines) > 1 else ():
            if pair.text and all(pair.text):
                source, target = (side.split() for side in pair.text)
                correction = Correction(
                    source, target, frozenset(pair.sure), frozenset(pair.possible)
                )
                saved.append(_SavedPair(pair.line, correction.key, correction))
        return saved

    def read(self) -> dict[Key, Correction]:
        return {saved.key: saved.correction for saved in self._parsed(tuple(self._lines()))}

    def put(self, key: Key, correction: Correction | None) -> None:
        """Save the correction of a pair, or remove it."""
        row = None
        if correction:
            text = tsv.join(" ".join(correction.source), " ".join(correction.target))
            links = pharaoh.line(sorted(correction.possible), correction.sure).rstrip()
            row = f"{text}\t{links}"
        with self._editing() as lines:
            if row and _is_quoted(lines):
                row = "\t".join(map(table.quoted, row.split("\t")))
            numbers = [saved.line for saved in self._parsed(tuple(lines)) if saved.key == key]
            _replace_rows(lines, numbers, row)


class SensesFile(_TableFile):
    """Labelled examples of one language, as `senses learn` reads them."""

    columns = ("word", "sentence", "sense")

    def _by_line(self) -> dict[int, tuple[SenseKey, str]]:
        rows = table.rows(self._lines(), "\t", str(self.path))
        return {
            line: ((table.plain(cells[0]), table.plain(cells[1])), table.plain(cells[2]))
            for line, cells in rows
            if line > 1 and len(cells) >= len(self.columns)
        }

    def read(self) -> dict[SenseKey, str]:
        return dict(self._by_line().values())

    def put(self, key: SenseKey, sense: str | None) -> None:
        """Save the sense of a word in a sentence, or remove it."""
        with self._editing() as lines:
            numbers = [line for line, (saved, _) in self._by_line().items() if saved == key]
            row = table.line_of((*key, sense)).rstrip("\n") if sense else None
            _replace_rows(lines, numbers, row)
