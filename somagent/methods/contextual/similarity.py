"""Evidence from an encoder's vectors, in context and out of it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Array, Flags, Floats, Ints, lengths_of, starts_of
from somagent.corpus.compiled import kernel
from somagent.corpus.evidence import Evidence, Reasons, Traits
from somagent.corpus.findings import Vectors
from somagent.corpus.links import Cells
from somagent.corpus.text import Bitext, Side
from somagent.methods.beads.paragraphs import Paragraph, as_paragraphs, matched_blocks
from somagent.methods.contextual.cell_features import FEATURES, STRONG_SUPPORT, describe
from somagent.methods.contextual.matrices import choices, pooled, products, rows_at

_FULL_COSINE = 0.2  # Two words' embeddings that are less alike get only a part of their support.
_TRAITS = ("best_cosine", "like_next", "like_previous", "pieces")


class Encoded(NamedTuple):
    """One side of a pair as the encoder gives it."""

    vectors: Floats  # (layers, subwords, dimensions)
    starts: Ints  # Token n has the subwords starts[n]:starts[n + 1].
    paragraph: Paragraph | None = None  # These are its sentences, if each was encoded alone.


class Comparison(NamedTuple):
    """The reported cells of one pair, with their features, and the traits of its tokens."""

    i: Ints
    j: Ints
    values: Floats  # (features, cells)
    traits: tuple[Floats, Floats]  # (traits, tokens), of the source and of the target


class TokenVectors:
    """Collects the deepest layer's vector of each `wanted` token of one side of a shard."""

    def __init__(self, side: Side, wanted: Flags, dimensions: int) -> None:
        self._side = side
        self._row_of_token = np.where(wanted, np.cumsum(wanted) - 1, -1).astype(np.int32)
        self._rows = np.zeros((int(wanted.sum()), dimensions), np.float16)

    def add(self, sentence: int, encoded: Encoded) -> None:
        rows = self._row_of_token[self._side.starts[sentence] : self._side.starts[sentence + 1]]
        wanted = rows >= 0
        if wanted.any():
            self._rows[rows[wanted]] = pooled(encoded.vectors[-1], encoded.starts)[wanted]

    def vectors(self, origin: str) -> Vectors:
        """Return what was collected. `origin` names the encoder and the layer."""
        return Vectors(origin, self._rows, self._row_of_token)


def embedding_priors(text: Bitext, source: Floats, target: Floats) -> Evidence:
    """Return evidence from one vector for each distinct word, whatever its context."""
    found: list[Floats] = [np.zeros((6, 0))]
    source_words, target_words = (
        np.split(side.words.ids.astype(np.intp), side.starts[1:-1]) for side in text.sides
    )
    for pair, (rows, columns) in enumerate(zip(source_words, target_words, strict=True)):
        if paragraphs := as_paragraphs(text.sides, pair):
            for i, j in matched_blocks(paragraphs, (source[rows], target[columns])):
                strong = _strong_cells(pair, source, rows[i], target, columns[j])
                strong[1], strong[2] = i[strong[1].astype(int)], j[strong[2].astype(int)]
                found.append(strong)
        else:
            found.append(_strong_cells(pair, source, rows, target, columns))
    table = np.concatenate(found, axis=1)
    cells, cell_rows = Cells.collect(len(text), *table[:3])
    cosine, by_source, by_target = table[3:, np.argsort(cell_rows)]
    values = {
        "support": np.sqrt(by_source * by_target) * np.clip(cosine / _FULL_COSINE, 0, 1),
        "cosine": cosine,
        "prefers@source": by_source,
        "prefers@target": by_target,
    }
    reasons = Reasons.first_that_holds(
        {"close in meaning, out of context": cosine >= _FULL_COSINE}, "the nearest in meaning"
    )
    return Evidence.on(cells, values, advocates=True, reasons=reasons)


@kernel
def _strong_cells(pair: int, source: Floats, rows: Ints, target: Floats, columns: Ints) -> Floats:
    """Compare some rows of two tables. Each cell that either word prefers gives a column of the
    result: the pair, the two positions, the cosine, and the choice of each word."""
    cosines = products(rows_at(source, rows), rows_at(target, columns))
    by_source, by_target = choices(cosines)
    strong = np.empty((6, int((len(rows) + len(columns)) / STRONG_SUPPORT)))  # Choices sum to one.
    count = 0
    for i in range(len(rows)):
        for j in range(len(columns)):
            if max(by_source[i, j], by_target[i, j]) > STRONG_SUPPORT:
                strong[0, count], strong[1, count], strong[2, count] = pair, i, j
                strong[3, count] = cosines[i, j]
                strong[4, count], strong[5, count] = by_source[i, j], by_target[i, j]
                count += 1
    return strong[:, :count]


def compare(source: Encoded, target: Encoded, asked: tuple[Ints, Ints]) -> Comparison:
    """Describe the likely cells of one pair, their neighbours, and the `asked` cells (i, j)."""
    (i, j), values, of_source, of_target = describe(
        *_scratch_copy(source), *_scratch_copy(target), np.array(asked, np.intp)
    )
    traits = _traits(of_source, source.starts), _traits(of_target, target.starts)
    return Comparison(i, j, values, traits)


def _scratch_copy(side: Encoded) -> tuple[Floats, Ints]:
    return np.array(side.vectors, np.float32, order="C"), side.starts.astype(np.intp)


def token_vectors(subwords: Floats, starts: Ints) -> Floats:
    """Return one unit vector for each token, from all its subwords in all the layers."""
    return pooled(subwords.sum(axis=0), starts)


def traits_alone(tokens: Floats, starts: Ints) -> Floats:
    """Describe tokens that have nothing to be compared with, by their unit vectors."""
    like_next = np.append((tokens[:-1] * tokens[1:]).sum(axis=1), 0)
    return _traits(np.array([np.zeros(len(tokens)), like_next]), starts)


def _traits(likenesses: Floats, starts: Ints) -> Floats:
    """Describe a sentence's tokens, in the order of `_TRAITS`. The last is like no next one."""
    best_cosine, like_next = likenesses
    like_previous = np.concatenate([like_next[-1:], like_next[:-1]])
    return np.array([best_cosine, like_next, like_previous, 1 / lengths_of(starts)], np.float32)


def as_evidence(text: Bitext, by_pair: dict[int, Comparison]) -> Evidence:
    """Join the comparisons of some pairs of a shard. The agent abstains on the other pairs."""
    answered = np.isin(np.arange(len(text)), list(by_pair))
    comparisons = [by_pair[pair] for pair in sorted(by_pair)]
    cell_counts = np.zeros(len(text), int)
    cell_counts[answered] = [len(comparison.i) for comparison in comparisons]
    i = _side_by_side([comparison.i for comparison in comparisons]).astype(np.int16)
    j = _side_by_side([comparison.j for comparison in comparisons]).astype(np.int16)
    values = _side_by_side([comparison.values for comparison in comparisons], len(FEATURES))
    traits = [np.zeros((len(_TRAITS), side.size), np.float32) for side in text.sides]
    for number, side in enumerate(text.sides):
        parts = [comparison.traits[number] for comparison in comparisons]
        traits[number][:, answered[side.sentence_of]] = _side_by_side(parts, len(_TRAITS))
    cells = Cells(starts_of(cell_counts), i, j)
    evidence = Evidence(cells, FEATURES, values, Traits(_TRAITS, *traits), answered)
    return replace(evidence, reasons=_reasons(evidence))


def _reasons(evidence: Evidence) -> Reasons:
    """A token's choices sum to one, so one above a half is its closest match."""
    by_source, by_target = evidence["chooses@source"] > 0.5, evidence["chooses@target"] > 0.5
    return Reasons.first_that_holds(
        {
            "in context, each is closest in meaning to the other": by_source & by_target,
            "in context, $source is closest in meaning to $target": by_source,
            "in context, $target is closest in meaning to $source": by_target,
        },
        otherwise="in context, neither clearly prefers the other",
    )


def _side_by_side(parts: Sequence[Array], *other_axes: int) -> Array:
    """Join arrays along their last axis. The other axes' sizes give the shape if there are none."""
    return np.concatenate([np.zeros((*other_axes, 0), np.float32), *parts], axis=-1)
