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
_SHORT = 7  # A pair of fewer tokens needs a proportionally lower score.
# A good pair has at least half the score of the best ones, which are those above this quantile.
_BEST_QUANTILE, _GOOD_SHARE = 0.95, 0.5
_COPIED_SHARE = 0.7  # of the target's words, above which a pair counts as untranslated
# A pair is truncated if one side is longer by more than a few tokens, and one side is well linked:
# by at least this share of its tokens, and this many times better than the other.
_FEW_TOKENS, _WELL_LINKED, _BETTER_LINKED = 2, 0.6, 1.4


class ScoredPair(NamedTuple):
    """A sentence pair with its score, and the reason for dropping it if there is one."""

    source: str
    target: str
    score: float
    fault: str | None  # empty, untranslated, truncated or misaligned; None if the pair is kept


@dataclass(frozen=True)
class Filtered:
    """The pairs of a run, in order, each scored against a threshold."""

    run: Run
    threshold: float
    lenient: bool  # with very short pairs, whose scores one missed link halves

    def __iter__(self) -> Iterator[ScoredPair]:
        for view in self.run.views():
            source, target = map(_texts, view.text.sides)
            words = np.minimum(*(side.lengths for side in view.text.sides))
            share = np.minimum((words + 1) / _SHORT, 1) if self.lenient else 1
            needed = self.threshold * share
            scores = view[topics.LINKS].scores
            for pair, kept in enumerate(((scores >= needed) & (scores > 0)).tolist()):
                with_id = Marked(source[pair], view.text.ids[pair] if view.text.ids else "")
                yield ScoredPair(
                    with_id, target[pair], float(scores[pair]), None if kept else _fault(view, pair)
                )

    def kept(self) -> Iterator[tuple[str, str]]:
        """Give the pairs that pass."""
        return ((pair.source, pair.target) for pair in self if not pair.fault)

    def memory(self, path: PathLike, encoding: str = UTF_8) -> bytes | None:
        """Return the TMX file that was filtered, less the dropped units, or None if it is no TMX.

        Tags, properties and other languages stay.
        """
        with opened(Path(path)) as file:
            if (source := Source(Path(path), file, encoding, skip_bad=True)).xml_format != "tmx":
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
    """Score every pair of a corpus, so that those which are no translations can be dropped.

    Scores differ with language and corpus, so without a `threshold` it follows the corpus's scores.
    """
    if threshold is not None and not 0 <= threshold <= 1:
        raise ConfigError(f"A threshold is from 0 to 1, as scores are; {threshold} is not.")
    run = run_of(corpus, target, usual="fast", **options)
    if threshold is not None:
        return Filtered(run, float(threshold), lenient=False)
    # The leading 1 gives a corpus without pairs a threshold too.
    scores = np.concatenate([[1], *(view[topics.LINKS].scores for view in run.views())])
    good = scores[scores >= _GOOD_SHARE * np.quantile(scores, _BEST_QUANTILE)]
    return Filtered(run, round(_OF_USUAL * float(np.median(good)), 2), lenient=True)


def _texts(side: Side) -> Sequence[str]:
    """Return the segments without their tags, with a space where a tag parted two words."""
    if not (markup := side.markup):
        return side.text
    return [spaced(text, breaks_in(text, markup.tags(n))) for n, text in enumerate(side.text)]


def _fault(view: View, pair: int) -> str:
    """Name what is wrong with a pair whose score is too low."""
    sides = [side.sentence(pair) for side in view.text.sides]
    if not all(sides):
        return "empty"
    source, target = ({word.lower() for word in side} for side in sides)
    if len(source & target) > _COPIED_SHARE * len(target):
        return "untranslated"
    links = view[topics.LINKS].links.links(pair)
    shares = [len({link[n] for link in links}) / len(side) for n, side in enumerate(sides)]
    lopsided = max(map(len, sides)) > min(map(len, sides)) + _FEW_TOKENS
    one_side_linked = max(shares) > max(_WELL_LINKED, _BETTER_LINKED * min(shares))
    return "truncated" if lopsided and one_side_linked else "misaligned"
