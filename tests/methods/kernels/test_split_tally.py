from collections import Counter

import numpy as np
import pytest

from somagent.methods.kernels import split_tally
from somagent.methods.kernels.keys import combine
from somagent.methods.kernels.split_tally import Addends, SplitTally
from somagent.methods.kernels.tables import Table
from somagent.runtime.workers import Workers


def test_the_sums_are_right_and_the_same_for_any_threads_and_batches(monkeypatch):
    random = np.random.default_rng(0)
    numbers = [random.integers(0, 5000, size) for size in (0, 9000, 1, 4000)]
    shards = [(combine(drawn, 1), random.random(len(drawn), np.float32)) for drawn in numbers]
    expected = Counter()
    for keys, values in shards:
        for key, value in zip(keys.tolist(), values.tolist(), strict=True):
            expected[key] += value

    def sums(side_by_side):
        tally = SplitTally(side_by_side)
        for shard in shards:
            tally.add(Addends.of(*shard))
        table = tally.table()
        return dict(zip(table.keys.tolist(), table.values.tolist(), strict=True))

    alone = sums(map)
    monkeypatch.setattr(split_tally, "_BATCH", 100)
    with Workers(3) as workers:
        assert sums(workers.quietly) == alone
    assert alone == {key: np.float32(value) for key, value in expected.items()}


@pytest.mark.parametrize("shares", [1, 3, split_tally.PARTS])
def test_the_shares_tables_join_to_that_of_one_tally(shares):
    random = np.random.default_rng(0)
    shards = [
        Addends.of(combine(random.integers(0, 500, size), 1), random.random(size, np.float32))
        for size in (900, 0, 3)
    ]

    def table(pieces):
        tally = SplitTally()
        for addends in pieces:
            tally.add(addends)
        return tally.table()

    by_share = zip(*(shard.split(shares) for shard in shards), strict=True)
    assert Table.join(list(map(table, by_share))).same_as(table(shards))
