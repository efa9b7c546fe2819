"""An aligned pair as SVG, for notebooks. Its colour is the page's, so it suits light and dark."""

import unicodedata
from html import escape
from itertools import accumulate

from somagent.society.pairs import AlignedPair, Sentence

_LETTER, _GAP, _TOP, _BOTTOM = 8.4, 14, 18, 104


def _centres(sentence: Sentence) -> tuple[list[float], float]:
    """Of each token, and the sentence's width."""
    widths = [
        _GAP
        + _LETTER * sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in token.text)
        for token in sentence.tokens
    ]
    centres = [end - width / 2 for end, width in zip(accumulate(widths), widths, strict=True)]
    directions = [unicodedata.bidirectional(letter) for letter in sentence.text]
    if directions.count("R") + directions.count("AL") > directions.count("L"):
        centres = [sum(widths) - centre for centre in centres]
    return centres, sum(widths)


def svg(pair: AlignedPair) -> str:
    (above, top_width), (below, bottom_width) = _centres(pair.source), _centres(pair.target)
    width = max(top_width, bottom_width)
    above = [x + (width - top_width) / 2 for x in above]
    below = [x + (width - bottom_width) / 2 for x in below]
    shapes = [
        f'<line x1="{above[link.source]:.0f}" y1="{_TOP + 8}" '
        f'x2="{below[link.target]:.0f}" y2="{_BOTTOM - 16}" '
        f'stroke="#2b86ab" stroke-width="2" opacity="{link.confidence**2:.2f}">'
        f"<title>{link.confidence:.2f} ({escape(', '.join(link.agents))})</title></line>"
        for link in pair.links
    ]
    for sentence, centres, y in ((pair.source, above, _TOP), (pair.target, below, _BOTTOM)):
        for token, x in zip(sentence.tokens, centres, strict=True):
            shapes.append(f'<text x="{x:.0f}" y="{y}">{escape(token.text)}</text>')
    style = 'fill="currentColor" text-anchor="middle" font-family="monospace" font-size="14"'
    return f'<svg width="{width:.0f}" height="{_BOTTOM + 10}" {style}>{"".join(shapes)}</svg>'
