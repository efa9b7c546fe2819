"""Running an encoder with torch, for GPUs and for other architectures (the `neural` extra)."""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import huggingface_hub
import torch
import transformers

from somagent.corpus.columns import Flags, Floats, Ints
from somagent.errors import ConfigError
from somagent.methods.contextual.adapter import Adapter
from somagent.methods.contextual.loading import check_depth, first_line, is_folder, loading
from somagent.methods.contextual.subwords import Tokeniser

_CPU_BATCH = 1024  # Batches of more subwords fall out of the processor's cache.
_GPU_BATCH = 16_384
# An embedding table may have spare rows, but a tokeniser that fills less of it is not its own.
_LEAST_VOCABULARY_SHARE = 0.5


class TorchBackend:
    """The layers of any text encoder that transformers knows. Calls from threads take turns."""

    pads = True

    def __init__(
        self, name: str, revision: str, layers: Sequence[int], adapter: Adapter | None, device: str
    ) -> None:
        self._layers, self._device, self._lock = layers, torch.device(device), threading.Lock()
        self._model = load_pretrained(name, revision, max(layers))
        if adapter:
            for key, weight in self._model.state_dict().items():
                if key in adapter.names:
                    weight.copy_(torch.from_numpy(adapter.merged(key, weight.numpy())))
        self._model.to(self._device)
        self.dimensions: int = self._model.config.hidden_size
        self.positions: int | None = getattr(self._model.config, "max_position_embeddings", None)
        self.batch_subwords = _CPU_BATCH if device == "cpu" else _GPU_BATCH

    def word_embeddings(self, ids: Ints) -> Floats:
        table = self._model.get_input_embeddings().weight.detach()
        rows: Floats = table[torch.from_numpy(ids)].cpu().numpy()
        return rows

    def states(self, ids: Ints, is_text: Flags) -> Floats:
        with self._lock, torch.inference_mode():
            states = self._model(
                input_ids=torch.from_numpy(ids).to(self._device),
                attention_mask=torch.from_numpy(is_text).to(self._device),
                output_hidden_states=True,
            ).hidden_states
            return torch.stack([states[layer] for layer in self._layers]).float().cpu().numpy()


def usable_device(name: str) -> str:
    """Check that torch can use a device, and return it. `auto` is a CUDA GPU if there is one."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        torch.zeros(1, device=name)
    except (RuntimeError, AssertionError, ImportError) as error:  # It depends on torch's build.
        raise ConfigError(
            f"Torch cannot use the device '{name}' here ({first_line(error).split('. ')[0]}). "
            "Set agents.contextual.device to auto or cpu."
        ) from None
    return name


def load_pretrained(name: str, revision: str, depth: int) -> Any:
    """Return the model, cut off after `depth` layers. `revision` is what `exact_revision` gave."""

    def load(options: dict[str, Any]) -> Any:
        config = _text_encoder_config(name, options)
        check_depth(name, config.num_hidden_layers, depth)
        config.num_hidden_layers = depth
        model, report = transformers.AutoModel.from_pretrained(
            name, config=config, dtype=torch.float32, output_loading_info=True, **options
        )
        # Transformers makes up the weights that are missing. Those of the pooler are never needed.
        if missing := [key for key in report["missing_keys"] if not key.startswith("pooler.")]:
            raise FileNotFoundError(f"its weights lack {min(missing)}.")
        return model.eval()

    return _from_cache_or_hub(name, revision, load)


def transformers_tokeniser(name: str, revision: str) -> Tokeniser:
    """Load the tokeniser of any text encoder that transformers knows."""

    def load(options: dict[str, Any]) -> Any:
        config = _text_encoder_config(name, options)
        loaded = transformers.AutoTokenizer.from_pretrained(name, add_prefix_space=True, **options)
        # Where files are missing, transformers raises nothing. It makes up a tokeniser of a few
        # special tokens, or one with default casing.
        if len(loaded) < _LEAST_VOCABULARY_SHARE * config.vocab_size:
            raise FileNotFoundError("its tokeniser's vocabulary is missing.")
        if not is_folder(name) and _was_never_fetched(name, revision, "tokenizer_config.json"):
            raise FileNotFoundError("its tokeniser's settings are missing.")
        return loaded

    splitter, lock = _from_cache_or_hub(name, revision, load), threading.Lock()

    def split_word(word: str, framed: bool) -> list[int]:
        with lock:  # A call changes the tokeniser's settings.
            split = splitter([word], is_split_into_words=True, add_special_tokens=framed)
        return list(split["input_ids"])

    return Tokeniser(split_word, splitter.unk_token_id or 0, splitter.pad_token_id or 0)


def _from_cache_or_hub[Loaded](
    name: str, revision: str, load: Callable[[dict[str, Any]], Loaded]
) -> Loaded:
    """Call `load` with the options of `from_pretrained`. What is wholly here needs no network."""
    logging: Any = transformers.logging
    logging.set_verbosity_error()  # It would list the layers that are left out.
    logging.disable_progress_bar()
    options = {"trust_remote_code": False, "local_files_only": True}
    with loading(name, revision):
        if is_folder(name):
            return load(options)
        with suppress(Exception):  # The second attempt reports any failure that remains.
            return load(options | {"revision": revision})
        return load(options | {"revision": revision, "local_files_only": False})


def _was_never_fetched(name: str, revision: str, file: str) -> bool:
    """Tell whether the cache has neither the file nor a record that the model has no such file."""
    return huggingface_hub.try_to_load_from_cache(name, file, revision=revision) is None


def _text_encoder_config(name: str, options: dict[str, Any]) -> Any:
    config = transformers.AutoConfig.from_pretrained(name, **options)
    advice = "Set agents.contextual.encoder to a text encoder such as BERT or XLM-R."
    if getattr(config, "is_encoder_decoder", False):
        raise ConfigError(f"{name} is an encoder-decoder model ({config.model_type}). {advice}")
    if not (hasattr(config, "num_hidden_layers") and hasattr(config, "vocab_size")):
        raise ConfigError(f"{name} is not a text encoder ({config.model_type}). {advice}")
    return config
