import pytest
from conftest import SAMPLE

import somagent
from somagent.agents.arbiter import Arbiter
from somagent.blackboard import topics
from somagent.runs.link_formats import format_links

PAIRS = [
    ("The dog barks.", "El perro ladra."),
    ("The president visits Paris.", "El presidente visita París."),
    ("The committee reviews plans.", "El comité revisa planes."),
    ("The train stops.", "El tren para."),
    ("", "Nada."),
]
OPTIONS = {"src_lang": "en", "tgt_lang": "es", "society": "default"}


@pytest.fixture(scope="module")
def run():
    return somagent.align(PAIRS, **OPTIONS)


def analyses(run):
    tokens = run[0].target.tokens[2], run[1].source.tokens[1]
    return [(token.upos, token.lemma, token.role) for token in tokens]


def test_the_translation_corrects_tag_lemma_and_role_on_either_side(run):
    assert analyses(run) == [("VERB", "ladrar", "verb"), ("NOUN", "president", "subject")]
    assert "\tladra\tladrar\tVERB\t" in "".join(format_links(run, "conllu", side="target"))


@pytest.mark.parametrize("dropped", ["question", "answer"])
def test_without_the_question_or_its_answer_the_errors_stay(dropped, monkeypatch, run):
    settings = {}
    if dropped == "question":
        settings = {"agents": {"syntactic": {"doubts": False}}}
    else:
        monkeypatch.setattr(Arbiter, "translate", lambda *_: [])
    unasked = somagent.align(PAIRS, settings=settings, **OPTIONS)
    assert all(
        left[0] != right[0] for left, right in zip(analyses(unasked), analyses(run), strict=True)
    )
    assert [pair.links for pair in unasked] == [pair.links for pair in run]


def test_explain_tells_the_question_and_the_answer(run):
    question, _, answer = " ".join(run.explain(1).split()).partition("translations:")
    assert "VERB ladrar" in question.partition("doubts:")[2]
    assert "barks–ladra" in answer


def test_the_answer_holds_only_links_of_doubted_words(run):
    (view,) = run.views()
    source, target = view[topics.TRANSLATIONS].links.tokens(view.text)
    doubted = [set(side.tokens) for side in view[topics.DOUBTS].sides]
    assert all(i in doubted[0] or j in doubted[1] for i, j in zip(source, target, strict=True))
    assert 0 < len(source) < len(view[topics.LINKS].links)


def test_given_trees_are_never_changed(write):
    """Only the Spanish side is parsed, and the given English trees call a noun a verb."""
    rows = ["1 The the DET _ _ 2 det", "2 dog dog VERB _ _ 3 nsubj", "3 barks bark VERB _ _ 0 root"]
    bare = ["1 El _ _ _ _ _ _", "2 perro _ _ _ _ _ _", "3 ladra _ _ _ _ _ _"]
    files = [
        write(name, "".join("\t".join([*row.split(), "_", "_\n"]) for row in lines))
        for name, lines in (("en.conllu", rows), ("es.conllu", bare))
    ]
    (view,) = somagent.align_files(*files, **OPTIONS).views()
    assert view[topics.DOUBTS].source is None
    assert view[topics.PARSE].source.same_as(view[topics.TREEBANK].source)


def test_two_treebanks_raise_no_doubt():
    (view,) = somagent.align_files(*SAMPLE, settings={"lessons": 0}).views()
    assert view.get(topics.DOUBTS) is None


def test_catenae_and_rules_are_found_once_and_on_the_corrected_parse(run):
    (view,) = run.views()
    said = [message.envelope.topic for message in view.history]
    after_correction = said[len(said) - said[::-1].index("parse") :]
    assert said.count("parse") == 2
    for topic in ("catenae", "rules"):
        assert said.count(topic) == after_correction.count(topic) == 1
