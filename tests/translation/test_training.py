"""Training, tuning and saving a system, and what is refused."""

import pytest

import somagent
from somagent.errors import ConfigError, InputError, RunError


@pytest.mark.parametrize("name", ["system", "samt"])
def test_a_system_fits_its_training_text_for_any_number_of_workers(name, request, pairs):
    system, (sources, targets) = request.getfixturevalue(name), zip(*pairs, strict=True)
    translations = system.translate(sources)
    assert somagent.score_translations(translations, targets).bleu > 80
    assert system.translate(sources[::-1], workers=1) == translations[::-1]
    assert len(system.translate(["Peter liest ein Buch, " * 300])[0].split()) > 900


def test_training_is_repeatable_and_a_saved_system_is_whole(
    demo, pairs, quick_tuning, system, system_folder, tmp_path
):
    again = somagent.train_system(
        demo, pairs[::6], settings=quick_tuning, out=tmp_path / "again", workers=1
    )
    for path in system_folder.iterdir():
        assert path.read_bytes() == (tmp_path / "again" / path.name).read_bytes()
    lines = ["Die Kinder lesen den Aktionsplan der Organisation."]
    assert list(again.n_best(lines, 20)) == list(system.n_best(lines, 20))
    assert "knowledge:senses+compounds+catenae+cognates+transfer+clauses" in system.signature


def test_tuning_raises_bleu(pairs):
    run = somagent.align(pairs[::2])
    system = somagent.train_system(run, pairs[1::2], settings={"rounds": 4, "n_best": 100})
    assert max(system.tuning[1:]) > system.tuning[0] + 0.5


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
