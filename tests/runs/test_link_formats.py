import pytest

import somagent
from somagent.corpus.formats import conllu, gold
from somagent.errors import InputError


def text(*arguments, **options):
    return "".join(somagent.format_links(*arguments, **options))


@pytest.mark.parametrize("format", ["naacl", "giza"])
def test_links_survive_a_round_trip(fast_folder, write, format):
    path = write("links", text(fast_folder, format))
    assert text(path) == (fast_folder / "links.txt").read_text()
    assert somagent.evaluate(path, fast_folder / "links.txt").scores.aer.value == 0
    assert somagent.evaluate(fast_folder / "links.txt", path).scores.aer.value == 0


def test_naacl_counts_from_one_and_skips_null(write):
    path = write("a.wa", "0001 1 2 S\n0001 2 0\n\n0003 2 1 P 0.5\n")
    assert text(path) == "0-1\n\n1p0\n"
    assert text(path, "naacl") == "1 1 2 S\n3 2 1 P\n"
    with pytest.raises(InputError, match="line 2: expected `sentence source target"):
        gold.read(write("b.wa", "1 1 1\n0 1 1\n"))


def test_a3_has_the_target_first(write):
    path = write("a.tsv", "NULL ({\tel NULL })\t0-1 1-2\n")
    lines = text(path, "giza").splitlines()
    assert lines[1:] == ["el NULL })", "NULL ({ 1 }) NULL ({ 2 }) ({ ({ 3 }) "]
    assert gold.read(write("a3", "\r\n".join(lines))) == gold.read(path)
    with pytest.raises(InputError, match="line 3: a position outside"):
        gold.read(write("bad", "\n".join(lines).replace("({ 3", "({ 4")))


def test_gold_as_a_spreadsheet_saves_it(write):
    saved = 'Our gold\nSource\tTarget\tLinks\tNote\n"a "" b"\t"c"\t"0-0"\t"checked"\n'
    assert gold.read(write("a.tsv", saved)) == gold.read(write("b.tsv", 'a " b\tc\t0-0\n'))


def test_conllu_keeps_the_trees_and_has_links_and_senses(demo, command, demo_folder, write):
    for side in ("source", "target"):
        written = command("links", demo_folder, "--format", "conllu", "--side", side).stdout
        sentences = list(conllu.read(write("a.conllu", written)))
        for sentence, pair in zip(sentences, demo, strict=True):
            tokens = getattr(pair, side).tokens
            assert sentence.spans == [(token.start, token.end) for token in tokens]
            assert [word.head for word in sentence.words] == [token.head for token in tokens]
    rows = [line.split("\t") for line in text(demo, "conllu").split("\n\n")[1].splitlines()[2:]]
    assert rows[2][1] == "spielen"
    assert rows[2][9].startswith("Align=3|AlignConf=")
    assert rows[2][9].endswith("|Sense=jugar")


def validator_errors(path):
    """What the validator of Universal Dependencies finds at levels 1 and 2."""
    udtools = pytest.importorskip("udtools")
    state = udtools.Validator(lang="ud", level=2, output=None).validate_files([str(path)])
    return [str(incident) for incident in state.error_tracker if incident.is_error()]


@pytest.mark.parametrize("side", ["source", "target"])
def test_conllu_with_trees_is_valid(demo, write, side):
    assert validator_errors(write("a.conllu", text(demo, "conllu", side=side))) == []


def test_conllu_without_trees_is_valid_and_keeps_empty_segments(write):
    rows = "id,de,es\na/b/c,Ma\u0308nner  (hier),Hombres\na/b/c,,Nada\nx y,Ja.,Sí.\n"
    run = somagent.align_files(write("a.csv", rows), society="fast")
    path = write("a.conllu", text(run, "conllu"))
    assert validator_errors(path) == []
    sentences = list(conllu.read(path))
    assert [(sentence.id, sentence.text) for sentence in sentences] == [
        ("a-b-c", "Männer (hier)"),
        ("a-b-c-2", ""),
        ("x_y", "Ja."),
    ]
    assert conllu.to_columns(sentences)[1] is None


def test_conllu_puts_features_and_relations_in_the_form_of_ud(write):
    word = "1\tdos\tdos\tNUM\t_\t{}\t0\troot\t_\t_\n2\tmil\tmil\tNUM\t_\t_\t1\t{}\t_\t_\n"
    given = write("in.conllu", word.format("NumType=Card|Number=Sing,Plur|odd", "strange"))
    written = text(somagent.align_files(given, given), "conllu")
    assert "\tNumber=Plur,Sing|NumType=Card\t" in written
    assert validator_errors(write("out.conllu", written)) == []
