"""Disputes carry the later hearings, and a link is credited to the agents that raised it."""

from itertools import pairwise

import numpy as np
import pytest
from conftest import SAMPLE

import somagent
from somagent.agents.catena import Catena
from somagent.agents.debate import Debate
from somagent.blackboard import topics
from somagent.corpus.evidence import Evidence
from somagent.corpus.links import Cells
from somagent.runs.why import PairAccount, why


def payloads(run, *wanted):
    view, names = run.board.view(0), {topic.name for topic in wanted}
    return [(m.envelope, view.payload(m)) for m in view.history if m.envelope.topic in names]


def final(run):
    return run.board.view(0)[topics.LINKS]


def realigned(model):
    return somagent.align_files(*SAMPLE, model=model)


def test_answers_are_about_the_disputes_that_they_reply_to(demo):
    questions = {envelope.id: cells for envelope, cells in payloads(demo, topics.DISPUTES)}
    answers = payloads(demo, topics.EVIDENCE)
    assert {"syntactic", "cognate", "semantic", "catena"} <= {e.sender for e, _ in answers}
    for envelope, evidence in answers:
        assert (questions[envelope.in_reply_to].find(evidence.cells) >= 0).all()


def test_every_proposal_has_a_reason(demo):
    for envelope, evidence in payloads(demo, *topics.OPINIONS):
        assert not len(evidence.cells) or evidence.reasons.wording.filled.all(), envelope


def test_a_hearing_changes_only_the_disputed_cells(demo):
    held = Debate(demo.board.view(0)).held_hearings()
    assert len(held) > 2
    for before, after in pairwise(held):
        cells, disputes = after.verdict.cells, after.hearing.disputes
        changed = cells.select(after.verdict.confidence != before.verdict.at(cells))
        assert (disputes.find(changed) >= 0).all()
    assert 0 < len(held[1].hearing.disputes) < len(held[0].verdict.cells) / 2


def test_without_disputes_the_draft_is_the_decision(demo, monkeypatch):
    draft = payloads(demo, topics.DRAFT)[0][1]
    assert not draft.links.same_as(final(demo).links)
    monkeypatch.setattr("somagent.agents.arbiter.open_disputes", lambda *_: Cells.none(len(demo)))
    assert final(realigned(demo)).links.same_as(draft.links)


def test_an_objection_opens_a_dispute_that_doubt_would_not(demo, monkeypatch):
    def disputed(run):
        return payloads(run, topics.DISPUTES)[0][1]

    draft, disputes = payloads(demo, topics.DRAFT)[0][1], disputed(demo)
    objected = disputes.select(disputes.objector.equal("catena") & (draft.at(disputes) < 0.1))
    assert len(objected)

    def object(self, view):
        return ()

    monkeypatch.setattr(Catena, "object", object)
    assert (disputed(realigned(demo)).find(objected) < 0).any()


def test_a_conversation_ends_because_nothing_is_disputed(demo):
    limit = demo.config.agents["arbiter"].settings.hearings
    assert final(demo).hearing < limit
    settings = {"rounds": 200, "agents": {"arbiter": {"hearings": 20}}}
    longer = somagent.align_files(*SAMPLE, src_lang="de", tgt_lang="es", settings=settings)
    assert final(longer).same_as(final(demo))


@pytest.mark.parametrize("agent", ["catena", "syntactic"])
def test_an_agents_effect_is_what_silencing_it_does(demo, monkeypatch, agent):
    agent_class = demo.config.agents[agent].agent_class
    declared = agent_class.behaviours

    def without_opinions(self):
        return [b for b in declared(self) if set(b.posts).isdisjoint(topics.OPINIONS)]

    monkeypatch.setattr(agent_class, "behaviours", without_opinions)
    silenced, effects = final(realigned(demo)), demo.board.view(0)[topics.EFFECTS]
    bit = effects.agents.index(agent)
    real_effect = final(demo).at(effects.cells) - silenced.at(effects.cells)
    told_effect = final(demo).at(effects.cells) - effects.without[bit]
    moved = abs(real_effect) > 0.02
    assert moved.sum() > 50
    assert np.corrcoef(real_effect[moved], told_effect[moved])[0, 1] > 0.95
    credited = (effects.raised >> bit & 1).astype(bool)
    assert (real_effect[credited] > 0).mean() > 0.95
    assert credited[real_effect > 0.1].mean() > 0.85


def test_no_link_is_credited_to_the_arbiter_or_to_an_agent_that_did_nothing(demo):
    for number, pair in enumerate(demo[:40], 1):
        account = PairAccount(*demo.messages_about(number))
        for link in pair.links:
            changes = {e.agent: e.change for e in account.effects((link.source, link.target))}
            assert link.agents
            assert all(changes[agent] > 0 for agent in link.agents)


def test_why_names_the_threshold_the_rivals_the_effects_and_the_reasons(demo):
    told = " ".join(why(demo, 2, "Fußball-al").split())
    assert told.startswith("Fußball–al is linked: its confidence of")
    assert "threshold of 0.50" in told
    assert "so the Arbiter asked about it" in told
    assert "Its rivals: Fußball–fútbol" in told
    assert "catena +0." in told
    assert "al and fútbol are a usual catena for Fußball" in told


def test_a_reason_is_taken_literally():
    evidence = Evidence.of([{(0, 0): (1.0, "costs $source or ${5}")}])
    assert evidence.reasons.spell_out(0, (0, 0), ["a"], ["b"]) == "costs $source or ${5}"
