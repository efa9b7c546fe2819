import pytest

from somagent.methods.syntax import compounds

COUNTS = {"aktion": 960, "plan": 710, "aktionsplan": 5, "frei": 885, "tag": 1864, "freitag": 5560}


@pytest.mark.parametrize(
    ("word", "parts"),
    [
        ("aktionsplan", "aktion plan"),
        ("freitag", "freitag"),  # more frequent than its parts
        ("eu-aktionsplan", "eu aktion plan"),
        ("aktionxplan", "aktionxplan"),
    ],
)
def test_compounds_split_by_frequency(word, parts):
    assert compounds.split(word, COUNTS, ("s",), 3) == parts.split()
