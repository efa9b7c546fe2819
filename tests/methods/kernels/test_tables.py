from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from somagent.methods.kernels.keys import string_keys
from somagent.methods.kernels.tables import Table, Tally, may_hold


@given(st.lists(st.lists(st.integers(0, 3000), max_size=400), max_size=4))
def test_tables_count_like_a_counter(batches):
    tally, expected = Tally(), Counter()
    for batch in batches:
        tally.add(string_keys(list(map(str, batch))), np.ones(len(batch)))
        expected.update(batch)
    found = tally.table(discount=1)[string_keys(list(map(str, range(3001))))]
    assert found.tolist() == [max(expected[number] - 1, 0) for number in range(3001)]


def test_keys_that_overflow_their_bucket_are_found_and_pass_the_filter():
    keys = np.arange(1, 41, dtype=np.uint64) << np.uint64(32)  # All have the same first bucket.
    table = Table(keys[:30].copy(), np.arange(1, 31, dtype=np.float32))
    assert table[keys].tolist() == [*range(1, 31), *[0] * 10]
    assert all(may_hold(table.filter, key) for key in table.keys)
