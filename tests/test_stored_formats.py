"""What a release stored still opens, whole.

`stored/format-1.tar.xz` was written by release 0.1.0 from the package's sample, and is never written
again. Its folder `expected` has what that release printed from the stored files.
"""

import json
import tarfile
from dataclasses import replace

import pytest
from conftest import ROOT, SAMPLE

import somagent
from somagent.runs.as_corpus import conllu_sides


@pytest.fixture(autouse=True)
def stored(tmp_path):
    with tarfile.open(ROOT / "tests" / "stored" / "format-1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


def expected(stored, name):
    return (stored / "expected" / name).read_text()


def agreement(printed, earlier):
    """The F-score between two Pharaoh files, which rounding on another processor may move."""
    ours, theirs = (
        {(number, link) for number, line in enumerate(text.splitlines()) for link in line.split()}
        for text in (printed, earlier)
    )
    return 2 * len(ours & theirs) / (len(ours) + len(theirs))


@pytest.mark.parametrize("name", ["fast-run", "default-run"])
def test_a_stored_run_opens_whole(stored, name):
    run = somagent.load(stored / name)
    assert b"".join(run.pharaoh()) == (stored / name / "links.txt").read_bytes()
    assert (
        run.summary.signature == json.loads((stored / name / "run.json").read_text())["signature"]
    )
    assert set(run.learned) == {path.stem for path in (stored / name / "memory").iterdir()}
    records = map(json.loads, (stored / name / "alignments.jsonl").read_text().splitlines())
    for pair, record in zip(run, records, strict=True):
        assert [token.text for token in pair.source.tokens] == record["source"]["tokens"]
        assert [(link.source, link.target, list(link.agents)) for link in pair.links] == [
            (link["source"], link["target"], link["agents"]) for link in record["links"]
        ]
        assert len(pair.catenae) == len(record.get("catenae", ()))
        assert len(pair.rules) == len(record.get("rules", ()))
        if "sense" in record["source"]:
            assert [token.sense for token in pair.source.tokens] == record["source"]["sense"]
    assert "Peter–Peter" in run.explain(1)


def test_a_stored_run_can_be_queried(stored):
    index = somagent.RunIndex(stored / "default-run")
    uses = sum(token.lemma == "spielen" for pair in index.run for token in pair.source.tokens)
    assert index.concordance("spielen", 0, lemma=True).total == uses > 0
    assert sum(index.unit_counts("spielen").values()) == uses
    assert index.pairs("teaching").total == len(index.run)
    for name in ("cognates", "catenae", "rules"):
        assert index.row_uses(name, 1).rows


def test_a_stored_model_still_cuts_chinese_into_characters_and_a_new_one_into_words(stored):
    pairs, quiet = [("总统今天工作", "el presidente trabaja hoy")], {"notify": lambda _: None}
    old = somagent.align(pairs, model=stored / "fast-run", **quiet)
    assert [token.text for token in old[0].source.tokens] == list("总统今天工作")
    assert somagent.align(pairs, model=old, **quiet)[0].source == old[0].source
    assert "segmenter" not in old.summary.signature

    trained = somagent.align([("Haus", "casa")], society="fast", out=stored / "new", **quiet)
    assert "segmenter" not in trained.summary.signature
    new = somagent.align(pairs, model=stored / "new", **quiet)
    assert [token.text for token in new[0].source.tokens] == ["总统", "今天", "工作"]
    assert "|segmenter:ICU==" in new.summary.signature


@pytest.mark.parametrize("name", ["fast-run", "default-run"])
def test_a_stored_model_keeps_aligning(stored, command, name):
    printed = command("align", "new.txt", "--model", name).stdout
    assert agreement(printed, expected(stored, f"{name}.links")) > 0.97


@pytest.mark.parametrize("name", ["fast-run", "default-run"])
def test_a_stored_model_learns_more_text(stored, name):
    learned = somagent.align_files(stored / "new.txt", model=stored / name, learn=True)
    assert agreement(b"".join(learned.pharaoh()).decode(), expected(stored, f"{name}.links")) > 0.9
    old = somagent.load(stored / name).learned["lexical"].first
    assert learned.learned["lexical"].first.tokens > old.tokens


def test_stored_senses_tag_as_they_did(stored, command):
    assert command("senses", "tag", "senses", "queries.tsv").stdout == expected(
        stored, "senses.tsv"
    )
    tagged = command("senses", "export", "default-run", "new.de").stdout
    assert "#" in tagged
    assert tagged == expected(stored, "default-run.senses")


def test_stored_weights_decide(stored, command):
    printed = command("align", "corpus.txt", "--set", "agents.arbiter.weights=weights.npz").stdout
    assert agreement(printed, expected(stored, "weights.links")) > 0.97


@pytest.mark.parametrize("name", ["phrase-system", "samt-system"])
def test_a_stored_system_translates_as_it_did(stored, command, name):
    assert command("translate", "run", name, "new.de").stdout == expected(stored, f"{name}.es")


@pytest.mark.parametrize("name", ["fast-run", "default-run"])
def test_a_stored_run_is_a_corpus(stored, name):
    run, notices = somagent.load(stored / name), []
    text = [(pair.source.text, pair.target.text) for pair in run]
    options = {"src_lang": "de", "tgt_lang": "es", "society": name.removesuffix("-run")}
    again = somagent.align_files(stored / name, notify=notices.append, **options)
    assert list(again) == list(somagent.align(text, **options))
    assert any("not reused, since SOMAgent 0.1.0" in n for n in notices) == (name == "default-run")


def test_a_stored_runs_tokens_show_whether_they_came_from_conllu(stored):
    assert conllu_sides(somagent.load(stored / "default-run")) == (False, False)
    run = somagent.align_files(*SAMPLE, society="fast")
    assert conllu_sides(replace(run, summary=replace(run.summary, from_conllu=None))) == (
        True,
        True,
    )
