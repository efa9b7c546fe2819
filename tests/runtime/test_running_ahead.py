"""Shards that run ahead of the rounds say just what they would have said in them."""

import threading

import pytest

import somagent
from somagent.agents.arbiter import Arbiter
from somagent.blackboard import topics
from somagent.runtime.running_ahead import Forgotten

SHARDS = {"shard_size": 70}


def convene(pairs, society="fast", settings=SHARDS, **options):
    options |= {"society": society, "settings": settings, "notify": lambda notice: None}
    return somagent.convene(pairs, src_lang="de", tgt_lang="es", **options)


@pytest.mark.parametrize(
    ("society", "more"),
    [("fast", {}), ("fast", {"rounds": 4}), ("fast", {"lessons": 1}), ("default", {})],
)
def test_the_messages_are_those_of_a_run_that_is_stepped(pairs, society, more):
    with convene(pairs, society, SHARDS | more) as live_run:
        ahead = live_run.finish()
    with convene(pairs, society, SHARDS | more) as live_run:
        list(live_run.rounds())
        stepped = live_run.finish()
    assert ahead.trace == stepped.trace
    assert ahead.summary == stepped.summary
    for one, other in zip(ahead.board.messages, stepped.board.messages, strict=True):
        assert one.handle.get().same_as(other.handle.get())
    steps, expected = (
        [line.rpartition(",")[0] for line in run.timings.splitlines()] for run in (ahead, stepped)
    )
    assert steps == expected


def test_a_shard_is_decided_before_the_next_is_drafted_and_no_turn_is_repeated(pairs, monkeypatch):
    decide, heard = Arbiter.decide, []

    def noting(self, view):
        heard.append(view.shard)
        return decide(self, view)

    noting.__name__ = decide.__name__
    monkeypatch.setattr(Arbiter, "decide", noting)
    with convene(pairs, workers=1) as live_run:
        run = live_run.finish()
    assert heard == sorted(heard)
    assert len(heard) == sum(envelope.behaviour == "decide" for envelope in run.trace)


def test_a_run_that_only_prints_links_keeps_no_drafts(pairs, tmp_path):
    with convene(pairs, links_only=True) as live_run, (tmp_path / "links").open("wb") as file:
        live_run.write_links(file)
        drafts = [view[topics.DRAFT] for view in live_run.board.views()]
    assert set(map(type, drafts)) == {Forgotten}
    with convene(pairs) as live_run:
        assert (tmp_path / "links").read_bytes() == b"".join(live_run.finish().pharaoh())


def test_after_an_error_no_thread_begins_another_turn(pairs, monkeypatch):
    decide, heard = Arbiter.decide, []
    has_begun, has_failed = threading.Event(), threading.Event()

    def failing(self, view):
        if view.shard == 0:
            has_begun.wait(10)
            raise ValueError("on purpose")
        heard.append((view.shard, threading.current_thread()))
        has_begun.set()
        has_failed.wait(10)
        return decide(self, view)

    monkeypatch.setattr(Arbiter, "decide", failing)
    with pytest.raises(Exception, match="on purpose"), convene(pairs, workers=2) as live_run:
        live_run.finish()
    has_failed.set()
    for _, thread in list(heard):
        thread.join()
    assert len(heard) == len(dict(heard)) > 0
