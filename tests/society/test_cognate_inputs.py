import pytest

from somagent.corpus.formats import word_lists
from somagent.errors import InputError


@pytest.mark.parametrize(
    "content",
    [
        "casa\t1200\ngato\t3\n",
        "word,count\r\nCasa,1200\r\n\r\ngato,3",
        "gato 3\ncasa 1200\n",
        'casa;"1,200"\ngato;3\n',
        "casa\t1.200\ngato\t3\n",
        "casa\t1\u202f200\ngato\t3\n",
    ],
)
def test_frequency_lists_as_users_save_them(write, content):
    assert list(word_lists.read_frequencies(write("f", content)).items()) == [
        ("casa", 1200),
        ("gato", 3),
    ]


def test_a_point_is_decimal_in_a_list_of_fractions(write):
    found = word_lists.read_frequencies(write("f", "casa\t1.200\ngato\t0.500\n"))
    assert found == {"casa": 1.2, "gato": 0.5}


def test_a_line_without_a_count_is_refused(write):
    with pytest.raises(InputError, match="line 3: expected a word, a tab and a count"):
        word_lists.read_frequencies(write("f", "a\t1\nb\t2\nc\tmany\n"))
