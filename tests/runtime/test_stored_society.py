"""The files and the code that a society names: how they are signed, and when they may run."""

import json
import shutil
from dataclasses import replace

import pytest
import yaml
from conftest import ROOT

import somagent
from somagent.agents.arbiter import SHIPPED_WEIGHTS
from somagent.corpus.columns import Columns
from somagent.errors import ConfigError
from somagent.runtime.config import load_society

PAIRS = [("Bahnhof gesucht heute", "hoy buscamos la estación")]
# This agent leaves a mark when it is imported, and has a kind of record of its own.
AGENT = """
from dataclasses import dataclass
from pathlib import Path
from somagent.agents.base import Agent, Behaviour
from somagent.blackboard.message import Post
from somagent.blackboard.topics import Topic
from somagent.corpus.columns import Columns

Path(__file__).with_name("imported").touch()

@dataclass(frozen=True, eq=False)
class Remark(Columns):
    number: int

REMARKS = Topic("remarks", Remark)

class Mine(Agent):
    def behaviours(self):
        yield Behaviour(self.remark, (REMARKS,), studies=True)
    def study(self, corpus):
        return Remark(1)
    def remark(self, view):
        yield Post(REMARKS, self.memory)
"""


@pytest.fixture
def examples(tmp_path):
    return shutil.copytree(ROOT / "examples", tmp_path / "examples")


@pytest.mark.parametrize("name", ["terms.tsv", "glossary_agent.py"])
def test_a_file_is_signed_by_its_content_and_not_its_place(examples, name):
    digest = load_society(ROOT / "examples" / "glossary.yaml").digest
    assert load_society(examples / "glossary.yaml").digest == digest
    with (examples / name).open("a") as file:
        file.write("#\tmore\n")
    assert load_society(examples / "glossary.yaml").digest != digest


@pytest.mark.parametrize("agent", ["semantic", "syntactic", "contextual"])
def test_a_folder_is_signed_by_its_content(tmp_path, agent):
    def digest(name, content):
        (tmp_path / name / "memory").mkdir(parents=True)
        (tmp_path / name / "memory" / "semantic.npz").write_text(content)
        folder = str(tmp_path / name)
        named = {
            "semantic": {"memory": folder},
            "syntactic": {"pipelines": {"de": folder}},
            "contextual": {"encoder": folder},
        }
        return load_society("default", {"agents": {agent: named[agent]}}).digest

    assert digest("a", "same") == digest("b", "same") != digest("c", "other")


def test_a_model_keeps_its_signature_when_its_weights_are_gone(tmp_path):
    weights = shutil.copy(SHIPPED_WEIGHTS, tmp_path / "weights.npz")
    settings = {"agents": {"arbiter": {"weights": weights}}}
    run = somagent.align(PAIRS, society="fast", settings=settings, out=tmp_path / "run")
    weights.unlink()
    again = somagent.align(PAIRS, model=tmp_path / "run")
    assert (again.summary.signature, again.links()) == (run.summary.signature, run.links())


def test_a_model_whose_agent_reads_a_changed_file_is_signed_anew(examples, tmp_path):
    run = somagent.align(PAIRS, society=examples / "glossary.yaml", out=tmp_path / "run")
    options = {"model": tmp_path / "run", "trust_code": True}
    assert somagent.align(PAIRS, **options).summary.signature == run.summary.signature
    (examples / "terms.tsv").write_text("Bahnhof\thoy\n")
    with pytest.warns(UserWarning, match="terms.tsv has changed"):
        assert somagent.align(PAIRS, **options).summary.signature != run.summary.signature


def test_a_moved_agent_keeps_the_signature_until_its_file_changes(examples, tmp_path):
    run = somagent.align(PAIRS, society=examples / "glossary.yaml", out=tmp_path / "run")
    moved, stored = examples.rename(tmp_path / "moved"), tmp_path / "run" / "society.yaml"
    stored.write_text(stored.read_text().replace(str(examples), str(moved)))
    options = {"model": tmp_path / "run", "trust_code": True}
    assert somagent.align(PAIRS, **options).summary.signature == run.summary.signature
    (moved / "terms.tsv").write_text("Bahnhof\thoy\n")
    with pytest.warns(UserWarning, match="terms.tsv has changed"):
        assert somagent.align(PAIRS, **options).summary.signature != run.summary.signature


def test_an_edited_setting_is_signed_anew():
    run = somagent.align(PAIRS, society="fast")
    stored = run.society
    assert stored.loaded(()).digest == run.summary.configuration
    edited = run.society_yaml.replace("threshold: null", "threshold: 0.95")
    assert replace(stored, yaml=edited, _loaded={}).loaded(()).digest != run.summary.configuration


def test_a_users_agent_is_imported_only_where_needed_and_trusted(write, tmp_path, pairs):
    write("mine.py", AGENT)
    society = write("mine.yaml", "extends: default\nagents:\n  mine: {class: mine.py:Mine}")
    run, mark = tmp_path / "run", tmp_path / "imported"
    trained = somagent.align(pairs, society=society, out=run, notify=print)
    mark.unlink()
    del Columns.kinds["mine:Remark"]  # Now it is as in a new process.
    assert "Peter–Peter" in somagent.load(run).explain(1)
    assert somagent.align_sentences(*pairs[0], model=run)[0][:2] == pairs[0]
    assert list(somagent.SenseTagger(run).export(["Peter spielt Gitarre"]))
    somagent.train_system(run, pairs[:5], settings={"rounds": 1}, out=tmp_path / "system")
    for use in (
        lambda: somagent.align(PAIRS, model=run),
        lambda: somagent.align(PAIRS, model=somagent.load(run)),
        lambda: somagent.filter_pairs(PAIRS, model=run),
        lambda: next(somagent.stream(PAIRS, run)),
    ):
        with pytest.raises(ConfigError, match="agent class .*mine.py:Mine.*--trust-code"):
            use()
    assert not mark.exists()
    assert somagent.align(pairs, model=run, trust_code=True).links() == trained.links()
    assert mark.exists()


@pytest.mark.parametrize(
    ("resource", "agents", "named"),
    [
        ("this==1", {}, "spaCy pipeline this"),
        ("de_core_news_lg==1", {}, "spaCy pipeline de_core_news_lg"),  # A folder has that name.
        ("CoNLL-U", {"syntactic": {"pipelines": {"de": "./x"}}}, "spaCy pipeline ./x"),
        ("CoNLL-U", {"contextual": {"encoder": "some/model"}}, "encoder some/model"),
        ("CoNLL-U", {"semantic": {"class": "this:Zen"}}, "agent class this:Zen"),
    ],
)
def test_all_that_a_run_can_name_needs_trust(
    demo_folder, tmp_path, monkeypatch, resource, agents, named
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "de_core_news_lg").mkdir()
    folder = shutil.copytree(demo_folder, tmp_path / "run")
    manifest = json.loads((folder / "run.json").read_text())
    manifest["resources"]["source parser"] = resource
    (folder / "run.json").write_text(json.dumps(manifest))
    society = yaml.safe_load((folder / "society.yaml").read_text())
    for name, settings in agents.items():
        society["agents"].setdefault(name, {}).update(settings)
    (folder / "society.yaml").write_text(yaml.safe_dump(society))
    with pytest.raises(ConfigError, match=f"{named}.*--trust-code"):
        somagent.align(PAIRS, model=folder)
    with pytest.raises(ConfigError, match=f"{named}.*--trust-code"):
        list(somagent.SenseTagger(folder).export(["Peter spielt"]))
    assert somagent.export_catenae(folder, tmp_path / "catenae")[0] > 0
