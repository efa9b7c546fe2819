import pandas
import polib
import pytest

import somagent
from somagent.corpus import python_pairs
from somagent.corpus.reading import Reader
from somagent.errors import InputError


def catalogue(path, language, *entries):
    path.parent.mkdir(parents=True, exist_ok=True)
    file = polib.POFile()
    file.metadata = {"Language": language, "Content-Type": "text/plain; charset=UTF-8"}
    file.extend(polib.POEntry(**entry) for entry in entries)
    (file.save_as_mofile if path.suffix == ".mo" else file.save)(str(path))
    return path


def written(path, text):
    path.write_text(text, encoding="utf-8")
    return path


def rows(*paths, **options):
    return [(s.file.rpartition("/")[2], s.id, s, t) for s, t in Reader(**options).pairs(*paths)]


def test_a_compiled_catalogue_reads_like_its_source(tmp_path):
    entries = (
        {"msgid": "%d file", "msgid_plural": "%d files", "msgstr_plural": {0: "eine", 1: "viele"}},
        {"msgid": "Open", "msgctxt": "menu", "msgstr": "Öffnen"},
    )
    source, compiled = (catalogue(tmp_path / name, "de", *entries) for name in ("a.po", "a.mo"))
    assert rows(compiled) == rows(source)
    assert rows(compiled)[1:] == [
        ("", "1/plural", "%d files", "viele"),
        ("", "menu", "Open", "Öffnen"),
    ]
    compiled.write_bytes(compiled.read_bytes()[:30])
    with pytest.raises(InputError, match=r"a\.mo is not a valid MO"):
        rows(compiled)


def test_two_files_are_sides_unless_both_hold_pairs(tmp_path):
    bars = written(tmp_path / "a.txt", "one ||| eins\ntwo ||| zwei\n")
    tabs = written(tmp_path / "b.tsv", "the cat\tdie Katze\n")
    plain = written(tmp_path / "c.txt", "1\tuno\n2\tdos\n")
    assert (
        rows(bars, tabs, bars)
        == rows(bars, tabs)
        == [
            ("a.txt", "1", "one", "eins"),
            ("a.txt", "2", "two", "zwei"),
            ("b.tsv", "1", "the cat", "die Katze"),
        ]
    )
    assert list(Reader().pairs(plain, plain)) == [("1\tuno",) * 2, ("2\tdos",) * 2]
    with pytest.raises(InputError, match=r"c\.txt seems to hold one"):
        rows(catalogue(tmp_path / "d.po", "de"), plain)


def test_a_bad_line_is_named_in_its_own_file(tmp_path):
    good = written(tmp_path / "good.txt", "one ||| eins\n")
    bad = written(tmp_path / "bad.txt", "two ||| zwei\nthree\nfour ||| vier\n")
    with pytest.raises(InputError, match=r"bad\.txt, line 2"):
        rows(good, bad)
    reader = Reader(skip_bad=True)
    assert [source for source, _ in reader.pairs(good, bad)] == ["one", "two", "", "four"]
    assert reader.skipped == [3]


@pytest.mark.parametrize("layout", ["{}/LC_MESSAGES/app", "po/{}"])
def test_a_folder_gives_one_language_and_each_catalogue_once(tmp_path, layout):
    for language, word in (("de", "Datei"), ("fr", "fichier")):
        for suffix in (".po", ".mo"):
            path = tmp_path / (layout.format(language) + suffix)
            catalogue(path, language, {"msgid": "file", "msgstr": word})
    written(tmp_path / "README.txt", "Hello, and welcome.\n")
    (tmp_path / "logo.png").write_bytes(b"\x89PNG\0\xff")
    assert [row[2:] for row in rows(tmp_path, languages=(None, "fr"))] == [("file", "fichier")]
    with pytest.raises(InputError, match="Choose one with --tgt-lang"):
        rows(tmp_path)
    with pytest.raises(InputError, match=r"no bilingual file|No file"):
        rows(tmp_path, languages=(None, "es"))


@pytest.mark.parametrize(
    "given",
    [
        [(["New York", "now"], ["jetzt"]), (["alone"], [])],
        [("New_York now", "jetzt"), ("alone", float("nan"))],
        [{"translation": {"en": "New_York now", "de": "jetzt"}}, {"translation": {"en": "alone"}}],
        pandas.DataFrame({"n": [1, 2], "en": ["New_York now", "alone"], "de": ["jetzt", None]}),
        pandas.DataFrame([["New_York now", "jetzt"], ["alone", None]], dtype="string"),
    ],
)
def test_python_gives_pairs_in_many_shapes(given):
    assert list(python_pairs.read(given, Reader())) == [("New_York now", "jetzt"), ("alone", "")]


@pytest.fixture(scope="module")
def memory(tmp_path_factory):
    colours = {"red": "kizil", "green": "yesil", "blue": "mavi", "black": "kara"}
    things = {"house": "ev", "door": "kapi", "book": "kitap", "tree": "agac"}
    lines = [f"{a} {b} ||| {y} {x}\n" for a, x in colours.items() for b, y in things.items()]
    lines += [f"{word} ||| {other}\n" for word, other in (colours | things).items()]
    return written(tmp_path_factory.mktemp("memory") / "memory.txt", "".join(lines * 3))


def test_more_text_teaches_and_gets_no_results(memory, tmp_path):
    pairs = [("red house", "ev kizil")]
    assert somagent.align(pairs, society="fast").links() != [[(0, 1), (1, 0)]]
    somagent.align(pairs, society="fast", text=memory, out=tmp_path / "run")
    assert somagent.load(tmp_path / "run").links() == [[(0, 1), (1, 0)]]


def test_the_table_of_links_names_file_and_id(memory, tmp_path):
    menu = catalogue(tmp_path / "m.po", "", {"msgid": "a &door", "msgctxt": "k", "msgstr": "kapi"})
    somagent.align_files([memory, menu], society="fast", out=tmp_path / "run")
    table = somagent.link_table(tmp_path / "run")
    (row,) = table[(table.id == "k") & (table.source == "door")].itertuples(index=False)
    assert row[:-1] == (73, str(menu), "k", "door", 1, 3, 7, "kapi", 0, 0, 4)
    assert somagent.load(tmp_path / "run")[-1].file == str(menu)
    *_, last_line = somagent.format_links(tmp_path / "run", "tsv")
    assert last_line.split("\t")[:3] == ["73", str(menu), "k"]
    assert len(table) == somagent.load(tmp_path / "run").summary.links


def test_subwords_get_the_links_of_their_words(memory):
    pairs = [("▁re d ▁house", "ev ki@@ z@@ il")]
    (links,) = somagent.align(pairs, society="fast", text=memory).links()
    assert links == [(0, 1), (0, 2), (0, 3), (1, 1), (1, 2), (1, 3), (2, 0)]


def test_code_is_linked_to_its_twin_and_to_nothing_else(memory):
    pairs = [("%s red %s <br> <a id=1>", "<a id=2> %2$s kizil %1$s ev")]
    run = somagent.align(pairs, society="fast", text=memory)
    assert set(run[0].words) - {("red", "kizil"), ("red", "ev")} == {
        ("%s", "%1$s"),
        ("%s", "%2$s"),
        ("<a id=1>", "<a id=2>"),
    }
    assert {(0, 4), (2, 2), (4, 0), (5, 1)} <= set(run.links()[0])


def test_a_correction_overrules_twins(tmp_path):
    gold = written(tmp_path / "gold.tsv", "%s in %s\t%s mit %s\t0-2 1-1 2-0\n")
    run = somagent.align([("%s in %s", "%s mit %s")], society="fast", corrections=gold)
    assert run.links() == [[(0, 2), (1, 1), (2, 0)]]
