"""A question about tokens whose tag or lemma is unsure, and its answer."""

from dataclasses import dataclass

import numpy as np

from somagent.corpus.columns import Columns, Floats
from somagent.corpus.evidence import Verdict
from somagent.corpus.links import Cells
from somagent.corpus.text import Bitext
from somagent.corpus.trees import Analyses


@dataclass(frozen=True, eq=False)
class Translations(Columns):
    """The decided links of the doubted tokens."""

    links: Cells
    confidence: Floats


@dataclass(frozen=True, eq=False)
class Doubts(Columns):
    """The rival analyses of the doubted tokens. A side without doubts has None."""

    source: Analyses | None
    target: Analyses | None

    @property
    def sides(self) -> tuple[Analyses | None, Analyses | None]:
        return self.source, self.target

    def answered_by(self, verdict: Verdict, text: Bitext) -> Translations:
        """Those of a verdict's links that have a doubted token at either end."""
        links, confidence = verdict.above(None)
        asked = np.zeros(len(links), np.bool_)
        for analyses, tokens in zip(self.sides, links.tokens(text), strict=True):
            if analyses:
                asked |= np.isin(tokens, analyses.tokens)
        return Translations(links.select(asked), confidence[asked])
