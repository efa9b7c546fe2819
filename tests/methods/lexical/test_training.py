import pytest
from conftest import ROOT

import somagent
from somagent.methods.lexical import training


def aligned():
    corpus, settings = ROOT / "somagent" / "sample" / "de-es.txt", {"shard_size": 30}
    run = somagent.align_files(corpus, society="fast", settings=settings, links_only=True)
    links = {(pair, link) for pair, links in enumerate(run.links()) for link in links}
    return links, run.learned["lexical"].first


def test_ibm1_on_a_sample_of_a_large_corpus_gives_nearly_the_same_links(monkeypatch):
    links, model = aligned()
    monkeypatch.setattr(training, "LARGE_CORPUS", 0)
    monkeypatch.setattr(training, "IBM1_SAMPLE", 90)
    sampled_links, sampled = aligned()
    assert len(links & sampled_links) > 0.9 * len(links | sampled_links)
    assert sampled.tokens == model.tokens
    # IBM 1 has met fewer word pairs, but their counts stand for the whole corpus.
    assert len(sampled.ibm1_pairs.keys) < len(model.ibm1_pairs.keys)
    assert sampled.ibm1_pairs.values.sum() == pytest.approx(model.ibm1_pairs.values.sum(), rel=0.2)
