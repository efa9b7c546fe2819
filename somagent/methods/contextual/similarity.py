"""Evidence from subword vectors: a softmax over their cosines both ways, pooled to tokens.

A matrix has a row for each source token or subword, and a column for each of the target's. The
shipped Arbiter was trained on these values, so a change to a constant calls for new weights.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Array, Flags, Floats, Ints, starts_of
from somagent.corpus.compiled import kernel
from somagent.corpus.evidence import Evidence, Reasons, Traits
from somagent.corpus.findings import Vectors
from somagent.corpus.links import Cells
from somagent.corpus.text import Bitext, Side
from somagent.methods.beads.paragraphs import Paragraph, as_paragraphs, matched_blocks
from somagent.methods.kernels import hmm
from somagent.methods.kernels.simd import WIDTH
from somagent.methods.kernels.vectors import unit_length

INVERSE_TEMPERATURE = 25.0  # Cosines lie close together, so their softmax must be sharp.
_LEAST_SUPPORT = 0.03  # A cell with more support is reported.
_LEAST_CHOICE = 3 * _LEAST_SUPPORT  # So is a cell that either of its tokens chooses more often.
_STRONG_SUPPORT = 0.25  # A cell with more support has its neighbours reported too.
_FULL_COSINE = 0.2  # Two words' embeddings that are less alike get only a part of their support.
# Support is the weighted sum of three means of the two directions.
_MEANS_WEIGHT = 0.35  # of the geometric mean, and again of the arithmetic one
_ORDERED_WEIGHT = 0.3  # of the geometric mean after the HMM
_GAIN_SCALE = 5  # It brings a difference of cosines to the scale of the other features.

# The HMM's jumps grow rarer with their distance from one step forward.
_JUMP_DECAY = 0.7
_FAR_JUMP_WEIGHT = 0.6  # of the jumps beyond the table's reach
_UNLINKED_EMISSION = 0.003
_NEAR_JUMPS = np.exp(-_JUMP_DECAY * abs(np.arange(hmm.BAND) - hmm.REACH - 1))
_JUMPS = np.append(_NEAR_JUMPS, _FAR_JUMP_WEIGHT).astype(np.float32)
_JUMPS /= _JUMPS.sum()
_HMM_PADDING = 3 * WIDTH  # The HMM's work space needs this many more rows and columns.

# The features of a cell. One named `@source` is the choice of the source token among the target's.
FEATURES = (
    "support",
    *("chooses@source", "chooses@target"),  # the mean over the compared layers
    *("shallow@source", "shallow@target"),  # in the first of them
    *("deep@source", "deep@target"),  # in the last of them
    *("whole@source", "whole@target"),  # between whole tokens, and not subwords
    *("ordered@source", "ordered@target"),  # after the HMM
    "cosine",
    "gain",  # how much the cosine rises from the first layer to the last
    *("cohesion@source", "cohesion@target"),  # likeness to the token that the other end prefers
)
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
            sums = np.add.reduceat(encoded.vectors[-1], encoded.starts[:-1])
            self._rows[rows[wanted]] = unit_length(sums[wanted])

    def vectors(self, origin: str) -> Vectors:
        """Return what was collected. `origin` names the encoder and the layer."""
        return Vectors(origin, self._rows, self._row_of_token)


def _softmax(cosines: Floats, axis: int) -> Floats:
    raised = np.exp(INVERSE_TEMPERATURE * (cosines - 1))  # No cosine passes 1, so none overflows.
    shares: Floats = raised / raised.sum(axis=axis, keepdims=True)
    return shares


def embedding_priors(text: Bitext, source: Floats, target: Floats) -> Evidence:
    """Return evidence from one vector for each distinct word, whatever its context."""
    found = [np.zeros((6, 0))]  # The six rows are those unpacked below; a column is a cell.
    for pair in range(len(text)):
        vectors = [
            table[side.words.ids[side.starts[pair] : side.starts[pair + 1]]]
            for side, table in zip(text.sides, (source, target), strict=True)
        ]
        blocks: list[tuple[Ints, Ints]] = [(np.arange(len(vectors[0])), np.arange(len(vectors[1])))]
        if paragraphs := as_paragraphs(text.sides, pair):
            blocks = matched_blocks(paragraphs, vectors)
        for rows, columns in blocks:
            if len(rows) and len(columns):
                cosines = vectors[0][rows] @ vectors[1][columns].T
                by_source, by_target = _softmax(cosines, axis=1), _softmax(cosines, axis=0)
                i, j = np.nonzero(np.maximum(by_source, by_target) > _STRONG_SUPPORT)
                where = np.full(len(i), pair), rows[i], columns[j]
                found.append(np.array([*where, cosines[i, j], by_source[i, j], by_target[i, j]]))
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


def compare(source: Encoded, target: Encoded, asked: tuple[Ints, Ints]) -> Comparison:
    """Describe the likely cells of one pair, their neighbours, and the `asked` cells (i, j)."""

    def best_of_subwords(scores: Floats) -> Floats:
        """Give each cell of two tokens the highest score among their subwords."""
        rows = np.maximum.reduceat(scores, source.starts[:-1], axis=-2)
        return np.maximum.reduceat(rows, target.starts[:-1], axis=-1)

    # These have the shape (layers, source, target).
    source_subwords, target_subwords = unit_length(source.vectors), unit_length(target.vectors)
    subword_cosines = source_subwords @ target_subwords.transpose(0, 2, 1)
    cosines = best_of_subwords(subword_cosines)
    by_source = best_of_subwords(_softmax(subword_cosines, axis=2))
    by_target = best_of_subwords(_softmax(subword_cosines, axis=1))

    source_tokens = token_vectors(source_subwords, source.starts)
    target_tokens = token_vectors(target_subwords, target.starts)
    token_cosines = source_tokens @ target_tokens.T
    within_source, within_target = source_tokens @ source_tokens.T, target_tokens @ target_tokens.T

    source_choice, target_choice = by_source.mean(axis=0), by_target.mean(axis=0)
    source_ordered = _ordered(source_choice)
    target_ordered = _ordered(np.ascontiguousarray(target_choice.T)).T
    geometric_mean = np.sqrt(by_source * by_target).mean(axis=0)
    arithmetic_mean = (source_choice + target_choice) / 2
    ordered_mean = np.sqrt(source_ordered * target_ordered)
    support = _MEANS_WEIGHT * (geometric_mean + arithmetic_mean) + _ORDERED_WEIGHT * ordered_mean

    features = {
        "support": support,
        "chooses@source": source_choice,
        "chooses@target": target_choice,
        "shallow@source": by_source[0],
        "shallow@target": by_target[0],
        "deep@source": by_source[-1],
        "deep@target": by_target[-1],
        "whole@source": _softmax(token_cosines, axis=1),
        "whole@target": _softmax(token_cosines, axis=0),
        "ordered@source": source_ordered,
        "ordered@target": target_ordered,
        "cosine": cosines.mean(axis=0),
        "gain": _GAIN_SCALE * (cosines[-1] - cosines[0]),
        "cohesion@source": within_source[:, support.argmax(axis=0)],
        "cohesion@target": within_target[support.argmax(axis=1)],
    }
    reported = _likely_cells(support, np.maximum(source_choice, target_choice))
    reported[asked] = True
    i, j = np.nonzero(reported)
    values = np.array([features[name][i, j] for name in FEATURES], np.float32)
    source_traits = _traits(token_cosines.max(axis=1), np.diagonal(within_source, 1), source.starts)
    target_traits = _traits(token_cosines.max(axis=0), np.diagonal(within_target, 1), target.starts)
    return Comparison(i, j, values, (source_traits, target_traits))


def token_vectors(subwords: Floats, starts: Ints) -> Floats:
    """Return one unit vector for each token, from all its subwords in all the layers."""
    return unit_length(np.add.reduceat(subwords.mean(axis=0), starts[:-1]))


def _likely_cells(support: Floats, choice: Floats) -> Flags:
    """Mark the cells with some support or choice, and the four neighbours of each strong one."""
    likely: Flags = (choice > _LEAST_CHOICE) | (support > _LEAST_SUPPORT)
    strong = support > _STRONG_SUPPORT
    likely[1:] |= strong[:-1]
    likely[:-1] |= strong[1:]
    likely[:, 1:] |= strong[:, :-1]
    likely[:, :-1] |= strong[:, 1:]
    return likely


def traits_alone(tokens: Floats, starts: Ints) -> Floats:
    """Describe tokens that have nothing to be compared with, by their unit vectors."""
    return _traits(np.zeros(len(tokens)), (tokens[:-1] * tokens[1:]).sum(axis=1), starts)


def _traits(best_cosine: Floats, adjacent: Floats, starts: Ints) -> Floats:
    """Describe a sentence's tokens. `adjacent` holds the cosine of each with the next."""
    traits = {
        "best_cosine": best_cosine,
        "like_next": np.append(adjacent, 0),
        "like_previous": np.append(0, adjacent),
        "pieces": 1 / np.diff(starts),
    }
    return np.array([traits[name] for name in _TRAITS], np.float32)


@kernel
def _ordered(choices: Floats) -> Floats:
    """Return each row's choice of a column, after an HMM that prefers to keep the word order."""
    steps, states = choices.shape
    emission = np.zeros((steps, hmm.stride(states)), np.float32)
    emission[:, :states] = choices
    posteriors = np.empty_like(emission)
    work = np.empty((steps + _HMM_PADDING) * (states + _HMM_PADDING), np.float32)
    jumps, no_jump_counts = _JUMPS.copy(), work[:0]  # Numba makes a global array read-only.
    hmm.posteriors(
        emission.ravel(),
        _UNLINKED_EMISSION,
        steps,
        states,
        jumps,
        posteriors.ravel(),
        work,
        no_jump_counts,
    )
    return posteriors[:, :states]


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
