import random

from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

from somagent.corpus.formats import inline
from somagent.corpus.formats.inline_writing import fitted, put_together
from somagent.corpus.segments import Tag


@settings(max_examples=200)
@given(st.integers(0, 10_000))
def test_the_marks_of_a_translation_fit_among_the_placed_tags(seed):
    chance = random.Random(seed)
    holder = etree.fromstring('<t>a<g id="1"><g id="2">bc</g><x/>d</g><g id="3">e</g>f</t>')
    text, codes = inline.take_apart(holder, "")
    for n in range(3):
        start, end = sorted(chance.choices(range(7), k=2))
        mark = inline.Code(Tag(start, end, f"mrk {n}", "pair"), (etree.Element("mrk", id=str(n)),))
        codes = fitted(mark, codes)
    again, found = inline.take_apart(put_together(holder, text, codes), "")
    assert (again, sorted(code.tag for code in found)) == (text, sorted(code.tag for code in codes))
