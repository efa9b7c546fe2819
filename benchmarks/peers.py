"""Other aligners, as their users run them. Install them with the `benchmarks` extra."""

import tempfile
from pathlib import Path

import numpy as np

from benchmarks.data import Pairs
from somagent.corpus.formats import pharaoh
from somagent.corpus.links import Cells, Link
from somagent.methods.arbiter.symmetrise import symmetrise

# fast_align's recommended `-d -o -v`.
FAST_ALIGN = {"favor_diagonal": True, "optimize_tension": True, "variational_bayes": True}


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


def fast_align(pairs: Pairs) -> list[list[Link]]:
    import systran_align

    pairs = [(source.lower(), target.lower()) for source, target in pairs]
    with tempfile.TemporaryDirectory() as folder:
        corpus, *models = (str(Path(folder, name)) for name in ("corpus", "forward", "backward"))
        Path(corpus).write_text("".join(f"{s} ||| {t}\n" for s, t in pairs), encoding="utf-8")
        systran_align.generate_alignment_probabilities(corpus, *models, **FAST_ALIGN)
        aligner = systran_align.Aligner(*models)
        return [aligner.align(s.split(), t.split())["alignments"] for s, t in pairs]


def simalign():
    """Loads the model, and returns the function that aligns."""
    from simalign import SentenceAligner

    aligner = SentenceAligner(model="bert", matching_methods="a")
    return lambda pairs: [aligner.get_word_aligns(s.split(), t.split())["inter"] for s, t in pairs]
