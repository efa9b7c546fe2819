from dataclasses import replace

import numpy as np

from somagent.corpus.evidence import Verdict
from somagent.corpus.links import Cells
from somagent.corpus.text import Bitext
from somagent.corpus.tokenise import tokenise
from somagent.runs.index.priorities import Doubts, need_of_a_look


def shard(*sentences):
    """Align each sentence with itself. A word with a capital has a doubtful link."""
    side = tokenise(sentences)
    cells = Cells.of([[(n, n) for n in range(length)] for length in side.lengths])
    confidence = np.array([0.55 if word.istitle() else 1 for word in side.words.tolist()], "f4")
    scores = np.ones(len(sentences), np.float32)
    return Bitext(side, side), Verdict(cells, confidence, confidence > 0.5, 1, scores=scores)


def test_a_short_pair_of_guesses_needs_a_look_before_a_long_one_with_more_doubts():
    text, verdict = shard("A B C d", "A B C D E " + "x " * 50, "a b c d", "")
    short, long, sure, empty = need_of_a_look(text, verdict)
    assert short > long > sure == empty == 0
    verdict = replace(verdict, scores=np.zeros(4))
    assert need_of_a_look(text, verdict)[2] > long


def test_doubts_that_recur_teach_most_and_are_not_offered_twice_in_a_row():
    text, verdict = shard("X Y Z", "A b c", "A b c", "A b c", "B b c", "B b c", "B b c d", "a b c")
    doubts = Doubts()
    doubts.add(text, verdict, text.source.words.ids, text.target.words.ids)
    teaching = doubts.teaching()
    first, second = (text.source.text[pair][0] for pair in np.argsort(-teaching)[:2])
    assert {first, second} == {"A", "B"}
    assert teaching[0] == teaching[7] == 0
    assert teaching[1:7].min() > 0
