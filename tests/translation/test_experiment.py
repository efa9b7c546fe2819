"""Experiments that compare systems, and their plans."""

import pytest
from conftest import ROOT

from somagent.translation import plan


def test_an_experiment_prints_its_table(command, write, tmp_path):
    plan = f"""
society: fast
seeds: 2
settings: {{rounds: 1, n_best: 20}}
pairs:
  de-es:
    train: de-es.txt
    tune: {{file: de-es.txt, take: 20}}
    test: {{file: de-es.txt, skip: 20, take: 40}}
variants:
  classic: {{aligner: {ROOT}/config/statistical.yaml}}
  society:
"""
    done = command(
        "experiment",
        write("plan.yaml", plan),
        "--data",
        ROOT / "somagent" / "sample",
        "--out",
        "out",
    )
    header, _, classic, society = (
        [cell.strip() for cell in row.split("|")[1:-1]] for row in done.stdout.splitlines()
    )
    assert header == ["pair", "variant", "BLEU", "by seed", "p", "chrF", "NIST", "unknown %"]
    assert (classic[:2], classic[4], society[1]) == (["de-es", "classic"], "", "society")
    assert 5 < float(society[2]) < 80  # so the test lines were left out of the training
    assert len((tmp_path / "out" / "translations" / "2.1.txt").read_text().splitlines()) == 40
    failed = command("experiment", write("plan.yaml", plan + "    catena: table\n"), status=1)
    assert (
        "line 13: variants.society.catena: no such setting. Did you mean 'catenae'" in failed.stderr
    )


@pytest.mark.parametrize("name", ["sanguinetti", "rios", "lopez", "koehn"])
def test_the_shipped_experiments_find_their_data(name, data):
    read = plan.read_plan(ROOT / "config" / "experiments" / f"{name}.yaml", data)
    assert all(len(task.train) > 10_000 and len(task.test) > 500 for task in read.tasks)
