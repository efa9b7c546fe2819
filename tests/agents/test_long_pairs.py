"""Pairs of paragraphs, and pairs with a sentence that only one side has."""

import numpy as np
import pytest

import somagent
from somagent.blackboard import topics

UNPARSED = {"agents": {"syntactic": False, "catena": False, "transfer": False}}
EXTRA = "Die Suppe ist heute zu salzig."


def encoders_cells(run, topic):
    [view] = run.views()
    evidence = view.all(topic)["contextual"]
    source, target = evidence.cells.tokens(view.text)
    cells = zip(source.tolist(), target.tolist(), strict=True)
    return dict(zip(cells, evidence.support.tolist(), strict=True))


@pytest.mark.parametrize("topic", [topics.PRIORS, topics.EVIDENCE], ids=lambda topic: topic.name)
def test_a_paragraph_gets_the_evidence_of_its_sentences_given_singly(pairs, topic):
    sentences = pairs[100:116]
    paragraph = tuple(" ".join(side) for side in zip(*sentences, strict=True))
    runs = [
        somagent.align(p, society="contextual", settings=UNPARSED) for p in (sentences, [paragraph])
    ]
    singly, joined = (encoders_cells(run, topic) for run in runs)
    strong = [cell for cell, support in singly.items() if support > 0.3]
    assert len(strong) > 60
    is_same = [abs(joined.get(cell, 0) - singly[cell]) < 0.01 for cell in strong]
    assert np.mean(is_same) >= (1 if topic is topics.EVIDENCE else 0.75)


def test_a_moved_sentence_of_a_paragraph_is_linked_and_an_extra_one_is_not(pairs):
    sentences = [*pairs[100:106], (EXTRA, ""), *pairs[106:112]]
    source, target = (" ".join(side) for side in zip(*sentences, strict=True))
    moved = "Ein Elefant tanzt im Zirkus.", "Un elefante baila en el circo."
    text = f"{moved[0]} {source}", f"{target} {moved[1]}"
    [pair] = somagent.align([text], society="contextual", settings=UNPARSED)
    assert ("tanzt", "baila") in pair.words
    assert not {"Suppe", "salzig"} & {word for word, _ in pair.words}


def test_fast_leaves_an_extra_sentence_unlinked_on_either_side(pairs, fast_folder):
    sentences = pairs[:20]
    longer = [(f"{source} {EXTRA}", target) for source, target in sentences]
    longer += [(source, f"Nadie quiere la sopa. {target}") for source, target in sentences]
    links = somagent.align(longer, model=fast_folder, notify=print).links()
    last_linked = [max(i for i, _ in cells) for cells in links[:20]]
    assert (
        sum(i < len(source.split()) for i, (source, _) in zip(last_linked, sentences, strict=True))
        >= 19
    )
    assert sum(min(j for _, j in cells) >= 4 for cells in links[20:]) >= 19


def test_two_sentences_that_are_translated_as_one_keep_their_links(fast_folder):
    text = (
        "Der Hund schläft. Grillen zirpen draußen.",
        "El perro duerme y los grillos cantan fuera.",
    )
    [links] = somagent.align([text], model=fast_folder).links()
    assert any(i > 2 for i, _ in links)
