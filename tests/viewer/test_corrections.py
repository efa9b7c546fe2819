"""Corrections are saved safely, in the forms that the other commands read."""

import os
import random

import pytest

import somagent
from somagent.corpus.formats import gold, table
from somagent.errors import SomagentError
from somagent.viewer.catalogue import Catalogue
from somagent.viewer.query import Query

PAIRS = [
    ("Hallo, Welt!", "¡Hola, mundo!"),
    ('=1+1 ||| "gut"', '- ||| "bien"'),
    ("我们读书。", "We read books."),
    ("Die Bank neben der Bank.", "El banco junto al banco."),
    ("allein", ""),
]
HEADER = "source\ttarget\tlinks\n"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return somagent.align(PAIRS, society="fast", out=tmp_path_factory.mktemp("small") / "run")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "fixes.tsv"


def editor(run, path):
    """Return a function that makes a change, as a newly started viewer would."""
    corrections = Catalogue(run, corrections=path).corrections
    return lambda action, q="", **values: corrections.change(Query(action=action, q=q, **values))


def links_of(pair):
    return {(link.source, link.target) for link in pair.links}


def test_align_and_evaluate_read_the_links_and_the_run_stays(run, path):
    before = {file: file.read_bytes() for file in run.folder.rglob("*") if file.is_file()}
    change = editor(run, path)
    for number in range(1, 5):
        change("accept", number)
    assert somagent.evaluate(path, run).scores.aer.value == 0
    for number in range(1, 5):
        change("link", number, i=0, j=2)
    assert somagent.evaluate(path, run).scores.aer.value > 0
    corrected = somagent.align(PAIRS, society="fast", corrections=path)
    for old, new in zip(run[:4], corrected[:4], strict=True):
        assert links_of(new) == links_of(old) ^ {(0, 2)}
    # Training aligns the gold's own tokens, which are the run's fine ones.
    assert [pair.text[0].split() for pair in gold.read(path)] == [
        [token.text for token in pair.source.tokens] for pair in run[:4]
    ]
    assert "\n=" not in path.read_text() and "\t-" not in path.read_text()
    assert before == {file: file.read_bytes() for file in run.folder.rglob("*") if file.is_file()}


def test_senses_learn_reads_the_senses_even_of_a_word_used_twice(run, path, tmp_path):
    change = editor(run, path)
    change("sense", 4, token=1, sense="money")
    change("sense", 4, token=4, sense="=seat")
    change("sense", 4, token=1, side="target", sense="Geld")
    columns = ("word", "sentence", "sense")
    examples = table.read(tmp_path / "fixes.senses.tsv", columns)
    assert examples == [("bank", PAIRS[3][0], "money"), ("bank", "neben der Bank.", "=seat")]
    assert table.read(tmp_path / "fixes.target-senses.tsv", columns) == [
        ("banco", PAIRS[3][1], "Geld")
    ]
    (society := tmp_path / "s.yaml").write_text("extends: fast\nagents:\n  semantic: {}")
    tagger = somagent.learn_senses(examples, "de", society=society)
    assert [tag.sense for tag in tagger.tag(row[:2] for row in examples)] == ["money", "=seat"]


def test_undo_takes_back_any_series_of_changes(run, path, tmp_path):
    def contents():
        files = (path, tmp_path / "fixes.senses.tsv")
        return [
            sorted(file.read_text().splitlines()[1:]) if file.exists() else [] for file in files
        ]

    change, draw, history = editor(run, path), random.Random(0), [contents()]
    for _ in range(40):
        action = draw.choice(["link", "possible", "accept", "forget", "sense"])
        i, j = draw.randrange(2), draw.randrange(2)
        change(action, draw.randint(1, 3), i=i, j=j, token=i, sense=draw.choice(["a", "b", ""]))
        if contents() != history[-1]:
            history.append(contents())
    assert len(history) > 20
    for earlier in reversed(history[:-1]):
        change("undo")
        assert contents() == earlier
    with pytest.raises(SomagentError, match="no change to undo"):
        change("undo")


def test_a_file_keeps_other_rows_and_columns_and_what_others_write_meanwhile(run, path):
    foreign = "other\totro\t0-0\tchecked\n"
    path.write_text(
        f"\ufeff{HEADER}{foreign}hallo, Welt!\t¡Hola, mundo!\t1-1\ta note\n", newline="\r\n"
    )
    first, second = editor(run, path), editor(run, path)
    first("link", 1, i=0, j=1)
    second("accept", 3)
    first("accept", 4)
    lines = path.read_text().splitlines(keepends=True)
    assert lines[:2] == [HEADER, foreign] and len(lines) == 5
    assert lines[2] == "Hallo , Welt !\t¡ Hola , mundo !\t0-1 2-3 2p4 3p3 3p4\ta note\n"


def test_a_file_that_a_spreadsheet_has_quoted_stays_quoted(run, path):
    header = '"source"\t"target"\t"links"\t"note"\n'
    path.write_text(f'{header}"Hallo , Welt !"\t"¡ Hola , mundo !"\t"0-1"\t"two\nlines"\n')
    change = editor(run, path)
    change("accept", 2)
    change("link", 1, i=2, j=3)
    first, second = gold.read(path)
    assert first.sure == {(0, 1), (2, 3)} and '"two\nlines"' in path.read_text()
    assert second.text[0].split() == [token.text for token in run[1].source.tokens]
    change("forget", 1)
    assert gold.read(path) == [second] and path.read_text().splitlines()[1].endswith('"')


def test_a_correction_of_a_token_with_a_space_is_found_again(path):
    pairs = [('Siehe <a href="x">Hilfe</a>', 'See <a href="x">help</a>')]
    run = somagent.align(pairs, society="fast")
    editor(run, path)("link", 1, i=0, j=2)
    assert "<a_href" in path.read_text()
    corrected = somagent.align(pairs, society="fast", corrections=path)
    assert links_of(corrected[0]) == links_of(run[0]) ^ {(0, 2)}


def test_a_failed_write_leaves_the_file_and_the_undo_as_they_were(run, path, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    change = editor(run, path)
    change("accept", 1)
    before = path.read_bytes()
    with monkeypatch.context() as patched:
        patched.setattr(os, "fsync", full_disk)
        for action in ("accept", "undo"):
            with pytest.raises(SomagentError, match="No space left"):
                change(action, 3)
    assert path.read_bytes() == before and list(path.parent.iterdir()) == [path]
    assert change("undo") == {"pair": 1}


def test_a_file_that_is_something_else_or_lies_in_the_run_is_refused_at_the_start(run, write):
    for path, cause in {
        write("corpus.tsv", "a\tb\n"): "does not begin with the header",
        write("bad.tsv", f"{HEADER}a\tb\t5-5\n"): "line 2",
        write("x.senses.tsv", "notes").with_name("x.tsv"): "does not begin with the header word",
        run.folder / "new.tsv": "which is an input",
        run.folder.parent: "is a folder",
    }.items():
        with pytest.raises(SomagentError, match=cause):
            editor(run, path)


def test_a_change_outside_the_pair_is_refused(run, path):
    change = editor(run, path)
    for action, number, cause in [
        ("link", 1, "no cell"),
        ("sense", 1, "no token"),
        ("accept", 5, "empty side"),
        ("erase", 1, "one of"),
    ]:
        with pytest.raises(SomagentError, match=cause):
            change(action, number, i=0, j=99, token=99)
    assert not path.exists()
