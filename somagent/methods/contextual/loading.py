"""Finding the files of one exact revision of an encoder, in a folder or on the hub."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import huggingface_hub

from somagent.errors import ConfigError
from somagent.methods.contextual.downloads import download

MINILM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
LABSE = "sentence-transformers/LaBSE"
# The commits that the shipped Arbiter was trained with. They are listed here and not in the
# societies, so that a society which extends one with another encoder inherits no revision.
PINNED_REVISIONS = {
    MINILM: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    LABSE: "836121a0533e5664b21c7aacc5d22951f2b8b25b",
}
# The shipped encoders need only these of their files, which on the hub fill several gigabytes.
_FILES_OF_SHIPPED = ("config.json", "tokenizer.json", "model.safetensors")
_DIGEST_LENGTH = 16  # hexadecimal digits


class EncoderError(ConfigError):
    """An encoder cannot be fetched or read."""


def is_folder(name: str) -> bool:
    return Path(name).is_dir()


def exact_revision(name: str, revision: str | None) -> str:
    """Return the commit of a model on the hub, or a digest of a folder's files."""
    if is_folder(name):
        return _folder_digest(Path(name))
    revision = revision or PINNED_REVISIONS.get(name)
    with loading(name, revision):
        config_file = model_file(name, revision, "config.json")
        if config_file is None:
            raise FileNotFoundError("it has no config.json.")
    return config_file.parent.name  # The cache keeps files in snapshots/COMMIT.


def model_file(name: str, revision: str | None, file: str) -> Path | None:
    """Return the path of one of an encoder's files, or None if the encoder has no such file.

    The hub is asked only once for each.
    """
    if is_folder(name):
        return path if (path := Path(name, file)).is_file() else None
    cached = huggingface_hub.try_to_load_from_cache(name, file, revision=revision)
    if cached is not None:  # If it is no path, it is the cache's record that there is no such file.
        return Path(cached) if isinstance(cached, str) else None
    return download(name, revision, file)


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


def check_depth(name: str, layers: int, depth: int) -> None:
    """Refuse to read `depth` layers of an encoder that has only so many `layers`."""
    if depth > layers:
        raise ConfigError(
            f"The encoder {name} has {layers} layers, not {depth}. Set agents.contextual.layers."
        )


@contextmanager
def loading(name: str, revision: str | None) -> Iterator[None]:
    """Turn any failure to fetch or read an encoder into a message that says what to do."""
    try:
        yield
    except ConfigError:
        raise
    except Exception as error:  # The hub's client and each format's reader have their own errors.
        if is_folder(name):
            advice = "Save both the model and its tokeniser in that folder, with save_pretrained()."
        else:
            option = f" --revision {revision}" if revision else ""
            files = " ".join(["", *_FILES_OF_SHIPPED]) if name in PINNED_REVISIONS else ""
            advice = f"If the name is right, fetch it with: hf download {name}{files}{option}"
        message = f"Cannot load the encoder {name}: {first_line(error)}\n{advice}"
        raise EncoderError(message) from None


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]
