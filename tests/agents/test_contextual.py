"""With the real MiniLM."""

import numpy as np
import pytest
from tiny_encoders import save_encoder

import somagent
from somagent.blackboard import topics
from somagent.errors import ConfigError

UNPARSED = {"syntactic": False, "catena": False, "transfer": False}
FRESH = ("Gestern hat der Bauer seine Kühe verkauft.", "The farmer sold his cows yesterday.")


def align(pairs, contextual=None, **arbiter):
    agents = UNPARSED | {"contextual": contextual or {}, "arbiter": arbiter}
    return somagent.align(pairs, society="contextual", settings={"agents": agents})


def escalated(run):
    return np.concatenate([view[topics.ESCALATIONS].chosen for view in run.views()])


@pytest.mark.parametrize("precision", ["int8", "float32"])
def test_one_pair_is_enough(precision):
    run = align([FRESH, ("", "nothing")], {"precision": precision})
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


def test_a_missing_model_gets_the_command_that_fixes_it(command, write):
    society = write("s.yaml", "extends: fast\nagents:\n  contextual: {encoder: nobody/nothing}")
    done = command(
        "align", "-", "--society", society, input="a ||| b", env={"HF_HUB_OFFLINE": "1"}, status=1
    )
    assert "hf download nobody/nothing" in done.stderr
