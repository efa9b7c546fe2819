"""IBM 1 and HMM alignment, both directions trained together.

One symmetric emission serves both directions: the ratio P(s, t) / (P(s) P(t)), summed over the
levels (word, lemma, stem), plus a floor that is high only between rare words, plus the priors. A
cell's count is the product of its two posteriors. Counts are discounted by most of an occurrence,
so a word pair can hardly vouch for itself. This keeps rare words from collecting links, makes new
text look like training text to the model, and prunes nearly all word pairs.
"""

import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Protocol, TypeVar

import numpy as np

from somagent.corpus.columns import Columns, Floats, Ints, Keys
from somagent.corpus.compiled import kernel
from somagent.corpus.links import Cells
from somagent.corpus.trees import UPOS
from somagent.methods.kernels import hmm
from somagent.methods.kernels.tables import Table, Tally, look_up
from somagent.methods.lexical.units import Units

Result = TypeVar("Result")

_TAGS = len(UPOS) + 1
_LINKED = 0.8  # the usual share of tokens that have a link
_LEVEL_WEIGHTS = {2: (0.5, 1.3), 3: (0.3, 0.6, 1.0)}
_NULL = 0.09
_FLOOR, _RARE, _FLOOR_DECAY = 0.115, 2.0, 0.6  # the floor grows with the root of the corpus size
_PRIOR_SMOOTHING = 2.0
_TENSION = 4.0  # of IBM 1's preference for the diagonal
_TAG_POWER, _TAG_SMOOTHING = 0.5, 20.0
_FIRST_DISCOUNT, _IBM1_DISCOUNT, _HMM_DISCOUNT = 0.06, 0.3, 0.6
_LEAST_COUNT = 0.04
_FIRST_SAMPLE = 4000  # pairs that the first pass reads: it has a count for nearly every cell
_JUMP_SAMPLE = 200  # pairs a shard that jumps are counted in
_NEGLIGIBLE = 0.02  # the sum of a cell's two posteriors


@dataclass(frozen=True, eq=False)
class LexicalModel(Columns):
    frequency: Table  # by unit key
    pairs: Table  # discounted counts, by the sum of a source and a target key
    linked: Table  # by word key: how many of its occurrences were linked
    tokens: float  # a side, in the text that was counted
    jumps: Floats  # (direction, hmm.BAND + 1)
    tags: Floats  # (source tag, target tag): a factor of the emission


@dataclass(frozen=True)
class Sample:
    """What the model sees of a shard."""

    source: Units
    target: Units
    priors: Cells  # over units
    prior_counts: Floats


class Posteriors(NamedTuple):
    cells: Cells  # over units
    forward: Floats  # P(target unit j chooses i)
    backward: Floats  # P(source unit i chooses j)
    jump_counts: Floats


class Counts(NamedTuple):
    frequency: Table
    pairs: Table
    linked: Table
    tokens: float
    jumps: Floats
    tags: Floats


class Samples(Protocol):
    def __call__(self, work: Callable[[Sample], Result], most: int | None) -> Iterable[Result]:
        """Do `work` on all shards in order, or on enough for `most` pairs, evenly spread."""


def train(
    samples: Samples,
    ibm1_passes: int,
    hmm_passes: int,
    step: Callable[[Callable[[], LexicalModel]], LexicalModel] = operator.call,
) -> LexicalModel:
    """Each pass goes through `step`, which may have its result already."""
    model = re_estimate(_blank_model(), samples(_count_units, _FIRST_SAMPLE), 0)
    for done in range(ibm1_passes + hmm_passes):
        ibm1 = done < ibm1_passes
        discount = _IBM1_DISCOUNT if ibm1 else _HMM_DISCOUNT
        if not done:  # single co-occurrences help a small corpus, and only slow a large one
            discount = min(_FIRST_DISCOUNT * max(1, model.tokens / 40_000), discount)
        model = step(
            partial(_pass, samples, model, ibm1, None if done else _FIRST_SAMPLE, discount)
        )
    return model


def _pass(
    samples: Samples, model: LexicalModel, ibm1: bool, most: int | None, discount: float
) -> LexicalModel:
    return re_estimate(model, samples(partial(_expect, model, ibm1), most), discount)


def _blank_model() -> LexicalModel:
    jumps = np.append(np.exp(-0.45 * abs(np.arange(hmm.BAND) - hmm.REACH - 1)), 0.3)
    jumps = np.tile(jumps / jumps.sum(), (2, 1)).astype(np.float32)
    empty, tags = Tally().table(), np.ones((_TAGS, _TAGS), np.float32)
    return LexicalModel(empty, empty, empty, 0.0, jumps, tags)


def _count_units(sample: Sample) -> Counts:
    return count_links(sample, sample.priors, np.zeros_like(sample.prior_counts))


def _expect(model: LexicalModel, ibm1: bool, sample: Sample) -> Counts:
    found = posteriors(model, sample, ibm1=ibm1)
    weights = found.forward * found.backward
    counts = count_links(sample, found.cells, weights**0.42 if ibm1 else weights)
    return counts if ibm1 else counts._replace(jumps=found.jump_counts)


def count_links(sample: Sample, cells: Cells, weights: Floats) -> Counts:
    keep = weights > _LEAST_COUNT
    weights = weights[keep]
    source, target = unit_indices(sample, cells.select(keep))
    frequency, pairs, linked = Tally(), Tally(), Tally()
    for source_keys, target_keys in zip(sample.source.keys, sample.target.keys, strict=True):
        pairs.add(source_keys[source] + target_keys[target], weights)
    for units, indices in ((sample.source, source), (sample.target, target)):
        frequency.add(units.types.ravel(), np.tile(units.per_type(), len(units.types)))
        linked.add(units.types[0], units.per_type(indices, weights))
    tag_pairs = sample.source.tags[source].astype(np.intp) * _TAGS + sample.target.tags[target]
    tags = np.bincount(tag_pairs, weights, _TAGS**2).reshape(_TAGS, _TAGS).astype(np.float64)
    no_jumps = np.zeros((2, hmm.BAND + 1), np.float32)
    tokens = (len(sample.source.tags) + len(sample.target.tags)) / 2
    return Counts(frequency.table(), pairs.table(), linked.table(), tokens, no_jumps, tags)


def re_estimate(model: LexicalModel, counts: Iterable[Counts], discount: float) -> LexicalModel:
    frequency, pairs, linked = Tally(), Tally(), Tally()
    tokens, jumps, tags = 0.0, np.zeros(model.jumps.shape), np.zeros(model.tags.shape)
    for shard in counts:
        frequency.merge(shard.frequency)
        pairs.merge(shard.pairs)
        linked.merge(shard.linked)
        tokens, jumps, tags = tokens + shard.tokens, jumps + shard.jumps, tags + shard.tags
    # Jumps between unlinked words are unreliable: left alone, EM learns to stand still.
    jumps[:, hmm.FAR] *= 1.6
    jumps[:, hmm.REACH] *= 0.6
    jumps += 50 * model.jumps
    by_chance = np.outer(tags.sum(axis=1), tags.sum(axis=0)) / max(tags.sum(), 1)
    affinity = ((tags + _TAG_SMOOTHING) / (by_chance + _TAG_SMOOTHING)) ** _TAG_POWER
    return LexicalModel(
        frequency=frequency.table(),
        pairs=pairs.table(discount),
        linked=linked.table(),
        tokens=tokens,
        jumps=(jumps / jumps.sum(axis=1, keepdims=True)).astype(np.float32),
        tags=affinity.astype(np.float32),
    )


def unit_indices(sample: Sample, cells: Cells) -> tuple[Ints, Ints]:
    return cells.indices(sample.source.starts, sample.target.starts)


def frequencies(model: LexicalModel, units: Units) -> Floats:
    """(levels, types). A word that training never saw counts as seen once, like its own rarest."""
    return np.maximum(model.frequency[units.types.ravel()], 1).reshape(units.types.shape)


def posteriors(model: LexicalModel, sample: Sample, *, ibm1: bool = False) -> Posteriors:
    links = max(model.tokens * _LINKED, 100.0)
    weights = np.sqrt(np.array(_LEVEL_WEIGHTS[len(sample.source.keys)], np.float32) * links)
    sides, prior_scales = [], []
    for units in (sample.source, sample.target):
        expected = frequencies(model, units) * _LINKED
        floor = (_FLOOR * links**0.5) ** 0.5 * (_RARE / (expected[-1] + _RARE)) ** _FLOOR_DECAY
        if ibm1:  # early on, any pair may still turn out to be a translation
            floor = np.maximum(floor, 0.9) if len(model.pairs.keys) else np.ones_like(floor)
        scales = (weights[:, None] / (expected + 1)).take(units.ids, axis=1)
        sides.append((units.starts, units.keys, scales, floor[units.ids], units.tags))
        prior_scales.append((expected[0] + _PRIOR_SMOOTHING)[units.ids])
    source, target = unit_indices(sample, sample.priors)
    boosts = sample.prior_counts * links / (prior_scales[0][source] * prior_scales[1][target])
    priors = (sample.priors.starts, sample.priors.i, sample.priors.j, boosts)
    jumps = model.jumps.copy()
    if ibm1:  # an HMM whose every jump is uniform
        jumps[:, : hmm.FAR], jumps[:, hmm.FAR] = 0, 1
    starts, i, j, forward, backward, jump_counts = _posteriors(
        sides[0], sides[1], priors, model.pairs.slots, model.tags, jumps, _TENSION * ibm1
    )
    return Posteriors(Cells(starts, i, j), forward, backward, jump_counts)


_Side = tuple[Ints, Keys, Floats, Floats, Ints]  # starts, keys, scales, floor, tags


@kernel
def _emit(source: _Side, target: _Side, pair: int, slots: Keys, out: Floats) -> None:
    """Write the pair's emissions without priors, a row a source unit."""
    src_starts, src_keys, src_scales, src_floor, _ = source
    tgt_starts, tgt_keys, tgt_scales, tgt_floor, _ = target
    first, end = tgt_starts[pair], tgt_starts[pair + 1]
    width = hmm.stride(end - first)
    for i in range(src_starts[pair + 1] - src_starts[pair]):
        unit, row = src_starts[pair] + i, np.uint64(i * width)
        for j in range(np.uint64(end - first)):
            out[row + j] = src_floor[unit] * tgt_floor[np.uint64(first) + j]
        for level in range(len(src_keys)):
            key, scale = src_keys[level, unit], src_scales[level, unit]
            for j in range(np.uint64(end - first)):
                count = look_up(slots, key + tgt_keys[level, np.uint64(first) + j])
                out[row + j] += count * scale * tgt_scales[level, np.uint64(first) + j]


@kernel
def _posteriors(
    source: _Side,
    target: _Side,
    priors: tuple[Ints, Ints, Ints, Floats],
    slots: Keys,
    tags: Floats,
    jumps: Floats,
    tension: float,
) -> tuple[Ints, Ints, Ints, Floats, Floats, Floats]:
    src_starts, tgt_starts, src_tags, tgt_tags = source[0], target[0], source[4], target[4]
    prior_starts, prior_i, prior_j, boosts = priors
    dense = np.empty((5, hmm.scratch_size(src_starts, tgt_starts)), np.float32)
    by_i, by_j, backward, forward, work = dense[0], dense[1], dense[2], dense[3], dense[4]
    # Posteriors sum to one a unit, which bounds the cells; untouched pages cost nothing.
    room = int((len(src_tags) + len(tgt_tags)) / _NEGLIGIBLE) + 1
    out_i, out_j = np.empty(room, np.int16), np.empty(room, np.int16)
    out_forward, out_backward = np.empty(room, np.float32), np.empty(room, np.float32)
    starts, jump_counts = np.zeros(len(src_starts), np.int32), np.zeros_like(jumps)
    found = 0
    for pair in range(len(src_starts) - 1):
        src, tgt = src_starts[pair], tgt_starts[pair]
        rows, columns = src_starts[pair + 1] - src, tgt_starts[pair + 1] - tgt
        starts[pair + 1] = found
        if not rows or not columns:
            continue
        i_stride, j_stride = hmm.stride(columns), hmm.stride(rows)
        by_i[: rows * i_stride], by_j[: columns * j_stride] = 0, 0
        _emit(source, target, pair, slots, by_i)
        for cell in range(prior_starts[pair], prior_starts[pair + 1]):
            by_i[prior_i[cell] * i_stride + prior_j[cell]] += boosts[cell]
        if tension:
            _prefer_diagonal(by_i, rows, columns, tension)
        for i in range(rows):
            for j in range(columns):
                factor = tags[np.uint8(src_tags[src + i]), np.uint8(tgt_tags[np.uint64(tgt + j)])]
                at = np.uint64(i * i_stride + j)
                by_i[at] = by_j[np.uint64(j * j_stride + i)] = by_i[at] * factor
        counted = jump_counts.shape[1] if pair < _JUMP_SAMPLE and not tension else 0
        hmm.posteriors(
            by_j, _NULL, columns, rows, jumps[0], forward, work, jump_counts[0, :counted]
        )
        hmm.posteriors(
            by_i, _NULL, rows, columns, jumps[1], backward, work, jump_counts[1, :counted]
        )
        for i in range(rows):
            for j in range(columns):
                ahead = forward[np.uint64(j * j_stride + i)]
                back = backward[np.uint64(i * i_stride + j)]
                at = np.uint64(found)
                out_i[at], out_j[at], out_forward[at], out_backward[at] = i, j, ahead, back
                found += ahead + back > _NEGLIGIBLE
        starts[pair + 1] = found
    out_i, out_j = out_i[:found].copy(), out_j[:found].copy()
    out_forward, out_backward = out_forward[:found].copy(), out_backward[:found].copy()
    return starts, out_i, out_j, out_forward, out_backward, jump_counts


@kernel
def _prefer_diagonal(matrix: Floats, rows: int, columns: int, tension: float) -> None:
    along = np.exp(tension * (np.arange(columns) + 0.5) / columns).astype(np.float32)
    width = hmm.stride(columns)
    for i in range(rows):
        down = np.float32(np.exp(tension * (i + 0.5) / rows))
        for j in range(columns):  # exp(-tension × distance from the diagonal)
            closeness = min(down, along[j]) / max(down, along[j])
            matrix[np.uint64(i * width + j)] *= closeness * np.float32(tension / 2)
