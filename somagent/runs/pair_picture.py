"""An aligned pair as SVG, for notebooks. Its colour is the page's, so it suits light and dark."""

import unicodedata
from collections.abc import Iterable, Sequence
from html import escape
from itertools import accumulate

_LETTER, _GAP, _TOP, _BOTTOM = 8.4, 14, 18, 104


def _centres(tokens: Sequence[str]) -> tuple[list[float], float]:
    """Of each token, and the sentence's width."""
    widths = [
        _GAP + _LETTER * sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in token)
        for token in tokens
    ]
    centres = [end - width / 2 for end, width in zip(accumulate(widths), widths, strict=True)]
    directions = [unicodedata.bidirectional(letter) for letter in "".join(tokens)]
    if directions.count("R") + directions.count("AL") > directions.count("L"):
        centres = [sum(widths) - centre for centre in centres]
    return centres, sum(widths)


def svg(
    source: Sequence[str],
    target: Sequence[str],
    links: Iterable[tuple[int, int, float, Sequence[str]]],
) -> str:
    """Draw two rows of tokens, and a line for each link (i, j, confidence, agents)."""
    (above, top_width), (below, bottom_width) = _centres(source), _centres(target)
    width = max(top_width, bottom_width)
    above = [x + (width - top_width) / 2 for x in above]
    below = [x + (width - bottom_width) / 2 for x in below]
    shapes = [
        f'<line x1="{above[i]:.0f}" y1="{_TOP + 8}" '
        f'x2="{below[j]:.0f}" y2="{_BOTTOM - 16}" '
        f'stroke="#2b86ab" stroke-width="2" opacity="{confidence**2:.2f}">'
        f"<title>{confidence:.2f} ({escape(', '.join(agents))})</title></line>"
        for i, j, confidence, agents in links
    ]
    for tokens, centres, y in ((source, above, _TOP), (target, below, _BOTTOM)):
        for token, x in zip(tokens, centres, strict=True):
            shapes.append(f'<text x="{x:.0f}" y="{y}">{escape(token)}</text>')
    style = 'fill="currentColor" text-anchor="middle" font-family="monospace" font-size="14"'
    return f'<svg width="{width:.0f}" height="{_BOTTOM + 10}" {style}>{"".join(shapes)}</svg>'
