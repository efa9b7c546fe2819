"""With the real MiniLM."""

import threading
from dataclasses import replace

import numpy as np
import pytest
from tiny_encoders import save_encoder

import somagent
from somagent.blackboard import topics
from somagent.blackboard.store import Handle
from somagent.corpus import column_files
from somagent.errors import ConfigError
from somagent.methods.contextual import threads
from somagent.methods.contextual.encoder import Encoder

UNPARSED = {"syntactic": False, "catena": False, "transfer": False}
FRESH = ("Gestern hat der Bauer seine Kühe verkauft.", "The farmer sold his cows yesterday.")


def align(pairs, contextual=None, **arbiter):
    agents = UNPARSED | {"contextual": contextual or {}, "arbiter": arbiter}
    return somagent.align(pairs, society="contextual", settings={"agents": agents})


def escalated(run):
    return np.concatenate([view[topics.ESCALATIONS].chosen for view in run.views()])


def test_one_pair_is_enough():
    run = align([FRESH, ("", "nothing")])
    expected = {
        ("Gestern", "yesterday"),
        ("Bauer", "farmer"),
        ("Kühe", "cows"),
        ("verkauft", "sold"),
    }
    assert expected <= set(run[0].words)
    assert ("Gestern", "The") not in run[0].words
    assert any("contextual" in link.agents for link in run[0].links)
    assert run[1].links == ()
    assert "encoder:sentence-transformers/paraphrase-multilingual-MiniLM" in run.summary.signature


def test_text_past_the_window_is_aligned_whole(pairs):
    source, target = (" ".join(side[50:170]) for side in zip(*pairs, strict=True))
    [pair] = align([(f"{source} Ein Elefant \u200b tanzt.", f"{target} Un elefante baila.")])
    assert len(pair.source.tokens) > 700
    assert ("tanzt", "baila") in pair.words


def test_a_budget_is_kept_and_saved_as_a_threshold(pairs):
    run = align(pairs, budget=0.2)
    chosen = escalated(run)
    assert 50 <= chosen.sum() <= 53
    [view] = run.views()
    assert np.array_equal(np.diff(view.all(topics.EVIDENCE)["contextual"].cells.starts) > 0, chosen)
    for number in (chosen.argmax(), chosen.argmin()):
        alone = somagent.align([pairs[number]], model=run)
        assert escalated(alone).tolist() == [chosen[number]]
        assert alone[0].words == run[number].words


def test_a_budget_goes_by_doubt_per_token_but_a_first_format_model_keeps_whole_doubt(pairs):
    run = align(pairs[:20], budget=0.5)
    tokens = np.array([len(pair.source.tokens) + len(pair.target.tokens) for pair in run])
    memory = replace(run.learned["arbiter"], by_doubt_rate=False)
    earlier = replace(run, memories={**run.memories, "arbiter": Handle(memory)})
    rate, whole = (
        next(somagent.align(pairs[:20], model=model).views())[topics.ESCALATIONS].doubt
        for model in (run, earlier)
    )
    assert rate == pytest.approx(100 * whole / tokens)
    assert rate[escalated(run)].min() > rate[~escalated(run)].max()


def test_the_whole_budget_covers_any_new_text_and_none_covers_nothing(pairs):
    assert escalated(somagent.align([FRESH], model=align(pairs[:9]))).all()
    assert not escalated(somagent.align([FRESH], model=align(pairs[:9], budget=0))).any()


def test_an_encoder_from_a_folder(tmp_path):
    save_encoder(tmp_path)
    [view] = align([("a b c " * 9,) * 2], {"encoder": str(tmp_path), "layers": [2]}).views()
    evidence = view.all(topics.EVIDENCE)["contextual"]
    assert evidence["cosine"][evidence.cells.i == evidence.cells.j] == pytest.approx(
        [1] * 27, abs=0.01
    )
    with pytest.raises(ConfigError, match="has 2 layers, not 6"):
        align([FRESH], {"encoder": str(tmp_path)})


@pytest.mark.parametrize(("budget", "ahead"), [(1, True), (0.5, False)])
def test_workers_encode_each_pair_once_and_change_no_byte(tmp_path, monkeypatch, budget, ahead):
    random = np.random.default_rng(0)
    pairs = [[" ".join(random.choice([*"abcdefg"], n)) for n in (k % 9, 5)] for k in range(40)]
    contextual = {"encoder": str(save_encoder(tmp_path)), "layers": [2], "precision": "int8"}
    settings = {"agents": {"contextual": contextual, "arbiter": {"budget": budget}}}
    monkeypatch.setattr(threads, "_GROUP_SIZE", 30)
    monkeypatch.setattr(threads, "_MOST_BYTES_AHEAD", 20_000)  # This is less than half the groups.
    encode, encoded, has_begun = Encoder.encode, [], threading.Event()

    def count(encoder, sentences):
        encoded.extend(sentences)
        has_begun.set()
        return encode(encoder, sentences)

    alone = somagent.align(pairs, society="fast", settings=settings, workers=1)
    monkeypatch.setattr(Encoder, "encode", count)
    with somagent.convene(pairs, society="fast", settings=settings, workers=3) as live_run:
        next(live_run.rounds())
        assert has_begun.wait(60 if ahead else 0) == ahead
        together = live_run.finish()
    assert len(encoded) == 2 * escalated(together).sum()
    said = [next(run.views()).all(topics.EVIDENCE)["contextual"] for run in (alone, together)]
    assert column_files.digest(said[0]) == column_files.digest(said[1])
