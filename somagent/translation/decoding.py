"""A batch of sentences that is ready for either decoder, under any weights."""

from dataclasses import dataclass

import numpy as np

from somagent.corpus.aligned import Sentences
from somagent.corpus.columns import Floats, lengths_of
from somagent.translation import beam, chart, features, language_model
from somagent.translation.forest import Derivations
from somagent.translation.language_model import LanguageModel
from somagent.translation.options import SENTENCE, Options, rank
from somagent.translation.search import Limits, Problem

_EMPTY_TRANSLATION = Derivations(
    word_starts=np.zeros(2, np.int32),
    words=np.zeros(0, np.int32),
    values=np.zeros((1, features.COUNT), np.float32),
    scores=np.zeros(1, np.float32),
)
# An n-best list takes memory by its derivations × source words, so a long sentence's is shorter.
_LARGEST_LIST = 4_000_000


@dataclass(frozen=True)
class Batch:
    """Some source sentences with their translation options."""

    options: Options  # from `Options.join`, with a rule for every word
    text: Sentences
    lm_estimates: Floats  # the language model's score for each rule, without a context

    @classmethod
    def of(cls, options: Options, text: Sentences, model: LanguageModel) -> Batch:
        cache = language_model.new_cache()
        scores = language_model.estimates(model.lookup, cache, options.word_starts, options.words)
        return cls(options, text, scores)

    def decode(
        self, model: LanguageModel, weights: Floats, system: str, limits: Limits, most: int
    ) -> list[Derivations]:
        """Find each sentence's `most` best derivations, with the decoder of that `system`."""
        options, search = self.options, beam.search if system == "phrase" else chart.search
        ranked = rank(options, self.lm_estimates, weights)
        match_starts = options.matches[:, SENTENCE].searchsorted(np.arange(len(self.text) + 1))
        translations = []
        for sentence, length in enumerate(lengths_of(self.text.starts).tolist()):
            if not length:
                translations.append(_EMPTY_TRANSLATION)
                continue
            matches = options.matches[match_starts[sentence] : match_starts[sentence + 1]]
            problem = Problem(
                length, matches, options, ranked, weights, model.lookup, model.order, limits
            )
            translations.append(search(problem, min(most, _LARGEST_LIST // length)))
        return translations
