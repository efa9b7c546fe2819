"""The tokens of a side that are code."""

from somagent.corpus.code import CODE_SIGNS, Code, find_code, segments_with
from somagent.corpus.text import Side


def code_tokens(side: Side) -> dict[int, dict[int, Code]]:
    """Return each sentence that has code, with that code by the position of its token.

    Code that is only a part of a token, as it may be in tokenised text, is left out.
    """
    found = {}
    for sentence in segments_with(side.text, CODE_SIGNS):
        if pieces := find_code(side.text[sentence]):
            spans = side.spans[side.starts[sentence] : side.starts[sentence + 1]].tolist()
            by_span = {(code.start, code.end): code for code in pieces}
            found[sentence] = {
                position: by_span[start, end]
                for position, (start, end) in enumerate(spans)
                if (start, end) in by_span
            }
    return found
