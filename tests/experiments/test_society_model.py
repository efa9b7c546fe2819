"""A society as a Mesa model, and what it measures."""

import mesa
import pytest
from conftest import ROOT

import somagent
from somagent.blackboard import topics
from somagent.corpus.formats import gold
from somagent.experiments.metrics import score

GOLD, TEXT = ROOT / "examples" / "gold.de-es.tsv", ROOT / "somagent" / "sample" / "de-es.txt"
# It insists on linking each pair's first word to its last.
OBJECTOR = """
from somagent.agents.base import Agent, Behaviour
from somagent.blackboard.message import Post
from somagent.blackboard.pairs import pairs
from somagent.blackboard.topics import DRAFT, OBJECTIONS
from somagent.corpus.evidence import Evidence

class Objector(Agent):
    vote = 9
    def behaviours(self):
        yield Behaviour(self.object, OBJECTIONS, answers=DRAFT)
    def object(self, view):
        yield Post(OBJECTIONS, Evidence.of([{(0, len(p.target) - 1): 1} for p in pairs(view)]))
"""


def test_batch_run_reports_what_align_gives():
    settings = [{"agents.arbiter.hearings": hearings} for hearings in (1, 8)]
    parameters = {"gold": GOLD, "settings": settings, "society_seed": [3]}
    rows = mesa.batch_run(somagent.SocietyModel, parameters, display_progress=False)
    assert {row["agent"] for row in rows} == {"cognate", "lexical", "arbiter"}
    pairs = gold.read(GOLD)
    for row in (row for row in rows if row["agent"] == "arbiter"):
        arbiter = {"agents": {"arbiter": {"hearings": row["settings"]["agents.arbiter.hearings"]}}}
        text = [pair.text for pair in pairs]
        run = somagent.align(text, society="fast", tokenized=True, seed=3, settings=arbiter)
        assert row["aer"] == round(score(pairs, run.links()).aer.value, 3)
        assert row["round"] == run.trace[-1].round


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("objector")
    (folder / "objector.py").write_text(OBJECTOR)
    settings = {"agents.stubborn.class": f"{folder}/objector.py:Objector", "shard_size": 10}
    with somagent.SocietyModel(GOLD, TEXT, settings=settings) as model:
        assert model.agents.get("name") == ["cognate", "lexical", "stubborn", "arbiter"]
        model.run_model()
    return model


def views(model):
    return list(map(model.society.board.view, range(len(model.society.board.shards))))


def test_every_dispute_is_opened_and_settled(model):
    steps = model.datacollector.get_model_vars_dataframe()
    asked = [m for m in model.society.board.messages if m.envelope.topic == "disputes"]
    assert steps.disputes.sum() == sum(len(m.handle.get()) for m in asked) > 0
    assert list((steps.disputes_opened - steps.disputes_settled).cumsum()) == list(
        steps.disputes_open
    )
    assert steps.disputes_open.iloc[-1] == 0 < steps.disputes_open.max()
    agents = model.datacollector.get_agent_vars_dataframe().groupby("agent").sum()
    assert agents.messages.sum() == sum(envelope.round > 0 for envelope in model.society.trace)
    assert agents.objections.sum() == agents.objections["stubborn"] > 200


def test_each_change_to_the_draft_is_credited_to_who_argued_for_it(model):
    added = dropped = insisted = 0
    for view in views(model):
        draft = next(view.payload(m) for m in view.history if m.envelope.topic == "draft").links
        for pair in range(len(view.text)):
            first, final = set(draft.links(pair)), set(view[topics.LINKS].links.links(pair))
            added, dropped = added + len(final - first), dropped + len(first - final)
            insisted += (0, view.text.target.lengths[pair] - 1) in final - first
    changes = model.datacollector.get_table_dataframe("changes").groupby("agent").sum()
    assert (changes.links_added.sum(), changes.links_dropped.sum()) == (added, dropped)
    assert changes.links_added["stubborn"] == insisted > 200
    assert "lexical" not in changes.index  # Without a lesson, it says nothing after the draft.
