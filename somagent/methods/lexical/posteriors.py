"""A lexical model's posteriors as evidence, with what tells the Arbiter how far to trust them."""

from dataclasses import replace

import numpy as np

from somagent.corpus.columns import Array
from somagent.corpus.evidence import Evidence, Reasons, Traits
from somagent.corpus.text import Bitext, Side
from somagent.methods.lexical import lexical_model
from somagent.methods.lexical.lexical_model import LexicalModel, Sample
from somagent.methods.lexical.units import STEM, WORD, Units, to_tokens

# The Arbiter's weights were trained on traits with these scales, which keep them near 0 to 1.
_RATE_TOKENS = 2000  # A word's frequency is given per this many tokens.
_COMMON_SCALE = 4
_LARGEST_CORPUS = 6  # Corpora above ten to this power of tokens count as equally large.
_USUALLY, _SOMETIMES = 0.4, 0.05  # These shares of a word's occurrences are worded so in a reason.


def posterior_evidence(
    model: LexicalModel, sample: Sample, text: Bitext, *, traits: bool = True
) -> Evidence:
    """Align a shard, and give the posteriors of its likely cells as evidence.

    `chooses@source` is the probability that the source token chooses the target token.
    `word@source` and `stem@source` are the root of the share of its occurrences in which it has
    done so. The target has the same three.
    """
    cells, forward, backward, _ = lexical_model.posteriors(model, sample)
    source, target = sample.source, sample.target
    src_types, tgt_types = (ids.astype(np.intp) for ids in lexical_model.types_at(sample, cells))
    src_frequency = lexical_model.frequencies(model, source)
    tgt_frequency = lexical_model.frequencies(model, target)
    values: dict[str, Array] = {
        "support": (forward + backward) / 2,
        "chooses@source": backward,
        "chooses@target": forward,
    }
    for level, name in ((WORD, "word"), (STEM, "stem")):
        links = model.pairs[source.types[level][src_types] + target.types[level][tgt_types]]
        values[f"{name}@source"] = np.sqrt(links / (src_frequency[level] + 1)[src_types])
        values[f"{name}@target"] = np.sqrt(links / (tgt_frequency[level] + 1)[tgt_types])
    cells, rows = to_tokens(cells, np.array(list(values.values())), text, source, target)
    token_traits = None
    if traits:
        token_traits = Traits.of(
            _traits(model, text.source, source, src_frequency),
            _traits(model, text.target, target, tgt_frequency),
        )
    evidence = Evidence(cells, tuple(values), rows, token_traits, np.ones(len(text), np.bool_))
    return replace(evidence, reasons=_reasons(evidence))


def _reasons(evidence: Evidence) -> Reasons:
    word, stem = (
        np.maximum(evidence[f"{level}@source"], evidence[f"{level}@target"])
        for level in ("word", "stem")
    )
    return Reasons.first_that_holds(
        {
            "the corpus usually pairs these words": word >= _USUALLY**0.5,
            "the corpus sometimes pairs these words": word >= _SOMETIMES**0.5,
            "the corpus pairs words with these stems": stem >= _SOMETIMES**0.5,
        },
        otherwise="the corpus rarely pairs these words, so this rests on their context",
    )


def _traits(model: LexicalModel, side: Side, units: Units, frequency: Array) -> dict[str, Array]:
    """For each token: how common its word is, how often that is linked, how rare its stem is, and
    how large the corpus is."""
    occurrences, tokens = frequency[WORD], max(model.tokens, 1)
    corpus_size = min(np.log10(tokens), _LARGEST_CORPUS) / _LARGEST_CORPUS
    by_type = {
        "common": np.log1p(occurrences / (tokens + _RATE_TOKENS) * _RATE_TOKENS) / _COMMON_SCALE,
        "linked": (model.linked[units.types[WORD]] + 1) / (occurrences + 2),
        "rare": 1 / np.sqrt(frequency[STEM]),
        "corpus": np.full(len(occurrences), corpus_size),
    }
    types = units.ids[units.first_of(np.arange(side.size))].astype(np.intp)
    return {name: values.astype(np.float32)[types] for name, values in by_type.items()}
