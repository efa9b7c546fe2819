"""A word's labelled map and its U-matrix, as text and as SVG."""

from dataclasses import dataclass
from html import escape

import numpy as np

from somagent.corpus.columns import Floats, Ints
from somagent.methods.senses.sense_memory import Sense, SenseMemory
from somagent.methods.senses.som import u_matrix

_SHADES = " ░▒▓█"
_COLOURS = ("#3d8fb3", "#e08a3c", "#5aa469", "#c8556d", "#8d72b8", "#b5a23a")
_SMALL = 6  # the widest map whose units have room for words
_LABELLED = 0.02  # the least weight of a unit that counts as labelled, against the heaviest


@dataclass(frozen=True)
class MapPicture:
    word: str
    senses: list[Sense]
    sense: Ints  # (width, width): each unit's label, or -1
    purity: Floats
    near: list[str]
    ridges: Floats  # the U-matrix, from 0 to 1

    @classmethod
    def of(cls, memory: SenseMemory, word: int) -> "MapPicture":
        width, own = memory.width, memory.map_of(word)
        labels = memory.labels[memory.rows_of(word)].reshape(-1, width, width)
        weight, ridges = labels.sum(axis=0), u_matrix(memory.units[own], width)
        return cls(
            memory.words[word],
            memory.senses_of(word),
            np.where(weight > _LABELLED * weight.max(), labels.argmax(axis=0), -1),
            labels.max(axis=0) / np.maximum(weight, 1e-30),
            list(memory.near[own * width**2 : (own + 1) * width**2]),
            (ridges - ridges.min()) / max(float(np.ptp(ridges)), 1e-9),
        )

    def _caption(self, down: int, along: int) -> tuple[str, str]:
        """A unit's sense, and its most typical context word."""
        if (sense := self.sense[down, along]) < 0:
            return "·", ""
        if len(self.sense) > _SMALL:
            return str(sense + 1), ""
        return self.senses[sense].name[:13], self.near[down * len(self.sense) + along].partition(
            ","
        )[0][:13]

    def text(self) -> str:
        width, lines = len(self.sense), []
        for number, sense in enumerate(self.senses, 1):
            also = f" ({', '.join(sense.translations[1:6])})" * (len(sense.translations) > 1)
            lines += [f"{number}. {sense.name}{also}, {sense.seen} examples"]
            lines += [f"     {example}" for example in sense.examples]
        cell, depth = (15, 2) if width <= _SMALL else (2, 1)
        lines += [
            "",
            "The map".ljust(cell * width + 3) + "U-matrix (dark: far from its neighbours)",
        ]
        for down in range(width):
            shades = (
                _SHADES[round(ridge * (len(_SHADES) - 1))] for ridge in self.ridges[down].tolist()
            )
            ridges = "".join(shade * 2 * depth for shade in shades)
            for row in range(depth):
                words = (self._caption(down, along)[row] for along in range(width))
                captions = "".join((f" {w}" if row else w).ljust(cell) for w in words)
                lines.append(f"{captions}  │{ridges}│")
        return "\n".join(lines)

    def svg(self) -> str:
        width, side, top = len(self.sense), 420, 56
        cell, shapes = side / width, []

        def text(x: float, y: float, words: str, size: float, more: str = "") -> None:
            printable = escape("".join(filter(str.isprintable, words)))
            shapes.append(
                f'<text x="{x:.0f}" y="{y:.0f}" font-size="{size:.0f}" {more}>{printable}</text>'
            )

        def square(x: float, y: float, size: float, colour: str, opacity: float | Floats) -> None:
            place = f'x="{x:.1f}" y="{y:.1f}" width="{size:.1f}" height="{size:.1f}"'
            shapes.append(f'<rect {place} rx="3" fill="{colour}" fill-opacity="{opacity:.2f}"/>')

        text(20, 36, f"{self.word}: the labelled map", 18, 'font-weight="bold"')
        text(side + 50, 36, "U-matrix: distance to neighbours", 18, 'font-weight="bold"')
        for (down, along), sense in np.ndenumerate(self.sense):
            x, y = 20 + along * cell, top + down * cell
            colour = _COLOURS[sense % len(_COLOURS)] if sense >= 0 else "#dddddd"
            square(
                x, y, cell - 2, colour, 0.75 * self.purity[down, along] ** 2 if sense >= 0 else 0.4
            )
            square(x + side + 30, y, cell - 2, "#1c2b36", 0.05 + 0.9 * self.ridges[down, along])
            for row, words in enumerate(self._caption(down, along)):
                style = 'text-anchor="middle"' + ' font-weight="bold"' * (not row)
                text(x + cell / 2 - 1, y + cell / 2 + 17 * row, words, max(cell / 7.5, 9), style)
        for number, own in enumerate(self.senses):
            y = top + side + 16 + 24 * number
            square(20, y, 16, _COLOURS[number % len(_COLOURS)], 0.75)
            text(44, y + 13, f"{number + 1}. {own.name} ({own.seen}): {own.examples[0][:90]}", 14)
        size = f'width="{2 * side + 70}" height="{top + side + 28 + 24 * len(self.senses)}"'
        opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif">'
        return "\n".join(
            [opening, '<rect width="100%" height="100%" fill="white"/>', *shapes, "</svg>\n"]
        )
