"""Cognate: words that are spelled alike, in any script, are probably translations."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
from pydantic import Field

from somagent.agents.base import Agent, Behaviour, Corpus, Settings
from somagent.blackboard.board import View
from somagent.blackboard.message import Post
from somagent.blackboard.topics import DISPUTES, EVIDENCE, LINKS, PINS, PRIORS
from somagent.corpus.evidence import Evidence, Reasons
from somagent.methods.cognates import cognate_links, edit_model
from somagent.methods.cognates.code_twins import twin_pins
from somagent.methods.cognates.edit_model import EditModel
from somagent.methods.cognates.spelling import similar_cells

_TELLING_LENGTH = 6  # Shorter words than this resemble each other by chance.
_LESSON_PAIRS = 8000  # Correspondences are learned from so many sentence pairs,
_MOST_WORD_PAIRS = 20_000  # and from their commonest linked words.


class CognateSettings(Settings):
    least_similarity: float = Field(
        0.5, gt=0, le=1, description="It proposes the words whose spelling is at least this alike."
    )


class Cognate(Agent[CognateSettings, EditModel]):
    """Its memory holds the regular sound correspondences between the two languages."""

    settings_type = CognateSettings
    evidence_kind, vote = "cognate", 0.1

    def behaviours(self) -> Iterator[Behaviour]:
        yield Behaviour(self.compare, posts=(PRIORS,), lasting=True)
        yield Behaviour(self.pair_code, posts=(PINS,), lasting=True)
        yield Behaviour(self.answer, posts=(EVIDENCE,), answers=(DISPUTES,))

    def compare(self, view: View) -> Iterator[Post]:
        """Propose the words that are spelled alike. Short ones count less, unless equal."""
        cells, similarity = similar_cells(view.text, self.settings.least_similarity)
        lengths = [
            np.diff(side.spans)[tokens, 0]
            for side, tokens in zip(view.text.sides, cells.tokens(view.text), strict=True)
        ]
        telling = np.minimum(np.minimum(*lengths) / _TELLING_LENGTH, 1)
        support = similarity * np.where(similarity == 1, 1, telling**0.5)
        values = {"support": support, "similarity": similarity}
        reasons = Reasons.first_that_holds({"spelled the same": similarity == 1}, "spelled alike")
        yield Post(PRIORS, Evidence.on(cells, values, advocates=True, reasons=reasons))

    def pair_code(self, view: View) -> Iterator[Post]:
        """Pin placeholders, tags and addresses to their twins."""
        if pins := twin_pins(view.text):
            yield Post(PINS, pins)

    def answer(self, view: View) -> Iterator[Post]:
        """Back the disputed cells whose words differ by learned correspondences."""
        if self.memory:
            yield Post(EVIDENCE, cognate_links.weigh(view.text, view[DISPUTES], self.memory))

    def revise(self, corpus: Corpus) -> EditModel:
        """Learn correspondences, such as -ção and -ción, once, from surely linked words."""
        if self.memory:
            return self.memory
        shards = corpus.map(
            lambda view: cognate_links.linked_words(view.text, view[LINKS]), _LESSON_PAIRS
        )
        pairs = sum(shards, Counter[tuple[str, str]]()).most_common(_MOST_WORD_PAIRS)
        return edit_model.fit(edit_model.count_pieces(pair for pair, _ in pairs))
