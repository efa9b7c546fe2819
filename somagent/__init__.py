"""SOMAgent: word alignment by a society of agents."""

import importlib
from typing import TYPE_CHECKING, Any

from somagent.errors import SomagentError
from somagent.version import __version__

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
    from somagent.translation.experiment import run_experiment
    from somagent.translation.export import export_tables
    from somagent.translation.scoring import score_translations
    from somagent.translation.system import System, load_system
    from somagent.translation.training import train_system

__all__ = [
    "AlignedPair",
    "Run",
    "SenseTagger",
    "SomagentError",
    "System",
    "__version__",
    "align",
    "align_files",
    "align_sentences",
    "convene",
    "evaluate",
    "export_tables",
    "filter_pairs",
    "find_cognates",
    "format_links",
    "glossary",
    "learn_senses",
    "load",
    "load_system",
    "project_conll",
    "project_spans",
    "project_tags",
    "run_experiment",
    "score_translations",
    "simulate",
    "stream",
    "train_system",
]

# Imported on first use, so that `somagent --help` does not wait for numba.
_MODULES = {
    "align": "society.aligning",
    "align_files": "society.aligning",
    "convene": "society.aligning",
    "simulate": "society.sweeps.simulation",
    "evaluate": "society.evaluation",
    "find_cognates": "society.cognates",
    "AlignedPair": "society.pairs",
    "Run": "society.run",
    "load": "society.run_folder",
    "learn_senses": "society.senses",
    "SenseTagger": "society.senses",
    "stream": "society.streaming",
    "format_links": "society.link_formats",
    "filter_pairs": "society.jobs.filtering",
    "glossary": "society.jobs.glossary",
    "project_conll": "society.jobs.projecting",
    "project_spans": "society.jobs.projecting",
    "project_tags": "society.jobs.projecting",
    "align_sentences": "society.jobs.sentences",
    "train_system": "translation.training",
    "load_system": "translation.system",
    "System": "translation.system",
    "export_tables": "translation.export",
    "run_experiment": "translation.experiment",
    "score_translations": "translation.scoring",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'somagent' has no attribute '{name}'")
    return getattr(importlib.import_module(f"somagent.{_MODULES[name]}"), name)
