"""What the lexical model aligns: tokens or compound parts, each named at several levels."""

from dataclasses import dataclass

import numpy as np

from somagent.corpus.columns import Columns, Floats, Ints, Keys, gather_runs, owners_of, starts_of
from somagent.corpus.links import Cells, largest
from somagent.corpus.text import Bitext, Labels, Side
from somagent.corpus.trees import PART_SEPARATOR, Trees
from somagent.methods.kernels.keys import combine, name_keys, token_keys

WORD, STEM = 0, -1  # These are the first and the last level of `Units.types`.


@dataclass(frozen=True, eq=False)
class Units(Columns):
    """The units of one side of a shard. A level is a way to name them: word, lemma or stem."""

    starts: Ints  # Pair n has the units starts[n]:starts[n + 1].
    types: Keys  # These keys are (levels, types), with the word first and the stem last.
    ids: Ints  # Each unit has this type.
    tags: Ints  # This is each unit's part of speech plus one, or zero without a parse.
    token_starts: Ints | None = None  # Each token's units start here; None if no token is split.

    @property
    def keys(self) -> Keys:
        """The key of each unit at each level, as (levels, units)."""
        return self.types.take(self.ids, axis=1)

    def first_of(self, tokens: Ints) -> Ints:
        """The first unit of each token."""
        return tokens if self.token_starts is None else self.token_starts[tokens]

    def token_of(self, units: Ints) -> Ints:
        """The token that each unit is, or is a part of."""
        return units if self.token_starts is None else owners_of(self.token_starts)[units]


def word_units(side: Side, salt: int, stem_length: int) -> Units:
    """Make each token a unit, named by word and stem. `salt` tells source keys from target keys."""
    levels = [name_keys(side.words), name_keys(side.words, stem_length)]
    return Units(side.starts, _salted(levels, salt), side.words.ids, np.zeros(side.size, np.int8))


def lemma_units(
    side: Side,
    salt: int,
    stem_length: int,
    trees: Trees | None,
    parts: Labels | None,
    senses: Labels | None,
) -> Units:
    """Make units that are named by word, by lemma with part of speech and sense, and by stem.

    Each of a compound's `parts` is a unit with its own lemma and stem. Without trees, a word
    stands for its lemma.
    """
    word, stem = token_keys(side.words), token_keys(side.words, stem_length)
    tags = np.zeros(side.size, np.int8) if trees is None else (trees.upos + 1).astype(np.int8)
    lemma = word if trees is None else token_keys(trees.lemma)
    sense = token_keys(senses or Labels(("",), np.zeros(side.size, np.int32)))
    starts, token_starts = side.starts, None
    if parts is not None and any(parts.names):
        part_names, part_of_unit, units_per_token = _split_compounds(parts)
        token_starts = starts_of(units_per_token)
        starts = token_starts[starts]
        token = owners_of(token_starts)
        word, tags, sense = word[token], tags[token], sense[token]
        is_part = units_per_token[token] > 1
        stem = np.where(is_part, token_keys(part_names, stem_length)[part_of_unit], stem[token])
        lemma = np.where(is_part, token_keys(part_names)[part_of_unit], lemma[token])
    types = _salted([word, combine(lemma, tags, sense), stem], salt)
    return Units(starts, types, np.arange(len(word), dtype=np.int32), tags, token_starts)


def _split_compounds(parts: Labels) -> tuple[Labels, Ints, Ints]:
    """The parts of the distinct compounds, each unit's row among them, and each token's units."""
    split = [name.split(PART_SEPARATOR) for name in parts.names]
    part_starts = starts_of([len(names) for names in split])
    part_names = Labels.of(name for names in split for name in names)
    return part_names, gather_runs(part_starts, parts.ids), np.diff(part_starts)[parts.ids]


def _salted(levels: list[Keys], salt: int) -> Keys:
    """Stack the levels, so that a string has a different key at each level and on each side."""
    return np.stack([combine(keys, level, salt) for level, keys in enumerate(levels)])


def to_units(cells: Cells, text: Bitext, source: Units, target: Units) -> tuple[Cells, Ints]:
    """Repeat each cell for all parts of its tokens. Also return the row that each came from."""
    rows = np.arange(len(cells))
    if source.token_starts is None and target.token_starts is None:
        return cells, rows
    ends = list(cells.tokens(text))
    for side, units in enumerate((source, target)):
        if units.token_starts is not None:
            counts = np.diff(units.token_starts)[ends[side]]
            rows, ends[1 - side] = np.repeat(rows, counts), np.repeat(ends[1 - side], counts)
            ends[side] = gather_runs(units.token_starts, ends[side])
    pair = cells.pair[rows]
    i, j = ends[0] - source.starts[pair], ends[1] - target.starts[pair]
    unit_cells, order = Cells.collect(cells.pairs, pair, i, j)
    return unit_cells, rows[np.argsort(order)]


def to_tokens(
    cells: Cells, values: Floats, text: Bitext, source: Units, target: Units
) -> tuple[Cells, Floats]:
    """Merge cells of units into cells of tokens, keeping the largest `values` (channels, cells)."""
    if source.token_starts is None and target.token_starts is None:
        return cells, values
    src_units, tgt_units = cells.indices(source.starts, target.starts)
    merged, rows = Cells.between(text, source.token_of(src_units), target.token_of(tgt_units))
    return merged, np.stack([largest(channel, rows, len(merged)) for channel in values])
