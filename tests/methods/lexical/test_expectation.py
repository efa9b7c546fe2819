import numpy as np
import pytest

from somagent.corpus.columns import starts_of
from somagent.corpus.links import Cells
from somagent.methods.kernels.tables import Tally
from somagent.methods.lexical import lexical_model
from somagent.methods.lexical.expectation import EmissionFactors, link_posteriors
from somagent.methods.lexical.units import Units

TYPES, TENSION, NULL = 30, 4.0, 0.09


def random_side(random, lengths, levels):
    """Arrays are read-only where a run's are, so that no kernel is compiled for this test alone."""
    units = Units(
        starts_of(lengths),
        random.integers(1, 2**63, (levels, TYPES), np.uint64) * np.uint64(2),
        random.integers(0, TYPES, sum(lengths), np.int32),
        random.integers(0, 3, sum(lengths), np.int8),
    )
    scales, floors = random.random((levels, TYPES), "f") * 9, random.random(TYPES, "f") / 4
    return EmissionFactors(units.starts, units.ids, units.tags, units.types, scales, floors)


@pytest.mark.parametrize("levels", [2, 3])
def test_ibm1_posteriors_are_the_emissions_normalised_both_ways(levels):
    random = np.random.default_rng(levels)
    source = random_side(random, [70, 0, 1, 17, 8], levels)
    target = random_side(random, [9, 4, 1, 131, 16], levels)
    pair_keys = source.keys[:, :, None] + target.keys[:, None, :]
    is_known = random.random((levels, TYPES, TYPES)) < 0.2
    if levels == 2:
        is_known[1] |= is_known[0]  # Words that have a count have stems that do.
    counts = random.random(is_known.shape) * is_known
    table = Tally().add(pair_keys[is_known], counts[is_known]).table()
    blank = lexical_model.blank_model()
    affinity = random.random(blank.tags.shape, "f") + 0.5
    affinity.setflags(write=False)
    priors = Cells.of([[(3, 2)], [], [], [], []])

    found = link_posteriors(
        source, target, priors, np.float32([50]), table, affinity, blank.jumps, TENSION, 0.0
    )

    by_type = np.outer(source.floors, target.floors)
    by_type += (counts * source.scales[:, :, None] * target.scales[:, None, :]).sum(axis=0)
    for pair in (0, 2, 3, 4):
        rows, columns = (slice(*side.starts[pair : pair + 2]) for side in (source, target))
        emission = by_type[np.ix_(source.ids[rows], target.ids[columns])]
        if pair == 0:
            emission[3, 2] += 50
        height, width = emission.shape
        places = (np.arange(height) + 0.5) / height, (np.arange(width) + 0.5) / width
        emission *= np.exp(-TENSION * abs(np.subtract.outer(*places))) * TENSION / 2
        emission *= affinity[np.ix_(source.tags[rows], target.tags[columns])]
        forward = emission / (emission.sum(axis=0) + NULL * height)
        backward = emission / (emission.sum(axis=1, keepdims=True) + NULL * width)
        likely, cells = forward + backward > 0.02, found.cells.rows(pair)
        assert found.cells.links(pair) == list(map(tuple, np.argwhere(likely).tolist()))
        assert found.forward[cells] == pytest.approx(forward[likely], rel=1e-4)
        assert found.backward[cells] == pytest.approx(backward[likely], rel=1e-4)
    assert not found.cells.links(1)
