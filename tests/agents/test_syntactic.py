import pytest
from conftest import SAMPLE

import somagent
from somagent.errors import ConfigError


@pytest.fixture(scope="module")
def parsed():
    pairs = [
        (
            "Der Vorschlag wurde von der Kommission geprüft.",
            "The proposal was examined by the commission.",
        ),
        ("Der Hund und die Katze sind müde.", "The dog and the cat are tired."),
        ("", "Nothing."),
    ]
    return somagent.align(pairs, src_lang="de-AT", tgt_lang="EN")


def edges(sentence):
    tokens = sentence.tokens
    return {
        (token.text, token.relation, tokens[token.head].text) for token in tokens if token.head >= 0
    }


def test_german_and_english_trees_are_restated_in_universal_dependencies(parsed):
    assert edges(parsed[0].source) >= {
        ("Vorschlag", "nsubj:pass", "geprüft"),
        ("wurde", "aux:pass", "geprüft"),
        ("Kommission", "obl:agent", "geprüft"),
        ("von", "case", "Kommission"),
    }
    assert edges(parsed[0].target) >= {
        ("proposal", "nsubj:pass", "examined"),
        ("commission", "obl:agent", "examined"),
        ("by", "case", "commission"),
    }
    assert edges(parsed[1].source) >= {
        ("Katze", "conj", "Hund"),
        ("und", "cc", "Katze"),
        ("sind", "cop", "müde"),
    }
    assert edges(parsed[1].target) >= {
        ("cat", "conj", "dog"),
        ("and", "cc", "cat"),
        ("are", "cop", "tired"),
    }


def test_tokens_are_enriched_and_the_pipelines_signed(parsed):
    verb = parsed[0].source.tokens[6]
    assert (verb.lemma, verb.upos, verb.features, verb.role) == (
        "prüfen",
        "VERB",
        "VerbForm=Part",
        "verb",
    )
    assert parsed.summary.society == "default"
    assert "source parser:de_core_news_md==3.8" in parsed.summary.signature
    assert parsed[2].links == ()


def test_a_compound_links_to_several_words(demo):
    pair = next(pair for pair in demo if "Hotelzimmer" in pair.source.text)
    assert pair.source.tokens[1].parts == ("hotel", "zimmer")
    assert {("Hotelzimmer", "habitación"), ("Hotelzimmer", "hotel")} <= set(pair.words)


def test_a_noun_and_a_verb_that_look_alike_stay_apart(demo):
    for pair in demo:
        for source, target in pair.words:
            assert source != "Spiel" or not target.startswith("toc")
    nouns = [t for pair in demo for t in pair.source.tokens if t.text == "Spiel"]
    assert {(t.lemma, t.upos, t.sense) for t in nouns} == {("Spiel", "NOUN", "")}


def test_without_a_pipeline_the_society_says_so_and_goes_on(pairs):
    settings = {"agents": {"syntactic": {"projector": False}}}
    with pytest.warns(UserWarning, match="stands down.*somagent pipelines fi"):
        run = somagent.align(pairs, src_lang="de", tgt_lang="fi", settings=settings)
    assert ("Gitarre", "guitarra") in run[0].words
    assert run[0].source.tokens[1].lemma == "spielen"
    assert run[0].target.tokens[1].lemma is None
    assert run[0].catenae == ()


def test_a_model_refuses_to_go_on_without_its_pipeline(pairs, tmp_path):
    somagent.align(pairs[:5], src_lang="de", tgt_lang="es", out=tmp_path / "run")
    manifest = tmp_path / "run" / "run.json"
    manifest.write_text(manifest.read_text().replace("es_core_news_md", "es_core_news_lg"))
    with pytest.raises(ConfigError, match="somagent pipelines es --size lg"):
        somagent.align(pairs[:5], model=tmp_path / "run")


def test_parsing_in_processes_gives_the_same_run(pairs, monkeypatch):
    options = {"src_lang": "de", "tgt_lang": "es", "settings": {"shard_size": 150}}
    alone = somagent.align(pairs, workers=1, **options)
    monkeypatch.setattr("somagent.agents.syntactic._WORTH_PROCESSES", 0)
    assert list(somagent.align(pairs, workers=2, **options)) == list(alone)


def test_pipelines_command(command):
    assert "de_core_news_md is installed" in command("pipelines", "DE").stderr
    assert "no pipeline for 'xx'" in command("pipelines", "xx", status=1).stderr


def test_conllu_without_heads_is_parsed_like_any_text(write):
    paths = [
        write(
            f"{n}.conllu.txt",
            "".join(f"{k}\t{word}" + "\t_" * 8 + "\n" for k, word in enumerate(text.split(), 1)),
        )
        for n, text in enumerate(("Der Hund schläft", "El perro duerme"))
    ]
    run = somagent.align_files(*paths, src_lang="de", tgt_lang="es")
    assert (run[0].source.tokens[1].relation, run[0].target.tokens[2].lemma) == ("nsubj", "dormir")


def test_a_model_from_conllu_takes_its_languages_later(pairs):
    model = somagent.align_files(*SAMPLE)
    with pytest.raises(ConfigError, match="Name the source language"):
        somagent.align(pairs[:1], model=model)
    assert (
        somagent.align(pairs[:1], model=model, src_lang="de", tgt_lang="es")[0].links
        == model[0].links
    )
    assert (
        next(somagent.SenseTagger(model, "de").tag([("spielen", "Er spielt Schach.")])).sense
        == "jugar"
    )
