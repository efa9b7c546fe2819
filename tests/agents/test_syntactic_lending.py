"""The sample's German trees are given, and its Spanish ones are withheld and serve as gold."""

import numpy as np
import pytest
from conftest import SAMPLE

import somagent
from somagent.blackboard import topics
from somagent.corpus.formats import conllu
from somagent.runs.link_formats import format_links

pytestmark = pytest.mark.filterwarnings("ignore:No spaCy pipeline")
GOLD = conllu.to_columns(list(conllu.read(SAMPLE[1])))[1]


def bare(sentences):
    """CoNLL-U with nothing but the words."""
    rows = (
        "".join(f"{n}\t{form}" + "\t_" * 8 + "\n" for n, form in enumerate(sentence.forms, 1))
        for sentence in sentences
    )
    return "\n".join(rows)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    path = tmp_path_factory.mktemp("lending") / "bare.conllu"
    path.write_text(bare(conllu.read(SAMPLE[1])), encoding="utf-8")
    return SAMPLE[0], path


@pytest.fixture(scope="module")
def run(files):
    somagent.align_files(*files, society="default", out=files[1].with_name("run"))
    return somagent.load(files[1].with_name("run"))


def accuracy(run, side=1):
    (view,) = run.views()
    trees = view[topics.PARSE].sides[side]
    return np.array([(trees.upos == GOLD.upos).mean(), (trees.head == GOLD.head).mean()])


def test_the_lent_parse_is_mostly_right_and_owes_much_to_the_lesson(run, files):
    untaught = somagent.align_files(*files, society="default", settings={"lessons": 0})
    assert (accuracy(run) > 0.8).all()
    assert (accuracy(run) > accuracy(untaught) + 0.03).all()


def test_the_source_can_borrow_too(files):
    run = somagent.align_files(*reversed(files), society="default")
    assert (accuracy(run, side=0) > 0.8).all()
    assert (run[0].source.projected, run[0].target.projected) == (True, False)


def test_it_is_marked_as_projected_and_the_given_trees_stay(run):
    (view,) = run.views()
    assert view[topics.PARSE].source.same_as(view[topics.TREEBANK].source)
    assert (run[0].source.projected, run[0].target.projected) == (False, True)
    assert any("projected from the source" in notice for notice in run.summary.notices)
    assert "projected:target" in run.summary.signature
    assert "projected" in run.explain(1)
    assert "# projected" not in "".join(format_links(run, "conllu"))


def test_it_is_written_as_a_treebank_that_reads_back(run, write):
    text = "".join(format_links(run, "conllu", side="target"))
    assert text.count("# projected = yes") == len(run)
    _, trees = conllu.to_columns(list(conllu.read(write("lent.conllu", text), as_given=True)))
    (view,) = run.views()
    assert np.array_equal(trees.head, view[topics.PARSE].target.head)


def test_forms_of_one_word_get_one_lemma(run):
    lemmas = {token.text: token.lemma for pair in run for token in pair.target.tokens}
    assert lemmas["toca"] == lemmas["tocan"] != lemmas["juega"] == lemmas["juegan"]


def test_the_other_agents_work_on_it(run):
    assert any(len(group.target) > 1 for group in run[0].catenae)
    assert any(pair.rules for pair in run)
    assert {token.role for token in run[0].target.tokens} >= {"subject", "verb", "object"}
    senses = {t.sense for pair in run for t in pair.source.tokens if t.lemma == "spielen"}
    assert sorted(sense[:2] for sense in senses if sense) == ["ju", "to"]


def test_a_saved_model_gives_a_subset_the_same_trees(run, write):
    chosen = [40, 3, 200]
    sentences = list(conllu.read(SAMPLE[1]))
    german = SAMPLE[0].read_text(encoding="utf-8").split("\n\n")
    again = somagent.align_files(
        write("de.conllu", "".join(german[n] + "\n\n" for n in chosen)),
        write("es.conllu", bare(sentences[n] for n in chosen)),
        model=run,
    )
    assert [pair.target.tokens for pair in again] == [run[n].target.tokens for n in chosen]


def test_one_named_language_is_enough_and_odd_pairs_get_trees():
    pairs = [
        ("Der Hund schläft.", "Koira nukkuu."),
        ("", "Ei mitään"),
        ("Nichts", ""),
        ("...", "! ? ..."),
        ("Ja. " * 120, "Kyllä . " * 120),
    ]
    run = somagent.align(pairs, src_lang="de", settings={"shard_size": 1})
    assert [token.upos for token in run[3].target.tokens][:2] == ["PUNCT", "PUNCT"]
    assert all(token.relation for pair in run for token in pair.target.tokens)
    assert "".join(format_links(run, "conllu", side="target")).count("\troot\t") == len(pairs)


def test_the_treebank_passes_the_validator(run, write):
    udtools = pytest.importorskip("udtools")
    path = write("lent.conllu", "".join(format_links(run, "conllu", side="target")))
    assert udtools.Validator(lang="ud", level=2, output=None).validate_files([str(path)]).passed()


def test_the_senses_of_a_lent_target_are_those_of_its_lemma_groups(write):
    german = write("de.conllu", bare(conllu.read(SAMPLE[0])))
    run = somagent.align_files(SAMPLE[1], german, society="default")
    tagged = [t for pair in run for t in pair.target.tokens if t.sense in ("jugar", "tocar")]
    assert {token.text for token in tagged} >= {"spielt", "spielen"}
    assert len({token.lemma for token in tagged if token.text in ("spielt", "spielen")}) == 1


def test_learning_from_more_text_adds_counts_and_keeps_the_lent_pipeline(run, files):
    before = run.memories["syntactic"].get()
    after = somagent.align_files(*files, model=run, learn=True).memories["syntactic"].get()
    assert np.array_equal(after.word_counts.counts, 2 * before.word_counts.counts)
    assert after.lent.same_as(before.lent)


def test_the_links_are_those_of_a_run_without_it(run, files):
    settings = {"agents": {"syntactic": {"projector": False}}}
    plain = somagent.align_files(*files, society="default", settings=settings)
    assert plain[0].target.tokens[0].upos is None
    assert plain.links() == run.links()
