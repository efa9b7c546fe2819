"""A question about tokens whose tag or lemma is unsure, and its answer."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from somagent.corpus.columns import Columns, Floats
from somagent.corpus.evidence import Verdict
from somagent.corpus.links import Cells
from somagent.corpus.telling import ToldPair
from somagent.corpus.text import Bitext
from somagent.corpus.trees import UPOS, Analyses


@dataclass(frozen=True, eq=False)
class Translations(Columns):
    """The decided links of the doubted tokens."""

    links: Cells
    confidence: Floats

    def tell(self, told: ToldPair) -> Iterator[str]:
        for row, cell in told.cells(self.links):
            yield f"{told.cell(cell)} {self.confidence[row]:.2f}"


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

    def tell(self, told: ToldPair) -> Iterator[str]:
        for number, (side, analyses) in enumerate(zip(told.text.sides, self.sides, strict=True)):
            if not analyses:
                continue
            rows = range(*analyses.tokens.searchsorted(side.starts[told.pair : told.pair + 2]))
            for token, rivals in groupby(rows, key=analyses.tokens.item):
                choices = " or ".join(_analysis(analyses, row) for row in rivals)
                yield f"{told.word(number, side.position[token])}: {choices}?"


def _analysis(analyses: Analyses, row: int) -> str:
    return f"{UPOS[analyses.upos[row]]} {analyses.lemma[row]} {analyses.probability[row]:.2f}"
