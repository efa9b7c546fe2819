"""The semantic memory: for each ambiguous word, a self-organising map of its contexts whose units
are labelled with senses."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Columns, Floats, Ints, starts_of
from somagent.methods.contexts import unit_length

_SHARPNESS = 8.0
_UPDATES = 120


class Example(NamedTuple):
    sense: str
    context: Floats
    cue: str  # the word that weighs most in the context


@dataclass(frozen=True, eq=False)
class SenseMaps(Columns):
    words: tuple[str, ...]
    sense_starts: Ints  # word n has the senses sense_starts[n]:sense_starts[n + 1]
    senses: tuple[str, ...]
    width: int
    centres: Floats  # (words, dimensions): the mean context
    units: Floats  # (words, width², dimensions)
    labels: Floats  # (senses, width²): P(sense | unit)
    near: tuple[str, ...]  # (words × width²): typical context words of each unit

    @cached_property
    def index(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words)}

    def read(self, word: int, contexts: Floats) -> tuple[Floats, Ints]:
        """P(sense) for each context, and the unit that wins it."""
        units = self.units[word].astype(np.float32)
        activity = _activity(unit_length(contexts - self.centres[word]), units)
        labels = self.labels[self.sense_starts[word] : self.sense_starts[word + 1]]
        return np.einsum("nu,su->ns", activity, labels), activity.argmax(axis=1)


def _activity(contexts: Floats, units: Floats) -> Floats:
    # Unlike BLAS, einsum gives a row the same bits whatever rows come with it.
    activity: Floats = np.exp(_SHARPNESS * np.einsum("nd,ud->nu", contexts, units))
    return activity / activity.sum(axis=1, keepdims=True)


def train_maps(examples: Mapping[str, Sequence[Example]], width: int, seed: int) -> SenseMaps:
    from minisom import MiniSom

    names, centres, maps, labels, near = [], [], [], [], []
    for rows in examples.values():
        senses = [sense for sense, _ in Counter(row.sense for row in rows).most_common()]
        contexts = np.array([row.context for row in rows], np.float32)
        centres.append(contexts.mean(axis=0))
        contexts = unit_length(contexts - centres[-1])
        marks = np.array([[row.sense == sense for sense in senses] for row in rows], np.float32)
        # The sense is part of the input in training only, so that senses get regions of their own.
        data = np.hstack([contexts, marks])
        som = MiniSom(width, width, data.shape[1], sigma=width / 3, random_seed=seed)
        som.random_weights_init(data)
        som.train(data, _UPDATES, random_order=True)
        weights = som.get_weights().reshape(width * width, -1)
        winners = (data @ weights.T - 0.5 * (weights**2).sum(axis=1)).argmax(axis=1)
        maps.append(unit_length(weights[:, : -len(senses)]))
        shares = np.maximum(weights[:, -len(senses) :], 1e-6)
        labels.append((shares / shares.sum(axis=1, keepdims=True)).T)
        cues: list[Counter[str]] = [Counter() for _ in weights]
        for row, unit in zip(rows, winners.tolist(), strict=True):
            cues[unit][row.cue] += bool(row.cue)
        near += [", ".join(word for word, _ in (+cue).most_common(3)) for cue in cues]
        names.append(senses)
    return SenseMaps(
        tuple(examples),
        starts_of([len(senses) for senses in names]),
        tuple(sense for senses in names for sense in senses),
        width,
        np.array(centres, np.float32),
        np.array(maps, np.float16),
        np.concatenate(labels or [np.zeros((0, width * width))]).astype(np.float32),
        tuple(near),
    )
