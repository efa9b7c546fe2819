"""Both backends give the same vectors, whatever a sentence is batched with."""

import numpy as np
import pytest
from tiny_encoders import WORDS, random_adapter, save_encoder

from somagent.corpus.text import Labels
from somagent.methods.contextual import backends
from somagent.methods.contextual.backends import Arithmetic, EncoderChoice
from somagent.methods.contextual.encoder import Encoder
from somagent.methods.kernels.vectors import unit_length

RANDOM = np.random.default_rng(0)
SENTENCES = [RANDOM.integers(5, len(WORDS), length) for length in (3, 7, 7, 0, 1, 12, 40, 7)]


def encoder(folder, adapter=None, int8=False):
    return Encoder(EncoderChoice(str(folder), "", (0, 1, 2), Arithmetic("cpu", int8), adapter))


def vectors(encoder, sentences=SENTENCES):
    return np.concatenate(encoder.encode(sentences), axis=1)


def as_first_released(name):
    return "bert." + name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta")


@pytest.mark.parametrize(
    "saved", [{}, {"rename": as_first_released}, {"model_type": "xlm-roberta", "pad_token_id": 1}]
)
def test_onnx_and_transformers_agree(tmp_path, monkeypatch, saved):
    adapter = random_adapter(save_encoder(tmp_path, **saved))
    on_onnx = encoder(tmp_path, adapter)
    assert abs(vectors(on_onnx) - vectors(encoder(tmp_path))).max() > 0.5
    monkeypatch.setattr(backends, "bert_files", lambda name, revision: None)
    on_torch = encoder(tmp_path, adapter)
    assert vectors(on_onnx) == pytest.approx(vectors(on_torch), abs=1e-4)
    words = Labels.of(["a", "Cab", "\u200b", "zebra", "a-b"])
    assert on_onnx.look_up(words) == pytest.approx(on_torch.look_up(words))


def test_int8_is_close_to_float32(tmp_path):
    exact, rounded = (vectors(encoder(save_encoder(tmp_path), int8=int8)) for int8 in (False, True))
    assert 0.999 < (unit_length(exact) * unit_length(rounded)).sum(axis=-1).min() < 0.999999


def test_in_int8_a_sentence_gets_the_same_bytes_in_any_batch(tmp_path):
    in_int8 = encoder(save_encoder(tmp_path), int8=True)
    singly = np.concatenate([vectors(in_int8, [sentence]) for sentence in SENTENCES], axis=1)
    assert np.array_equal(singly, vectors(in_int8))
