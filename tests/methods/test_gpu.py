"""A GPU gives what a processor gives. These tests are skipped on a machine without one."""

import numpy as np
import pytest
import torch
from tiny_encoders import WORDS, random_adapter, save_encoder

import somagent
from somagent.corpus.text import Labels
from somagent.methods.contextual.backends import Arithmetic, EncoderChoice
from somagent.methods.contextual.encoder import Encoder

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")

PAIRS = [("a b c", "c a b"), ("d e", ""), ("f ab g h " * 9, "h g ab f " * 9), ("i j k", "k j i")]


def align(folder, pairs=PAIRS, workers=None, **contextual):
    contextual |= {"encoder": str(folder), "layers": [1, 2]}
    settings = {"shard_size": 100, "agents": {"contextual": contextual}}
    return somagent.align(pairs, society="fast", settings=settings, workers=workers)


def test_its_vectors_are_the_processors(tmp_path):
    adapter, random = random_adapter(save_encoder(tmp_path)), np.random.default_rng(0)
    sentences = [random.integers(5, len(WORDS), length) for length in (3, 7, 0, 1, 12, 40)]
    on_cpu, on_gpu = (
        Encoder(EncoderChoice(str(tmp_path), "", (0, 1, 2), Arithmetic(device, False), adapter))
        for device in ("cpu", "cuda")
    )
    for expected, found in zip(on_cpu.encode(sentences), on_gpu.encode(sentences), strict=True):
        assert found == pytest.approx(expected, abs=1e-4)
    words = Labels.of(["a", "Cab", "zebra"])
    assert on_gpu.look_up(words) == pytest.approx(on_cpu.look_up(words))


def test_it_is_chosen_by_default_and_gives_the_processors_links(tmp_path):
    on_gpu = align(save_encoder(tmp_path), precision="int8")
    assert on_gpu.summary.resources["arithmetic"] == "cuda float32"
    assert any(on_gpu.links())
    assert on_gpu.links() == align(tmp_path, device="cpu").links()


def test_its_confidences_do_not_depend_on_the_workers(tmp_path):
    random, folder = np.random.default_rng(0), save_encoder(tmp_path)
    sides = [" ".join(random.choice(WORDS[5:18], n)) for n in random.integers(1, 30, 600)]
    pairs = [(side, side) for side in sides]
    alone, together = (
        [link.confidence for pair in align(folder, pairs, workers) for link in pair.links]
        for workers in (1, 4)
    )
    assert alone == together
