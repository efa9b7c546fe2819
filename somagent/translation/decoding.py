"""A batch of sentences that is ready for either decoder, under any weights."""

from dataclasses import dataclass

import numpy as np

from somagent.corpus.aligned import Sentences
from somagent.corpus.columns import Floats, lengths_of
from somagent.translation import beam, chart, features, forest, language_model
from somagent.translation.forest import Derivations
from somagent.translation.language_model import LanguageModel
from somagent.translation.options import SENTENCE, Options

_NOTHING = Derivations(
    np.zeros(2, np.int32),
    np.zeros(0, np.int32),
    np.zeros((1, features.COUNT), "f"),
    np.zeros(1, "f"),
)
_MOST_WORK = 4_000_000  # derivations × words of one list; a very long sentence gets a shorter one


@dataclass(frozen=True)
class Batch:
    options: Options  # from `Options.join`, with a rule for every word
    text: Sentences
    guesses: Floats  # the language model's, for each rule alone

    @classmethod
    def of(cls, options: Options, text: Sentences, model: LanguageModel) -> "Batch":
        cache = language_model.new_cache()
        guesses = language_model.estimates(model.lookup, cache, options.word_starts, options.words)
        return cls(options, text, guesses)

    def decode(
        self,
        model: LanguageModel,
        weights: Floats,
        system: str,
        limits: tuple[int, int, int],
        most: int,
    ) -> list[Derivations]:
        """`limits` are the beam, the pops and the distortion."""
        options, search = self.options, beam.search if system == "phrase" else chart.search
        if system != "phrase":
            limits = limits[0], -(-limits[1] // chart.GLUED), model.order
        ranked = forest.rank(options, self.guesses, weights)
        starts = options.matches[:, SENTENCE].searchsorted(np.arange(len(self.text) + 1))
        return [
            search(
                model.lookup,
                options,
                ranked,
                options.matches[starts[n] : starts[n + 1]],
                length,
                weights,
                limits,
                min(most, _MOST_WORK // length),
            )
            if length
            else _NOTHING
            for n, length in enumerate(lengths_of(self.text.starts).tolist())
        ]
