"""The part of the index that says on which unit of which sense map each ambiguous token landed."""

from collections.abc import Iterator

import numpy as np

from somagent.blackboard import topics
from somagent.blackboard.board import View
from somagent.corpus.columns import Ints
from somagent.corpus.text import fold
from somagent.runs.index.database import Database, Part, Writer

Unit = tuple[int, int]  # A unit has a row and a column on its map.
_SCHEMA = """
CREATE TABLE tokens (
    side INTEGER, word TEXT, unit_row INTEGER, unit_column INTEGER, token INTEGER,
    PRIMARY KEY (side, word, unit_row, unit_column, token)
) WITHOUT ROWID
"""


def _fill(writer: Writer) -> None:
    writer.connection.execute(_SCHEMA)
    tokens_before = [0, 0]
    for view in writer.views("indexing the senses"):
        for side in (0, 1):
            rows = _tagged_tokens(view, side, tokens_before[side])
            writer.insert("INSERT INTO tokens VALUES (?, ?, ?, ?, ?)", rows)
            tokens_before[side] += view.text.sides[side].size


def _tagged_tokens(view: View, side: int, tokens_before: int) -> Iterator[tuple[object, ...]]:
    """Give the row of each token that was read on a map. The map is that of its lexeme."""
    from somagent.agents.semantic import source_links, target_links

    posted = view.get(topics.SENSES)
    if not (posted and (senses := posted.sides[side])):
        return
    reading = (source_links, target_links)[side](view).reading
    words = reading.lexemes.at(senses.tokens).tolist()
    for word, unit, token in zip(words, senses.unit.tolist(), senses.tokens.tolist(), strict=True):
        yield side, word, *unit, tokens_before + token


PART = Part("senses", _fill)


def unit_counts(senses: Database, word: str, side: int) -> dict[Unit, int]:
    """Count the tokens on each unit of a word's map."""
    rows = senses.select(
        "SELECT unit_row, unit_column, count(*) FROM tokens WHERE side = ? AND word = ? "
        "GROUP BY unit_row, unit_column",
        side,
        fold(word),
    )
    return {(row, column): count for row, column, count in rows}


def tokens_on_unit(senses: Database, word: str, side: int, unit: Unit) -> Ints:
    """Return the tokens, counted through the run, on one unit of a word's map."""
    if unit not in unit_counts(senses, word, side):
        return np.zeros(0, np.intp)
    rows = senses.select(
        "SELECT token FROM tokens WHERE side = ? AND word = ? AND unit_row = ? AND unit_column = ? "
        "ORDER BY token",
        side,
        fold(word),
        *unit,
    )
    return np.array([token for (token,) in rows], np.intp)
