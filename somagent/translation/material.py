"""What a run has to give to translation, gathered from its shards."""

from functools import cached_property
from pathlib import Path

import numpy as np

from somagent.blackboard import topics
from somagent.blackboard.topics import Topic
from somagent.corpus.aligned import Pairs, Runs
from somagent.corpus.findings import Groups
from somagent.corpus.formats import gold
from somagent.corpus.links import Cells
from somagent.corpus.text import Labels
from somagent.corpus.trees import Parse, Trees
from somagent.errors import InputError
from somagent.runs.run import Run
from somagent.translation.analysis import Analysis
from somagent.translation.noun_phrases import extraction
from somagent.translation.noun_phrases.extraction import Translatability
from somagent.translation.orthography import Orthography

_SPACING_SHARDS = 10  # spread over the corpus; they are enough to show how marks are spaced


class Material:
    def __init__(self, run: Run) -> None:
        if not run.summary.links:
            raise InputError("That run has no links to learn from. Align some parallel text first.")
        self.run, self.corpus = run, run.corpus()
        parses = [view.get(topics.PARSE) or Parse(None, None) for view in run.views()]
        senses = [said.labels for view in run.views() if (said := view.get(topics.SENSES))]
        trees = [[own for parse in parses if (own := parse.sides[side])] for side in (0, 1)]
        source, target = (Trees.join(own) if len(own) == len(parses) else None for own in trees)
        labels = Labels.join(senses) if len(senses) == len(parses) else None
        self.source = Analysis(self.corpus.source, source, labels)
        self.target = Analysis(self.corpus.target, target)

    @cached_property
    def orthographies(self) -> tuple[Orthography, Orthography]:
        shards = len(self.run.board.shards)
        texts = [
            self.run.board.view(n).text for n in range(0, shards, shards // _SPACING_SHARDS + 1)
        ]
        source, target = (
            Orthography.learn(own.text, (text.sides[n] for text in texts))
            for n, own in enumerate((self.source, self.target))
        )
        return source, target

    @cached_property
    def noun_phrases(self) -> tuple[Runs, Runs, Translatability]:
        """The NP/PPs that are translations of each other."""
        if not (self.source.trees and self.target.trees):
            raise InputError("NP/PPs need both languages parsed: align with `default`.")
        trees = self.source.trees, self.target.trees
        found = extraction.find(trees[0]), extraction.find(trees[1])
        source, target, counts = extraction.pair(self.corpus, trees, found)
        return found[0].groups(source), found[1].groups(target), counts

    def has(self, topic: Topic[Groups]) -> bool:
        return any(m.envelope.topic == topic.name for m in self.run.board.shards[0])

    def pairs(self, topic: Topic[Groups], least_confidence: float = 0.0) -> Pairs:
        """The catena pairs, or the places of the transfer rules."""
        views = self.run.views()
        return Pairs.join([Pairs.of(view.text, view[topic], least_confidence) for view in views])

    def read_links(self, path: Path) -> Cells:
        """Another aligner's, over the run's `tokens.src` and `tokens.tgt`."""
        pairs = gold.read(path, pairs=len(self.run))
        if len(pairs) != len(self.run):
            raise InputError(
                f"{path} has {len(pairs)} pairs but the run has {len(self.run)}. Align the run's "
                "tokens.src with its tokens.tgt."
            )
        lengths = [np.diff(side.text.starts).tolist() for side in (self.source, self.target)]
        for number, (pair, rows, columns) in enumerate(zip(pairs, *lengths, strict=True), 1):
            if outside := [(i, j) for i, j in pair.possible if i >= rows or j >= columns]:
                raise InputError(
                    f"{path}, line {number}: the link {outside[0][0]}-{outside[0][1]} does not fit "
                    f"{rows} source and {columns} target tokens. Align the run's tokens.src with "
                    "its tokens.tgt, source first, counted from 0."
                )
        return Cells.of([pair.possible for pair in pairs])
