import gzip
import io

import openpyxl
import pytest

import somagent
from somagent.corpus.reading import Reader
from somagent.corpus.segments import Tag
from somagent.errors import InputError

TMX = """<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE tmx SYSTEM "tmx14.dtd">
<tmx version="1.4"><header srclang="DE-de"/><body>
<tu tuid="a"><tuv xml:lang="es_ES"><seg>El perro grande</seg></tuv>
<tuv xml:lang="de-DE"><seg>Der <bpt i="1">&lt;b></bpt>große<ept i="1">&lt;/b></ept> Hund</seg></tuv></tu>
<tu tuid="b"><tuv lang="de-de"><seg>Nur deutsch</seg></tuv></tu>
</body></tmx>"""
XLIFF_1 = """<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">
<file source-language="de-DE" target-language="ES"><body><group>
<trans-unit id="a"><source>Der <g id="1">große</g> Hund</source><target>El perro grande</target>
<alt-trans><source>x</source><target>y</target></alt-trans></trans-unit>
<trans-unit id="b"><source>Nur <!-- c -->deutsch</source></trans-unit></group></body></file></xliff>"""
XLIFF_2 = """<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="de" trgLang="es-MX"><file>
<unit id="a"><segment><source>Der <sc id="1"/>große<ec startRef="1"/> Hund</source>
<target>El perro grande</target></segment><ignorable><source> </source></ignorable></unit>
<unit id="b"><segment><source>Nur deutsch</source></segment></unit></file></xliff>"""
PO = r"""msgid ""
msgstr "Content-Type: text/plain; charset=CP1251\nLanguage: es_ES\nX-Source-Language: de\n"

msgctxt "a"
msgid "Der große "
"Hund"
msgstr "El perro grande"

#, fuzzy
msgctxt "b"
msgid "Nur deutsch"
msgstr "Falso"

#~ msgid "alt"
#~ msgstr "viejo"
"""
CSV = "ID,de,es,note\na,Der große Hund,El perro grande,x\nb,Nur deutsch,,\n"
CLEAN = [("a", "Der große Hund", "El perro grande"), ("b", "Nur deutsch", "")]


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(content := io.BytesIO())
    return content.getvalue()


def read(path, **options):
    reader = Reader(**options)
    return [(source.id, source, target) for source, target in reader.pairs(path)], reader.languages


ROWS = [["Export"], [], ["Key", "German", "Español"], *CLEAN]
FILES = {
    "a.tmx": TMX,
    "wide.tmx": TMX.replace("UTF-8", "UTF-16").encode("utf-16"),
    "old.tmx": TMX.replace("UTF-8", "ISO-8859-1").encode("latin-1"),
    "A.TMX.gz": gzip.compress(TMX.encode()),
    "nameless": TMX,
    "a.xlf": XLIFF_1,
    "b.xliff": XLIFF_2,
    "a.po": PO,
    "crlf.po": "\ufeff" + PO.replace("\n", "\r\n"),
    "a.csv": CSV,
    "b.csv": 'sep=;\n"Our" memory;;\n\n' + CSV.replace(",", ";").replace("\nb", "\n;;;\nb"),
    "c.csv": CSV.replace("de,es", "Source (de-DE),Target (Spanish)").replace(",x", ',"x,\ny"'),
    "a.tsv": CSV.replace(",", "\t").replace("\tx", '\t"x\ny"').replace("de\tes", "DE\tes_es"),
    "a.xlsx": workbook(notes=[["Read me"]], text=ROWS),
}


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_units_and_languages(write, name):
    units, languages = read(write(name, FILES[name]))
    assert units == CLEAN
    assert [code[:2] for code in languages] == ["de", "es"]


@pytest.mark.parametrize("name", ["a.tmx", "a.xlf", "a.po", "a.csv"])
def test_naming_the_languages_turns_a_file_round(write, name):
    units, _ = read(write(name, FILES[name]), languages=("ES", "de"))
    assert units == [(id, target, source) for id, source, target in CLEAN]
    with pytest.raises(InputError, match=r"has de.*, es.*, but no 'fr'"):
        read(write(name, FILES[name]), languages=("de", "fr"))


@pytest.mark.parametrize("name", ["a.tmx", "a.xlf", "b.xliff"])
def test_a_run_keeps_ids_markup_and_the_line_of_an_untranslated_unit(write, tmp_path, name):
    somagent.align_files(write(name, FILES[name]), society="fast", out=tmp_path / "run")
    first, second = run = somagent.load(tmp_path / "run")
    assert run.summary.languages == ("de", "es")
    assert [tag[:2] for tag in first.source.markup] == [(4, 9)]
    assert (second.id, second.links, run.links()[1]) == ("b", (), [])


def test_several_languages_need_a_choice_even_late_in_the_file(write):
    third = '<tu><tuv lang="de-DE"><seg>x</seg></tuv><tuv lang="{}"><seg>y</seg></tuv></tu>'
    filler = third.format("es-ES") * 1500
    for padding in ("", filler):
        path = write("a.tmx", TMX.replace("</body>", padding + third.format("es-MX") + "</body>"))
        with pytest.raises(InputError, match=r"languages: de-de, es-es, es-mx. Choose two with"):
            read(path)
        assert read(path, languages=("de", "es"))[0][-1][2] == "y"
    path = write("a.tmx", TMX.replace("</body>", third.format("es-MX") + "</body>"))
    assert [unit[2] for unit in read(path, languages=(None, "es-MX"))[0]] == ["", "", "y"]


def test_segments_of_xliff_1_2_are_pairs(write):
    marks = '<mrk mtype="seg" mid="7">{}</mrk> <mrk mtype="seg" mid="8">{}</mrk>'
    unit = (
        f'<trans-unit id="u"><source>A. B.</source><seg-source>{marks.format("A.", "<x/>B.")}'
        f"</seg-source><target>{marks.format('Uno.', '')}</target></trans-unit></group>"
    )
    units, _ = read(write("a.sdlxliff", XLIFF_1.replace("</group>", unit)))
    assert units[2:] == [("u/7", "A.", "Uno."), ("u/8", "B.", "")]
    assert units[3][1].tags == (Tag(0, 0, "x", "alone"),)


def test_a_line_break_divides_fine_tokens_only(write):
    run = somagent.align_files(
        write("a.tmx", TMX.replace("Nur deutsch", "a<ph/>b<ph/>c d")), society="fast"
    )
    assert [(t.text, t.start, t.index) for t in run[1].source.tokens] == [
        ("a", 0, 0),
        ("b", 1, 0),
        ("c", 2, 0),
        ("d", 4, 1),
    ]


def test_a_plural_is_a_pair_of_its_own(write):
    entry = 'msgid "file"\nmsgid_plural "files"\nmsgstr[0] "Datei"\nmsgstr[1] "Datei\u2028en"\n'
    assert read(write("a.po", entry))[0] == [
        ("1", "file", "Datei"),
        ("1/plural", "files", "Datei\u2028en"),
    ]


def test_columns_and_sheets_by_name_or_number(write):
    path = write("a.csv", CSV.replace("de,es", "Vorher,Nachher"))
    with pytest.raises(InputError, match=r"\(id, vorher, nachher, note\).*--columns"):
        read(path)
    assert read(path, columns=["VORHER", "nachher"])[0] == CLEAN
    assert read(write("b.csv", 'x,"a, b",c\n'), columns=["3", "2"])[0] == [("1", "c", "a, b")]
    with pytest.raises(InputError, match="no column 'Forher'. Did you mean 'vorher'"):
        read(path, columns=["Forher", "Nachher"])
    book = write("a.xlsx", workbook(one=ROWS[:4], two=ROWS))
    with pytest.raises(InputError, match="several sheets: one, two. Choose one with --sheet"):
        read(book)
    assert read(book, sheet="Two")[0] == CLEAN


@pytest.mark.parametrize("first", ["English\tInglés", "no\tno", "man\tmen", '"Ja\t"Sí'])
def test_a_first_pair_is_not_taken_for_a_header(write, first):
    pairs = list(Reader().pairs(write("a.tsv", f"{first}\nde\ten\n")))
    assert pairs == [tuple(first.split("\t")), ("de", "en")]


@pytest.mark.parametrize("name", ["a.tmx", "a.xlf", "a.po", "a.csv"])
def test_another_encoding_is_never_garbled(write, name):
    path = write(name, FILES[name].encode("cp1252"))
    with pytest.raises(InputError, match=rf"{name}, line \d.*--encoding"):
        read(path)
    assert read(path, encoding="cp1252")[0] == CLEAN


def test_xml_reads_nothing_outside_itself(write):
    secret, dtd = write("secret", "hidden"), write("entities.dtd", '<!ENTITY e "hidden">')
    for doctype in (f'[<!ENTITY e SYSTEM "{secret.as_uri()}">]', f'SYSTEM "{dtd.as_uri()}"'):
        content = TMX.replace('SYSTEM "tmx14.dtd"', doctype).replace("Nur", "&e;")
        with pytest.raises(InputError, match=r"line 6: Entity 'e' not defined.*never read"):
            read(write("a.tmx", content))


LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(11))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.tmx", TMX[:-40], "line 6: not well-formed"),
        ("a.tmx", "<html/>", "holds no translation units"),
        ("a.tmx", TMX.replace("Nur", "<hi>" * 200 + "</hi>" * 200), "line 6: tags nested over 100"),
        ("a.tmx", TMX.replace("Nur", "<hi>" * 9000), "nested more than 2,048 deep"),
        ("a.tmx", TMX.replace("Nur", "<ph/>" * 3000), "over 2,000 inline tags"),
        ("a.tmx", TMX.replace("Nur", "x" * 2_000_000), "unit 2: over the limit of 1,000,000"),
        (
            "a.tmx",
            TMX.replace('SYSTEM "tmx14.dtd"', f'[<!ENTITY e0 "ha">{LAUGHS}]').replace(
                "Nur", "&e11;"
            ),
            "entity amplification",
        ),
        ("a.po", PO.replace('"Hund"', "Hund"), "line 6: not valid PO"),
        ("a.csv", CSV + "c,zu, viele,Kommas,hier\n", "line 4: 5 cells.*quotes"),
        ("a.csv", CSV + 'c,"offen,x\n', "line 4: .*quotes"),
        ("a.csv", "id,es\nk1,El perro\n", "line 1: it has one language, beside ids"),
        ("a.xlsx", FILES["a.xlsx"][:500], "not an xlsx workbook"),
        ("a.xls", b"\xd0\xcf\x11\xe0 old", "Save it as xlsx"),
    ],
    ids=range(13),
)
def test_refusals_name_the_place_and_cause(write, name, content, cause):
    with pytest.raises(InputError, match=cause):
        somagent.align_files(write(name, content), society="fast")


def test_real_cat_files(data):
    counts = {}
    for path in (data / "cat").iterdir():
        languages = ("en-GB", "sr") if "fr_sr" in path.name else (None, None)
        units, _ = read(path, languages=languages)
        assert all(id for id, _, _ in units)
        counts[path.name] = len(units), sum(bool(target.strip()) for _, _, target in units)
    assert counts["omegat_ImportTest2A.tmx"] == (7, 7)
    assert counts["omegat_ex.9.5.xlf"] == (8, 1)
    assert counts["omegat_en-US_en-GB_fr_sr.tmx"] == (1, 1)
