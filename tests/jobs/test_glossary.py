import openpyxl
from lxml import etree

import somagent


def test_the_glossary_has_multiword_terms_senses_and_flags(demo):
    terms = {term.text.lower(): term for term in somagent.glossary(demo).terms}
    assert [each.text for each in terms["gitarre"].translations] == ["guitarra"]
    plays = next(term for text, term in terms.items() if text in ("spielt", "spielen"))
    assert plays.inconsistent
    assert {each.sense.split()[0] for each in plays.translations} == {"jugar", "tocar"}
    assert all(
        each.text in each.example[1] for term in terms.values() for each in term.translations
    )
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
    assert [each[:2] for each in term.translations] == [("lámpara azul", 5), ("bombilla azul", 3)]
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


WORDS = {"name": "Name", "title": "Titel", "titles": "Titeln", "Folder": "Ordner", "the": "den"}
WORDS |= {"delete": "löschen", "save": "speichern", "open": "öffnen"}


def test_a_catalogues_glossary_has_its_words_and_none_of_its_code(tmp_path):
    lines = [f"{word} ||| {translation}" for word, translation in WORDS.items() if word != "the"]
    for verb in ("delete", "save", "open"):
        lines += [
            f"{verb} {source} ||| {WORDS[verb]} {target}"
            for source, target in [
                *((f"the {noun}", f"den {WORDS[noun]}") for noun in ("name", "title", "titles")),
                ("the F_older", "den O_rd\u00adner"),
                ("<b>%(title)s</b>", "<b>%(title)s</b>"),
                ("--force user_id", "--force user_id"),
            ]
        ]
    files = [tmp_path / "a.txt", tmp_path / "b.txt"]
    for file in files:
        file.write_text("\n".join(lines), encoding="utf-8")
    found = somagent.glossary(files, src_lang="en", tgt_lang="de", society="fast", longest=1)
    assert {term.text: [each.text for each in term.translations] for term in found.terms} == {
        word: [WORDS[word]] for word in WORDS.keys() - {"the", "titles"}
    }
    assert {row[-1] for row in found.rows()} <= set(map(str, files))


def test_a_word_is_not_listed_with_the_translation_of_its_opposite(tmp_path):
    lines = ["valid\tválido\t0-0", "invalid\tno válido\t0-0 0-1", "not now\tno ahora\t0-0 1-1"]
    gold = tmp_path / "gold.tsv"
    gold.write_text("\n".join(lines), encoding="utf-8")
    pairs = [line.split("\t")[:2] for line in lines] * 2
    found = somagent.glossary(pairs, src_lang="en", tgt_lang="es", society="fast", corrections=gold)
    assert [row[:2] for row in found.rows()] == [("valid", "válido")]
