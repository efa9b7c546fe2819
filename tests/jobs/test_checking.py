from itertools import product

import openpyxl
import pytest
from builders import bars
from lxml import html

import somagent

NOUNS = {"page": "Seite", "folder": "Ordner", "image": "Grafik", "message": "Nachricht"}
NOUNS |= {"account": "Konto", "table": "Tabelle", "report": "Bericht", "order": "Bestellung"}
VERBS = {"Delete": "löschen", "Open": "öffnen", "Save": "speichern", "Send": "senden"}
VERBS |= {"Show": "anzeigen", "Print": "drucken", "Search": "suchen", "Choose": "wählen"}
ADJECTIVES = {"new": "Neue", "empty": "Leere", "last": "Letzte", "hidden": "Versteckte"}
ADJECTIVES |= {"large": "Große", "small": "Kleine", "shared": "Geteilte", "next": "Nächste"}
MEMORY = [
    (f"{verb} {adjective} {noun}", f"{ADJECTIVES[adjective]} {NOUNS[noun]} {VERBS[verb]}")
    for verb, adjective, noun in product(VERBS, ADJECTIVES, NOUNS)
]
TERMS = [("page", "Seite"), ("child page", "Unterseite"), ("form", "Formular"), ("house", "Haus")]
LANGUAGES = {"src_lang": "en", "tgt_lang": "de", "notify": print}


def remarks(corpus, **options):
    return [finding[1:6] for finding in somagent.check(corpus, **LANGUAGES | options).findings]


def test_a_consistent_memory_has_no_findings():
    assert remarks(MEMORY, terms=TERMS) == []


def test_the_memory_shows_terms_omissions_and_additions(write, tmp_path):
    new = [
        ("Open new folder", "Neue Mappe öffnen"),
        ("Delete hidden message", "Nachricht löschen"),
        ("Print table", "Versteckte Tabelle drucken"),
        ("Send last page", "Letzte Webseite senden"),
        ("Save next page", "Nächste Blatt speichern"),
    ]
    somagent.align(MEMORY, society="fast", out=tmp_path / "run")
    for memory in ({"text": write("memory.txt", bars(MEMORY))}, {"model": tmp_path / "run"}):
        assert remarks(new, terms=TERMS, **memory) == [
            ("1", "inconsistent", "folder", "Ordner", "Mappe"),
            ("2", "omitted", "hidden", "Versteckte", ""),
            ("3", "added", "", "", "Versteckte"),
            ("5", "term", "page", "Seite", "Blatt"),
        ]


@pytest.mark.parametrize("terms", [TERMS, [entry[::-1] for entry in TERMS]])
def test_terms_may_be_inflected_or_in_compounds_and_the_longest_counts(terms):
    corpus = [
        ("Two houses", "Zwei Häuser"),
        ("The title of the page", "Der Seitentitel"),
        ("Choose a format", "Einen Dateityp wählen"),
        ("Give --page here", "Hier --page angeben"),
        ("All child pages", "Alle Unterseiten"),
        ("Two child pages", "Zwei Kindseiten"),
        ("Two forms", "Zwei Bögen"),
        ("An open form", ""),
    ]
    found = remarks(corpus, terms=terms, ignore=["omitted", "added", "inconsistent"])
    assert [remark[:4] for remark in found] == [
        ("6", "term", "child pages", "Unterseite"),
        ("7", "term", "forms", "Formular"),
    ]


def test_a_folder_is_checked_with_files_ids_and_inline_tags(write, tmp_path):
    unit = '<trans-unit id="u7"><source>A <g id="1">page</g></source><target>Eine <mrk mtype="x-note">Seite</mrk></target></trans-unit>'
    write("a.xlf", f'<xliff version="1.2"><file source-language="en" target-language="de"><body>{unit}</body></file></xliff>')  # fmt: skip
    write("b.po", 'msgctxt "wait"\nmsgid "Wait 5 days"\nmsgstr "6 Tage warten"\n')
    assert [finding[:6] for finding in somagent.check(tmp_path, **LANGUAGES).findings] == [
        (str(tmp_path / "a.xlf"), "u7", "tag", "", "<g 1>", ""),
        (str(tmp_path / "b.po"), "wait", "number", "", "5", "6"),
    ]


def test_text_stays_text_in_every_format(tmp_path, write):
    source, target = "=1+2 <script>alert(1)</script>", "=1+3 <script>alert(1)</script>"
    review = somagent.check([(source, target)], terms=write("terms.tsv", "a\tb\n"), **LANGUAGES)
    for name in ("a.html", "a.xlsx"):
        review.write(tmp_path / name)
    page = html.parse(tmp_path / "a.html")
    assert page.xpath("//td[@class='source']/text()") == [source]
    assert not page.xpath("//script")
    cell = openpyxl.load_workbook(tmp_path / "a.xlsx").active["G2"]
    assert (cell.value, cell.data_type) == (source, "s")
    assert review.tsv().endswith(f"\t'{source}\t'{target}\n")
    with pytest.raises(somagent.SomagentError, match="terms.tsv"):
        review.write(tmp_path / "terms.tsv", force=True)


def test_the_status_tells_findings_from_errors(command, write):
    write("a.txt", "Wait 5 days ||| 6 Tage warten\n")
    assert "a.txt\t1\tnumber\t\t5\t6\t" in command("check", "a.txt", status=1).stdout
    assert "missing.txt" in command("check", "missing.txt", status=2).stderr


def test_a_corpus_without_translations_has_no_findings():
    assert remarks([]) == remarks([("A page", "")], terms=TERMS) == []
