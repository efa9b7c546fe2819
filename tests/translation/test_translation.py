import json
import subprocess
import sys

import numpy as np
import pytest
import sacrebleu
from conftest import ROOT
from hypothesis import given, settings
from hypothesis import strategies as st

import somagent
from somagent.errors import ConfigError, InputError, RunError
from somagent.translation import plan, scoring
from somagent.translation.export import grammar_for
from somagent.translation.orthography import Orthography

QUICK = {"rounds": 2, "n_best": 50}


@pytest.fixture(scope="module")
def system_folder(demo, pairs, tmp_path_factory):
    folder = tmp_path_factory.mktemp("mt") / "system"
    somagent.train_system(demo, pairs[::6], settings=QUICK, out=folder)
    return folder


@pytest.fixture(scope="module")
def system(system_folder):
    return somagent.load_system(system_folder)


@pytest.fixture(scope="module")
def samt(demo, pairs):
    return somagent.train_system(demo, pairs[::6], settings=QUICK | {"system": "samt"})


@pytest.fixture(scope="module")
def with_noun_phrases(demo, pairs):
    return untuned(demo, pairs, knowledge=True, noun_phrases=True)


def untuned(run, pairs, **chosen):
    return somagent.train_system(
        run, pairs[::6], settings={"knowledge": False, "rounds": 0} | chosen
    )


def test_raw_text_in_and_out_a_line_for_a_line(command, system_folder):
    lines = "Die Kinder spielen Fußball im Park.\n\n  \nXyzzy liest ein Buch, Anna liest.\r\n"
    done = command("translate", "run", system_folder, input=lines)
    assert done.stdout.split("\n") == [
        *("Los niños juegan al fútbol en el parque.", "", ""),
        *("Xyzzy lee un libro, Anna lee.", ""),
    ]


@pytest.mark.parametrize("name", ["system", "samt"])
def test_a_system_fits_its_training_text_for_any_number_of_workers(name, request, pairs):
    system, (sources, targets) = request.getfixturevalue(name), zip(*pairs, strict=True)
    translations = system.translate(sources)
    assert somagent.score_translations(translations, targets).bleu > 80
    assert system.translate(sources[::-1], workers=1) == translations[::-1]
    assert len(system.translate(["Peter liest ein Buch, " * 300])[0].split()) > 900


def test_training_is_repeatable_and_a_saved_system_is_whole(
    demo, pairs, system, system_folder, tmp_path
):
    again = somagent.train_system(
        demo, pairs[::6], settings=QUICK, out=tmp_path / "again", workers=1
    )
    for path in system_folder.iterdir():
        assert path.read_bytes() == (tmp_path / "again" / path.name).read_bytes()
    lines = ["Die Kinder lesen den Aktionsplan der Organisation."]
    assert list(again.n_best(lines, 20)) == list(system.n_best(lines, 20))
    assert "knowledge:senses+compounds+catenae+cognates+transfer+clauses" in system.signature


def test_tuning_raises_bleu(pairs):
    run = somagent.align(pairs[1::2])
    system = somagent.train_system(run, pairs[::2], settings={"rounds": 4, "n_best": 100})
    assert max(system.tuning[1:]) > system.tuning[0] + 0.5


@pytest.mark.parametrize("name", ["system", "samt"])
def test_who_rejects_what_is_kept(name, request):
    sources = ["Den Vorschlag lehnt die Kommission ab.", "Den Hund sucht der Lehrer."]
    first, second = request.getfixturevalue(name).translate(sources)
    assert first == "La comisión rechaza la propuesta."
    assert second.startswith("El profesor")
    assert second.endswith("perro.")


@pytest.mark.parametrize(
    ("switch", "source", "wanted"),
    [
        ("compounds", "Peter liest das Gartenbuch.", "libro"),
        ("transfer", "Die Regierungen lesen.", "gobierno"),
        ("cognates", "Peter spielt gern gitarra.", "guitarra"),
    ],
)
def test_a_switch_translates_a_word_that_is_unknown_without_it(demo, pairs, switch, source, wanted):
    without, with_it = (
        untuned(demo, pairs, **{switch: on}).n_best([source], 30) for on in (False, True)
    )
    assert not any(wanted in translation.text for translation in next(without))
    assert any(wanted in translation.text for translation in next(with_it))


def test_senses_favour_the_translation_that_fits(demo, pairs):
    lists = untuned(demo, pairs, senses=True, longest=1).n_best(["Anna spielt gern Klavier."], 200)
    by_verb = {
        verb: translation.features["sense"]
        for translation in next(lists)
        for verb in ("toca", "juega")
        if verb in translation.text
    }
    assert by_verb["toca"] > 0 > by_verb["juega"]


@pytest.mark.parametrize("how", ["train", "table"])
def test_catenae_give_a_particle_verb_a_phrase_of_its_own(demo, pairs, how):
    (best, *_) = next(untuned(demo, pairs, catenae=how).n_best(["lehnt ab"], 1))
    assert (best.text, best.features["rules"]) == ("rechaza", 1)
    assert ("catena" in best.features) == (how == "table")


def test_noun_phrases_are_options_and_no_cuts(with_noun_phrases, command, demo_folder):
    listed = next(with_noun_phrases.n_best(["Anna liest ein neues Buch im Garten."], 3000))
    assert {"noun-phrase" in translation.features for translation in listed} == {True, False}
    done = command("translate", "noun-phrases", demo_folder)
    assert "Die Kinder\tLos niños" in done.stdout.splitlines()
    assert "are translated by NP/PPs" in done.stderr


@pytest.mark.parametrize("name", ["system", "samt"])
def test_moses_markup(name, request):
    system = request.getfixturevalue(name)
    line = (
        'Peter liest <np translation="Goethe||Kant &amp; Hegel" prob="1e-30||1e-6">ein Buch</np>.'
    )
    assert system.translate([line], xml="exclusive") == ["Peter lee Kant & Hegel."]
    assert system.translate([line], xml="inclusive") == ["Peter lee un libro."]
    assert "translation" in system.translate([line])[0]
    for broken in (line.replace("||1e-6", ""), line.replace("</np>", "")):
        with pytest.raises(InputError, match="Line 2: <np"):
            system.translate(["", broken], xml="inclusive")


def test_what_is_not_language_comes_through_in_one_piece(system):
    for piece in ("info@firma.de", "config.yaml", "%s", "{0}", "%{name}", "iPhone"):
        assert system.translate([f"{piece} liest."]) == [f"{piece} lee."]
    assert system.translate(['<a href="x">Peter</a> liest.']) == ['<a href="x">Peter</a> lee.']


def test_n_best_lists_are_in_moses_format(command, system_folder):
    done = command(
        "translate", "run", system_folder, "--n-best", 50, input="Peter liest.\nAnna spielt.\n"
    )
    rows = [line.split(" ||| ") for line in done.stdout.splitlines()]
    weights = json.loads((system_folder / "system.json").read_text())["weights"]
    assert {row[0] for row in rows} == {"0", "1"}
    for _, _, values, score in rows:
        names, numbers = values.split()[::2], map(float, values.split()[1::2])
        total = sum(
            weights[name[:-1]] * number for name, number in zip(names, numbers, strict=True)
        )
        assert total == pytest.approx(float(score), abs=0.01)


def test_each_line_is_answered_as_it_comes(system_folder):
    arguments = [sys.executable, "-m", "somagent", "translate", "run", system_folder]
    with subprocess.Popen(
        arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:
        print("Peter liest.", file=process.stdin, flush=True)
        assert process.stdout.readline() == "Peter lee.\n"


def test_the_grammar_is_in_joshuas_format_and_filtered(samt, system):
    rows = [row.split(" ||| ") for row in grammar_for(samt, ["Die Kinder lesen ein neues Buch."])]
    assert ["[NP]", "die [NOUN,1]", "los [NOUN,1]"] in [row[:3] for row in rows]
    assert ["[GOAL]", "[GOAL,1] [NP,2]", "[GOAL,1] [NP,2]"] in [row[:3] for row in rows]
    assert any("[" in row[1] and ",2]" in row[1] for row in rows if row[0] != "[GOAL]")
    for _, source, target, _ in rows:
        assert {s for s in source.split() if s[0] == "["} == {
            s for s in target.split() if s[0] == "["
        }
        assert "Gitarre" not in source
    with pytest.raises(ConfigError, match="--system samt"):
        next(grammar_for(system, ["a"]))


def test_other_links_turn_the_knowledge_off(command, demo, demo_folder, pairs, write):
    tune = write("de", pairs[0][0] + "\n"), write("es", pairs[0][1] + "\n")
    arguments = ["translate", "train", demo_folder, "--tune", *tune, "--set", "rounds=1", "--links"]
    done = command(*arguments, write("diagonal", "0-0 1-1\n" * len(demo)), "--out", "system")
    assert "|links:diagonal|knowledge:none|" in done.stderr
    for content, cause in (
        ("0-0\n", "has 1 pairs but the run has 265"),
        ("0-99\n" * 265, "line 1: the link 0-99"),
    ):
        assert (
            cause in command(*arguments, write("bad", content), "--out", "other", status=1).stderr
        )


def test_more_text_or_a_given_model_changes_the_choice(fast_folder, pairs, write, tmp_path):
    text = write("more.txt", "".join(f"Anna {verb}.\n" for verb in ["toca"] * 300))
    somagent.export_tables(fast_folder, tmp_path / "moses", monolingual=[text])
    for options in ({"monolingual": [text]}, {"lm": tmp_path / "moses" / "lm.arpa"}):
        system = somagent.train_system(fast_folder, pairs[:5], settings={"rounds": 0}, **options)
        assert system.translate(["Anna spielt."]) == ["Anna toca."]


def test_what_cannot_be_built_or_opened_is_refused(fast_folder, pairs, system, tmp_path):
    for chosen, cause in (
        ({"system": "samt"}, "Align with `default`"),
        ({"sense": True}, "Did you mean 'senses'"),
    ):
        with pytest.raises(ConfigError, match=cause):
            somagent.train_system(fast_folder, pairs[:5], settings=chosen)
    with pytest.raises(InputError, match="tuning text is empty"):
        somagent.train_system(fast_folder, [("a", " ")])
    with pytest.raises(InputError, match="wrong way round"):
        somagent.train_system(fast_folder, [pair[::-1] for pair in pairs])
    with pytest.raises(RunError, match="not a translation system"):
        somagent.load_system(fast_folder)
    with pytest.raises(InputError, match="Line 2: 5,000 tokens, over the limit"):
        system.translate(["", "a " * 5000])


@pytest.mark.parametrize(
    "text",
    [
        '¿Dijo "sí" (o no), a las 10:30? No. El 5% de l\'eau, «bien».',
        "He doesn't know John's dog.",
        "他来了，我走了。",
    ],
)
def test_spacing_is_restored(text):
    tokens = somagent.align([(text, text)], notify=print)[0].source.tokens
    plain = Orthography((), (), np.zeros(0))
    assert (
        plain.write(
            [text[0].lower() + tokens[0].text[1:]] + [t.text for t in tokens[1:]], capital=True
        )
        == text
    )


def test_scores_are_sacrebleus_and_the_bootstrap_tells_noise_from_gain(pairs):
    references = [target for _, target in pairs]
    scorer = scoring.References(references)

    def spoiled(every, first):
        return [
            " ".join(r.split()[1:]) if n % every == first else r for n, r in enumerate(references)
        ]

    one, other, worse = (scorer.score(spoiled(*how)) for how in ((4, 0), (4, 1), (1, 0)))
    assert one.bleu == pytest.approx(sacrebleu.corpus_bleu(spoiled(4, 0), [references]).score)
    assert one.chrf == pytest.approx(sacrebleu.corpus_chrf(spoiled(4, 0), [references]).score)
    assert one.nist > worse.nist
    assert scoring.p_value([one], [worse]) < 0.01 < 0.3 < scoring.p_value([one], [other])


def test_an_experiment_prints_its_table(command, write, tmp_path):
    plan = f"""
society: fast
seeds: 2
settings: {{rounds: 1, n_best: 20}}
pairs:
  de-es:
    train: de-es.txt
    tune: {{file: de-es.txt, take: 20}}
    test: {{file: de-es.txt, skip: 20, take: 40}}
variants:
  classic: {{aligner: {ROOT}/config/statistical.yaml}}
  society:
"""
    done = command(
        "experiment",
        write("plan.yaml", plan),
        "--data",
        ROOT / "somagent" / "sample",
        "--out",
        "out",
    )
    header, _, classic, society = (
        [cell.strip() for cell in row.split("|")[1:-1]] for row in done.stdout.splitlines()
    )
    assert header == ["pair", "variant", "BLEU", "by seed", "p", "chrF", "NIST", "unknown %"]
    assert (classic[:2], classic[4], society[1]) == (["de-es", "classic"], "", "society")
    assert 5 < float(society[2]) < 80  # so the test lines were left out of the training
    assert len((tmp_path / "out" / "translations" / "2.1.txt").read_text().splitlines()) == 40
    failed = command("experiment", write("plan.yaml", plan + "    catena: table\n"), status=1)
    assert (
        "line 13: variants.society.catena: no such setting. Did you mean 'catenae'" in failed.stderr
    )


@pytest.mark.parametrize("name", ["sanguinetti", "rios", "lopez", "koehn"])
def test_the_shipped_experiments_find_their_data(name, data):
    read = plan.read_plan(ROOT / "config" / "experiments" / f"{name}.yaml", data)
    assert all(len(task.train) > 10_000 and len(task.test) > 500 for task in read.tasks)


GERMAN = ["Den", "Plan", "lehnt", "die", "Regierung", "ab", ",", ".", "„", "“", "?", "EU-Haus", "7"]
WORDS = st.sampled_from([*GERMAN, "漢字", "|||", "<s>", "\u200b", ""])


@settings(max_examples=25)
@given(st.lists(st.lists(WORDS, max_size=9).map(" ".join), max_size=3))
def test_any_line_gets_one_line(system, samt, with_noun_phrases, lines):
    for translator in (system, samt, with_noun_phrases):
        translations = translator.translate(lines)
        assert [bool(line) for line in translations] == [bool(line.split()) for line in lines]


def test_words_that_conllu_keeps_apart_are_joined_again(write):
    row = "{}\t{}" + "\t_" * 8 + "\n"
    words = [(1, "Voy"), ("2-3", "al"), (2, "a"), (3, "el"), (4, "mar")]
    target = write("es.conllu", ("".join(row.format(*word) for word in words) + "\n") * 3)
    run = somagent.align_files(write("de.txt", "Gehe an das Meer\n" * 3), target)
    system = somagent.train_system(run, [("Gehe", "Voy")], settings={"rounds": 0})
    assert system.translate(["Gehe an das Meer"]) == ["Voy al mar"]
