"""A run's text, given back as it was read, so that another society can align it."""

from collections.abc import Iterator

import numpy as np

from somagent.blackboard import topics
from somagent.corpus.formats import conllu
from somagent.corpus.segments import Marked
from somagent.corpus.shards import Segment
from somagent.corpus.text import Bitext, Side
from somagent.corpus.trees import ROOT, Parse, Trees, Word
from somagent.runs.run import Run


def pairs_of(run: Run, from_conllu: tuple[bool, bool]) -> Iterator[tuple[Segment, Segment]]:
    """Give the pairs with their ids, files and inline tags, or with their words and given trees."""
    for view in run.views():
        given = view.get(topics.TREEBANK) or Parse(None, None)
        source, target = (
            _sentences(view.text, side, trees) if is_conllu else _segments(view.text, side)
            for side, trees, is_conllu in zip(
                view.text.sides, given.sides, from_conllu, strict=True
            )
        )
        yield from zip(source, target, strict=True)


def conllu_sides(run: Run) -> tuple[bool, bool]:
    """Tell which sides came as CoNLL-U. Format 1 does not say, but its trees or words show it."""
    if run.summary.from_conllu is not None:
        return run.summary.from_conllu
    found = [False, False]
    for view in run.views():
        given = view.get(topics.TREEBANK) or Parse(None, None)
        for number, (side, trees) in enumerate(zip(view.text.sides, given.sides, strict=True)):
            found[number] |= trees is not None or not _counts_by_spaces(side)
    return found[0], found[1]


def _counts_by_spaces(side: Side) -> bool:
    """Whether the user's own tokens are those that white space divides."""
    counted = np.zeros(len(side.text), np.int32)
    np.maximum.at(counted, side.sentence_of, side.user_index + 1)
    return bool(np.array_equal(counted, [len(text.split()) for text in side.text]))


def _segments(text: Bitext, side: Side) -> Iterator[Segment]:
    if not (text.ids or text.files or side.markup):
        yield from side.text
        return
    for pair, plain in enumerate(side.text):
        tags = side.markup.tags(pair) if side.markup else ()
        segment = Marked(plain, text.ids[pair] if text.ids else "", tags)
        segment.file = text.files[pair] if text.files else ""
        yield segment


def _sentences(text: Bitext, side: Side, trees: Trees | None) -> Iterator[Segment]:
    for pair, plain in enumerate(side.text):
        forms, tokens = side.sentence(pair), side.tokens(pair)
        yield conllu.Sentence(
            id=text.ids[pair] if text.ids else "",
            text=plain,
            forms=forms,
            spans=[(begin, end) for begin, end in side.spans[tokens.start : tokens.stop].tolist()],
            words=trees.words(tokens) if trees else [Word(f, "X", "", ROOT, "_") for f in forms],
            headless=trees is None,
        )
