"""Cognate: words that are spelled alike, in any script, are probably translations."""

from collections.abc import Iterator

import numpy as np
from pydantic import Field

from somagent.agents.base import Agent, Behaviour, Settings
from somagent.blackboard.board import View
from somagent.blackboard.message import Post
from somagent.blackboard.topics import PRIORS
from somagent.corpus.columns import Columns
from somagent.corpus.evidence import Evidence
from somagent.methods.spelling import similar_cells

_TELLING_LENGTH = 6  # shorter words resemble each other by chance


class CognateSettings(Settings):
    least_similarity: float = Field(0.5, gt=0, le=1, description="Of the cells that it posts.")


class Cognate(Agent[CognateSettings, Columns]):
    settings_type = CognateSettings

    def behaviours(self) -> Iterator[Behaviour]:
        yield Behaviour(self.compare, posts=(PRIORS,), lasting=True)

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
