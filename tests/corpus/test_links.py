import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from somagent.corpus.formats import pharaoh
from somagent.corpus.links import Cells
from somagent.methods.arbiter.symmetrise import symmetrise

INDEX = st.integers(0, 3) | st.integers(0, 4095)
SHARDS = st.lists(st.sets(st.tuples(INDEX, INDEX), max_size=8), min_size=3, max_size=3)


def sets(cells):
    return [set(cells.links(pair)) for pair in range(cells.pairs)]


@given(SHARDS, SHARDS)
def test_cells_behave_like_sets(first, second):
    left, right = Cells.of(first), Cells.of(second)
    assert (left | right).same_as(Cells.of([a | b for a, b in zip(first, second, strict=True)]))
    shared = right.select(left.find(right) >= 0)
    assert sets(shared) == [a & b for a, b in zip(first, second, strict=True)]
    assert left.i[left.find(shared)].tolist() == shared.i.tolist()


@given(SHARDS)
def test_pharaoh_round_trip(links):
    lines = pharaoh.write(Cells.of(links)).decode().split("\n")
    assert lines == [" ".join(f"{i}-{j}" for i, j in sorted(own)) for own in links] + [""]
    assert [pharaoh.parse(line)[0] for line in lines[:-1]] == links


# X: both directions, f: forward only, b: backward only
GRID = ["X f . . . .", ". . b . . .", ". . . . . .", ". . . . f .", "b . . . . ."]


@pytest.mark.parametrize(
    ("heuristic", "expected"),
    [
        ("intersection", "0-0"),
        ("grow", "0-0 0-1"),
        ("grow-diag", "0-0 0-1 1-2"),
        ("grow-diag-final-and", "0-0 0-1 1-2 3-4"),
        ("grow-diag-final", "0-0 0-1 1-2 3-4 4-0"),
        ("union", "0-0 0-1 1-2 3-4 4-0"),
    ],
)
def test_heuristics(heuristic, expected):
    marks = {(i, j): m for i, row in enumerate(GRID) for j, m in enumerate(row.split())}
    cells = Cells.of([marks])
    forward, backward = (np.array([m in own for m in marks.values()]) for own in ("Xf", "Xb"))
    chosen = cells.select(symmetrise(cells, forward, backward, heuristic))
    assert sets(chosen) == [pharaoh.parse(expected)[0]]
