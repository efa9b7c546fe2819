import json

import pytest

import somagent
from somagent.errors import InputError

GOLD = "a b c\tx y z\t0-0 1-1 2p2\nd e\tv w\t0-1 1?0\n"


def test_scores_by_hand(command, write):
    gold, links = write("gold.tsv", GOLD), write("links", "0-0 2-2 2-1\n0-1\n")
    scores = json.loads(command("evaluate", gold, links, "--json").stdout)
    expected = {"aer": 200 / 7, "precision": 75, "recall": 200 / 3, "f1": 1200 / 17}
    assert {name: scores[name]["value"] for name in expected} == pytest.approx(expected)
    assert (scores["aer"]["low"], scores["aer"]["high"]) == pytest.approx((0, 40))
    assert "28.57  [0.00, 40.00]" in command("evaluate", gold, links).stdout


@pytest.mark.parametrize(
    ("gold", "links", "message"),
    [
        ("a b\tx y\t1-1 2-2\n", "0-0\n", "gold, line 1: the link 2-2 does not fit.*--one-based"),
        ("1-1 2-2\n" * 5, "0-0 1-1\n" * 5, "counts from 1"),
        (GOLD, "0-0\n0-2\n", "links, line 2: the link 0-2 does not fit"),
        (GOLD, "0-0\n", "2 pairs but .* has 1"),
        (GOLD, "0-0\n0:1\n", "links, line 2: '0:1' is not a link"),
        ("a\tx\n", "0-0\n", "gold, line 1: 2 columns"),
    ],
)
def test_what_does_not_fit_is_refused(write, gold, links, message):
    with pytest.raises(InputError, match=message):
        somagent.evaluate(write("gold", gold), write("links", links))


def test_empty_rows_change_no_score(write, tmp_path):
    clean = somagent.evaluate(write("g", GOLD), write("l", "0-0\n0-1\n"))
    assert somagent.evaluate(write("g", GOLD + "\n\t\t\n"), write("l", "0-0\n0-1\n\n")) == clean
    run = somagent.align([("a b c", "x y z"), ("d e", "v w")])
    golds = write("clean", GOLD), write("spaced", GOLD.replace("\n", "\n\n"))
    assert len({somagent.evaluate(gold, run).scores.aer.value for gold in golds}) == 1


def test_one_based_gold(write):
    result = somagent.evaluate(
        write("g", "a b\tx y\t1-1 2-2\n"), write("l", "0-0 1-1"), one_based=True
    )
    assert result.scores.aer.value == 0


def test_gold_is_found_inside_a_run_and_the_score_is_signed(write, fast_folder):
    gold = write("gold", "Der Hund trinkt Wasser.\tEl perro bebe agua.\t0-0 1-1 2-2 3-3\n")
    result = somagent.evaluate(gold, fast_folder)
    assert result.scores.aer.value == 0
    assert result.signature.startswith(f"somagent:{somagent.__version__}|society:fast|config:")
    with pytest.raises(InputError, match="line 1: this pair is not in the run"):
        somagent.evaluate(write("other", GOLD), fast_folder)
