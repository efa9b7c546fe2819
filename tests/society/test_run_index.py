"""The index's answers, against a plain walk through the run's pairs."""

import os
import shutil
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from conftest import SAMPLE
from hypothesis import given, settings
from hypothesis import strategies as st

import somagent
from somagent.corpus.trees import CONTENT_TAGS
from somagent.errors import InputError, RunError
from somagent.runs.index import text
from somagent.society.run_index import LISTS, PARTS, RunIndex

QUIET = {"notify": lambda _: None}


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    """This is the index of the parsed sample, in five shards."""
    folder = tmp_path_factory.mktemp("sharded") / "run"
    languages = {"src_lang": "de", "tgt_lang": "es"}
    somagent.align_files(*SAMPLE, **languages, settings={"shard_size": 60}, out=folder, **QUIET)
    return RunIndex(folder)


@pytest.fixture(scope="module")
def aligned(index):
    return list(index.run)


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SOMAGENT_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache" / "index"


def sentences(pair):
    return pair.source, pair.target


def marked(use, aligned, field="text"):
    """Return a field of the marked tokens on each side."""
    return [
        [getattr(sentence.tokens[token], field) for token in shown.tokens]
        for sentence, shown in zip(sentences(aligned[use.pair - 1]), sentences(use), strict=True)
    ]


def walk(aligned, phrase, side, field):
    """Give the pair, the tokens, their partners and the translation of each use of a phrase."""
    for pair in aligned:
        tokens, others = sentences(pair)[side].tokens, sentences(pair)[1 - side].tokens
        words = [getattr(token, field).lower().split()[0] for token in tokens]
        links = [(link.source, link.target)[:: -1 if side else 1] for link in pair.links]
        for first in range(len(words)):
            if words[first : first + len(phrase)] == phrase:
                span = list(range(first, first + len(phrase)))
                partners = sorted({partner for token, partner in links if token in span})
                linked = [others[partner] for partner in partners]
                content = [token for token in linked if token.upos in CONTENT_TAGS]
                lemmas = (token.lemma.lower().split()[0] for token in content or linked)
                yield pair.pair, span, partners, " ".join(lemmas)


@settings(max_examples=25)
@given(st.data(), st.sampled_from([0, 1]), st.booleans())
def test_a_concordance_has_every_use_and_translation(index, aligned, data, side, lemma):
    field = "lemma" if lemma else "text"
    tokens = sentences(aligned[data.draw(st.integers(0, len(aligned) - 1))])[side].tokens
    first = data.draw(st.integers(0, len(tokens) - 1))
    chosen = tokens[first : first + data.draw(st.integers(1, 3))]
    phrase = [getattr(token, field).lower().split()[0] for token in chosen]
    expected, query = list(walk(aligned, phrase, side, field)), " ".join(phrase).title()

    def found(**options):
        page = index.concordance(query, side, lemma=lemma, limit=None, **options)
        return [
            (use.pair, sentences(use)[side].tokens, sentences(use)[1 - side].tokens)
            for use in page.rows
        ]

    assert found() == [use[:3] for use in expected]
    listed = index.translations(query, side, lemma=lemma, limit=None).rows
    assert [(row.text, row.count) for row in listed] == Counter(
        use[3] for use in expected
    ).most_common()
    rarest = listed[-1].text
    assert found(translation=rarest) == [use[:3] for use in expected if use[3] == rarest]


def test_a_phrase_stays_within_one_sentence_and_one_language():
    pairs = [("die Bank", "el banco"), ("Bank zu", "Bank cerrado"), ("", ""), ("zu 😀 die", "a")]
    index = RunIndex(somagent.align(pairs, society="fast", **QUIET))
    assert [index.occurrences("bank", side) for side in (0, 1)] == [2, 1]
    assert index.occurrences("Bank Bank", 0) == index.occurrences("zu zu", 0) == 0
    [use] = index.concordance("😀  DIE", 0).rows
    assert (use.pair, use.source.marks) == (4, [(3, 4), (5, 8)])
    assert index.lemmas("Bank", 0) == []


def test_a_treebanks_contraction_is_found_as_it_is_written(write):
    rows = ["1-2\tzur" + "\t_" * 8]
    for number, word, head in ((1, "zu", 3), (2, "der", 3), (3, "Schule", 0)):
        rows.append(f"{number}\t{word}\t{word}\tX\t_\t_\t{head}\tdep\t_\t_")
    treebank = write("de.conllu", "# text = zur Schule\n" + "\n".join(rows) + "\n\n")
    index = RunIndex(somagent.align_files(treebank, treebank, society="fast", **QUIET))
    [use] = index.concordance("Zur Schule", 0).rows
    assert (use.source.tokens, use.source.marks) == ([0, 1, 2], [(0, 3), (4, 10)])


def test_a_form_leads_to_its_lemma_and_a_lemma_to_its_senses(index, aligned):
    tokens = [token for pair in aligned for token in pair.source.tokens]
    [analysis] = index.lemmas("SPIELT", 0)
    assert (analysis.lemma, analysis.upos) == ("spielen", "VERB")
    assert analysis.count == sum(token.text.lower() == "spielt" for token in tokens)
    senses = Counter(token.sense for token in tokens if token.lemma == "spielen" and token.sense)
    assert index.senses("spielen", 0, lemma=True) == senses
    assert len(senses) > 1


def test_the_units_of_a_map_share_out_the_tokens_of_its_word(index, aligned):
    counts = index.unit_counts("spielen")
    pages = {unit: index.unit_uses("spielen", unit, limit=None) for unit in counts}
    assert {unit: page.total for unit, page in pages.items()} == counts
    found = [(use.pair, *use.source.tokens) for page in pages.values() for use in page.rows]
    assert sorted(found) == [
        (pair.pair, position)
        for pair in aligned
        for position, token in enumerate(pair.source.tokens)
        if (token.lemma, token.upos) == ("spielen", "VERB")
    ]
    assert index.unit_uses("spielen", (10**30, 0)).total == 0


@pytest.mark.parametrize("name", ["catenae", "shifts"])
def test_the_sentences_of_a_catena_show_that_very_catena(index, aligned, name):
    rows = index.rows(name, limit=None).rows
    for row in rows[:10] + rows[-10:]:
        page = index.row_uses(name, row.id, limit=None)
        assert page.total == len(page.rows) == row.cells[2]
        words = [phrase.replace("… ", "").split() for phrase in row.cells[:2]]
        assert all(marked(use, aligned) == words for use in page.rows)
    assert rows


def test_the_sentences_of_the_other_lists_show_their_rows(index, aligned):
    def uses(name):
        rows = index.rows(name, limit=15).rows
        assert rows
        return [(row.cells, index.row_uses(name, row.id, limit=None).rows) for row in rows]

    for cells, found in uses("cognates"):
        lemmas = {tuple(side[0].lower() for side in marked(use, aligned, "lemma")) for use in found}
        assert lemmas == {cells[:2]}
    for cells, found in uses("correspondences"):
        for side in (0, 1):
            assert {cells[side] in f"^{marked(u, aligned)[side][0].lower()}$" for u in found} == {
                True
            }
    for cells, found in uses("non-literal"):
        assert len(found) == cells[2]
    for cells, found in uses("rules"):
        assert len(found) == cells[3]
        assert all(cells[1].split()[0] in marked(use, aligned, "lemma")[0] for use in found)


def test_the_indexed_rules_are_those_that_are_learned(index):
    learned = somagent.learn_rules_from_run(index.run).contrasts
    assert list(index.all_rows("rules")) == [list(rule.row) for rule in learned]


@settings(max_examples=30)
@given(
    st.sampled_from(
        ["", "e", "GITARRE", "ß", " die  ", "n …", "%", "_", "' OR 1=1 --", "\udc80\0"]
    ),
    st.sampled_from([None, "minimal", "composed", "x'"]),
    st.integers(0, 30),
    st.integers(0, 30),
)
def test_filters_and_pages_cut_the_whole_list(index, containing, kind, offset, limit):
    wanted = " ".join(containing.lower().split())
    matching = [
        (number, tuple(cells))
        for number, cells in enumerate(index.all_rows("catenae"), 1)
        if any(wanted in phrase.lower() for phrase in cells[:2])
    ]
    assert index.kinds("catenae", containing=containing) == Counter(c[4] for _, c in matching)
    expected = [(number, cells) for number, cells in matching if kind in (None, cells[4])]
    page = index.rows("catenae", containing=containing, kind=kind, offset=offset, limit=limit)
    assert page.total == len(expected)
    assert [(row.id, row.cells) for row in page.rows] == expected[offset : offset + limit]


@pytest.mark.parametrize("query", ["", " ", "%", "'; DROP TABLE words; --", "\udc80", "a\0b"])
def test_a_query_is_only_text(index, query):
    assert index.concordance(query, 0).total == index.translations(query, 1).total == 0
    assert index.concordance("die", 0, translation=f"x{query}").total == 0
    assert index.unit_counts(query) == {}
    assert index.occurrences("die", 0)


def test_bad_questions_are_refused_and_a_page_past_the_end_is_empty(index):
    for ask in (
        lambda: index.rows("catena"),
        lambda: index.rows("catenae", offset=-1),
        lambda: index.row("catenae", 0),
        lambda: index.row_uses("catenae", 10**30),
        lambda: index.concordance("die", 2),
        lambda: index.pairs("length"),
        lambda: index.build("words"),
    ):
        with pytest.raises(InputError):
            ask()
    assert index.row_uses("catenae", 1, offset=10**30).rows == []
    assert index.pairs(offset=10**30).rows == index.rows("rules", offset=10**30).rows == []


@pytest.mark.parametrize(("order", "sign"), [("need", -1), ("teaching", -1), ("score", 1)])
def test_every_pair_is_ranked_once(index, aligned, order, sign):
    pages = [index.pairs(order, offset=offset, limit=100) for offset in (0, 100, 200)]
    rows = [row for page in pages for row in page.rows]
    assert sorted((row.pair, row.source) for row in rows) == [
        (pair.pair, pair.source.text) for pair in aligned
    ]
    values = sign * np.array([getattr(row, order) for row in rows])
    assert (np.diff(values) >= 0).all()
    assert values[0] < values[-1]


def test_a_run_without_pairs_has_empty_answers():
    index = RunIndex(somagent.align([], **QUIET))
    for part in PARTS:
        index.build(part)
    assert [index.rows(name, containing="a").total for name in LISTS] == [0] * len(LISTS)
    assert index.pairs().total == index.translations("a", 0).total == 0
    assert index.lemmas("a", 0) == index.unit_uses("a", (0, 0)).rows == []


def test_a_list_that_a_run_cannot_have_leaves_nothing_built(fast_folder, cache):
    index = RunIndex(fast_folder)
    with pytest.raises(InputError, match="has no catenae"):
        index.rows("shifts")
    assert not index.is_built("catenae")
    assert not list(cache.glob("*/*.part"))


def test_an_index_is_built_once_outside_the_run_and_goes_by_its_content(
    fast_folder, demo_folder, cache, tmp_path
):
    before, steps = sorted(fast_folder.rglob("*")), []

    def ask(folder):
        return RunIndex(folder, lambda *step: steps.append(step)).occurrences("Gitarre", 0)

    with ThreadPoolExecutor(3) as pool:
        assert len(set(pool.map(ask, [fast_folder] * 3))) == 1
    assert steps == [("indexing the text", 0, 1), ("indexing the text", 1, 1)]
    assert sorted(fast_folder.rglob("*")) == before
    copy = shutil.copytree(fast_folder, tmp_path / "copy")
    assert RunIndex(copy).is_built("text")
    shutil.copytree(demo_folder, shutil.rmtree(copy) or copy)
    assert not RunIndex(copy).is_built("text")
    assert len(list(cache.iterdir())) == 1  # The index of the run that was replaced is gone.
    if os.name == "posix":
        assert {folder.stat().st_mode & 0o777 for folder in cache.iterdir()} == {0o700}


def test_the_index_of_a_deleted_run_is_deleted_in_turn(fast_folder, demo_folder, cache, tmp_path):
    copy = shutil.copytree(fast_folder, tmp_path / "copy")
    RunIndex(copy).build("text")
    [of_copy] = cache.iterdir()
    RunIndex(demo_folder).is_built("text")
    assert of_copy.exists()
    shutil.rmtree(copy)
    RunIndex(demo_folder).is_built("text")
    assert not of_copy.exists()


@pytest.mark.parametrize(
    "harm",
    [Path.unlink, lambda file: os.truncate(file, 40_000), lambda file: shutil.rmtree(file.parent)],
)
def test_a_damaged_or_deleted_index_is_built_anew(fast_folder, cache, harm):
    index = RunIndex(fast_folder)
    answer = index.concordance("Gitarre", 0)
    harm(*cache.glob("*/text.sqlite"))
    assert index.concordance("Gitarre", 0) == answer


def test_a_cache_that_cannot_be_written_is_done_without(fast_folder, write, monkeypatch):
    monkeypatch.setenv("SOMAGENT_CACHE", str(write("file", "")))
    assert RunIndex(fast_folder).occurrences("Gitarre", 0)


def test_a_full_disk_is_named_and_leaves_no_half_index(fast_folder, cache, monkeypatch):
    monkeypatch.setattr(text, "_SCHEMA", text._SCHEMA + "PRAGMA max_page_count = 1;")
    with pytest.raises(RunError, match=r"disk is full.*SOMAGENT_CACHE"):
        RunIndex(fast_folder).pairs()
    assert [file.name for file in cache.glob("*/text.*")] in ([], ["text.lock"])
