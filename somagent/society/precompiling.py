"""Runs the societies on the sample, so that their kernels are compiled and cached.

Building the package runs this module, which spares a user's first `align` the wait.
"""

import tempfile
from pathlib import Path

import numpy as np

from somagent.corpus.text import Bitext
from somagent.corpus.tokenise import tokenise
from somagent.methods.contextual import matrices, similarity
from somagent.methods.kernels import products
from somagent.society.aligning import align_files

_SAMPLE = Path(__file__).parents[1] / "sample"
_LAYERS, _SUBWORDS, _DIMENSIONS = 2, 3, 8  # Vectors of any size have the encoder's types.


def precompile() -> None:
    """Align as `fast` and `default` do, anew and with a model, and run the networks' kernels."""
    languages = {"src_lang": "de", "tgt_lang": "es"}
    with tempfile.TemporaryDirectory() as scratch:
        for society, files in (("fast", ["de-es.txt"]), ("default", ["de.conllu", "es.conllu"])):
            corpus, saved = [_SAMPLE / name for name in files], Path(scratch, society)
            align_files(*corpus, society=society, out=saved, **languages)
            align_files(*corpus, model=saved)
    vectors = np.ones((_LAYERS, _SUBWORDS, _DIMENSIONS), np.float32) / _DIMENSIONS
    encoded, no_cells = similarity.Encoded(vectors, np.arange(_SUBWORDS + 1)), np.zeros(0, np.intp)
    similarity.compare(encoded, encoded, (no_cells, no_cells))
    words = tokenise(["a b c"])
    table = matrices.pooled(vectors[0], encoded.starts)
    similarity.embedding_priors(Bitext(words, words), table, table)
    products.product(products.largest_pieces(vectors), products.largest_pieces(vectors))


if __name__ == "__main__":
    precompile()
