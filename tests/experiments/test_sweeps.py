import csv

import pytest
from conftest import ROOT

import somagent
from somagent.corpus.formats import gold
from somagent.errors import ConfigError, RunError
from somagent.experiments.metrics import score
from somagent.experiments.sweeps.plan import Plan

GOLD = ROOT / "examples" / "gold.de-es.tsv"
HEAD = f"gold: {GOLD}\ntext: {ROOT}/somagent/sample/de-es.txt\n"


def finals(rows):
    return {
        (row["variant"], row["size"], row["seed"]): row["value"]
        for row in rows
        if row["measure"] == "final aer"
    }


def test_a_sweep_covers_its_grid_and_measures_what_align_gives(write, tmp_path):
    faults = "ablation: true\nnoisy: {lexical: [1]}\nsilent: cognate\n"
    sweep = write("s.yaml", f"{HEAD}sizes: [16, 200]\nseeds: [0, 1]\n{faults}")
    aer = finals(somagent.simulate(sweep, tmp_path / "out"))
    assert len(aer) == 5 * 2 * 2
    pairs = gold.read(GOLD)
    alone = somagent.align([pair.text for pair in pairs], tokenized=True)
    assert aer["whole", 16, 0] == round(score(pairs, alone.links()).aer.value, 3)
    assert aer["whole", 200, 0] + 10 < aer["without lexical", 200, 0]
    assert aer["whole", 200, 0] + 5 < aer["noisy lexical 1", 200, 0]
    assert aer["noisy lexical 1", 200, 0] != aer["noisy lexical 1", 200, 1]
    with (tmp_path / "out" / "results.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert {row["measure"] for row in rows} == {
        *("aer", "final aer", "messages", "seconds", "links added", "links dropped"),
        *("disputes", "disputes opened", "disputes settled"),
    }
    assert len(list((tmp_path / "out").glob("*.png"))) == 3


def test_an_interrupted_sweep_resumes(write, tmp_path):
    sweep = write("s.yaml", HEAD + "settings: {agents.lexical.hmm_passes: [1, 2, 3]}")

    def interrupt(line):
        if line.startswith("2/3"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        somagent.simulate(sweep, tmp_path / "out", report=interrupt)
    somagent.simulate(sweep, tmp_path / "out", report=(lines := []).append)
    assert [line.endswith("(done before)") for line in lines] == [True, True, False]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("sedes: [1]", "line 3.*Did you mean 'seeds'"),
        ("sizes: [3]", "line 3.*between the gold's 16"),
        ("silent: [lexcal]", "Did you mean 'lexical'"),
        ("settings: {agents.lexical.hmm_pases: [1]}", "Did you mean 'hmm_passes'"),
    ],
)
def test_a_slip_is_refused_before_any_work(write, tmp_path, line, message):
    with pytest.raises(ConfigError, match=message):
        somagent.simulate(write("s.yaml", HEAD + line), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_sweep_leaves_other_folders_alone(write, tmp_path):
    with pytest.raises(RunError, match="no sweep"):
        somagent.simulate(write("s.yaml", HEAD), tmp_path)


def test_a_second_sweep_into_one_folder_is_refused(write, tmp_path):
    def start_another(line):
        somagent.simulate(sweep, tmp_path / "out")

    sweep = write("s.yaml", HEAD)
    with pytest.raises(RunError, match="Another command is writing"):
        somagent.simulate(sweep, tmp_path / "out", report=start_another)


def test_the_agent_that_decides_is_never_left_out_whatever_its_name(write):
    write("s.yaml", "agents:\n  lexical:\n  chair: {class: somagent.agents.arbiter:Arbiter}")
    plan = Plan(write("sweep.yaml", f"{HEAD}societies: s.yaml\nablation: true"))
    assert [trial.variant for trial in plan.trials([16])] == ["whole", "without lexical"]


def test_agents_leave_with_the_one_whose_topics_they_need(write):
    write(
        "s.yaml",
        "extends: default\nagents:\n  catena: false\n  mine: {class: somagent.agents.catena:Catena}",
    )
    plan = Plan(write("sweep.yaml", f"{HEAD}societies: s.yaml\nablation: true"))
    agents = {trial.variant: set(trial.config.agents) for trial in plan.trials([16])}
    assert agents["whole"] - agents["without syntactic"] == {"syntactic", "transfer", "mine"}
    assert agents["whole"] - agents["without semantic"] == {"semantic"}
