import numpy as np
import pytest
import spacy

from somagent.methods.syntax import parsing

ENGLISH = ["I don't think it's what they'd better do.", "Let's see who's been  running to us.", ""]


@pytest.mark.parametrize("name", ["es_core_news_md", "en_core_web_md"])
def test_a_pipeline_gives_the_analyses_that_it_gives_unchanged(pairs, name):
    texts = [*(target for _, target in pairs[:30]), *ENGLISH, *ENGLISH]
    plain, ours = spacy.load(name, exclude=["ner", "senter"]), parsing._load(name)
    for expected, found in zip(plain.pipe(texts), ours.pipe(texts), strict=True):
        np.testing.assert_allclose(found.tensor, expected.tensor, atol=1e-3)
        assert found.to_json() == expected.to_json()
