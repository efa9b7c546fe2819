"""A term list, in any of its usual files, makes links and gives its reasons."""

import openpyxl
import pytest

import somagent
from somagent.blackboard.topics import PARSE
from somagent.corpus import term_lists
from somagent.corpus.formats import tbx
from somagent.corpus.reading import Reader
from somagent.corpus.text import Bitext
from somagent.corpus.tokenise import tokenise
from somagent.corpus.trees import Parse
from somagent.errors import InputError
from somagent.methods.people.term_matching import TermList
from somagent.runs.why import why

# The words are unknown, unlike each other and out of order, so only a term list can link them.
PAIR = ("Zwirbel, Kranzhalter und Mopse fehlen.", "Faltan los gatuños, el aro de tul y la pirueta.")
TERMS = "Zwirbel\tpirueta\nMops\tgatuño\nKranzhalter\taro de tul\n"
LINKED = {("Zwirbel", "pirueta"), ("Mopse", "gatuños")} | {
    ("Kranzhalter", word) for word in ("aro", "de", "tul")
}
TBX_3 = """<tbx xmlns="urn:iso:std:iso:30042:ed-2" xml:lang="en"><text><body><conceptEntry id="1">
<langSec xml:lang="en"><termSec><term>house</term></termSec></langSec>
<langSec xml:lang="es-ES"><termSec><term>casa</term></termSec><termSec><term>ho<hi>gar</hi></term>
</termSec></langSec><langSec xml:lang="de"><termSec><term>Haus</term></termSec></langSec>
</conceptEntry><conceptEntry id="2"><langSec xml:lang="de"><termSec><term>allein</term></termSec>
</langSec></conceptEntry></body></text></tbx>"""


def align(pairs, **options):
    return somagent.align(pairs, workers=1, **options)


def test_terms_make_links_give_reasons_and_stay_in_the_model(pairs, write, tmp_path):
    corpus, file = [PAIR, *pairs], write("terms.tsv", TERMS)
    assert len(LINKED & set(align(corpus)[0].words)) < 2
    run = align(corpus, terms=file, out=tmp_path / "run")
    assert set(run[0].words) >= LINKED
    assert "the term list has Mops = gatuño, in another form" in why(run, 1, "Mopse-gatuños")
    assert any("terms" in link.agents for link in run[0].links if link.source == 0)
    file.unlink()
    assert align([PAIR], model=tmp_path / "run")[0].links == run[0].links


def test_a_model_adds_terms_when_it_learns(fast_folder, write):
    first, *rest = TERMS.splitlines(keepends=True)
    one = align([PAIR], model=fast_folder, learn=True, terms=write("one.tsv", first))
    more = align([PAIR], model=one, learn=True, terms=write("more.tsv", "".join(rest)))
    assert len(more.learned["terms"].source) == 3
    assert set(more[0].words) >= LINKED


def test_a_list_that_is_the_wrong_way_round_is_turned(write):
    turned = "".join("\t".join(line.split("\t")[::-1]) + "\n" for line in TERMS.splitlines())
    with pytest.warns(UserWarning, match="so it was turned round"):
        assert set(align([PAIR], terms=write("terms.tsv", turned))[0].words) >= LINKED


def test_the_user_hears_of_a_list_that_never_matches(write):
    with pytest.warns(UserWarning, match="No pair of the corpus has both terms"):
        align([PAIR], terms=write("terms.tsv", "cat\tchat\n"))


def test_columns_can_be_chosen_and_the_advice_names_the_right_option(write):
    file = write("terms.csv", "7,Zwirbel,noun,pirueta\n")
    with pytest.raises(InputError, match="--terms-columns SOURCE TARGET"):
        align([PAIR], terms=file)
    assert ("Zwirbel", "pirueta") in align([PAIR], terms=file, terms_columns=(2, 4))[0].words
    with pytest.raises(InputError, match="holds no term"):
        align([PAIR], terms=write("empty.tsv", ""))


def test_a_word_that_stands_twice_is_not_linked_to_both_translations(pairs, write):
    pair = ("Der Hund sieht den Hund.", "El perro ve al perro.")
    links = align([pair, *pairs], terms=write("terms.tsv", "Hund\tperro\n")).links()[0]
    assert [link for link in links if link[0] in (1, 4)] == [(1, 1), (4, 4)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("terms.tsv", "Haus (n.)\tcasa; hogar\n\n"),
        ("terms.csv", "Spanish;German;Note\ncasa;Haus;a\nhogar;Haus;b\n;allein;c\n"),
        ("terms.txt", "Haus casa\nHaus hogar\n"),
        ("terms.txt", "Haus ||| casa | hogar\n"),
        ("terms.tbx", TBX_3),
        (
            "terms.tbx",
            tbx.write(
                [
                    tbx.Entry(
                        tbx.Term("Haus", "x"), [tbx.Term("casa", ""), tbx.Term("hogar", "")], ""
                    )
                ],
                ("de", "es"),
                "",
            ),
        ),
        ("terms.xlsx", None),
    ],
    ids=lambda value: value if isinstance(value, str) and value.startswith("terms") else "",
)
def test_the_usual_files_give_the_same_entries(write, tmp_path, name, content):
    if content is None:
        book = openpyxl.Workbook()
        for row in (["de", "es"], ["Haus", "casa / hogar"]):
            book.active.append(row)
        book.save(tmp_path / name)
    else:
        write(name, content)
    entries = term_lists.read(tmp_path / name, Reader(languages=("de", "es")))
    assert entries == [("Haus", "casa"), ("Haus", "hogar")]


@pytest.mark.parametrize(
    ("term", "sentence", "tokenized", "found"),
    [
        ("Haus", "Die HÄUSER hier", False, ["HÄUSER"]),
        ("estación de tren", "Las Estaciones de tren", False, ["Estaciones de tren"]),
        ("estación de tren", "La estación de", False, []),
        ("книга", "две книги", False, ["книги"]),
        ("dog", "dogs, a dogfight", False, ["dogs"]),
        ("Haus", "Haushalt", False, []),
        ("in", "ins Inn", False, []),
        ("WHO", "The WHO, who else", False, ["WHO"]),
        ("WHO", "the who says", False, ["who"]),
        ("B12", "B120 or B12", False, ["B12"]),
        ("d'abord", "Tout d’abord", False, ["d’ abord"]),
        ("d'abord", "Tout d'abord", True, ["d'abord"]),
        ("图书馆", "我 在 图书 馆 看书", True, ["图书 馆"]),
        ("Haus", "Haus " * 500, False, []),
    ],
    ids=lambda value: str(value)[:12],
)
def test_terms_are_found_in_any_case_and_inflection(term, sentence, tokenized, found):
    text = Bitext(tokenise([sentence], tokenized=tokenized), tokenise(["x"]))
    (matches,) = TermList.of([(term, "x")]).matches(text, Parse(None, None))
    assert [text.source.phrase(0, match.source.positions) for match in matches] == found


def test_a_parse_finds_irregular_forms(demo):
    view = next(demo.views())
    terms = TermList.of([("sein", "ser")])
    with_lemmas = sum(map(len, terms.matches(view.text, view[PARSE])))
    assert with_lemmas > 5 + sum(map(len, terms.matches(view.text, Parse(None, None))))
