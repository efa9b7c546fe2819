import csv
import io

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from somagent.corpus import writing
from somagent.corpus.formats import table, xlsx
from somagent.corpus.reading import Reader
from somagent.errors import InputError

PAIRS = [("Es regnet heute.", "Hoy llueve mucho."), ("Wir bleiben hier.", "Nos quedamos aquí.")]
ROWS = "".join(f"{source},{target}\n" for source, target in PAIRS)


def read(path, **options):
    return list(Reader(**options).pairs(path))


@pytest.mark.parametrize(
    ("header", "languages"),
    [
        ("deu,spa", ("de", "es")),
        ("text_de,es_text", ("de", "es")),
        ("source_de,target_es", ("de", "es")),
        ("Ausgangstext,Zieltext", (None, None)),
        ("to,zu", ("to", "zu")),
    ],
)
def test_headers_above_sentences(write, header, languages):
    reader = Reader()
    assert list(reader.pairs(write("a.csv", f"{header}\n{ROWS}"))) == PAIRS
    assert (reader.languages, reader.notices()) == (languages, [])


@pytest.mark.parametrize("labels", [("Vorher", "Nachher"), ("Old text", "New text")])
def test_a_row_that_may_be_a_header_is_asked_about(write, labels):
    path = write("a.csv", ",".join(labels) + "\n" + ROWS)
    with pytest.raises(InputError, match="line 1: this may be a header.*--columns 1 2"):
        read(path)
    assert read(path, columns=labels) == PAIRS
    assert read(path, columns=["1", "2"]) == [labels, *PAIRS]


def test_a_first_row_that_is_taken_for_a_pair_is_mentioned(write):
    for path in (write("a.csv", "Wort,Sinn\nHund,dog\n"), write("a.tsv", "Wort\tSinn\na b c\td\n")):
        reader = Reader()
        assert next(reader.pairs(path)) == ("Wort", "Sinn")
        assert "line 1 (Wort, Sinn) is read as a pair" in reader.notices()[0]


def test_words_that_are_also_language_codes(write):
    assert read(write("a.tsv", "my\tmi\ncat\tgato\n")) == [("my", "mi"), ("cat", "gato")]
    assert read(write("b.tsv", "en\tes\ncat\tgato\n")) == [("cat", "gato")]
    with pytest.raises(InputError, match="--columns en zu if it is a header"):
        read(path := write("c.tsv", "en\tzu\ncat\tikati\n"))
    assert read(path, columns=["en", "zu"]) == [("cat", "ikati")]
    assert len(read(path, columns=["1", "2"])) == 2


def test_a_source_beside_two_languages_needs_a_choice(write):
    path = write("a.csv", "key,source,fr,it\nk,dog,chien,cane\n")
    with pytest.raises(InputError, match="--columns"):
        read(path)
    assert read(path, languages=(None, "it")) == [("dog", "cane")]
    assert read(path, languages=("fr", "it")) == [("chien", "cane")]


def test_row_numbers_are_not_norwegian(write):
    assert read(write("a.csv", "No,English,Cebuano\n1,dog,iro\n")) == [("dog", "iro")]
    assert read(write("b.csv", "no,en\nhund,dog\n"), columns=["no", "en"]) == [("hund", "dog")]
    with pytest.raises(InputError, match="--columns"):
        read(write("c.csv", "No,English,Other\n1,dog,iro\n"))


def test_no_sheet_is_dropped_in_silence(tmp_path):
    book = openpyxl.Workbook()
    for sheet, rows in ((book.active, [("de", "es"), PAIRS[0]]), (book.create_sheet("b"), PAIRS)):
        for row in rows:
            sheet.append(row)
    book.save(path := tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="several sheets: Sheet, b"):
        read(path)
    assert read(path, sheet="b") == PAIRS


@pytest.mark.parametrize("header", [b"de,es\n", b""])
@pytest.mark.parametrize("bad", [b"Ja, gut.,Bien.\n", b"Sch\xf6n.,Bien.\n"])
def test_a_bad_row_can_be_skipped(write, header, bad):
    path = write("a.csv", header + ROWS.encode() + bad + ROWS.encode())
    with pytest.raises(InputError, match=r"line [34]: (3 cells|not UTF-8)"):
        read(path)
    assert read(path, skip_bad=True) == [*PAIRS, ("", ""), *PAIRS]


@pytest.mark.parametrize(
    "row",
    [
        '{"id": "k", "translation": {"de": "%s", "spa": "%s"}}',
        '{"id": "k", "de": "%s", "es": "%s", "score": 1}',
        '{"id": "k", "source": "%s", "target": "%s"}',
    ],
)
def test_json_lines(write, row):
    lines = [row % PAIRS[0], "", "[1]", row % PAIRS[1]]
    path = write("rows", "\n".join(lines))
    with pytest.raises(InputError, match="line 3: not a JSON object"):
        read(path)
    pairs = read(path, skip_bad=True)
    assert pairs == [PAIRS[0], ("", ""), ("", ""), PAIRS[1]]
    assert pairs[0][0].id == "k"


def test_json_keys_that_say_nothing_are_asked_about(write):
    path = write("a.jsonl", '{"q": "Hund", "a": "perro"}\n')
    with pytest.raises(InputError, match=r"keys \(q, a\).*--columns"):
        read(path)
    assert read(path, columns=["q", "a"]) == [("Hund", "perro")]


@pytest.mark.parametrize(("name", "separator"), [("a.csv", ","), ("a.tsv", "\t")])
def test_tables_hold_no_formulas_and_read_back(write, tmp_path, name, separator):
    pairs = [("=SUM(A1)", "+1 más"), ("- Ja", "@casa"), ("'=schon", '"=1"'), ("' - a", "'b")]
    [content] = writing.contents(pairs, [tmp_path / name], ("de", "es"))
    path = write(name, b"".join(content))
    rows = csv.reader(io.StringIO(path.read_text("utf-8")), delimiter=separator)
    assert not [cell for row in rows for cell in row if cell.startswith(tuple("=+-@"))]
    assert read(path) == pairs


@given(st.text("'\"=+-@ a", max_size=6))
def test_plain_undoes_inert(text):
    assert table.plain(table.inert(text)) in (text, text.lstrip())


def test_a_cell_too_long_for_xlsx_is_refused():
    longest = "a" * xlsx.MAX_CELL
    [rows] = xlsx.read(io.BytesIO(xlsx.write(["de"], [[longest]], [10])), "a").values()
    assert list(rows)[1] == (2, [longest])
    with pytest.raises(InputError, match="Row 2 has a cell of over 32,767"):
        xlsx.write(["de"], [[longest + "a"]], [10])
