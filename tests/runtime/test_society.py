"""The conversation, and the invariants that it keeps."""

import random

import pytest
from conftest import ROOT, SAMPLE

import somagent
from somagent.errors import ConfigError


def files(folder):
    paths = (path for path in folder.rglob("*.*") if path.name != "timings.csv")
    return {path.relative_to(folder): path.read_bytes() for path in paths}


def test_answers_follow_their_question_and_the_conversation_falls_quiet(demo):
    last = [envelope for envelope in demo.trace if envelope.conversation == 3]
    for answer in (envelope for envelope in last if envelope.topic == "evidence"):
        question = demo.trace[answer.in_reply_to]
        assert question.topic == "disputes"
        assert answer.round > question.round
        assert answer.sender in question.receivers
    assert {e.sender.partition(".")[0] for e in last} == set(demo.config.agents)
    assert last[-1].round < demo.config.outline.rounds


def test_the_text_is_parsed_once_a_run(pairs, monkeypatch):
    from somagent.methods.syntax import parsing

    calls, parse = [], parsing.parse
    monkeypatch.setattr(parsing, "parse", lambda *given: calls.append(given[1]) or parse(*given))
    somagent.align(pairs[:20], src_lang="de", tgt_lang="es")
    assert calls == ["de_core_news_md", "es_core_news_md"]


def test_at_the_round_limit_the_arbiter_decides_with_what_it_has(pairs):
    with pytest.raises(ConfigError, match="before the agent 'lexical' has spoken"):
        somagent.align(pairs, settings={"rounds": 2})
    with pytest.warns(UserWarning, match="limit of 3 rounds"):
        run = somagent.align(pairs, settings={"rounds": 3})
    assert [envelope.round for envelope in run.trace if envelope.topic == "links"] == [3]
    assert "lexical" in run[0].links[1].agents
    assert ("Buch", "libro") in run[0].words


def test_workers_and_spilling_change_no_byte(tmp_path, monkeypatch):
    options = {"settings": {"shard_size": 40}, "seed": 7}
    somagent.align_files(*SAMPLE, out=tmp_path / "one", workers=1, **options)
    monkeypatch.setattr("somagent.runtime.scheduler.MEMORY_BUDGET", 20_000)
    somagent.align_files(*SAMPLE, out=tmp_path / "three", workers=3, **options)
    assert files(tmp_path / "one") == files(tmp_path / "three")


@pytest.mark.parametrize("society", ["fast", "default"])
def test_a_model_gives_a_shuffled_subset_the_links_of_the_training_run(society, pairs, tmp_path):
    run = somagent.align(pairs, society=society, src_lang="de", tgt_lang="es", out=tmp_path / "run")
    for size in (1, 60):
        chosen = random.Random(size).sample(range(len(pairs)), size)
        again = somagent.align([pairs[n] for n in chosen], model=tmp_path / "run")
        assert [pair.links for pair in again] == [run[n].links for n in chosen]


def test_a_model_aligns_unknown_words(fast_folder):
    [pair] = somagent.align(
        [("Der Elefant frisst die Blumen.", "El elefante devora las flores.")], model=fast_folder
    )
    assert {("Elefant", "elefante"), ("frisst", "devora"), ("Blumen", "flores")} <= set(pair.words)


def test_a_model_keeps_its_own_society_and_direction(demo):
    with pytest.raises(ConfigError, match="its own society"):
        somagent.align([("a", "b")], model=demo, society="fast")
    with pytest.raises(ConfigError, match="aligns de-es"):
        somagent.align([("a", "b")], model=demo, src_lang="es")


def test_a_users_own_agent_changes_links_and_speaks_in_the_trace():
    pairs = [("Bahnhof gesucht heute", "hoy buscamos la estación")]
    assert ("Bahnhof", "estación") not in somagent.align(pairs)[0].words
    run = somagent.align(pairs, society=ROOT / "examples" / "glossary.yaml")
    [link] = [link for link in run[0].links if (link.source, link.target) == (0, 3)]
    assert "glossary" in link.agents
    assert "glossary" in run.explain(1)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("yield Post(PRIORS, Evidence.of([{(0, 9): 1.0}]))", "a cell outside its sentence"),
        ("yield Post(PRIORS, Evidence.of([{(0, 0): 7.0}]))", "a support outside 0 to 1"),
        ("yield Post(PRIORS, Evidence.of([{}, {}]))", "another number of pairs"),
        ("yield Post(PRIORS, view.text)", "must post Evidence"),
        ("yield Post(EVIDENCE, Evidence.of([{}]))", "not among its `posts`"),
        ("yield view[PARSE]", "without declaring it"),
    ],
)
def test_an_agent_that_breaks_its_declaration_is_stopped(write, body, message):
    example = (ROOT / "examples" / "glossary_agent.py").read_text()
    head = example[: example.index("        lines =")].replace("import PRIORS", "import *")
    write("own.py", f"{head}        {body}\n")
    society = write("s.yaml", "extends: fast\nagents:\n  own: {class: 'own.py:Glossary', terms: x}")
    with pytest.raises(ConfigError, match=message):
        somagent.align([("a", "b")], society=society)


def test_an_empty_corpus_is_an_empty_run(tmp_path):
    for number, corpus in enumerate([[], [("", "")]]):
        folder = tmp_path / str(number)
        assert (
            somagent.align(corpus, src_lang="de", tgt_lang="es", out=folder).links()
            == [[]] * number
        )
        assert len(somagent.align([("a", "b")], model=folder)) == 1
