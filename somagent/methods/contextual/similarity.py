"""Evidence from subword vectors: a softmax over their cosines both ways, pooled to tokens."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Array, Flags, Floats, Ints, starts_of
from somagent.corpus.compiled import kernel
from somagent.corpus.evidence import Evidence, Traits
from somagent.corpus.findings import Vectors
from somagent.corpus.links import Cells
from somagent.corpus.text import Bitext, Side
from somagent.methods.kernels import hmm
from somagent.methods.kernels.vectors import unit_length

_SHARPNESS = 25.0
_CONSIDERED, _SECURE = 0.03, 0.25
_TELLING_COSINE = 0.2  # between the embeddings of two words
_ROWS = (
    *("support", "chooses@source", "chooses@target", "shallow@source", "shallow@target"),
    *(
        "deep@source",
        "deep@target",
        "whole@source",
        "whole@target",
        "ordered@source",
        "ordered@target",
    ),
    *("cosine", "gain", "cohesion@source", "cohesion@target"),
)
_TRAITS = ("best_cosine", "like_next", "like_previous", "pieces")
_JUMPS = np.append(np.exp(-0.7 * abs(np.arange(hmm.BAND) - hmm.REACH - 1)), 0.6).astype(np.float32)
_JUMPS /= _JUMPS.sum()


class Encoded(NamedTuple):
    vectors: Floats  # (layers, subwords, dimensions)
    starts: Ints  # of each token's subwords


class Compared(NamedTuple):
    i: Ints
    j: Ints
    values: Floats  # (rows, cells)
    traits: tuple[Floats, Floats]  # (traits, tokens)


class TokenVectors:
    """Collects the deepest layer's vector of each `wanted` token."""

    def __init__(self, side: Side, wanted: Flags, size: int) -> None:
        self._side, self._ids = side, np.where(wanted, np.cumsum(wanted) - 1, -1).astype(np.int32)
        self._rows = np.zeros((int(wanted.sum()), size), np.float16)

    def add(self, sentence: int, encoded: Encoded) -> None:
        ids = self._ids[self._side.starts[sentence] : self._side.starts[sentence + 1]]
        if (wanted := ids >= 0).any():
            sums = np.add.reduceat(encoded.vectors[-1], encoded.starts[:-1])
            self._rows[ids[wanted]] = unit_length(sums[wanted])

    def vectors(self, origin: str) -> Vectors:
        return Vectors(origin, self._rows, self._ids)


def _softmax(scores: Floats, axis: int) -> Floats:
    raised = np.exp(_SHARPNESS * (scores - 1))
    shares: Floats = raised / raised.sum(axis=axis, keepdims=True)
    return shares


def glance(text: Bitext, source: Floats, target: Floats) -> Evidence:
    """Evidence from one vector a distinct word, whatever its context."""
    found = [np.zeros((6, 0))]
    for pair in range(len(text)):
        own, other = (s.words.ids[s.starts[pair] : s.starts[pair + 1]] for s in text.sides)
        if len(own) and len(other):
            cosines = source[own] @ target[other].T
            backward, forward = _softmax(cosines, 1), _softmax(cosines, 0)
            i, j = at = np.nonzero(np.maximum(backward, forward) > _SECURE)
            found.append(
                np.array([np.full(len(i), pair), i, j, cosines[at], backward[at], forward[at]])
            )
    *place, cosine, backward, forward = np.concatenate(found, axis=1)
    cells, _ = Cells.collect(len(text), *place)
    values = {"support": np.sqrt(backward * forward) * np.clip(cosine / _TELLING_COSINE, 0, 1)}
    values |= {"cosine": cosine, "prefers@source": backward, "prefers@target": forward}
    return Evidence.on(cells, values, advocates=True)


def compare(source: Encoded, target: Encoded, asked: tuple[Ints, Ints]) -> Compared:
    """The likely cells of one pair, their neighbours, and the cells that were `asked` about."""

    def pooled(scores: Floats) -> Floats:
        rows = np.maximum.reduceat(scores, source.starts[:-1], axis=-2)
        return np.maximum.reduceat(rows, target.starts[:-1], axis=-1)

    pieces = [unit_length(side.vectors) for side in (source, target)]
    cosines = pieces[0] @ pieces[1].transpose(0, 2, 1)
    backward, forward = pooled(_softmax(cosines, 2)), pooled(_softmax(cosines, 1))
    words = [
        unit_length(np.add.reduceat(own.mean(axis=0), side.starts[:-1]))
        for own, side in zip(pieces, (source, target), strict=True)
    ]
    whole, cosine = words[0] @ words[1].T, pooled(cosines)
    support = np.sqrt(backward * forward).mean(axis=0)
    chooses = backward.mean(axis=0), forward.mean(axis=0)
    within = [own @ own.T for own in words]
    ordered = _ordered(chooses[0]), _ordered(np.ascontiguousarray(chooses[1].T)).T
    support = 0.35 * (support + (chooses[0] + chooses[1]) / 2) + 0.3 * np.sqrt(
        ordered[0] * ordered[1]
    )
    rows = [
        support,
        *chooses,
        *(backward[0], forward[0], backward[-1], forward[-1]),
        *(_softmax(whole, 1), _softmax(whole, 0)),
        *ordered,
        cosine.mean(axis=0),
        5 * (cosine[-1] - cosine[0]),
        within[0][:, support.argmax(axis=0)],
        within[1][support.argmax(axis=1)],
    ]
    keep, secure = np.maximum(*chooses) > 3 * _CONSIDERED, support > _SECURE
    keep |= support > _CONSIDERED
    keep[1:] |= secure[:-1]
    keep[:-1] |= secure[1:]
    keep[:, 1:] |= secure[:, :-1]
    keep[:, :-1] |= secure[:, 1:]
    keep[asked] = True
    i, j = np.nonzero(keep)
    traits = [
        np.array(
            [
                best,
                np.append(np.diagonal(own, 1), 0),
                np.append(0, np.diagonal(own, 1)),
                1 / np.diff(side.starts),
            ],
            np.float32,
        )
        for best, own, side in zip(
            (whole.max(axis=1), whole.max(axis=0)), within, (source, target), strict=True
        )
    ]
    return Compared(i, j, np.array([row[i, j] for row in rows], np.float32), (traits[0], traits[1]))


@kernel
def _ordered(choices: Floats) -> Floats:
    """The choices of each row's token, after an HMM that prefers to keep the word order."""
    steps, states = choices.shape
    emission = np.zeros((steps, hmm.stride(states)), np.float32)
    emission[:, :states] = choices
    out, work = np.empty_like(emission), np.empty((steps + 48) * (states + 48), np.float32)
    hmm.posteriors(
        emission.ravel(), 0.003, steps, states, _JUMPS.copy(), out.ravel(), work, work[:0]
    )
    return out[:, :states]


def as_evidence(text: Bitext, compared: dict[int, Compared]) -> Evidence:
    """`compared` is by pair; the agent abstains on the other pairs."""
    answered = np.isin(np.arange(len(text)), list(compared))
    found = [compared[pair] for pair in sorted(compared)]
    counts = np.zeros(len(text), int)
    counts[answered] = [len(one.i) for one in found]

    def joined(parts: Sequence[Array], *empty: int) -> Array:
        return np.concatenate([np.zeros((*empty, 0), np.float32), *parts], axis=-1)

    i, j = (joined(part).astype(np.int16) for part in ([c.i for c in found], [c.j for c in found]))
    traits = [np.zeros((len(_TRAITS), side.size), np.float32) for side in text.sides]
    for n, side in enumerate(text.sides):
        traits[n][:, answered[side.sentence_of]] = joined(
            [one.traits[n] for one in found], len(_TRAITS)
        )
    values = joined([one.values for one in found], len(_ROWS))
    return Evidence(
        Cells(starts_of(counts), i, j), _ROWS, values, Traits(_TRAITS, *traits), answered
    )
