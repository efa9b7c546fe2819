import json

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from somagent.corpus.columns import starts_of
from somagent.corpus.formats.json_columns import arrays, integers, objects, strings, texts
from somagent.corpus.text import Labels

WORDS = st.text('a,"\\\n\r\0 é😀\u2028', max_size=3)


@given(st.lists(st.tuples(WORDS, st.lists(st.tuples(WORDS, st.integers(-1, 300)), max_size=3))))
def test_columns_give_the_json_of_their_rows(rows):
    tokens = [token for _, sentence in rows for token in sentence]
    words, heads = Labels.of(word for word, _ in tokens), np.array([h for _, h in tokens], np.int16)
    items = objects({"word": strings(words), "head": integers(heads), "p": integers(heads, 100)})
    starts = starts_of([len(sentence) for _, sentence in rows])
    members = {'te"xt': texts([text for text, _ in rows]), "tokens": arrays(items, starts)}
    lines = objects(members, after=b"\n").text.tobytes().splitlines()
    assert list(map(json.loads, lines)) == [
        {'te"xt': text, "tokens": [{"word": w, "head": h, "p": h / 100} for w, h in sentence]}
        for text, sentence in rows
    ]
