import json

import jsonschema
import pytest
import yaml
from conftest import ROOT, SAMPLE

import somagent
from somagent.blackboard import topics
from somagent.errors import InputError
from somagent.runs import tracing
from somagent.runs.diff import LinkChange, SenseChange, diff
from somagent.runs.why import why
from somagent.runtime.config import load_society, shipped
from somagent.runtime.schema import schema_text


def test_filters_combine(demo):
    found = [e.envelope for e in tracing.search(demo, agent="Arbiter", performative="query")]
    assert found
    assert found == [e for e in demo.trace if e.sender == "arbiter" and e.topic == "disputes"]
    first = [e.envelope for e in tracing.search(demo, agent="syntactic", round=2, conversation=1)]
    assert [e.topic for e in first] == ["chunks", "roles", "compounds"]
    with pytest.raises(InputError, match="Did you mean 'lexical'"):
        tracing.search(demo, agent="lexcal")


def test_a_thread_holds_the_causes_and_the_replies(demo):
    query = next(e for e in demo.trace if e.topic == "disputes")
    ids = {entry.envelope.id for entry in tracing.search(demo, thread=query.id)}
    replies = {e.id for e in demo.trace if e.in_reply_to == query.id}
    assert replies
    assert replies | {query.id, query.in_reply_to} <= ids < set(range(len(demo.trace)))


def test_a_words_trace_is_json_lines(command, demo_folder):
    done = command("trace", demo_folder, "--word", "spielt", "--topic", "senses", "--json")
    records = [json.loads(line) for line in done.stdout.splitlines()]
    assert (records[0]["pair"], records[0]["sender"]) == (1, "semantic")
    assert records[0]["items"][0].startswith("spielt is tocar")
    assert "no pair" in command("trace", demo_folder, "--pair", 9999, status=1).stderr.lower()


def test_explain_says_why_a_link_was_not_made(command, demo_folder, demo):
    told = command("explain", demo_folder, 1, "--link", "spielt-guitarra").stdout
    assert told.startswith("spielt–guitarra is not linked:")
    assert "spielt–toca" in told
    assert why(demo, 1, "1-1").startswith("spielt–toca is linked:")
    with pytest.raises(InputError, match="no cell"):
        why(demo, 1, "1-99")


def test_a_trace_shows_a_message_as_it_was_sent(demo):
    [entry] = tracing.search(demo, pair=2, topic="posteriors")
    assert len(entry.items) == len(demo.board.view(0)[topics.POSTERIORS].cells.links(1))
    assert "more below 0.40" in demo.explain(2)


def test_diff_lists_exactly_the_changed_links(demo):
    assert list(diff(demo, demo)) == []
    settings = {"agents": {"semantic": False, "cognate": False}}
    other = somagent.align_files(*SAMPLE, src_lang="de", tgt_lang="es", settings=settings)
    changes = list(diff(demo, other))
    links = [change for change in changes if isinstance(change, LinkChange)]
    cells = [[{(x.source, x.target) for x in pair.links} for pair in run] for run in (demo, other)]
    assert 0 < len(links) == sum(len(a ^ b) for a, b in zip(*cells, strict=True))
    assert any("lexical" in change.evidence for change in links)
    assert any(c.word == "spielt" for c in changes if isinstance(c, SenseChange))
    with pytest.raises(InputError, match="one corpus"):
        list(diff(demo, somagent.align([("a", "b")])))


def test_a_society_can_be_stepped(pairs):
    with somagent.convene(pairs) as live_run:
        rounds = [{envelope.topic for envelope in said} for said in live_run.rounds()]
        assert live_run.board.view(0).get(topics.LINKS)
        run = live_run.finish()
    assert rounds[:2] == [{"priors"}, {"posteriors"}]
    assert run.links() == somagent.align(pairs).links()


def test_the_schema_accepts_what_ships_and_refuses_a_slip():
    schema = json.loads(schema_text())
    files = [*ROOT.glob("config/*.yaml"), *ROOT.glob("examples/*.yaml")]
    for text in [*(f.read_text() for f in files), *(load_society(n).yaml for n in shipped())]:
        jsonschema.validate(yaml.safe_load(text), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"agents": {"semantic": {"widht": 3}}}, schema)


def test_a_new_society_file_is_sound_and_set_overrides_it(command, tmp_path):
    command("society", "new", "my.yaml", "--extends", "fast")
    assert "is sound" in command("society", "check", "my.yaml").stderr
    shown = command("society", "show", "my.yaml", "--set", "agents.lexical.hmm_passes=5").stdout
    assert yaml.safe_load(shown)["agents"]["lexical"]["hmm_passes"] == 5
    slip = command("society", "show", "fast", "--set", "agents.lexical.hmm_pases=5", status=1)
    assert "Did you mean 'hmm_passes'" in slip.stderr
    assert "exists" in command("society", "new", "my.yaml", status=1).stderr
