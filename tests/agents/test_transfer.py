import numpy as np
from builders import trees
from conftest import SAMPLE

import somagent
from somagent.corpus.text import Labels
from somagent.corpus.word_questions import Candidates
from somagent.methods.transfer import selection
from somagent.methods.transfer.valency import Valency


def test_the_demo_finds_rules_with_arguments(demo):
    pair = demo[0]
    words = [
        tuple(
            side.tokens[n].text
            for side, positions in ((pair.source, r.source), (pair.target, r.target))
            for n in positions
        )
        for r in pair.rules
    ]
    assert words == [("spielt", "Gitarre", "toca", "guitarra")]
    assert pair.rules[0].kind == "argument"


def test_an_argument_selects_the_translation_that_it_was_seen_with(demo):
    sentence = trees(
        "sie/PRON/2/nsubj spielen/VERB/0/root Gitarre/NOUN/2/obj",
        "sie/PRON/2/nsubj spielen/VERB/0/root Zither/NOUN/2/obj",
    )
    asked = Candidates(np.array([1, 1, 4, 4]), Labels.of(["jugar", "tocar"] * 2))
    answer = selection.select(Valency.of(sentence), asked, demo.learned["transfer"])
    assert (answer.tokens.tolist(), answer.translation.tolist()) == ([1], ["tocar"])
    assert answer.argument.tolist() == [2]


def test_a_model_that_learns_adds_to_its_counts(demo):
    again = somagent.align_files(*SAMPLE, model=demo, learn=True)
    before, after = demo.learned["transfer"], again.learned["transfer"]
    assert np.median((after[before.keys] + 1) / (before.values + 1)) == 2
