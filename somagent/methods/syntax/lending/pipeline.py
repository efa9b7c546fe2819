"""All that is learned of the borrower's language, and the trees that it gives."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from somagent.corpus.columns import Columns
from somagent.corpus.text import Labels
from somagent.corpus.trees import UPOS, Trees
from somagent.methods.syntax.lending.labeller import LentLabeller
from somagent.methods.syntax.lending.lemma_groups import LemmaGroups, Rendering
from somagent.methods.syntax.lending.parser import LentParser
from somagent.methods.syntax.lending.projection import Projection
from somagent.methods.syntax.lending.tagger import LentTagger


@dataclass(frozen=True, eq=False)
class LentPipeline(Columns):
    """A pipeline that is learned from projected trees, and that works on a projection."""

    lemma_groups: LemmaGroups
    tagger: LentTagger
    parser: LentParser
    labeller: LentLabeller

    @classmethod
    def untrained(cls) -> LentPipeline:
        """It goes by the links and by the rules that hold in any language."""
        return cls(
            LemmaGroups(), LentTagger.untrained(), LentParser.untrained(), LentLabeller.untrained()
        )

    @classmethod
    def fit(cls, sample: Projection, renderings: Counter[Rendering]) -> LentPipeline:
        """Each part learns from a sample as the parts before it have analysed it."""
        tagger = LentTagger.fit(sample)
        upos = tagger.tag(sample)
        parser = LentParser.fit(sample, upos)
        labeller = LentLabeller.fit(sample, upos, parser.parse(sample, upos))
        return cls(LemmaGroups.of(renderings), tagger, parser, labeller)

    def complete(self, projection: Projection) -> Trees:
        """Well-formed trees over all of the borrower's words. They have no features."""
        upos = self.tagger.tag(projection)
        heads = self.parser.parse(projection, upos)
        return Trees(
            self.lemma_groups.lemmatise(projection.words, upos == UPOS.index("PROPN")),
            upos,
            Labels(("",), np.zeros(len(upos), np.int32)),
            heads,
            self.labeller.label(projection, upos, heads),
            projected=True,
        )
