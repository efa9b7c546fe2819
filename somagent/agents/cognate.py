"""Cognate: words that are spelled alike, in any script, are probably translations."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
from pydantic import Field

from somagent.agents.base import Agent, Behaviour, Corpus, Settings
from somagent.blackboard.board import View
from somagent.blackboard.message import Post
from somagent.blackboard.topics import DISPUTES, EVIDENCE, LINKS, PRIORS
from somagent.corpus.evidence import Evidence
from somagent.methods.cognates import cognate_links, edit_model
from somagent.methods.cognates.edit_model import EditModel
from somagent.methods.cognates.spelling import similar_cells

_TELLING_LENGTH = 6  # shorter words resemble each other by chance
_SAMPLE, _MOST_PAIRS = 8000, 20_000  # sentence and word pairs that correspondences are learned from


class CognateSettings(Settings):
    least_similarity: float = Field(0.5, gt=0, le=1, description="Of the cells that it posts.")


class Cognate(Agent[CognateSettings, EditModel]):
    settings_type = CognateSettings

    def behaviours(self) -> Iterator[Behaviour]:
        yield Behaviour(self.compare, posts=(PRIORS,), lasting=True)
        yield Behaviour(self.answer, posts=(EVIDENCE,), needs=(DISPUTES,))

    def compare(self, view: View) -> Iterator[Post]:
        cells, similarity = similar_cells(view.text, self.settings.least_similarity)
        lengths = [
            np.diff(side.spans)[tokens, 0]
            for side, tokens in zip(view.text.sides, cells.tokens(view.text), strict=True)
        ]
        telling = np.minimum(np.minimum(*lengths) / _TELLING_LENGTH, 1)
        support = similarity * np.where(similarity == 1, 1, telling**0.5)
        values = {"support": support, "similarity": similarity}
        yield Post(PRIORS, Evidence.on(cells, values, advocates=True))

    def answer(self, view: View) -> Iterator[Post]:
        if self.memory:
            yield Post(EVIDENCE, cognate_links.weigh(view.text, view[DISPUTES], self.memory))

    def revise(self, corpus: Corpus) -> EditModel:
        """Regular correspondences, such as -ção and -ción, from words that are surely linked."""
        if self.memory:
            return self.memory
        shards = corpus.map(
            lambda view: cognate_links.linked_words(view.text, view[LINKS]), _SAMPLE
        )
        pairs = sum(shards, Counter[tuple[str, str]]()).most_common(_MOST_PAIRS)
        return edit_model.fit(edit_model.count_pieces(pair for pair, _ in pairs))
