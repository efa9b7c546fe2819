"""Other aligners, as their users run them. Install them with the `benchmarks` extra."""

import json
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.data import Pairs
from somagent.corpus.formats import pharaoh
from somagent.corpus.links import Cells, Link
from somagent.methods.arbiter.symmetrise import symmetrise

_SYSTRAN_ENVIRONMENT = Path(__file__).parents[1] / "build" / "systran-align"
# The options are fast_align's recommended `-d -o -v`.
_SYSTRAN_TRAINING = """
import json, sys, systran_align
corpus, *models = sys.argv[1:]
systran_align.generate_alignment_probabilities(
    corpus, *models, favor_diagonal=True, optimize_tension=True, variational_bayes=True
)
"""
_SYSTRAN_ALIGNING = """
aligner = systran_align.Aligner(*models)
pairs = json.load(sys.stdin)
json.dump([aligner.align(s.split(), t.split())["alignments"] for s, t in pairs], sys.stdout)
"""


def _grow_diag_final_and(forward: list[set[Link]], backward: list[set[Link]]) -> list[list[Link]]:
    directions = Cells.of(forward), Cells.of(backward)
    cells = directions[0] | directions[1]
    flags = (np.array(direction.find(cells) >= 0) for direction in directions)
    chosen = cells.select(symmetrise(cells, *flags, "grow-diag-final-and"))
    return [chosen.links(pair) for pair in range(chosen.pairs)]


def eflomal(pairs: Pairs, stem: int = 0) -> list[list[Link]]:
    from eflomal import Aligner

    with tempfile.TemporaryDirectory() as folder:
        paths = Path(folder, "forward"), Path(folder, "backward")
        Aligner(source_prefix_len=stem, target_prefix_len=stem).align(
            *zip(*pairs, strict=True),
            links_filename_fwd=str(paths[0]),
            links_filename_rev=str(paths[1]),
        )
        found = ([pharaoh.parse(line)[0] for line in p.read_text().splitlines()] for p in paths)
        return _grow_diag_final_and(*found)


@cache
def _systran_python() -> Path:
    """Install `systran-align` in an environment of its own: it has no build after Python 3.11."""
    uv, python = (sys.executable, "-m", "uv", "--quiet"), _SYSTRAN_ENVIRONMENT / "bin" / "python"
    subprocess.run([*uv, "venv", "--clear", "--python", "3.11", _SYSTRAN_ENVIRONMENT], check=True)
    subprocess.run([*uv, "pip", "install", "--python", python, "systran-align"], check=True)
    return python


def fast_align_training(corpus: Path, folder: Path) -> tuple:
    """The command that trains on a file of `|||` lines, and writes its two models in a folder."""
    models = folder / "forward", folder / "backward"
    return _systran_python(), "-c", _SYSTRAN_TRAINING, corpus, *models


def fast_align(pairs: Pairs) -> list[list[Link]]:
    pairs = [(source.lower(), target.lower()) for source, target in pairs]
    with tempfile.TemporaryDirectory() as folder:
        corpus, *models = (Path(folder, name) for name in ("corpus", "forward", "backward"))
        corpus.write_text("".join(f"{s} ||| {t}\n" for s, t in pairs), encoding="utf-8")
        command = _systran_python(), "-c", _SYSTRAN_TRAINING + _SYSTRAN_ALIGNING, corpus, *models
        printed = subprocess.check_output(command, input=json.dumps(pairs), text=True)
    return [list(map(tuple, links)) for links in json.loads(printed)]


def simalign():
    """Loads the model, and returns the function that aligns."""
    from simalign import SentenceAligner

    aligner = SentenceAligner(model="bert", matching_methods="a")
    return lambda pairs: [aligner.get_word_aligns(s.split(), t.split())["inter"] for s, t in pairs]
