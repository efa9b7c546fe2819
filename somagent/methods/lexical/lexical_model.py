"""IBM 1 and HMM alignment, both directions trained together.

One symmetric emission serves both directions: the ratio P(s, t) / (P(s) P(t)), summed over the
levels (word, lemma, stem), plus a floor that is high only between rare words, plus the priors. A
cell's count is the product of its two posteriors. Counts are discounted by most of an occurrence,
so a word pair that occurs once adds little to its own emission. This keeps rare words from
collecting links, makes new text look like training text to the model, and prunes most word pairs.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Columns, Floats, Ints, Keys
from somagent.corpus.compiled import in_place_kernel
from somagent.corpus.links import CellArrays, Cells
from somagent.corpus.trees import UPOS
from somagent.methods.kernels import hmm
from somagent.methods.kernels.split_tally import PARTS, Addends, SideBySide, SplitTally
from somagent.methods.kernels.tables import Table, Tally
from somagent.methods.lexical.expectation import EmissionFactors, Posteriors, link_posteriors
from somagent.methods.lexical.units import STEM, WORD, Units

# The emission.
_LINKED = 0.8  # About this share of tokens has a link.
_LEAST_LINKS = 100.0  # A tiny corpus is treated as if it had this many links.
_LEVEL_WEIGHTS = {2: (0.5, 1.3), 3: (0.3, 0.6, 1.0)}  # The levels are word, perhaps lemma, stem.
_FLOOR = 0.115  # Times the root of the corpus's links, this is the floor between unseen words.
_RARE, _FLOOR_DECAY = 2.0, 0.6  # Past so many links, a stem's floor falls with this power of them.
_IBM1_FLOOR = 0.9  # Early on, any pair may still turn out to be a translation.
_PRIOR_SMOOTHING = 2.0  # A word's links are raised by this where they divide a prior's count.
_TENSION = 4.0  # IBM 1 prefers the diagonal this strongly.
_TAGS = len(UPOS) + 1  # Tag 0 stands for no parse.
_TAG_POWER, _TAG_SMOOTHING = 0.5, 20.0  # These pull the affinity of two tags towards one.

# The counts.
_LEAST_COUNT = 0.04  # Cells that weigh no more than this are not counted.
_IBM1_POWER = 0.42  # IBM 1 is unsure, so it counts about the geometric mean of its posteriors.
MOST_FAINT = 300_000  # Faint counts matter in a small corpus, where they are about this few.

# The jumps.
_JUMP_DECAY = 0.45  # At first, a jump's log weight falls by this for each position off "next".
_FIRST_FAR_WEIGHT = 0.3  # At first, the uniform jump weighs this much against 1 for "next".
# Jumps between unlinked words are unreliable: without these factors, EM learns to stand still.
_FAR_FACTOR, _STANDING_FACTOR = 1.6, 0.6
_JUMP_SMOOTHING = 50  # The previous model's jumps count as this many observations.


@dataclass(frozen=True, eq=False)
class LexicalModel(Columns):
    """What EM has learned. One model serves both directions."""

    frequency: Table  # This counts the occurrences of each unit key.
    pairs: Table  # These discounted link counts go by the sum of a source and a target key.
    linked: Table  # This counts the linked occurrences of each word key.
    tokens: float  # A side of the text that was counted has this many tokens on average.
    jumps: Floats  # These probabilities are (direction, hmm.BAND + 1).
    tags: Floats  # This affinity, (source tag, target tag), is a factor of the emission.
    # The next two play no part in aligning. They let more text be added without the old corpus.
    faint: Table | None = None  # These link counts did not exceed the discount.
    ibm1_pairs: Table | None = None  # These are the undiscounted link counts of IBM 1.


@dataclass(frozen=True)
class Sample:
    """What the model sees of a shard: its units, and pseudo-counts for some cells of units."""

    source: Units
    target: Units
    priors: Cells
    prior_counts: Floats


class Counts(NamedTuple):
    """One shard's expected counts for each field of `LexicalModel`."""

    frequency: Addends
    pairs: Addends
    linked: Addends
    tokens: float
    jumps: Floats
    tags: Floats

    def split(self, shares: int) -> list[Counts]:
        """Divide the keys among the shares. Each share gets all the counts that have no keys."""
        keyed = (addends.split(shares) for addends in (self.frequency, self.pairs, self.linked))
        return [
            self._replace(frequency=frequency, pairs=pairs, linked=linked)
            for frequency, pairs, linked in zip(*keyed, strict=True)
        ]


def blank_model() -> LexicalModel:
    """A model with no counts, whose jumps favour moving on to the next position."""
    distance_from_next = abs(np.arange(hmm.BAND) - hmm.REACH - 1)
    jumps = np.append(np.exp(-_JUMP_DECAY * distance_from_next), _FIRST_FAR_WEIGHT)
    jumps = np.tile(jumps / jumps.sum(), (2, 1)).astype(np.float32)
    empty, tags = Tally().table(), np.ones((_TAGS, _TAGS), np.float32)
    return LexicalModel(empty, empty, empty, 0.0, jumps, tags)


def count_units(sample: Sample) -> Counts:
    """Count the units of a shard, and no links."""
    return count_links(sample, sample.priors, np.zeros_like(sample.prior_counts))


def expect(model: LexicalModel, ibm1: bool, sample: Sample) -> Counts:
    """The E-step: count each cell of a shard by the product of its two posteriors."""
    power = _IBM1_POWER if ibm1 else 1
    found = posteriors(model, sample, ibm1=ibm1, least_product=_LEAST_COUNT ** (1 / power))
    counts = _count_all(sample, found.cells, (found.forward * found.backward) ** power)
    return counts._replace(jumps=found.jump_counts)


def count_links(sample: Sample, cells: Cells, weights: Floats) -> Counts:
    """Count a shard's units, and its `cells` as links with these `weights`, but no jumps."""
    keep = weights > _LEAST_COUNT
    return _count_all(sample, cells.select(keep), weights[keep].astype(np.float32))


def _count_all(sample: Sample, cells: Cells, weights: Floats) -> Counts:
    """Do the work of `count_links`, for cells that are all heavy enough to count."""
    sides, levels = (sample.source, sample.target), len(sample.source.types)
    source, target = (_CountedSide.of(units) for units in sides)
    pair_keys, tags = np.empty((levels, len(cells)), np.uint64), np.zeros((_TAGS, _TAGS))
    _count(source, target, cells.arrays, weights, pair_keys, tags)
    types = np.hstack([source.types, target.types])
    occurrences = np.append(source.occurrences, target.occurrences)
    return Counts(
        frequency=Addends.of(types.ravel(), np.tile(occurrences, levels)),
        pairs=Addends.of(pair_keys.ravel(), np.tile(weights, levels)),
        linked=Addends.of(types[WORD], np.append(source.linked, target.linked)),
        tokens=(len(source.ids) + len(target.ids)) / 2,
        jumps=np.zeros((2, hmm.BAND + 1), np.float32),
        tags=tags,
    )


class _CountedSide(NamedTuple):
    """The fields of `Units`, and the two sums by type that `_count` adds to."""

    starts: Ints
    types: Keys
    ids: Ints
    tags: Ints
    occurrences: Floats
    linked: Floats

    @classmethod
    def of(cls, units: Units) -> _CountedSide:
        occurrences, linked = np.zeros((2, units.types.shape[1]))
        return cls(units.starts, units.types, units.ids, units.tags, occurrences, linked)


@in_place_kernel
def _count(
    source: _CountedSide,
    target: _CountedSide,
    cells: CellArrays,
    weights: Floats,
    pair_keys: Keys,
    tags: Floats,
) -> None:
    """Write each cell's key at each level, and add up the units, their links and their tags."""
    for side in (source, target):
        for unit in range(len(side.ids)):
            side.occurrences[side.ids[unit]] += 1
    starts, i, j = cells
    for pair in range(len(starts) - 1):
        for cell in range(starts[pair], starts[pair + 1]):
            src_unit, tgt_unit = source.starts[pair] + i[cell], target.starts[pair] + j[cell]
            src_type, tgt_type = source.ids[src_unit], target.ids[tgt_unit]
            source.linked[src_type] += weights[cell]
            target.linked[tgt_type] += weights[cell]
            tags[source.tags[src_unit], target.tags[tgt_unit]] += weights[cell]
            for level in range(len(pair_keys)):
                key = source.types[level, src_type] + target.types[level, tgt_type]
                pair_keys[level, cell] = key


def undiscounted_pairs(model: LexicalModel, discount: float) -> Table:
    """A model's link counts as they were before `discount` was taken off."""
    keys, values = model.pairs.keys, model.pairs.values + np.float32(discount)
    if faint := model.faint:
        keys, values = np.append(keys, faint.keys), np.append(values, faint.values)
    return Table(keys, values)


def counts_behind(model: LexicalModel, discount: float) -> Counts:
    """The counts that `re_estimate` made this model from, but none of jumps or tags."""
    pairs = undiscounted_pairs(model, discount)
    no_jumps, no_tags = np.zeros(model.jumps.shape), np.zeros(model.tags.shape)
    frequency, linked = (Addends.of(t.keys, t.values) for t in (model.frequency, model.linked))
    return Counts(
        frequency, Addends.of(pairs.keys, pairs.values), linked, model.tokens, no_jumps, no_tags
    )


def strongest(table: Table, most: int) -> Table:
    """At most so many entries of a table, those with the largest values."""
    if len(table.keys) <= most:
        return table
    rows = np.flatnonzero(table.values > np.partition(table.values, -most - 1)[-most - 1])
    return Table(table.keys[rows], table.values[rows])


def _faint(part: Tally, discount: float) -> Table:
    """The largest counts that do not exceed the discount, in one part of a `SplitTally`."""
    return strongest(part.between(0, discount), MOST_FAINT // PARTS)


def re_estimate(
    model: LexicalModel,
    counts: Iterable[Counts],
    side_by_side: SideBySide = map,
    *,
    discount: float,
    keep_faint: bool = False,
) -> LexicalModel:
    """The M-step: sum the shards' counts, and take `discount` from each word pair's."""
    frequency, pairs, linked = (SplitTally(side_by_side) for _ in range(3))
    tokens, jumps, tags = 0.0, np.zeros(model.jumps.shape), np.zeros(model.tags.shape)
    for shard in counts:
        frequency.add(shard.frequency)
        pairs.add(shard.pairs)
        linked.add(shard.linked)
        tokens, jumps, tags = tokens + shard.tokens, jumps + shard.jumps, tags + shard.tags
    jumps[:, hmm.FAR] *= _FAR_FACTOR
    jumps[:, hmm.REACH] *= _STANDING_FACTOR
    jumps += _JUMP_SMOOTHING * model.jumps
    by_chance = np.outer(tags.sum(axis=1), tags.sum(axis=0)) / max(tags.sum(), 1)
    affinity = ((tags + _TAG_SMOOTHING) / (by_chance + _TAG_SMOOTHING)) ** _TAG_POWER
    return LexicalModel(
        frequency=frequency.table(),
        pairs=pairs.table(lambda part: part.table(discount)),
        linked=linked.table(),
        tokens=tokens,
        jumps=(jumps / jumps.sum(axis=1, keepdims=True)).astype(np.float32),
        tags=affinity.astype(np.float32),
        faint=pairs.table(lambda part: _faint(part, discount)) if keep_faint else None,
    )


def joined(shares: Sequence[LexicalModel]) -> LexicalModel:
    """Put together the models that `re_estimate` made from each share of the counts."""
    if len(shares) == 1:
        return shares[0]
    faint = [share.faint for share in shares if share.faint]
    return replace(
        shares[0],
        frequency=Table.join([share.frequency for share in shares]),
        pairs=Table.join([share.pairs for share in shares]),
        linked=Table.join([share.linked for share in shares]),
        faint=Table.join(faint) if faint else None,
    )


def types_at(sample: Sample, cells: Cells) -> tuple[Ints, Ints]:
    """The types of the source and the target unit of each cell."""
    src_units, tgt_units = cells.indices(sample.source.starts, sample.target.starts)
    return sample.source.ids.take(src_units), sample.target.ids.take(tgt_units)


def frequencies(model: LexicalModel, units: Units) -> Floats:
    """How often training saw each type, as (levels, types). An unseen one counts as seen once."""
    return np.maximum(model.frequency[units.types.ravel()], 1).reshape(units.types.shape)


def posteriors(
    model: LexicalModel, sample: Sample, *, ibm1: bool = False, least_product: float = 0.0
) -> Posteriors:
    """Align a shard in both directions, with the HMM or with IBM 1."""
    corpus_links = max(model.tokens * _LINKED, _LEAST_LINKS)
    factors, prior_divisors = [], []
    for units in (sample.source, sample.target):
        expected_links = frequencies(model, units) * _LINKED
        factors.append(_emission_factors(model, units, expected_links, corpus_links, ibm1))
        prior_divisors.append(expected_links[WORD] + _PRIOR_SMOOTHING)
    src_types, tgt_types = types_at(sample, sample.priors)
    by_chance = prior_divisors[0].take(src_types) * prior_divisors[1].take(tgt_types)
    prior_emissions = sample.prior_counts * corpus_links / by_chance
    source, target = factors
    tension = _TENSION if ibm1 else 0.0
    return link_posteriors(
        source,
        target,
        sample.priors,
        prior_emissions,
        model.pairs,
        model.tags,
        model.jumps,
        tension,
        least_product,
    )


def _emission_factors(
    model: LexicalModel, units: Units, expected_links: Floats, corpus_links: float, ibm1: bool
) -> EmissionFactors:
    """One side's share of the emission. What both sides share is split as a square root each."""
    level_weights = np.sqrt(np.array(_LEVEL_WEIGHTS[len(units.types)], np.float32) * corpus_links)
    scales = level_weights[:, None] / (expected_links + 1)
    rarity = (_RARE / (expected_links[STEM] + _RARE)) ** _FLOOR_DECAY
    floors = (_FLOOR * corpus_links**0.5) ** 0.5 * rarity
    if ibm1:
        has_counts = len(model.pairs.keys) > 0
        floors = np.maximum(floors, _IBM1_FLOOR) if has_counts else np.ones_like(floors)
    return EmissionFactors(units.starts, units.ids, units.tags, units.types, scales, floors)
