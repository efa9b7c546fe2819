from unittest.mock import ANY

import numpy as np
import py3langid
import pytest
from babel.numbers import format_decimal
from hypothesis import given
from hypothesis import strategies as st

from somagent.corpus import identification
from somagent.corpus.reading import Reader
from somagent.jobs.review import negation
from somagent.jobs.review.language import usual_languages
from somagent.jobs.review.mismatches import mismatches
from somagent.jobs.review.numbers import differing_numbers


def shard(pairs):
    return next(Reader().shards(pairs, 2000)).text


def found(language, source, target):
    return mismatches(shard([(source, target)]), ("en", language)).get(0, [])


@pytest.mark.parametrize(
    ("language", "source", "target"),
    [
        ("de", "It costs 1,250.50 euros.", "Es kostet 1.250,50 Euro."),
        ("fr", "We sold 12,000 books.", "Nous avons vendu 12 000 livres."),
        ("de", "Wait 3 days.", "Warten Sie drei Tage."),
        ("de", "We open on 5 March at 3 pm.", "Wir öffnen am 05.03. um 15:00 Uhr."),
        ("es", "It cost 1.5 billion in the 1990s.", "Costó 1.500 millones en los años 90."),
        ("zh", "The city has 40 million people.", "这座城市有4000万人。"),
        ("ja", "He was born in October 1947.", "彼は昭和22年10月に生まれた。"),
        ("ar", "Page 25", "صفحة ٢٥"),
        ("de", "Copy %s to %d", "Nach %2$d kopieren: %1$s"),
        ("de", "Hello {name}, dear {name}", "Hallo, liebe {name}"),
        ("de", "%b %d, %Y", "%d.%m.%Y"),
        ("de", '<a href="/en/1" title="Help">Help</a>', '<a href="/de/2" title="Hilfe">Hilfe</a>'),
        ("ru", "{n, plural, one {# file} other {# files}}", "{n, plural, one {# файл} few {# файла} other {# файлов}}"),
        ("de", "The name is not valid.", "Der Name ist ungültig."),
        ("de", "The name is invalid.", "Der Name ist nicht gültig."),
        ("es", "Don't you want tea?", "¿Quieres té?"),
        ("de", "Use --no-cache here.", "Verwenden Sie hier --no-cache."),
        ("ja", "The value must be positive.", "値は正でなければなりません。"),
        ("fr", "This cannot be undone.", "Cela ne peut être annulé."),
        ("fr", "It is no longer used.", "Il n'est plus utilisé."),
        ("ja", "Fujiwara no Teika died in 1241.", "藤原定家は仁治2年に死去した。"),
        ("de", "Google Drive", "Google Drive"),
    ],
)  # fmt: skip
def test_what_translators_rightly_change_is_no_mismatch(language, source, target):
    assert found(language, source, target) == []


@pytest.mark.parametrize(
    ("language", "source", "target", "mismatch"),
    [
        ("de", "Wait 10 days.", "Warten Sie 100 Tage.", ("number", "10", "100")),
        ("de", "Add 1.5 litres.", "Fügen Sie 15 Liter hinzu.", ("number", "1.5", "15")),
        ("de", "Wait 3 days.", "Warten Sie vier Tage.", ("number", "3", "")),
        ("de", "Use SHA256.", "Verwenden Sie SHA1.", ("number", "256", "1")),
        ("de", "Hello %(name)s", "Hallo %(Name)s", ("placeholder", "%(name)s", "%(Name)s")),
        ("de", "Copy %s to %d", "Nach %d kopieren: %s", ("placeholder", "%s %d", "%d %s")),
        ("de", "Move {} to {}", "Verschiebe {}", ("placeholder", "{}", "")),
        ("de", '<a href="%(url)s">Help</a>', '<a href="">Hilfe</a>', ("placeholder", "%(url)s", "")),
        ("de", "A <b>new</b> page", "Eine <b>neue Seite", ("tag", "</b>", "")),
        ("de", '<a href="/a">Help</a>', '<a ref="/a">Hilfe</a>', ("tag", '<a href="/a">', '<a ref="/a">')),
        ("de", "It is not saved. Go on?", "Es ist gespeichert. Weiter?", ("negation", "not", "")),
        ("de", "It is not new. Do not use it.", "Es ist nicht neu. Nutze es.", ("negation", "not", "")),
        ("es", "You can't undo this.", "Puedes cambiar esto.", ("negation", "can't", "")),
        ("de", "Error: it was not saved.", "Fehler: Es wurde gespeichert.", ("negation", "not", "")),
        ("ja", "It cannot be saved.", "保存できます。", ("negation", "cannot", "")),
        ("fr", "The file is open.", "Le fichier n'est pas ouvert.", ("negation", "", "pas")),
        ("es", "The children are playing in the garden.", "I bambini stanno giocando nel giardino della scuola.", ("language", "es", "it")),
        ("de", "Die Kinder spielen im Garten.", "The children play in the garden.", ("swapped", "en-de", "de-en")),
        ("de", "Please try again later", "Please try again later", ("untranslated", "de", "en")),
    ],
)  # fmt: skip
def test_a_mismatch_says_what_was_expected_and_found(language, source, target, mismatch):
    assert found(language, source, target) == [mismatch]


@given(st.decimals(2, 10**9, places=2), st.sampled_from(["de", "fr", "ru", "de_CH", "hi"]))
def test_a_number_is_the_same_in_any_locale_and_differs_from_the_next(value, locale):
    source, languages = format_decimal(value, locale="en"), ("en", locale[:2])
    same, other = (format_decimal(number, locale=locale) for number in (value, value + 1))
    assert differing_numbers(source, same, languages) == ([], [])
    assert any(differing_numbers(source, other, languages))


def test_romanised_names_are_no_other_language():
    text = shard([("京都鴨川納涼床組合", "Kyoto kamogawa noryo yuka kumiai honbu jimusho")])
    assert mismatches(text, ("ja", "en")) == {}
    assert mismatches(text, ("zh", "ru")) == {0: [("language", "ru", ANY)]}


def test_a_singular_may_spell_out_its_count(write):
    entry = (
        'msgid "%d file"\nmsgid_plural "%d files"\nmsgstr[0] "Eine Datei"\nmsgstr[1] "Dateien"\n'
    )
    text = shard(Reader().pairs(write("a.po", entry)))
    assert mismatches(text, ("en", "de")) == {1: [("placeholder", "%d", "")]}


def test_every_language_has_valid_patterns_of_negation():
    for language in (*negation._BY_WORDS, *negation._BY_CHARACTERS):
        assert negation.lone_negation("It is not 7.", "7", ("en", language)) == ("not", "")


def test_languages_are_found_although_many_pairs_are_swapped(pairs):
    mixed = [pair[::-1] if number % 5 < 2 else pair for number, pair in enumerate(pairs)]
    assert usual_languages([shard(mixed)], (None, None)) == ("de", "es")


def test_words_score_as_the_identifier_scores_them():
    words, languages = ["straße", "будинок", "the", "東京"], identification.identifiable()
    priors = dict(py3langid.rank(""))
    for word, scores in zip(words, identification.log_likelihoods(words), strict=True):
        ranked = dict(py3langid.rank(f" {word} "))
        assert np.allclose(scores, [ranked[code] - priors[code] for code in languages], atol=0.01)
