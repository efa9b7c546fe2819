from collections import Counter

import numpy as np

from somagent.methods.kernels import split_tally
from somagent.methods.kernels.keys import combine
from somagent.methods.kernels.split_tally import Addends, SplitTally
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
