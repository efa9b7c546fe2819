"""All the questions that the page can ask about a run."""

import csv
import unicodedata
from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from somagent.corpus.text import Side
from somagent.errors import SomagentError
from somagent.runs.run import Run
from somagent.viewer.corpus_answers import CorpusAnswers
from somagent.viewer.gold_comparison import GoldComparison
from somagent.viewer.pair_answers import PairAnswers
from somagent.viewer.query import PAGE_SIZE, Answer, Query, Question

if TYPE_CHECKING:
    from somagent.viewer.corrections import Corrections

_SAMPLED_SENTENCES = 200  # So many tell in which direction a side is written.


class Catalogue:
    """Each of the `questions` takes the page's query and returns JSON values."""

    def __init__(
        self,
        run: Run,
        gold: Path | None = None,
        *,
        one_based: bool = False,
        corrections: Path | None = None,
    ) -> None:
        self.run, self.inputs = run, [*run.inputs, gold]
        self.gold = GoldComparison(run, gold, one_based=one_based) if gold else None
        self.pairs, corpus = PairAnswers(run, self.gold), CorpusAnswers(run)
        self.corrections = self._open_corrections(corrections, corpus) if corrections else None
        methods: list[Question] = [
            *(self.overview, self.agents, self.pairs.pair, self.pairs.cell),
            *(corpus.ranking, corpus.concordance, corpus.rows, corpus.row),
            *(corpus.mapped_words, corpus.map, corpus.unit),
        ]
        if self.gold:
            methods.append(self.gold.errors)
        if corrected := self.corrections:
            methods += [corrected.correction, corrected.queue, corrected.next_in_queue]
        self.questions = {method.__name__: method for method in methods}

    def _open_corrections(self, path: Path, corpus: CorpusAnswers) -> "Corrections":
        from somagent.viewer.corrections import Corrections  # It is slow to import.

        return Corrections(path, self.run, self.pairs, corpus, self.inputs)

    def warm_up(self) -> None:
        """Load the compiled kernels that the first pair and the first search would wait for."""
        with suppress(SomagentError):  # The page is told the cause when it asks for that pair.
            self.pairs.pair(Query(q=1))
        self.run.summary.tokenise(["word"])

    def overview(self, _: Query) -> Answer:
        """Give the run's summary, and say what the page can offer."""
        names = ("society", "signature", "pairs", "links", "languages")
        sides = self.run.board.view(0).text.sides if len(self.run) else ()
        return {name: getattr(self.run.summary, name) for name in names} | {
            "right_to_left": list(map(_is_right_to_left, sides)),
            "page_size": PAGE_SIZE,
            "has_gold": self.gold is not None,
            "saved_to": list(map(str, self.corrections.paths)) if self.corrections else None,
        }

    def agents(self, _: Query) -> Answer:
        """Give each agent's seconds by step, and the number of messages that it sent."""
        seconds: defaultdict[str, defaultdict[str, float]] = defaultdict(lambda: defaultdict(float))
        for row in csv.DictReader(self.run.timings.splitlines()):
            seconds[row["agent"]][row["step"]] += float(row["seconds"])
        # A subagent sends as `agent.behaviour`, and is counted with its agent.
        messages = Counter(envelope.agent for envelope in self.run.trace)
        return {
            "agents": [
                {"name": name, "steps": steps, "messages": messages[name]}
                for name, steps in seconds.items()
            ]
        }


def _is_right_to_left(side: Side) -> bool:
    """Tell whether most letters of a side belong to a script such as Arabic or Hebrew."""
    classes = Counter(map(unicodedata.bidirectional, "".join(side.text[:_SAMPLED_SENTENCES])))
    return classes["R"] + classes["AL"] > classes["L"]
