"""The viewer takes, refuses and counts gold as `evaluate` does."""

import pytest

import somagent
from somagent.errors import InputError
from somagent.runs import enriched
from somagent.viewer.gold_comparison import GoldComparison
from somagent.viewer.query import Query

TEXTS = [f"Anna{n} Berta{n}, Carla{n}" for n in range(6)]


@pytest.fixture(scope="module")
def run():
    return somagent.align([(text, text) for text in TEXTS], society="fast")


def gold_with(links):
    return "".join(f"{text}\t{text}\t{links}\n" for text in TEXTS)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (gold_with("1-1 2-2 3-3"), "--one-based"),
        (gold_with("1-1 2-2"), "counts from 1"),
        ("1-1 2-2 3-3\n" * 6, "--one-based"),
        ("0-0\n", "has 1 pairs but the run has 6"),
        ("other\totro\t0-0\n", "in the run"),
        (gold_with(""), "holds no links"),
    ],
)
def test_gold_that_does_not_fit_is_refused(run, write, content, cause):
    path = write("gold.tsv", content)
    for reading in (lambda: GoldComparison(run, path), lambda: somagent.evaluate(path, run)):
        with pytest.raises(InputError, match=cause):
            reading()


def test_errors_are_counted_over_the_golds_tokens_and_drawn_at_the_fine_ones(run, write):
    path = write("gold.tsv", gold_with("1-1 2-3 3p3"))
    errors = GoldComparison(run, path, one_based=True).errors(Query())
    assert (errors["wrong"], errors["missed"]) == (6, 6)
    assert errors["rates"]["aer"] == somagent.evaluate(path, run, one_based=True).scores.aer.value
    record = next(enriched.records(run.board.view(0)))
    drawn = GoldComparison(run, path, one_based=True).of_pair(record)
    assert drawn["wrong"] == [{"words": ("Berta0,", "Berta0,"), "cells": [(1, 1), (2, 2)]}]
    assert drawn["missed"] == [{"words": ("Berta0,", "Carla0"), "cells": [(1, 3)]}]


def test_gold_pairs_that_the_run_lacks_are_counted(run, write):
    assert GoldComparison(run, write("gold.tsv", gold_with("0-0") + "a\tb\t0-0\n")).absent == 1
