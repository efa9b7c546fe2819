import pytest

from somagent.methods.cognates.kinship import is_cognate


@pytest.mark.parametrize(
    "pair",
    ["Nation nación", "Hotel hotel", "Philosophie filosofía", "проблема problem", "Skala escala"],
)
def test_cognates(pair):
    assert is_cognate(*pair.split())


@pytest.mark.parametrize(
    "pair",
    [
        *("liest lee", "lesen leer", "erinnern tener"),  # They are alike by chance.
        *("Atomprogramm programa", "Naturpark natural"),  # Only a part is related.
        *("Peter Peter", "2024 2024", "1,000 1.000", "in in", "\u200b\u200b\u200b\u200b ....."),
    ],
)
def test_other_pairs(pair):
    assert not is_cognate(*pair.split())
