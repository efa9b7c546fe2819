"""Each shipped society's error rate, on gold that people made and the Arbiter was not trained on."""

from itertools import islice, pairwise

import pytest

import somagent
from somagent.blackboard import topics
from somagent.corpus.formats import gold
from somagent.corpus.reading import Reader
from somagent.experiments.metrics import score
from somagent.methods.arbiter import distillation

# A change that costs half a point fails. After one that gains, lower the figure.
AER = {"fast": 23.25, "default": 20.34, "contextual": 16.97, "best": 15.94}
SLACK = 0.45
# The encoders need no more text than the gold, and would be slow on it.
MORE_PAIRS = {"fast": 2000, "default": 1000, "contextual": 0, "best": 0}


def error_rates(pairs, text, **options):
    """For each conversation, the AER of each of the Arbiter's drafts and of its decision."""
    rates, corpus = {}, [pair.text for pair in pairs] + text
    with somagent.convene(corpus, tokenized=True, notify=print, **options) as live_run:
        for said in live_run.rounds():
            for topic in (topics.DRAFT, topics.LINKS):
                if any(envelope.topic == topic.name and not envelope.shard for envelope in said):
                    links = live_run.board.view(0)[topic].links
                    aer = score(pairs, [links.links(n) for n in range(len(pairs))]).aer.value
                    rates.setdefault(said[0].conversation, []).append(aer)
    return list(rates.values())


@pytest.mark.parametrize("society", AER)
def test_a_society_is_as_accurate_as_it_was(data, society):
    folder = data / "gold"
    text = Reader().pairs(folder / "en-es.text.en.gz", folder / "en-es.text.es.gz")
    pairs, text = gold.read(folder / "en-es.tsv"), list(islice(text, MORE_PAIRS[society]))
    rates = error_rates(pairs, text, society=society, src_lang="en", tgt_lang="es")
    assert rates[-1][-1] < AER[society] + SLACK
    if society != "fast":
        assert rates[-1][-1] < rates[-1][0] - 0.2, "the disputes should improve the draft"
    if society == "default":
        assert rates[-1][0] < rates[0][0] - 0.1, "the lessons should improve the draft"


def test_the_second_hearing_of_fast_finds_the_attached_function_words(data):
    """The gold above leaves most of them alone, so there that hearing gains nothing."""
    folder = data / "xl-wa" / "es"
    text = list(Reader().pairs(folder / "text.tsv"))
    ((draft, *_, decision),) = error_rates(gold.read(folder / "dev.tsv"), text, society="fast")
    assert decision < draft - 0.5


def test_a_further_hearing_does_no_harm_between_distant_languages(data):
    pairs = gold.read(data / "gold" / "ja-en.tsv")
    rates = error_rates(pairs, [], society="default", src_lang="ja", tgt_lang="en")[-1]
    assert len(rates) > 3
    assert all(later < earlier + 0.15 for earlier, later in pairwise(rates))


def test_under_a_budget_the_student_network_improves_the_other_pairs(data, monkeypatch):
    pairs = gold.read(data / "gold" / "en-cs.tsv")
    agents = {"syntactic": False, "catena": False, "transfer": False, "semantic": False}
    options = {
        "society": "contextual",
        "settings": {"agents": agents | {"arbiter": {"budget": 0.25}}},
    }
    with_student = error_rates(pairs, [], **options)[-1][-1]
    monkeypatch.setattr(distillation, "distil", lambda weights, *_: weights)
    assert with_student < error_rates(pairs, [], **options)[-1][-1] - 0.1
