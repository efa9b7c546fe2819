"""SOMAgent: word alignment by a society of agents."""

import importlib
from typing import TYPE_CHECKING, Any

from somagent.errors import SomagentError

if TYPE_CHECKING:
    from somagent.society.aligning import align, align_files, convene
    from somagent.society.cognates import find_cognates
    from somagent.society.evaluation import evaluate
    from somagent.society.jobs.filtering import filter_pairs
    from somagent.society.jobs.glossary import glossary
    from somagent.society.jobs.projecting import project_conll, project_spans, project_tags
    from somagent.society.jobs.sentences import align_sentences
    from somagent.society.link_formats import format_links
    from somagent.society.pairs import AlignedPair
    from somagent.society.run import Run
    from somagent.society.run_folder import load
    from somagent.society.senses import SenseTagger, learn_senses
    from somagent.society.streaming import stream
    from somagent.society.sweeps.simulation import simulate

__version__ = "0.1.0"
__all__ = [
    "AlignedPair",
    "Run",
    "SenseTagger",
    "SomagentError",
    "align",
    "align_files",
    "align_sentences",
    "convene",
    "evaluate",
    "filter_pairs",
    "find_cognates",
    "format_links",
    "glossary",
    "learn_senses",
    "load",
    "project_conll",
    "project_spans",
    "project_tags",
    "simulate",
    "stream",
]

# Imported on first use, so that `somagent --help` does not wait for numba.
_MODULES = {
    "align": "aligning",
    "align_files": "aligning",
    "convene": "aligning",
    "simulate": "sweeps.simulation",
    "evaluate": "evaluation",
    "find_cognates": "cognates",
    "AlignedPair": "pairs",
    "Run": "run",
    "load": "run_folder",
    "learn_senses": "senses",
    "SenseTagger": "senses",
    "stream": "streaming",
    "format_links": "link_formats",
    "filter_pairs": "jobs.filtering",
    "glossary": "jobs.glossary",
    "project_conll": "jobs.projecting",
    "project_spans": "jobs.projecting",
    "project_tags": "jobs.projecting",
    "align_sentences": "jobs.sentences",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'somagent' has no attribute '{name}'")
    return getattr(importlib.import_module(f"somagent.society.{_MODULES[name]}"), name)
