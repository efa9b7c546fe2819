"""`somagent filter`: the pairs that are translations, without those that are not."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from somagent.blackboard import topics
from somagent.blackboard.board import View
from somagent.corpus.formats import xml
from somagent.corpus.lines import UTF_8, opened
from somagent.corpus.segments import Marked, breaks_in, spaced
from somagent.corpus.sources import Source
from somagent.corpus.text import Side
from somagent.errors import ConfigError
from somagent.runs.run import Run
from somagent.society.aligning import run_of
from somagent.society.options import PathLike

_OF_USUAL = 0.55  # the share of a good pair's usual score that a pair needs
_SHORT = 7  # tokens


class Judgement(NamedTuple):
    source: str
    target: str
    score: float
    fault: str | None  # empty, untranslated, truncated or misaligned; None if the pair is kept


@dataclass(frozen=True)
class Filtered:
    """A judgement for each pair, in order."""

    run: Run
    threshold: float
    lenient: bool  # with very short pairs, whose scores one missed link halves

    def __iter__(self) -> Iterator[Judgement]:
        for view in self.run.views():
            source, target = map(_texts, view.text.sides)
            words = np.minimum(*(side.lengths for side in view.text.sides))
            needed = self.threshold * (np.minimum((words + 1) / _SHORT, 1) if self.lenient else 1)
            scores = view[topics.LINKS].scores
            for pair, kept in enumerate(((scores >= needed) & (scores > 0)).tolist()):
                own = Marked(source[pair], view.text.ids[pair] if view.text.ids else "")
                yield Judgement(
                    own, target[pair], float(scores[pair]), None if kept else _fault(view, pair)
                )

    def kept(self) -> Iterator[tuple[str, str]]:
        return ((pair.source, pair.target) for pair in self if not pair.fault)

    def memory(self, path: PathLike, encoding: str = UTF_8) -> bytes | None:
        """The TMX that was filtered, less the units dropped: tags, properties and other languages
        stay. None if it was no TMX."""
        with opened(Path(path)) as file:
            if (source := Source(Path(path), file, encoding)).xml_format != "tmx":
                return None
            units = [unit.element for unit in source.xml_units(keep=True)]
        body = units[0].getparent()
        for unit, pair in zip(units, self, strict=True):
            if pair.fault:
                unit.getparent().remove(unit)
        return xml.to_bytes(body)


def filter_pairs(
    corpus: Run | PathLike | Sequence[tuple[str, str]],
    target: PathLike | None = None,
    *,
    threshold: float | None = None,
    **options: Any,
) -> Filtered:
    """Scores differ with language and corpus, so the usual threshold follows the corpus's own."""
    if threshold is not None and not 0 <= threshold <= 1:
        raise ConfigError(f"A threshold is from 0 to 1, as scores are; {threshold} is not.")
    run = run_of(corpus, target, usual="fast", **options)
    if lenient := threshold is None:
        scores = np.concatenate([[1], *(view[topics.LINKS].scores for view in run.views())])
        good = scores[scores >= 0.5 * np.quantile(scores, 0.95)]
        threshold = round(_OF_USUAL * float(np.median(good)), 2)
    return Filtered(run, threshold or 0.0, lenient)


def _texts(side: Side) -> Sequence[str]:
    """Without their tags, but with a space where one kept two words apart."""
    if not (markup := side.markup):
        return side.text
    return [spaced(text, breaks_in(text, markup.tags(n))) for n, text in enumerate(side.text)]


def _fault(view: View, pair: int) -> str:
    sides = [side.sentence(pair) for side in view.text.sides]
    if not all(sides):
        return "empty"
    source, target = ({word.lower() for word in side} for side in sides)
    if len(source & target) > 0.7 * len(target):
        return "untranslated"
    links = view[topics.LINKS].links.links(pair)
    shares = [len({link[n] for link in links}) / len(side) for n, side in enumerate(sides)]
    lopsided = max(map(len, sides)) > min(map(len, sides)) + 2
    return "truncated" if lopsided and max(shares) > max(0.6, 1.4 * min(shares)) else "misaligned"
