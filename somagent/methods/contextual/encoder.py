"""Subword vectors from the middle layers of a Hugging Face encoder (the `neural` extra)."""

import threading
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np
import torch

from somagent.corpus.columns import Floats, Ints, gather_runs, starts_of
from somagent.corpus.text import Labels, Side
from somagent.methods.contextual.loading import load_pretrained, usable_device
from somagent.methods.kernels.vectors import unit_length

_BATCH = 1024  # subwords on a CPU; larger batches fall out of the cache
_GPU_BATCH = 16_384
_WINDOW = 256  # subwords read at once; multilingual encoders are trained on short texts
_MOST_PIECES = 24  # of one token; more only occur in addresses and junk


class Pieces(NamedTuple):
    """A sentence as subwords."""

    ids: Ints
    starts: Ints  # token n has the subwords starts[n]:starts[n + 1], at least one


class Int8Linear(torch.nn.Module):
    """Each token has its own scale, so its vector does not depend on the rest of the batch."""

    def __init__(self, linear: torch.nn.Linear) -> None:
        super().__init__()
        self.scale = linear.weight.detach().abs().amax(dim=1).clamp(min=1e-9) / 127
        self.rounded = (linear.weight.detach() / self.scale[:, None]).round().to(torch.int8).t()
        self.shift = torch.zeros_like(self.scale) if linear.bias is None else linear.bias.detach()

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        rows = states.reshape(-1, states.shape[-1])
        scale = rows.abs().amax(dim=1, keepdim=True).clamp_(min=1e-9) / 127
        products = torch._int_mm((rows / scale).round_().to(torch.int8), self.rounded)
        return torch.addcmul(self.shift, products * scale, self.scale).view(*states.shape[:-1], -1)


class Encoder:
    def __init__(
        self, name: str, revision: str, layers: tuple[int, ...], int8: bool, device: str
    ) -> None:
        self.layers, self._lock = layers, threading.Lock()
        self.device = usable_device(device)
        self._tokenizer, self._model = load_pretrained(name, revision, max(layers))
        self._model.to(self.device)
        self.size: int = self._model.config.hidden_size
        # Without VNNI instructions, torch multiplies int8 matrices in a slow loop.
        self.int8 = (
            int8
            and self.device.type == "cpu"
            and bool(torch.cpu.get_capabilities().get("avx512_vnni"))
        )
        for module in list(self._model.modules()) if self.int8 else ():
            for key, child in module.named_children():
                if type(child) is torch.nn.Linear:
                    setattr(module, key, Int8Linear(child))
        marked = self._tokenizer("a", return_special_tokens_mask=True)
        first, last = np.flatnonzero(np.equal(marked["special_tokens_mask"], 0))[[0, -1]]
        self._opening, self._closing = marked["input_ids"][:first], marked["input_ids"][last + 1 :]
        positions = getattr(self._model.config, "max_position_embeddings", _WINDOW) - 4
        self._window = min(_WINDOW, positions)

    def _split_words(self, words: Labels) -> Pieces:
        with self._lock:
            listed = [[word] for word in words.names] or [["a"]]
            split = self._tokenizer(listed, is_split_into_words=True, add_special_tokens=False)
        unknown = [self._tokenizer.unk_token_id or 0]  # for words that the tokeniser drops
        by_word = [ids[:_MOST_PIECES] or unknown for ids in split["input_ids"]]
        ids = np.fromiter(chain.from_iterable(by_word), np.int64)
        return Pieces(ids, starts_of([len(own) for own in by_word]))

    def look_up(self, words: Labels) -> Floats:
        """A vector for each distinct word, from the embedding table alone: no layer runs."""
        ids, starts = self._split_words(words)
        rows = self._model.get_input_embeddings().weight.detach()[torch.from_numpy(ids)]
        return unit_length(np.add.reduceat(unit_length(rows.cpu().numpy()), starts[:-1]))

    def split(self, side: Side) -> list[Pieces]:
        """Each distinct word is split once."""
        pieces, word_starts = self._split_words(side.words)
        ids = pieces[gather_runs(word_starts, side.words.ids)]
        starts = starts_of(np.diff(word_starts)[side.words.ids])
        return [
            Pieces(ids[starts[begin] : starts[end]], starts[begin : end + 1] - starts[begin])
            for begin, end in zip(side.starts[:-1], side.starts[1:], strict=True)
        ]

    def encode(self, sentences: Sequence[Ints]) -> list[Floats]:
        """(layers, subwords, dimensions) for each sentence, however long it is."""
        windows = [
            (number, *window)
            for number, ids in enumerate(sentences)
            for window in _windows(len(ids), self._window)
        ]
        windows.sort(key=lambda window: window[1].start - window[1].stop)  # longest first
        vectors: list[Floats] = [
            np.empty((len(self.layers), len(ids), self.size), "f") for ids in sentences
        ]
        room = _BATCH if self.device.type == "cpu" else _GPU_BATCH
        while windows:
            count = max(1, room // (windows[0][1].stop - windows[0][1].start + 2))
            batch, windows = windows[:count], windows[count:]
            states = self._forward([sentences[number][read] for number, read, _ in batch])
            for row, (number, read, kept) in enumerate(batch):
                shift = len(self._opening) - read.start
                vectors[number][:, kept] = states[:, row, kept.start + shift : kept.stop + shift]
        return vectors

    def _forward(self, batch: list[Ints]) -> Floats:
        rows = [torch.tensor([*self._opening, *ids.tolist(), *self._closing]) for ids in batch]
        ids = torch.nn.utils.rnn.pad_sequence(rows, True, self._tokenizer.pad_token_id or 0)
        mask = torch.arange(ids.shape[1]) < torch.tensor([len(row) for row in rows])[:, None]
        with self._lock, torch.inference_mode():
            inputs = {"input_ids": ids.to(self.device), "attention_mask": mask.to(self.device)}
            states = self._model(**inputs, output_hidden_states=True).hidden_states
            return torch.stack([states[layer] for layer in self.layers]).float().cpu().numpy()


def _windows(length: int, size: int) -> Iterator[tuple[slice, slice]]:
    """What to read, and which part of it to keep: the middle, which has context on both sides."""
    step = size if length <= size else size // 2
    for begin in range(0, length, step):
        first = max(0, min(begin - size // 4, length - size))
        yield slice(first, min(length, first + size)), slice(begin, min(length, begin + step))


load_encoder = lru_cache(maxsize=2)(Encoder)
