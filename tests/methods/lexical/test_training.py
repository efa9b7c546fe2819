import pytest
from conftest import ROOT

import somagent
from somagent.methods.lexical import training


def aligned():
    corpus, settings = ROOT / "somagent" / "sample" / "de-es.txt", {"shard_size": 30}
    run = somagent.align_files(corpus, society="fast", settings=settings, links_only=True)
    links = {(pair, link) for pair, links in enumerate(run.links()) for link in links}
    return links, run.learned["lexical"].first


def test_the_shorter_way_through_a_large_corpus_gives_nearly_the_same_links(monkeypatch):
    links, model = aligned()
    monkeypatch.setattr(training, "LARGE_CORPUS", 0)
    monkeypatch.setattr(training, "IBM1_SAMPLE", 90)
    monkeypatch.setattr(training, "_FIRST_SAMPLE", 60)
    sampled_links, sampled = aligned()
    assert links != sampled_links
    assert len(links & sampled_links) > 0.9 * len(links | sampled_links)
    # Both kinds of counts are those of the whole corpus.
    assert sampled.tokens == model.tokens
    assert sampled.ibm1_pairs.values.sum() == pytest.approx(model.ibm1_pairs.values.sum(), rel=0.2)
