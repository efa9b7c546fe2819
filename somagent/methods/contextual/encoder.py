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

_CPU_BATCH = 1024  # subwords; larger batches fall out of the processor's cache
_GPU_BATCH = 16_384
_WINDOW = 256  # subwords read at once; multilingual encoders are trained on short texts
_MOST_SUBWORDS = 24  # of one token; more only occur in addresses and junk
_SPECIAL_TOKENS = 2  # one before a window and one after
_RESERVED_POSITIONS = _SPECIAL_TOKENS + 2  # RoBERTa and XLM-R never use their first two.
_INT8_LIMIT = 127
_LEAST_MAGNITUDE = 1e-9  # It keeps a row of zeros from being divided by zero.
_ANY_WORD = "a"  # for calls to the tokeniser that need some text


class Subwords(NamedTuple):
    """A sequence of tokens, as the ids of their subwords."""

    ids: Ints
    starts: Ints  # Token n has the subwords starts[n]:starts[n + 1], and always at least one.


class _Window(NamedTuple):
    """A stretch of a sentence's subwords that the encoder reads at once."""

    sentence: int
    read: slice
    kept: slice  # the part of `read` whose vectors are used

    @property
    def length(self) -> int:
        return int(self.read.stop - self.read.start)


class Int8Linear(torch.nn.Module):
    """A linear layer that multiplies in 8-bit integers.

    Each token has its own scale, so its vector does not depend on the rest of the batch.
    """

    def __init__(self, linear: torch.nn.Linear) -> None:
        super().__init__()
        weight, scales = _quantise_rows(linear.weight.detach())
        self.weight_int8, self.scale = weight.t(), scales[:, 0]
        self.bias = torch.zeros_like(self.scale) if linear.bias is None else linear.bias.detach()

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        rows, row_scales = _quantise_rows(states.reshape(-1, states.shape[-1]))
        products = torch._int_mm(rows, self.weight_int8) * row_scales
        return torch.addcmul(self.bias, products, self.scale).view(*states.shape[:-1], -1)


def _quantise_rows(rows: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Return the rows in int8, and the column of scales that turns them back."""
    scales = rows.abs().amax(dim=1, keepdim=True).clamp_(min=_LEAST_MAGNITUDE) / _INT8_LIMIT
    return (rows / scales).round_().to(torch.int8), scales


def _quantise_linear_layers(model: torch.nn.Module) -> None:
    for module in list(model.modules()):
        for name, child in module.named_children():
            if type(child) is torch.nn.Linear:
                setattr(module, name, Int8Linear(child))


def _multiplies_int8_fast(device: torch.device) -> bool:
    """Tell whether int8 pays. Without VNNI instructions, torch multiplies it in a slow loop."""
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_vnni"))


class Encoder:
    """A tokeniser and its model, which runs no further than the last of `layers`.

    Threads may share it. `int8` is a wish, and the attribute of that name says if it was met.
    """

    def __init__(
        self, name: str, revision: str, layers: tuple[int, ...], int8: bool, device: str
    ) -> None:
        self.layers, self._lock = layers, threading.Lock()
        self.device = usable_device(device)
        self._tokenizer, self._model = load_pretrained(name, revision, max(layers))
        self._model.to(self.device)
        self.dimensions: int = self._model.config.hidden_size
        self.int8 = int8 and _multiplies_int8_fast(self.device)
        if self.int8:
            _quantise_linear_layers(self._model)
        self._prefix, self._suffix = self._special_tokens()
        positions = getattr(self._model.config, "max_position_embeddings", _WINDOW)
        self._window_size = min(_WINDOW, positions - _RESERVED_POSITIONS)

    def _special_tokens(self) -> tuple[list[int], list[int]]:
        """Return the ids that the tokeniser puts before a text, and those that it puts after."""
        sample = self._tokenizer(_ANY_WORD, return_special_tokens_mask=True)
        ordinary = np.flatnonzero(np.equal(sample["special_tokens_mask"], 0))
        return sample["input_ids"][: ordinary[0]], sample["input_ids"][ordinary[-1] + 1 :]

    def _split_vocabulary(self, words: Labels) -> Subwords:
        """Split each distinct word."""
        texts = [[word] for word in words.names] or [[_ANY_WORD]]
        with self._lock:
            split = self._tokenizer(texts, is_split_into_words=True, add_special_tokens=False)
        unknown = [self._tokenizer.unk_token_id or 0]  # for words that the tokeniser drops
        by_word = [ids[:_MOST_SUBWORDS] or unknown for ids in split["input_ids"]]
        ids = np.fromiter(chain.from_iterable(by_word), np.int64)
        return Subwords(ids, starts_of(list(map(len, by_word))))

    def look_up(self, words: Labels) -> Floats:
        """Return a vector for each distinct word, from the embedding table: no layer runs."""
        ids, starts = self._split_vocabulary(words)
        rows = self._model.get_input_embeddings().weight.detach()[torch.from_numpy(ids)]
        return unit_length(np.add.reduceat(unit_length(rows.cpu().numpy()), starts[:-1]))

    def split(self, side: Side) -> list[Subwords]:
        """Return the subwords of each sentence."""
        vocabulary = self._split_vocabulary(side.words)
        ids = vocabulary.ids[gather_runs(vocabulary.starts, side.words.ids)]
        starts = starts_of(np.diff(vocabulary.starts)[side.words.ids])
        return [
            Subwords(ids[starts[begin] : starts[end]], starts[begin : end + 1] - starts[begin])
            for begin, end in zip(side.starts[:-1], side.starts[1:], strict=True)
        ]

    def encode(self, sentences: Sequence[Ints]) -> list[Floats]:
        """Return an array (layers, subwords, dimensions) for each sentence, however long it is."""
        vectors: list[Floats] = [
            np.empty((len(self.layers), len(ids), self.dimensions), np.float32) for ids in sentences
        ]
        for batch in self._batches(sentences):
            states = self._forward([sentences[window.sentence][window.read] for window in batch])
            for row, (sentence, read, kept) in enumerate(batch):
                shift = len(self._prefix) - read.start  # from a place in the sentence to the row's
                vectors[sentence][:, kept] = states[:, row, kept.start + shift : kept.stop + shift]
        return vectors

    def _batches(self, sentences: Sequence[Ints]) -> Iterator[list[_Window]]:
        """Group the sentences' windows by length, longest first, so that little is padding."""
        windows = [
            window
            for sentence, ids in enumerate(sentences)
            for window in _windows(sentence, len(ids), self._window_size)
        ]
        windows.sort(key=lambda window: window.length, reverse=True)
        batch_subwords = _CPU_BATCH if self.device.type == "cpu" else _GPU_BATCH
        while windows:
            count = max(1, batch_subwords // (windows[0].length + _SPECIAL_TOKENS))
            yield windows[:count]
            windows = windows[count:]

    def _forward(self, batch: list[Ints]) -> Floats:
        """Run the model, and return its states as (layers, rows, padded length, dimensions)."""
        rows = [torch.tensor([*self._prefix, *ids.tolist(), *self._suffix]) for ids in batch]
        padding = self._tokenizer.pad_token_id or 0
        ids = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=padding)
        mask = torch.arange(ids.shape[1]) < torch.tensor([len(row) for row in rows])[:, None]
        with self._lock, torch.inference_mode():
            inputs = {"input_ids": ids.to(self.device), "attention_mask": mask.to(self.device)}
            states = self._model(**inputs, output_hidden_states=True).hidden_states
            return torch.stack([states[layer] for layer in self.layers]).float().cpu().numpy()


def _windows(sentence: int, length: int, size: int) -> Iterator[_Window]:
    """Cover a sentence with windows of `size` subwords.

    If it needs several, only the middle half of each is kept, which has context on both sides.
    """
    step = size if length <= size else size // 2
    margin = size // 4
    for kept_start in range(0, length, step):
        read_start = max(0, min(kept_start - margin, length - size))
        read = slice(read_start, min(length, read_start + size))
        yield _Window(sentence, read, slice(kept_start, min(length, kept_start + step)))


# An encoder is large and slow to load, so a process keeps its last two.
load_encoder = lru_cache(maxsize=2)(Encoder)
