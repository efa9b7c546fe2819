import random
from contextlib import chdir

import pytest
from builders import bars
from typer.testing import CliRunner

import somagent
from somagent.cli.main import app
from somagent.corpus.reading import Reader
from somagent.errors import ConfigError
from somagent.methods.contextual import sentence_similarity

MARKUP = '<p class="a"><b>{}</b></p>'


@pytest.fixture
def run_filter(tmp_path):
    def run_filter(*arguments):
        with chdir(tmp_path):
            arguments = ["filter", "--most-asked=0", *map(str, arguments)]
            return CliRunner().invoke(app, arguments, catch_exceptions=False)

    return run_filter


def slipped(pairs):
    targets = [target for _, target in pairs[1:] + pairs[:1]]
    return [(source, target) for (source, _), target in zip(pairs, targets, strict=True)]


def test_each_fault_is_named(pairs):
    source, target = max(pairs[:100], key=lambda pair: len(pair[0]))
    unrelated = pairs[10][0], pairs[200][1]
    bad = [
        ("misaligned", unrelated),
        ("misaligned", tuple(map(MARKUP.format, unrelated))),
        ("untranslated", (source, source)),
        ("truncated", (source, " ".join(target.split()[:4]))),
        ("empty", (source, "")),
        ("swapped", (target, source)),
        ("language", (source, "I bambini stanno giocando nel giardino della scuola.")),
        ("number", (f"2019: {source}", f"2021: {target}")),
        ("placeholder", (f"%s: {source}", target)),
        ("duplicate", (source.upper(), f"{target} ")),
    ]
    found = somagent.filter_pairs([*pairs, *(pair for _, pair in bad)])
    judged = list(found)
    assert [pair.fault for pair in judged[len(pairs) :]] == [fault for fault, _ in bad]
    assert sum(bool(pair.fault) for pair in judged[: len(pairs)]) < 0.02 * len(pairs)
    assert 0 < found.asked < len(pairs) / 2


@pytest.mark.parametrize(("good", "bad"), [(20, 0), (10, 10), (0, 20), (0, 100)])
def test_the_verdict_holds_at_any_share_of_noise(pairs, good, bad):
    some = random.Random(1).sample(pairs, good + bad)
    judged = list(somagent.filter_pairs(some[:good] + slipped(some[good:])))
    assert not any(pair.fault for pair in judged[:good])
    assert sum(not pair.fault for pair in judged[good:]) <= 1 + 0.05 * bad
    assert abs(sum(pair.score for pair in judged) - good) < 1 + 0.1 * bad


def test_without_the_encoder_doubtful_pairs_are_kept_and_marked(pairs, monkeypatch, tmp_path):
    (tmp_path / "config.json").write_text("{")
    monkeypatch.setattr(sentence_similarity, "MINILM", str(tmp_path))
    notices = []
    few = [("Guten Morgen", "Buenos días"), ("Der Zug kommt.", "Llega el tren.")]
    found = somagent.filter_pairs(few, src_lang="de", tgt_lang="es", notify=notices.append)
    assert [(pair.fault, pair.unsure) for pair in found] == [(None, True)] * 2
    assert "For 2 of those, it is unsure" in found.summary
    assert ["without the encoder" in notice for notice in notices] == [True]


def test_the_encoder_is_not_asked_in_a_language_that_it_does_not_know():
    notices, pair = [], ("Good morning", "Habari za asubuhi")
    found = somagent.filter_pairs([pair], src_lang="en", tgt_lang="sw", notify=notices.append)
    assert (found.asked, list(found.kept())) == (0, [pair])
    assert "does not know the language 'sw'" in notices[-1]


def test_a_memory_shows_what_a_few_pairs_cannot(pairs, fast_folder, write):
    few = [pairs[3], (pairs[10][0], pairs[200][1])]
    for memory in ({"model": fast_folder}, {"text": write("memory.txt", bars(pairs))}):
        good, bad = somagent.filter_pairs(few, most_asked=0, **memory)
        assert (good.fault, bad.fault) == (None, "misaligned")


def test_a_check_can_be_ignored(pairs):
    twice = [pairs[0]] * 2
    assert list(somagent.filter_pairs(twice, most_asked=0, ignore=["duplicate"]).kept()) == twice
    with pytest.raises(ConfigError, match="Did you mean 'number'"):
        somagent.filter_pairs(twice, ignore=["numbers"])


@pytest.mark.parametrize("corpus", [[], [("", "")], [("%s", "%s")]])
def test_a_corpus_without_words_is_no_error(corpus):
    found = somagent.filter_pairs(corpus, most_asked=0, notify=print)
    assert list(found.kept()) == [pair for pair in corpus if all(pair)]


def test_rejects_name_file_id_and_reason(run_filter, pairs, write, tmp_path):
    write("a.txt", bars(pairs))
    write("b.csv", "key,de,es\nk1,=Peter liest 3 Bücher.,=Peter lee 4 libros.\n")
    done = run_filter("a.txt", "b.csv", "--rejects", "rejects.tsv", "--scores")
    assert done.stdout.endswith("0.0000\tnumber\tb.csv\tk1\n")
    assert (tmp_path / "rejects.tsv").read_text().splitlines()[-1].split("\t") == [
        *("b.csv", "k1", "number", "expected 3, found 4", "0.0"),
        *("'=Peter liest 3 Bücher.", "'=Peter lee 4 libros."),
    ]
    for mistake, cause in (
        (("--rejects", "b.csv", "--force"), "b.csv"),
        (("--rejects", "c.tsv", "--out", "c.tsv"), "both --out and --rejects"),
        (("--rejects", "c.pdf"), ".tsv, .xlsx or .html"),
        (("--columns", 2, 9), "no column '9'"),
        (("--out", "c") * 2, "two parallel files"),
    ):
        with pytest.raises(somagent.SomagentError, match=cause):
            run_filter("b.csv", *mistake)


@pytest.mark.parametrize("names", ["b.tmx", "b.xlsx", "b.csv", "b.tsv.gz", "b.txt", "b.de b.es"])
def test_it_writes_what_align_reads(run_filter, pairs, tmp_path, write, names):
    write("a.tsv", "".join(f"{s}\t{t}\n" for s, t in [(pairs[0][0], pairs[0][0]), *pairs[:60]]))
    outs = [part for name in names.split() for part in ("--out", name)]
    run_filter("a.tsv", "--src-lang=de", "--tgt-lang=es", "--threshold=0", *outs)
    assert list(Reader().pairs(*(tmp_path / name for name in names.split()))) == pairs[:60]


def test_it_keeps_ids_regions_and_text(run_filter, write, tmp_path, fast_folder):
    write("a.csv", "key,de_at,es-mx\nk1,=Peter liest.,=Peter lee.\n")
    for name in ("b.csv", "b.xlsx", "b.tmx"):
        run_filter("a.csv", "--model", fast_folder, "--out", name)
        [(source, target)] = (reader := Reader()).pairs(tmp_path / name)
        assert (source.id, source, target) == ("k1", "=Peter liest.", "=Peter lee.")
        assert reader.languages == ("de-at", "es-mx")


def test_a_filtered_memory_keeps_its_markup(run_filter, write, tmp_path, fast_folder):
    unit = '<tu tuid="{}"><tuv lang="de"><seg>Peter <ph/>liest.</seg></tuv><tuv lang="es"><seg>{}</seg></tuv></tu>'
    units = unit.format(1, "Peter liest."), unit.format(2, "Peter lee.")
    write("a.tmx", f"<tmx><body>{''.join(units)}</body></tmx>")
    run_filter("a.tmx", "--model", fast_folder, "--out", "b.tmx")
    assert (tmp_path / "b.tmx").read_text().endswith(f"<tmx><body>{units[1]}</body></tmx>")
