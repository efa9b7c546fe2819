"""Reading an encoder of BERT's architecture from its files, without torch or transformers."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, cast

import numpy as np
import orjson
import tokenizers
from safetensors import safe_open

from somagent.corpus.columns import Floats, Ints
from somagent.methods.contextual.loading import exact_revision, loading, model_file
from somagent.methods.contextual.subwords import Tokeniser

# A model that was saved with a head has this before the names of its weights.
_PREFIX_BY_MODEL_TYPE = {"bert": "bert.", "xlm-roberta": "roberta."}
# A configuration that sets one of these otherwise describes another architecture.
_STANDARD_CONFIG = {
    "hidden_act": "gelu",
    "position_embedding_type": "absolute",
    "is_decoder": False,
}
_UNKNOWN_TOKENS = ("[UNK]", "<unk>")  # WordPiece has the first, and SentencePiece the second.
_WORD_EMBEDDINGS = "embeddings.word_embeddings.weight"
_REMEMBERED_ROWS = 20_000  # Reading a row of that table from the file holds the GIL.


@dataclass(frozen=True)
class BertFiles:
    """The files of a BERT or XLM-R encoder. `config` is the content of its config.json."""

    config: dict[str, Any]
    tokeniser_file: Path
    weights_file: Path

    @property
    def padding(self) -> int:
        return int(self.config.get("pad_token_id") or 0)

    @property
    def first_position(self) -> int:
        """The row of the position table for a sentence's start. XLM-R skips the first rows."""
        return 0 if self.config["model_type"] == "bert" else self.padding + 1

    def tokeniser(self) -> Tokeniser:
        splitter = tokenizers.Tokenizer.from_file(str(self.tokeniser_file))
        splitter.no_padding()
        splitter.no_truncation()

        def split_word(word: str, framed: bool) -> list[int]:
            return list(splitter.encode(word, add_special_tokens=framed).ids)

        unknown = next(filter(None, map(splitter.token_to_id, _UNKNOWN_TOKENS)), 0)
        return Tokeniser(split_word, unknown, self.padding)


def bert_files(name: str, revision: str) -> BertFiles | None:
    """Fetch an encoder. Return None if its architecture or its file formats need transformers."""
    with loading(name, revision):
        config_file = model_file(name, revision, "config.json")
        config = orjson.loads(config_file.read_bytes()) if config_file else {}
        is_standard = all(
            config.get(key, usual) == usual for key, usual in _STANDARD_CONFIG.items()
        )
        if config.get("model_type") not in _PREFIX_BY_MODEL_TYPE or not is_standard:
            return None
        tokeniser_file = model_file(name, revision, "tokenizer.json")
        weights_file = tokeniser_file and model_file(name, revision, "model.safetensors")
    if not (tokeniser_file and weights_file):
        return None
    return BertFiles(config, tokeniser_file, weights_file)


def fetch(name: str) -> None:
    """Make sure that the files of a shipped encoder are here, or raise an `EncoderError`."""
    bert_files(name, exact_revision(name, None))


class BertWeights:
    """An encoder's weights by their names in a `BertModel`. The file is mapped, and not read."""

    def __init__(self, files: BertFiles) -> None:
        self._file = cast(Any, safe_open(files.weights_file, "numpy"))
        prefix = _PREFIX_BY_MODEL_TYPE[files.config["model_type"]]
        stored_names = self._file.keys()
        self._stored_name = {_modern(name.removeprefix(prefix)): name for name in stored_names}
        self._word_embedding = lru_cache(_REMEMBERED_ROWS)(
            self._slice(_WORD_EMBEDDINGS).__getitem__
        )

    def _slice(self, name: str) -> Any:
        if name not in self._stored_name:
            raise FileNotFoundError(f"its weights lack {name}.")
        return self._file.get_slice(self._stored_name[name])

    def __getitem__(self, name: str) -> Floats:
        return np.asarray(self._slice(name)[:], np.float32)

    def word_embeddings(self, ids: Ints) -> Floats:
        """Return the vectors of some subwords. Their table is most of the file, and stays there."""
        distinct, places = np.unique(ids, return_inverse=True)
        rows = np.array(list(map(self._word_embedding, distinct.tolist())), np.float32)
        return rows[places.reshape(ids.shape)]


def _modern(name: str) -> str:
    """Rename the weights of a layer norm, which the first BERT checkpoints call gamma and beta."""
    return name.replace(".gamma", ".weight").replace(".beta", ".bias")
