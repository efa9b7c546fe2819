"""The tokens of a side that are code."""

import numpy as np

from somagent.corpus.code import CODE_SIGNS, Code, find_code, places_of
from somagent.corpus.text import Side


def code_tokens(side: Side) -> dict[int, dict[int, Code]]:
    """Return each sentence that has code, with that code by the position of its token.

    Code that is only a part of a token, as it may be in tokenised text, is left out.
    """
    found = {}
    for sentence in _sentences_with_signs(side):
        if pieces := find_code(side.text[sentence]):
            spans = side.spans[side.starts[sentence] : side.starts[sentence + 1]].tolist()
            by_span = {(code.start, code.end): code for code in pieces}
            found[sentence] = {
                position: by_span[start, end]
                for position, (start, end) in enumerate(spans)
                if (start, end) in by_span
            }
    return found


def _sentences_with_signs(side: Side) -> list[int]:
    """Return the sentences with a token that may be code. A sign alone, such as `%`, is none."""
    letters, (lengths, _) = side.words.letters, side.words.outlines
    if not len(places := places_of(CODE_SIGNS, letters)):
        return []
    has_sign = np.zeros(len(lengths), np.bool_)
    has_sign[np.flatnonzero(letters == ord("\n")).searchsorted(places)] = True
    tokens = np.flatnonzero((has_sign & (lengths > 1)).take(side.words.ids))
    return sorted(set((side.starts.searchsorted(tokens, "right") - 1).tolist()))
