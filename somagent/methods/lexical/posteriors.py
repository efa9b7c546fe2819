"""A lexical model's posteriors as evidence, with what tells the Arbiter how far to trust them."""

import numpy as np

from somagent.corpus.columns import Array
from somagent.corpus.evidence import Evidence, Traits
from somagent.corpus.text import Bitext, Side
from somagent.methods.lexical import lexical_model
from somagent.methods.lexical.lexical_model import LexicalModel, Sample
from somagent.methods.lexical.units import Units, to_tokens


def posterior_evidence(
    model: LexicalModel, sample: Sample, text: Bitext, *, traits: bool = True
) -> Evidence:
    """`chooses@source` is the probability that the source token chooses the target token, and
    `word@source` and `stem@source` the share of its occurrences in which it has done so."""
    cells, forward, backward, _ = lexical_model.posteriors(model, sample)
    both, ends = (sample.source, sample.target), lexical_model.unit_indices(sample, cells)
    types = [units.ids[end] for units, end in zip(both, ends, strict=True)]
    frequencies = [lexical_model.frequencies(model, units) for units in both]
    values: dict[str, Array] = {"support": (forward + backward) / 2}
    values |= {"chooses@source": backward, "chooses@target": forward}
    for level, name in ((0, "word"), (-1, "stem")):
        counts = model.pairs[both[0].types[level][types[0]] + both[1].types[level][types[1]]]
        for n, side in enumerate(("source", "target")):
            values[f"{name}@{side}"] = np.sqrt(counts / (frequencies[n][level] + 1)[types[n]])
    cells, rows = to_tokens(cells, np.array(list(values.values())), text, *both)
    described = None
    if traits:
        sides = zip(text.sides, both, frequencies, strict=True)
        described = Traits.of(*(_traits(model, *side) for side in sides))
    return Evidence(cells, tuple(values), rows, described, np.ones(len(text), np.bool_))


def _traits(model: LexicalModel, side: Side, units: Units, counts: Array) -> dict[str, Array]:
    word, tokens = counts[0], max(model.tokens, 1)
    by_type = {
        "common": np.log1p(word / (tokens + 2000) * 2000) / 4,
        "linked": (model.linked[units.types[0]] + 1) / (word + 2),
        "rare": 1 / np.sqrt(counts[-1]),
        "corpus": np.full(len(word), min(np.log10(tokens), 6) / 6),
    }
    types = units.ids[units.first_of(np.arange(side.size))]
    return {name: values.astype(np.float32)[types] for name, values in by_type.items()}
