from collections import Counter

import pytest

from somagent.methods.senses.inventory import find_senses


def senses(least_count=4, **translations_by_lemma):
    counts = Counter(
        {
            (lemma, word): count
            for lemma, words in translations_by_lemma.items()
            for word, count in words.items()
        }
    )
    return find_senses(counts, least_count, least_share=0.1)


@pytest.mark.parametrize(
    ("commoner", "rarer"), [("banco", "bancario"), ("mes", "meses"), ("peces", "pece")]
)
def test_forms_of_one_word_are_one_sense_named_after_the_commoner(commoner, rarer):
    found = senses(word={rarer: 5, commoner: 9, "otro": 6})
    assert found == {"word": {commoner: [commoner, rarer], "otro": ["otro"]}}


def test_translations_that_share_other_lemmas_are_one_sense():
    wagen = {"coche": 9, "auto": 6, "vagón": 5}
    assert list(senses(wagen=wagen)["wagen"]) == ["coche", "auto", "vagón"]
    merged = senses(wagen=wagen, pkw={"coche": 3, "auto": 3})
    assert merged == {"wagen": {"coche": ["coche", "auto"], "vagón": ["vagón"]}}


def test_a_sense_needs_enough_links_and_a_share_of_its_lemmas():
    assert senses(bank={"banco": 20, "asiento": 3}) == {}
    assert senses(bank={"banco": 50, "asiento": 5}) == {}
    assert list(senses(bank={"banco": 20, "asiento": 4})["bank"]) == ["banco", "asiento"]


def test_frequent_lemmas_come_first():
    found = senses(bank={"banco": 5, "asiento": 5}, spielen={"jugar": 9, "tocar": 9})
    assert list(found) == ["spielen", "bank"]
