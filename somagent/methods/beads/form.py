"""What a bead looks like, whatever its words: its shape, its lengths, and how its sentences end."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import regex
from anyascii import anyascii

from somagent.corpus.columns import Flags, Floats, Ints
from somagent.methods.beads.lengths import LengthModel, window_sums
from somagent.methods.beads.search import IS_PAIRED, SHAPES, Band

_STOP, _QUESTION, _EXCLAMATION, _COLON, _OPEN = range(5)  # A sentence ends in one of these ways.
_ENDINGS = {"?": _QUESTION, "!": _EXCLAMATION, ":": _COLON, ";": _COLON}
_LAST_MARK = regex.compile(r"""(?r)([\p{STerm}…:;：；؛])[\s\p{Pe}\p{Pf}\p{Pi}"']*$""")
_LOWER_CASE_START = regex.compile(r"\W*\p{Ll}")


class Outline(NamedTuple):
    """The outward form of a text's sentences."""

    lengths: Floats  # in characters, without white space, and one more
    endings: Ints
    lower_case: Flags  # whether the sentence begins with a small letter

    @classmethod
    def of(cls, sentences: Sequence[str]) -> Outline:
        return cls(
            np.array([len("".join(sentence.split())) + 1 for sentence in sentences], np.float64),
            np.array([_ending(sentence) for sentence in sentences], np.int8),
            np.array([bool(_LOWER_CASE_START.match(sentence)) for sentence in sentences]),
        )


def _ending(sentence: str) -> int:
    mark = _LAST_MARK.match(sentence)
    return _ENDINGS.get(anyascii(mark[1]), _STOP) if mark else _OPEN


def form_features(
    band: Band, source: Outline, target: Outline, model: LengthModel
) -> Iterator[tuple[str, Floats | Flags]]:
    """Yield the name and the table of each feature. One row stands for a table of equal rows."""
    i, j = band.points()

    def by_side(of_source: Floats, of_target: Floats) -> tuple[Floats, Floats]:
        """Turn each side's values by boundary and number of sentences into a table."""
        return of_source[:, SHAPES[:, 0]][i], of_target[:, SHAPES[:, 1]][j]

    def joins(of_source: Flags, of_target: Flags) -> Floats:
        """Count the flagged sentences that each bead joins to the one before them."""
        counts = (
            np.pad(window_sums(flags * 1.0)[:, :-1], ((0, 0), (1, 0)))
            for flags in (of_source, of_target)
        )
        total: Floats = np.add(*by_side(*counts))
        return total

    yield "paired", IS_PAIRED
    yield "omitted", ~IS_PAIRED
    yield "extra sentences", IS_PAIRED * (SHAPES.sum(axis=1, dtype=np.float32) - 2)
    yield "extra on both sides", IS_PAIRED * (SHAPES.min(axis=1).astype(np.float32) - 1)

    misfit, mean = model.misfit(*by_side(window_sums(source.lengths), window_sums(target.lengths)))
    log_length = np.log(mean)
    yield "length misfit", IS_PAIRED * misfit
    yield "paired length", IS_PAIRED * log_length
    yield "omitted length", ~IS_PAIRED * log_length

    is_open = source.endings == _OPEN, target.endings == _OPEN
    has_colon = source.endings == _COLON, target.endings == _COLON
    yield "joined after a colon", joins(*(np.roll(flags, 1) for flags in has_colon))
    yield "joined after no mark", joins(*(np.roll(flags, 1) for flags in is_open))
    open_counts = by_side(*(window_sums(flags * 1.0) for flags in is_open))
    yield "omitted with no mark", ~IS_PAIRED * np.add(*open_counts)
    yield "endings differ", IS_PAIRED & (source.endings[i - 1] != target.endings[j - 1])[:, None]
    first_i = (i[:, None] - SHAPES[:, 0]).clip(0, len(source.lengths) - 1)
    first_j = (j[:, None] - SHAPES[:, 1]).clip(0, len(target.lengths) - 1)
    yield "cases differ", IS_PAIRED & (source.lower_case[first_i] != target.lower_case[first_j])
