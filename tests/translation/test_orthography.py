"""Writing tokens as ordinary text again."""

import numpy as np
import pytest

import somagent
from somagent.translation.orthography import Orthography


@pytest.mark.parametrize(
    "text",
    [
        '¿Dijo "sí" (o no), a las 10:30? No. El 5% de l\'eau, «bien».',
        "He doesn't know John's dog.",
        "他来了，我走了。",
    ],
)
def test_spacing_is_restored(text):
    tokens = somagent.align([(text, text)], notify=print)[0].source.tokens
    plain = Orthography((), (), np.zeros(0))
    assert (
        plain.write(
            [text[0].lower() + tokens[0].text[1:]] + [t.text for t in tokens[1:]], capital=True
        )
        == text
    )


def test_words_that_conllu_keeps_apart_are_joined_again(write):
    row = "{}\t{}" + "\t_" * 8 + "\n"
    words = [(1, "Voy"), ("2-3", "al"), (2, "a"), (3, "el"), (4, "mar")]
    target = write("es.conllu", ("".join(row.format(*word) for word in words) + "\n") * 3)
    run = somagent.align_files(write("de.txt", "Gehe an das Meer\n" * 3), target)
    system = somagent.train_system(run, [("Gehe", "Voy")], settings={"rounds": 0})
    assert system.translate(["Gehe an das Meer"]) == ["Voy al mar"]
