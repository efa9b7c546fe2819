"""Choosing what runs an encoder: ONNX Runtime where it can, and otherwise torch."""

import ctypes
import importlib.util
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Protocol

from somagent.corpus.columns import Flags, Floats, Ints
from somagent.errors import ConfigError
from somagent.methods.contextual.adapter import Adapter
from somagent.methods.contextual.bert import bert_files
from somagent.methods.contextual.loading import check_depth, loading
from somagent.methods.contextual.subwords import Tokeniser

_NVIDIA_DRIVERS = ("libcuda.so.1", "nvcuda.dll")
_AMD_DRIVER = Path("/dev/kfd")  # Torch's builds for ROCm call their device `cuda` too.


class Backend(Protocol):
    """An encoder's embedding table and layers."""

    dimensions: int
    batch_subwords: int  # It works best on batches of about so many subwords.
    pads: bool  # Whether the rows of a batch may differ in length.

    @property
    def positions(self) -> int | None:
        """The size of its table of positions, if it has one."""

    def word_embeddings(self, ids: Ints) -> Floats:
        """Return the embedding table's vector for each subword."""

    def states(self, ids: Ints, is_text: Flags) -> Floats:
        """Encode a batch (rows, length) into an array (layers, rows, length, dimensions)."""


@dataclass(frozen=True)
class Arithmetic:
    """Where an encoder computes, and in which type."""

    device: str
    int8: bool

    def __str__(self) -> str:
        return f"{self.device} {'int8' if self.int8 else 'float32'}"


@dataclass(frozen=True)
class EncoderChoice:
    """All that decides an encoder's vectors. Two choices compare their adapters by the digest."""

    name: str
    revision: str
    layers: tuple[int, ...]
    arithmetic: Arithmetic
    adapter: Adapter | None = field(default=None, compare=False)
    adapter_digest: str | None = None


def choose_arithmetic(name: str, revision: str, device: str, *, int8: bool) -> Arithmetic:
    """Fetch an encoder, and meet the wishes for it as far as this machine can."""
    if device == "auto" and not (_has_gpu_driver() and _has_torch()):
        device = "cpu"
    if device != "cpu":
        require_torch(f"The device '{device}'")
        from somagent.methods.contextual.torch_backend import usable_device

        device = usable_device(device)
    if bert_files(name, revision) is None:
        require_torch(
            f"The encoder {name} is no BERT or XLM-R with a tokenizer.json and a "
            "model.safetensors, so it"
        )
        return Arithmetic(device, int8=False)
    return Arithmetic(device, int8=int8 and device == "cpu")


def load_tokeniser(name: str, revision: str) -> Tokeniser:
    """Load an encoder's tokeniser alone. `revision` is what `exact_revision` gave."""
    if files := bert_files(name, revision):
        with loading(name, revision):
            return files.tokeniser()
    from somagent.methods.contextual.torch_backend import transformers_tokeniser

    return transformers_tokeniser(name, revision)


def load_backend(choice: EncoderChoice) -> Backend:
    """Load an encoder's layers up to the last that is chosen, with the adapter merged in."""
    name, revision, arithmetic = choice.name, choice.revision, choice.arithmetic
    if arithmetic.device == "cpu" and (files := bert_files(name, revision)):
        from somagent.methods.contextual.onnx_backend import OnnxBackend

        with loading(name, revision):
            check_depth(name, files.config["num_hidden_layers"], max(choice.layers))
            return OnnxBackend(files, choice.layers, choice.adapter, int8=arithmetic.int8)
    from somagent.methods.contextual.torch_backend import TorchBackend

    return TorchBackend(name, revision, choice.layers, choice.adapter, arithmetic.device)


@cache
def _has_gpu_driver() -> bool:
    """Tell whether torch could find a GPU. Asking torch itself would cost seconds of imports."""
    for library in _NVIDIA_DRIVERS:
        with suppress(OSError):
            ctypes.CDLL(library)
            return True
    return _AMD_DRIVER.exists()


def _has_torch() -> bool:
    return all(map(importlib.util.find_spec, ("torch", "transformers")))


def require_torch(subject: str) -> None:
    if not _has_torch():
        raise ConfigError(
            f"{subject} needs the `neural` extra. In a checkout of SOMAgent, run: "
            'pip install ".[neural]" (or: pip install torch transformers)'
        )
