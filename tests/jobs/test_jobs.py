import random
import re

import openpyxl
import pytest
from lxml import etree

import somagent
from somagent.corpus.reading import Reader


def test_filter_names_each_fault(pairs):
    source, target = pairs[0]
    bad = {
        "misaligned": (source, pairs[100][1]),
        "untranslated": (source, source),
        "truncated": (source, " ".join(target.split()[:4])),
        "empty": (source, ""),
    }
    judged = list(somagent.filter_pairs([*bad.values(), *pairs]))
    assert [pair.fault for pair in judged[:4]] == list(bad)
    assert sum(bool(pair.fault) for pair in judged[4:]) < 0.03 * len(pairs)


@pytest.mark.parametrize("names", ["b.tmx", "b.xlsx", "b.csv", "b.tsv.gz", "b.txt", "b.de b.es"])
def test_filter_writes_what_align_reads(command, pairs, tmp_path, write, names):
    lines = "".join(f"{s}\t{t}\n" for s, t in [(pairs[0][0], pairs[0][0]), *pairs[:60]])
    outs = [part for name in names.split() for part in ("--out", name)]
    command(
        "filter", write("a.tsv", lines), "--src-lang=de", "--tgt-lang=es", "--threshold=.2", *outs
    )
    assert list(Reader().pairs(*(tmp_path / name for name in names.split()))) == pairs[:60]


def test_filter_keeps_ids_regions_and_text(command, write, tmp_path, fast_folder):
    write("a.csv", "key,de_at,es-mx\nk1,=Peter liest.,=Peter lee.\n")
    for name in ("b.csv", "b.xlsx", "b.tmx"):
        command("filter", "a.csv", "--model", fast_folder, "--out", name)
        [(source, target)] = (reader := Reader()).pairs(tmp_path / name)
        assert (source.id, source, target) == ("k1", "=Peter liest.", "=Peter lee.")
        assert reader.languages == ("de-at", "es-mx")
    for mistake, cause in (
        (("--columns", 2, 9), "no column '9'"),
        (("--out", "c") * 2, "two parallel files"),
    ):
        assert cause in command("filter", "a.csv", *mistake, status=1).stderr


def test_a_filtered_memory_keeps_its_markup(command, write, tmp_path, fast_folder):
    unit = '<tu tuid="{}"><tuv lang="de"><seg>Peter <ph/>liest.</seg></tuv><tuv lang="es"><seg>{}</seg></tuv></tu>'
    units = unit.format(1, "Peter liest."), unit.format(2, "Peter lee.")
    write("a.tmx", f"<tmx><body>{''.join(units)}</body></tmx>")
    command("filter", "a.tmx", "--model", fast_folder, "--out", "b.tmx")
    assert (tmp_path / "b.tmx").read_text().endswith(f"<tmx><body>{units[1]}</body></tmx>")


def test_the_glossary_has_multiword_terms_senses_and_flags(demo):
    terms = {term.text.lower(): term for term in somagent.glossary(demo).terms}
    assert [own.text for own in terms["gitarre"].translations] == ["guitarra"]
    plays = next(term for text, term in terms.items() if text in ("spielt", "spielen"))
    assert plays.inconsistent
    assert {own.sense.split()[0] for own in plays.translations} == {"jugar", "tocar"}
    assert all(own.text in own.example[1] for term in terms.values() for own in term.translations)
    assert not {"der", "und", "im"} & terms.keys()


def test_a_glossary_flags_a_term_and_keeps_formulas_as_text(pairs, tmp_path):
    nouns = ["Hund ||| perro", "Katze ||| gato", "Buch ||| libro", "Park ||| parque"] * 2
    memory = [
        (f"=Peter und die blaue Lampe, {de}", f"=Peter y la {lamp} azul, {es}")
        for (de, es), lamp in zip(
            (n.split(" ||| ") for n in nouns), ["lámpara"] * 5 + ["bombilla"] * 3, strict=True
        )
    ]
    found = somagent.glossary(pairs + memory, src_lang="de", tgt_lang="es", society="fast")
    term = next(term for term in found.terms if term.text == "blaue Lampe")
    assert [own[:2] for own in term.translations] == [("lámpara azul", 5), ("bombilla azul", 3)]
    for suffix in ("tsv", "xlsx", "tbx"):
        found.write(tmp_path / f"terms.{suffix}")
    assert "\t'=Peter und" in (text := (tmp_path / "terms.tsv").read_text())
    assert "\t=" not in text
    cells = [cell for row in openpyxl.load_workbook(tmp_path / "terms.xlsx").active for cell in row]
    assert {cell.data_type for cell in cells if str(cell.value).startswith("=")} == {"s"}
    path = (
        "/martif/text/body/termEntry[.//term='blaue Lampe']/langSet[@xml:lang='es']/tig/term/text()"
    )
    assert etree.parse(tmp_path / "terms.tbx").xpath(path) == ["lámpara azul", "bombilla azul"]


def test_align_names_the_line_where_two_files_slip(command, pairs, write):
    shuffled = random.Random(0).sample(pairs, len(pairs))
    source, target = ([pair[side] + "\n" for pair in shuffled] for side in (0, 1))
    files = write("a", "".join(source[:-1])), write("b", "".join(target[:179] + target[180:]))
    named = re.search(r"slip apart at line (\d+):", command("align", *files).stderr)
    assert abs(int(named[1]) - 180) <= 2
    assert (
        "do not look parallel" in command("align", files[0], write("d", "".join(target[1:]))).stderr
    )
    assert "slip" not in command("align", files[0], write("c", "".join(target[:-1]))).stderr
