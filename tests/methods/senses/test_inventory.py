import numpy as np
import pytest

from somagent.methods.kernels.vectors import unit_length
from somagent.methods.senses.distinctness import (
    Translation,
    are_forms_of_one_word,
    compare,
    separability,
    vector_noise,
)
from somagent.methods.senses.inventory import Entry, Limits, find_senses, may_be_ambiguous
from somagent.methods.senses.sense_memory import Example

LIMITS = Limits(least_count=5, least_share=0.1, least_distinctness=0.5)
AXES = np.eye(8, dtype=np.float32)
MONEY, SEAT = AXES[0], AXES[1]
NEARLY_MONEY = unit_length(MONEY + 0.3 * AXES[2])
HALF_MONEY = unit_length(MONEY + 4 * AXES[2])


def translation(name, links, vector=None, topic=None, dedication=0.5, other_words=None):
    """Its contexts are noise, around the `topic` if it has one."""
    noise = np.random.default_rng(list(name.encode())).normal(0, 0.1, (links, len(AXES)))
    contexts = noise if topic is None else noise + topic
    examples = [Example(name, context, "", "") for context in contexts]
    return Translation(
        name, links, dedication, other_words or {}, vector, examples, [AXES[7] * links]
    )


def senses(*translations, tag="NOUN"):
    entry = Entry(tag, sum(found.links for found in translations), list(translations))
    return find_senses(entry, LIMITS, seed=0)


@pytest.mark.parametrize("vectors", [(MONEY, HALF_MONEY), (None, None)])
def test_the_map_decides_whether_two_translations_are_two_senses(vectors):
    bank = translation("banco", 30, vectors[0], topic=AXES[3])
    elsewhere = translation("asiento", 20, vectors[1], topic=AXES[4])
    among_them = translation("asiento", 20, vectors[1], topic=AXES[3])
    assert list(senses(bank, elsewhere)) == ["banco", "asiento"]
    assert list(senses(bank, among_them)) == ["banco"]


def test_synonyms_are_one_sense_even_where_their_contexts_differ():
    car = translation("coche", 30, MONEY, topic=AXES[3])
    synonym = translation("vehículo", 20, NEARLY_MONEY, topic=AXES[4])
    assert senses(car, synonym) == {"coche": ["coche", "vehículo"]}
    assert not may_be_ambiguous(Entry("NOUN", 50, [car, synonym]), LIMITS)


def test_without_vectors_synonyms_show_by_the_other_words_that_they_translate():
    car = translation("coche", 30, topic=AXES[3], other_words={"pkw": 20})
    synonym = translation("vehículo", 20, topic=AXES[4], other_words={"pkw": 20})
    assert senses(car, synonym) == {"coche": ["coche", "vehículo"]}


def test_a_paraphrase_that_mostly_translates_other_words_is_in_no_sense():
    lead = translation("dirigir", 30, MONEY, topic=AXES[3])
    settled = translation("tener", 20, HALF_MONEY, topic=AXES[4], dedication=0.5)
    loose = translation("tener", 20, HALF_MONEY, topic=AXES[4], dedication=0.002)
    assert list(senses(lead, settled)) == ["dirigir", "tener"]
    assert senses(lead, loose) == {"dirigir": ["dirigir"]}


def test_the_same_difference_proves_less_with_fewer_links():
    bank = translation("banco", 30, MONEY, topic=AXES[3])
    seat = translation("asiento", 20, SEAT, topic=AXES[4])
    with_many = compare([bank], seat, "NOUN", seed=0).distinctness
    seat.links = 4
    assert 0 < compare([bank], seat, "NOUN", seed=0).distinctness < with_many


def test_a_low_cosine_proves_little_where_those_of_most_synonyms_are_low():
    assert vector_noise([0.6] * 500) == 0
    assert vector_noise([0.1] * 3) < 0.05
    closing = translation("closing", 30, MONEY, topic=AXES[3])
    closure = translation("closure", 20, HALF_MONEY, topic=AXES[4])
    assert len(senses(closing, closure)) == 2
    closure.vector_noise = vector_noise([0.25] * 500)
    assert len(senses(closing, closure)) == 1


def test_a_rare_translation_joins_only_a_sense_that_it_is_close_to():
    found = senses(
        translation("banco", 30, MONEY, topic=AXES[3]),
        translation("asiento", 20, SEAT, topic=AXES[4]),
        translation("entidad", 3, NEARLY_MONEY),
        translation("mesa", 3, AXES[5]),
        translation("caja", 1, NEARLY_MONEY),
    )
    assert found == {"banco": ["banco", "entidad"], "asiento": ["asiento"]}


@pytest.mark.parametrize(("links", "listed"), [((20, 4), False), ((80, 8), False), ((40, 8), True)])
def test_a_sense_needs_enough_links_and_a_share_of_its_words(links, listed):
    bank = translation("banco", links[0], MONEY, topic=AXES[3])
    seat = translation("asiento", links[1], SEAT, topic=AXES[4])
    assert ("asiento" in senses(bank, seat)) == listed


def test_separability_is_measured_on_contexts_that_the_map_has_not_seen():
    noise = np.random.default_rng(0).normal(size=(40, 200))  # A map could learn these by heart.
    examples = [Example("", context, "", "") for context in noise]
    assert separability(examples[:20], examples[20:], seed=0) < 0.6


@pytest.mark.parametrize(
    ("first", "second", "with_vectors", "without"),
    [
        ("mes", "meses", True, True),
        ("hymne", "nationalhymne", True, True),
        ("juega", "jugar", False, True),
        ("comprar", "comprender", False, True),
        ("precio", "premio", False, False),
    ],
)
def test_forms_of_one_word_are_known_by_their_spelling(first, second, with_vectors, without):
    for vector, expected in ((MONEY, with_vectors), (None, without)):
        pair = translation(first, 1, vector), translation(second, 1, vector)
        assert are_forms_of_one_word(*pair) == expected
