import numpy as np
import spacy
from spacy.vectors import Vectors

from somagent.corpus.tokenise import tokenise
from somagent.methods.syntax import parsing


def test_a_pipeline_with_floret_vectors_gives_every_content_word_a_vector(tmp_path):
    nlp = spacy.blank("sv")
    table = np.random.default_rng(0).normal(size=(500, 32)).astype(np.float32)
    nlp.vocab.vectors = Vectors(
        strings=nlp.vocab.strings, data=table, mode="floret", minn=3, maxn=4
    )
    nlp.add_pipe("parser").add_label("nsubj")
    nlp.initialize()
    nlp.add_pipe("attribute_ruler").add([[{"IS_ALPHA": True}]], {"POS": "NOUN"})
    nlp.to_disk(tmp_path)

    _, vectors = parsing.parse(tokenise(["sjukhuset , sjukhusen katt"]), str(tmp_path), True)

    assert vectors.ids[1] == -1
    hospital, hospitals, cat = vectors.rows[vectors.ids[[0, 2, 3]]]
    assert hospital @ hospitals > 0.5 > hospital @ cat
