"""Finding one exact revision of an encoder, and loading it whole or not at all."""

import hashlib
from functools import cache
from pathlib import Path
from typing import Any

import huggingface_hub
import torch
import transformers

from somagent.errors import ConfigError

# The commits that the shipped Arbiter was trained with. They are listed here and not in the
# societies, so that a society which extends one with another encoder inherits no revision.
PINNED_REVISIONS = {
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": (
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
    ),
    "sentence-transformers/LaBSE": "836121a0533e5664b21c7aacc5d22951f2b8b25b",
}
# An embedding table may have spare rows, but a tokeniser that fills less of it is not its own.
_LEAST_VOCABULARY_SHARE = 0.5
_DIGEST_LENGTH = 16  # hexadecimal digits


def is_folder(name: str) -> bool:
    return Path(name).is_dir()


def exact_revision(name: str, revision: str | None) -> str:
    """Return the commit of a model on the hub, or a digest of a folder's files."""
    if is_folder(name):
        return _folder_digest(Path(name))
    revision = revision or PINNED_REVISIONS.get(name)
    try:
        config_file = huggingface_hub.try_to_load_from_cache(name, "config.json", revision=revision)
        if not isinstance(config_file, str):
            config_file = huggingface_hub.hf_hub_download(name, "config.json", revision=revision)
    except Exception as error:  # The errors of the hub's HTTP client share no base with OSError.
        raise _cannot_load(name, revision, error) from None
    return Path(config_file).parent.name  # The cache keeps files in snapshots/COMMIT.


def _folder_digest(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(folder.resolve().iterdir()):
        if path.is_file() and not path.name.startswith(".") and path.suffix != ".md":
            status = path.stat()
            digest.update(_file_digest(path, status.st_size, status.st_mtime_ns))
    return f"sha256-{digest.hexdigest()[:_DIGEST_LENGTH]}"


@cache
def _file_digest(path: Path, size: int, changed_at: int) -> bytes:
    """Hash a file's name and content. The other arguments tell the cache when it has changed."""
    with path.open("rb") as file:
        return bytes(Path(path.name)) + hashlib.file_digest(file, "sha256").digest()


def usable_device(name: str) -> torch.device:
    """Return the torch device of that name, where `auto` means a CUDA GPU if there is one."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        torch.zeros(1, device=name)
    except (RuntimeError, AssertionError, ImportError) as error:  # It depends on torch's build.
        raise ConfigError(
            f"Torch cannot use the device '{name}' here ({_first_line(error).split('. ')[0]}). "
            "Set agents.contextual.device to auto or cpu."
        ) from None
    return torch.device(name)


def load_pretrained(name: str, revision: str, depth: int) -> tuple[Any, Any]:
    """Return the tokeniser, and the model cut off after `depth` layers.

    `revision` is what `exact_revision` gave. A model that is wholly here needs no network.
    """
    logging: Any = transformers.logging
    logging.set_verbosity_error()  # It would list the layers that are left out.
    logging.disable_progress_bar()
    for local_files_only in (True,) if is_folder(name) else (True, False):
        try:
            return _load(name, revision, depth, local_files_only=local_files_only)
        except ConfigError:
            raise
        except Exception as error:  # Each file format's reader has errors of its own.
            failure = _cannot_load(name, revision, error)
    raise failure


def _load(name: str, revision: str, depth: int, *, local_files_only: bool) -> tuple[Any, Any]:
    options: dict[str, Any] = {"local_files_only": local_files_only, "trust_remote_code": False}
    if not is_folder(name):
        options["revision"] = revision
    config = transformers.AutoConfig.from_pretrained(name, **options)
    _check_architecture(name, config, depth)
    config.num_hidden_layers = depth

    # Where files are missing, transformers raises nothing. It makes up a tokeniser of a few
    # special tokens, or one with default casing, and gives the model random weights.
    tokenizer = transformers.AutoTokenizer.from_pretrained(name, add_prefix_space=True, **options)
    if len(tokenizer) < _LEAST_VOCABULARY_SHARE * config.vocab_size:
        raise FileNotFoundError("its tokeniser's vocabulary is missing.")
    if not is_folder(name) and _was_never_fetched(name, revision, "tokenizer_config.json"):
        raise FileNotFoundError("its tokeniser's settings are missing.")
    model, report = transformers.AutoModel.from_pretrained(
        name, config=config, dtype=torch.float32, output_loading_info=True, **options
    )
    # The pooler comes after the last layer, so its weights are never needed.
    if missing := [key for key in report["missing_keys"] if not key.startswith("pooler.")]:
        raise FileNotFoundError(f"its weights lack {min(missing)}.")
    return tokenizer, model.eval()


def _was_never_fetched(name: str, revision: str, file: str) -> bool:
    """Tell whether the cache has neither the file nor a record that the model has no such file."""
    return huggingface_hub.try_to_load_from_cache(name, file, revision=revision) is None


def _check_architecture(name: str, config: Any, depth: int) -> None:
    advice = "Set agents.contextual.encoder to a text encoder such as BERT or XLM-R."
    if getattr(config, "is_encoder_decoder", False):
        raise ConfigError(f"{name} is an encoder-decoder model ({config.model_type}). {advice}")
    if not (hasattr(config, "num_hidden_layers") and hasattr(config, "vocab_size")):
        raise ConfigError(f"{name} is not a text encoder ({config.model_type}). {advice}")
    if depth > config.num_hidden_layers:
        raise ConfigError(
            f"The encoder {name} has {config.num_hidden_layers} layers, not {depth}. "
            "Set agents.contextual.layers."
        )


def _cannot_load(name: str, revision: str | None, error: Exception) -> ConfigError:
    if is_folder(name):
        advice = "Save both the model and its tokeniser in that folder, with save_pretrained()."
    else:
        option = f" --revision {revision}" if revision else ""
        advice = f"If the name is right, fetch it with: hf download {name}{option}"
    return ConfigError(f"Cannot load the encoder {name}: {_first_line(error)}\n{advice}")


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]
