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

_SPACING_SHARDS = 10  # this many, spread over the corpus, show how marks are spaced


class Material:
    """A run's corpus, links, parses and senses, each in one piece."""

    def __init__(self, run: Run) -> None:
        if not run.summary.links:
            raise InputError("That run has no links to learn from. Align some parallel text first.")
        self.run, self.corpus = run, run.corpus()
        # New text has no links, so a system learns from no tree or sense that needed them.
        parses = [(view.get(topics.PARSE) or Parse(None, None)).unprojected for view in run.views()]
        tagged_shards = [view.get(topics.SENSES) for view in run.views()]
        senses = [tagged.from_source_alone for tagged in tagged_shards if tagged]
        all_senses = Labels.join(senses) if len(senses) == len(parses) else None
        self.source = Analysis(self.corpus.source, _joined_trees(parses, 0), all_senses)
        self.target = Analysis(self.corpus.target, _joined_trees(parses, 1))

    @cached_property
    def orthographies(self) -> tuple[Orthography, Orthography]:
        """The letter case and spacing of the source and of the target."""
        shards = len(self.run.board.shards)
        sampled = range(0, shards, shards // _SPACING_SHARDS + 1)
        texts = [self.run.board.view(shard).text for shard in sampled]
        return (
            Orthography.learn(self.source.text, (text.source for text in texts)),
            Orthography.learn(self.target.text, (text.target for text in texts)),
        )

    @cached_property
    def noun_phrases(self) -> tuple[Runs, Runs, Translatability]:
        """The source and target tokens of the NP/PPs that translate each other, with counts."""
        if not (self.source.trees and self.target.trees):
            raise InputError("NP/PPs need both languages parsed: align with `default`.")
        trees = self.source.trees, self.target.trees
        phrases = extraction.find(self.source.trees), extraction.find(self.target.trees)
        source, target, counts = extraction.pair(self.corpus, trees, phrases)
        return phrases[0].groups(source), phrases[1].groups(target), counts

    def has(self, topic: Topic[Groups]) -> bool:
        """Tell whether some agent of the run posted on a topic."""
        return any(message.envelope.topic == topic.name for message in self.run.board.shards[0])

    def pairs(self, topic: Topic[Groups], least_confidence: float = 0.0) -> Pairs:
        """Gather the catena pairs, or the places of the transfer rules, from all shards."""
        views = self.run.views()
        return Pairs.join([Pairs.of(view.text, view[topic], least_confidence) for view in views])

    def read_links(self, path: Path) -> Cells:
        """Read another aligner's links over the run's `tokens.src` and `tokens.tgt`."""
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


def _joined_trees(parses: list[Parse], side: int) -> Trees | None:
    """Join the trees of one side, if every shard has them."""
    trees = [parsed for parse in parses if (parsed := parse.sides[side])]
    return Trees.join(trees) if len(trees) == len(parses) else None
