"""What each kind of the society's knowledge adds to a system."""

import pytest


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
def test_a_switch_translates_a_word_that_is_unknown_without_it(untuned, switch, source, wanted):
    without, with_it = (untuned(**{switch: on}).n_best([source], 30) for on in (False, True))
    assert not any(wanted in translation.text for translation in next(without))
    assert any(wanted in translation.text for translation in next(with_it))


def test_senses_favour_the_translation_that_fits(untuned):
    lists = untuned(senses=True, longest=1).n_best(["Anna spielt gern Klavier."], 200)
    by_verb = {
        verb: translation.features["sense"]
        for translation in next(lists)
        for verb in ("toca", "juega")
        if verb in translation.text
    }
    assert by_verb["toca"] > 0 > by_verb["juega"]


@pytest.mark.parametrize("how", ["train", "table"])
def test_catenae_give_a_particle_verb_a_phrase_of_its_own(untuned, how):
    (best, *_) = next(untuned(catenae=how).n_best(["lehnt ab"], 1))
    assert (best.text, best.features["rules"]) == ("rechaza", 1)
    assert ("catena" in best.features) == (how == "table")


def test_noun_phrases_are_options_and_no_cuts(with_noun_phrases, command, demo_folder):
    listed = next(with_noun_phrases.n_best(["Anna liest ein neues Buch im Garten."], 3000))
    assert {"noun-phrase" in translation.features for translation in listed} == {True, False}
    done = command("translate", "noun-phrases", demo_folder)
    assert "Die Kinder\tLos niños" in done.stdout.splitlines()
    assert "are translated by NP/PPs" in done.stderr
