"""IBM 1 and HMM alignment, both directions trained together.

One symmetric emission serves both directions: the ratio P(s, t) / (P(s) P(t)), summed over the
levels (word, lemma, stem), plus a floor that is high only between rare words, plus the priors. A
cell's count is the product of its two posteriors. Counts are discounted by most of an occurrence,
so a word pair that occurs once adds little to its own emission. This keeps rare words from
collecting links, makes new text look like training text to the model, and prunes most word pairs.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Columns, Floats, Ints
from somagent.corpus.links import Cells
from somagent.corpus.trees import UPOS
from somagent.methods.kernels import hmm
from somagent.methods.kernels.tables import Table, Tally
from somagent.methods.lexical.expectation import EmissionFactors, link_posteriors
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


class Posteriors(NamedTuple):
    """The likely cells of units in a shard, and the expected jumps in each direction."""

    cells: Cells
    forward: Floats  # P(target unit j chooses i)
    backward: Floats  # P(source unit i chooses j)
    jump_counts: Floats


class Counts(NamedTuple):
    """One shard's expected counts for each field of `LexicalModel`."""

    frequency: Table
    pairs: Table
    linked: Table
    tokens: float
    jumps: Floats
    tags: Floats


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
    found = posteriors(model, sample, ibm1=ibm1)
    weights = found.forward * found.backward
    if ibm1:
        return count_links(sample, found.cells, weights**_IBM1_POWER)
    return count_links(sample, found.cells, weights)._replace(jumps=found.jump_counts)


def count_links(sample: Sample, cells: Cells, weights: Floats) -> Counts:
    """Count a shard's units, and its `cells` as links with these `weights`, but no jumps."""
    keep = weights > _LEAST_COUNT
    weights = weights[keep]
    source, target = unit_indices(sample, cells.select(keep))
    frequency, pairs, linked = Tally(), Tally(), Tally()
    for source_keys, target_keys in zip(sample.source.keys, sample.target.keys, strict=True):
        pairs.add(source_keys[source] + target_keys[target], weights)
    for units, indices in ((sample.source, source), (sample.target, target)):
        frequency.add(units.types.ravel(), np.tile(units.per_type(), len(units.types)))
        linked.add(units.types[WORD], units.per_type(indices, weights))
    tag_pairs = sample.source.tags[source].astype(np.intp) * _TAGS + sample.target.tags[target]
    tags = np.bincount(tag_pairs, weights, _TAGS**2).reshape(_TAGS, _TAGS).astype(np.float64)
    no_jumps = np.zeros((2, hmm.BAND + 1), np.float32)
    tokens = (len(sample.source.tags) + len(sample.target.tags)) / 2
    return Counts(frequency.table(), pairs.table(), linked.table(), tokens, no_jumps, tags)


def counts_behind(model: LexicalModel, discount: float) -> Counts:
    """The counts that `re_estimate` made this model from, but none of jumps or tags."""
    keys, values = model.pairs.keys, model.pairs.values + np.float32(discount)
    if faint := model.faint:
        keys, values = np.append(keys, faint.keys), np.append(values, faint.values)
    no_jumps, no_tags = np.zeros(model.jumps.shape), np.zeros(model.tags.shape)
    pairs = Table(keys, values)
    return Counts(model.frequency, pairs, model.linked, model.tokens, no_jumps, no_tags)


def strongest(table: Table, most: int) -> Table:
    """At most so many entries of a table, those with the largest values."""
    if len(table.keys) <= most:
        return table
    rows = np.flatnonzero(table.values > np.partition(table.values, -most - 1)[-most - 1])
    return Table(table.keys[rows], table.values[rows])


def _faint(pairs: Tally, discount: float) -> Table:
    counts = pairs.table()
    rows = np.flatnonzero(counts.values.astype(np.float64) <= discount)
    return strongest(Table(counts.keys[rows], counts.values[rows]), MOST_FAINT)


def re_estimate(
    model: LexicalModel, counts: Iterable[Counts], discount: float, *, keep_faint: bool = False
) -> LexicalModel:
    """The M-step: sum the shards' counts, and take `discount` from each word pair's."""
    frequency, pairs, linked = Tally(), Tally(), Tally()
    tokens, jumps, tags = 0.0, np.zeros(model.jumps.shape), np.zeros(model.tags.shape)
    for shard in counts:
        frequency.merge(shard.frequency)
        pairs.merge(shard.pairs)
        linked.merge(shard.linked)
        tokens, jumps, tags = tokens + shard.tokens, jumps + shard.jumps, tags + shard.tags
    jumps[:, hmm.FAR] *= _FAR_FACTOR
    jumps[:, hmm.REACH] *= _STANDING_FACTOR
    jumps += _JUMP_SMOOTHING * model.jumps
    by_chance = np.outer(tags.sum(axis=1), tags.sum(axis=0)) / max(tags.sum(), 1)
    affinity = ((tags + _TAG_SMOOTHING) / (by_chance + _TAG_SMOOTHING)) ** _TAG_POWER
    return LexicalModel(
        frequency=frequency.table(),
        pairs=pairs.table(discount),
        linked=linked.table(),
        tokens=tokens,
        jumps=(jumps / jumps.sum(axis=1, keepdims=True)).astype(np.float32),
        tags=affinity.astype(np.float32),
        faint=_faint(pairs, discount) if keep_faint else None,
    )


def unit_indices(sample: Sample, cells: Cells) -> tuple[Ints, Ints]:
    """The source and the target unit of each cell, counted through the shard."""
    return cells.indices(sample.source.starts, sample.target.starts)


def frequencies(model: LexicalModel, units: Units) -> Floats:
    """How often training saw each type, as (levels, types). An unseen one counts as seen once."""
    return np.maximum(model.frequency[units.types.ravel()], 1).reshape(units.types.shape)


def posteriors(model: LexicalModel, sample: Sample, *, ibm1: bool = False) -> Posteriors:
    """Align a shard in both directions, with the HMM or with IBM 1."""
    corpus_links = max(model.tokens * _LINKED, _LEAST_LINKS)
    factors, prior_divisors = [], []
    for units in (sample.source, sample.target):
        expected_links = frequencies(model, units) * _LINKED
        factors.append(_emission_factors(model, units, expected_links, corpus_links, ibm1))
        prior_divisors.append((expected_links[WORD] + _PRIOR_SMOOTHING)[units.ids])
    src_units, tgt_units = unit_indices(sample, sample.priors)
    by_chance = prior_divisors[0][src_units] * prior_divisors[1][tgt_units]
    prior_emissions = sample.prior_counts * corpus_links / by_chance
    jumps, tension = model.jumps.copy(), 0.0
    if ibm1:  # IBM 1 is an HMM whose every jump is uniform.
        jumps[:, : hmm.FAR], jumps[:, hmm.FAR] = 0, 1
        tension = _TENSION
    cells, forward, backward, jump_counts = link_posteriors(
        factors[0],
        factors[1],
        sample.priors.arrays,
        prior_emissions,
        model.pairs.slots,
        model.tags,
        jumps,
        tension,
    )
    return Posteriors(Cells(*cells), forward, backward, jump_counts)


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
    return EmissionFactors(
        units.starts, units.keys, scales.take(units.ids, axis=1), floors[units.ids], units.tags
    )
