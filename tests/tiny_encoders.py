"""Encoders with random weights, small enough to make in a test without torch."""

import json

import numpy as np
import safetensors.numpy
from tokenizers import BertWordPieceTokenizer

from somagent.methods.contextual.adapter import Adapter
from somagent.methods.contextual.loading import exact_revision

WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *"abcdefghijklm", "##a", "##b"]
WIDTH, POSITIONS = 32, 16
LINEAR = ("attention.self.query", "attention.self.key", "attention.self.value")
LINEAR += ("attention.output.dense", "intermediate.dense", "output.dense")


def save_encoder(folder, seed=0, rename=str, **config):
    """Save a BERT of two layers. `rename` changes the names of its weights."""
    folder.mkdir(parents=True, exist_ok=True)
    tokeniser = BertWordPieceTokenizer({word: number for number, word in enumerate(WORDS)})
    tokeniser.save(str(folder / "tokenizer.json"))
    (folder / "tokenizer_config.json").write_text('{"tokenizer_class": "BertTokenizer"}')
    usual = {"model_type": "bert", "vocab_size": len(WORDS), "num_hidden_layers": 2}
    usual |= {"hidden_size": WIDTH, "intermediate_size": WIDTH, "num_attention_heads": 2}
    usual |= {"max_position_embeddings": POSITIONS, "pad_token_id": 0}
    (folder / "config.json").write_text(json.dumps(usual | config))

    random = np.random.default_rng(seed).normal
    tables = {"word": len(WORDS), "position": POSITIONS, "token_type": 2}
    weights = {
        f"embeddings.{t}_embeddings.weight": random(0, 1, (n, WIDTH)) for t, n in tables.items()
    }
    norms = ["embeddings.LayerNorm"]
    for layer in ("encoder.layer.0", "encoder.layer.1"):
        norms += [f"{layer}.attention.output.LayerNorm", f"{layer}.output.LayerNorm"]
        for name in LINEAR:
            weights[f"{layer}.{name}.weight"] = random(0, 0.15, (WIDTH, WIDTH))
            weights[f"{layer}.{name}.bias"] = random(0, 0.1, WIDTH)
    for name in norms:
        weights |= {f"{name}.weight": random(1, 0.1, WIDTH), f"{name}.bias": random(0, 0.1, WIDTH)}
    stored = {rename(name): weight.astype(np.float32) for name, weight in weights.items()}
    safetensors.numpy.save_file(stored, folder / "model.safetensors", {"format": "pt"})
    return folder


def random_adapter(folder, seed=0, layers=(1, 2)):
    names = tuple(f"encoder.layer.0.{name}.weight" for name in LINEAR)
    down, up = np.random.default_rng(seed).normal(0, 0.3, (2, len(names), 2, WIDTH)).astype("f2")
    revision = exact_revision(str(folder), None)
    return Adapter(str(folder), revision, layers, names, tuple(down), tuple(up.transpose(0, 2, 1)))
