"""What the lexical model aligns: tokens or compound parts, each named at several levels."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from somagent.corpus.columns import Columns, Floats, Ints, Keys, gather_runs, owners_of, starts_of
from somagent.corpus.links import Cells, largest
from somagent.corpus.text import Bitext, Labels, Side
from somagent.corpus.trees import PART_SEPARATOR, Trees
from somagent.methods.kernels.keys import combine, name_keys, token_keys


@dataclass(frozen=True, eq=False)
class Units(Columns):
    starts: Ints  # pair n has the units starts[n]:starts[n + 1]
    types: Keys  # (levels, types): the word first, the stem last
    ids: Ints  # each unit's type
    tags: Ints  # each unit's part of speech plus one, or zero without a parse
    token_starts: Ints | None = None  # token n has these units; None where no token is split

    @cached_property
    def keys(self) -> Keys:
        """(levels, units)."""
        return self.types.take(self.ids, axis=1)

    def per_type(self, units: Ints | None = None, weights: Floats | None = None) -> Floats:
        ids = self.ids if units is None else self.ids[units]
        return np.bincount(ids, weights, self.types.shape[1]).astype(np.float32)

    def first_of(self, tokens: Ints) -> Ints:
        return tokens if self.token_starts is None else self.token_starts[tokens]

    def token_of(self, units: Ints) -> Ints:
        return units if self.token_starts is None else owners_of(self.token_starts)[units]


def word_units(side: Side, salt: int, stem_length: int) -> Units:
    """Words and stems. `salt` tells source keys from target keys."""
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
    """Words, lemmas with part of speech and sense, and stems. Without trees, words are lemmas."""
    word, stem = token_keys(side.words), token_keys(side.words, stem_length)
    tags = np.zeros(side.size, np.int8) if trees is None else (trees.upos + 1).astype(np.int8)
    lemma = word if trees is None else token_keys(trees.lemma)
    sense = token_keys(senses or Labels(("",), np.zeros(side.size, np.int32)))
    starts, token_starts = side.starts, None
    if parts is not None and any(parts.names):
        split = [name.split(PART_SEPARATOR) for name in parts.names]
        piece_starts = starts_of([len(pieces) for pieces in split])
        pieces = Labels.of(piece for pieces in split for piece in pieces)
        chosen = gather_runs(piece_starts, parts.ids)
        counts = np.diff(piece_starts)[parts.ids]
        token_starts = starts_of(counts)
        token, starts = owners_of(token_starts), token_starts[starts]
        word, tags, sense, is_part = word[token], tags[token], sense[token], counts[token] > 1
        stem = np.where(is_part, token_keys(pieces, stem_length)[chosen], stem[token])
        lemma = np.where(is_part, token_keys(pieces)[chosen], lemma[token])
    types = _salted([word, combine(lemma, tags, sense), stem], salt)
    return Units(starts, types, np.arange(len(word), dtype=np.int32), tags, token_starts)


def _salted(levels: list[Keys], salt: int) -> Keys:
    return np.stack([combine(keys, level, salt) for level, keys in enumerate(levels)])


def to_units(cells: Cells, text: Bitext, source: Units, target: Units) -> tuple[Cells, Ints]:
    """Spread cells over all the parts of their tokens. Also returns the row that each came from."""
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
    spread, order = Cells.collect(cells.pairs, pair, i, j)
    return spread, rows[np.argsort(order)]


def to_tokens(
    cells: Cells, values: Floats, text: Bitext, source: Units, target: Units
) -> tuple[Cells, Floats]:
    """A cell of two tokens gets the largest `values` (channels, cells) among their parts."""
    if source.token_starts is None and target.token_starts is None:
        return cells, values
    src_units, tgt_units = cells.indices(source.starts, target.starts)
    merged, rows = Cells.between(text, source.token_of(src_units), target.token_of(tgt_units))
    return merged, np.stack([largest(channel, rows, len(merged)) for channel in values])
