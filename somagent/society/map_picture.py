"""A word's labelled map and its U-matrix, as text and as SVG."""

from collections.abc import Iterator
from dataclasses import dataclass
from html import escape

import numpy as np

from somagent.corpus.columns import Floats, Ints
from somagent.methods.senses.sense_memory import Sense, SenseMemory
from somagent.methods.senses.som import u_matrix

_LEAST_WEIGHT = 0.02  # A unit counts as labelled above this share of the heaviest unit's labels.
_WIDEST_WITH_WORDS = 6  # The units of a wider map have room only for the number of their sense.
_CAPTION_LETTERS = 13
_OTHER_TRANSLATIONS = 5  # This many are listed after the name of a sense.
_EXAMPLE_LETTERS = 90  # An example in the legend is cut to fit the picture.

_SHADES = " ░▒▓█"
_SENSE_COLOURS = ("#3d8fb3", "#e08a3c", "#5aa469", "#c8556d", "#8d72b8", "#b5a23a")
_UNLABELLED_COLOUR, _RIDGE_COLOUR = "#dddddd", "#1c2b36"
_SENSE_OPACITY = 0.75
_BOLD, _CENTRED = 'font-weight="bold"', 'text-anchor="middle"'
# The picture has two square panels side by side, above a legend. These sizes are in pixels.
_MARGIN, _PANEL, _PANEL_GAP = 20, 420, 30
_TITLE_BASELINE, _PANEL_TOP = 36, 56
_CAPTION_LINE, _LEGEND_LINE, _SWATCH = 17, 24, 16
_TITLE_FONT, _LEGEND_FONT, _SMALLEST_FONT = 18, 14, 9
_UNIT_WIDTH_IN_EMS = 7.5  # A caption of full length then fits its unit.


@dataclass(frozen=True)
class MapPicture:
    """What is drawn of one word's map. The arrays have the shape (width, width)."""

    word: str
    senses: list[Sense]
    sense: Ints  # each unit's strongest sense, or -1 if it has next to no labels
    purity: Floats  # that sense's share of the unit's labels
    near: list[str]  # the typical context words of each unit, row by row
    ridges: Floats  # the U-matrix, scaled from 0 to 1

    @classmethod
    def of(cls, memory: SenseMemory, word: int) -> MapPicture:
        width, map_number = memory.width, memory.map_of(word)
        labels = memory.labels[memory.rows_of(word)].reshape(-1, width, width)
        weight, ridges = labels.sum(axis=0), u_matrix(memory.units[map_number], width)
        return cls(
            word=memory.words[word],
            senses=memory.senses_of(word),
            sense=np.where(weight > _LEAST_WEIGHT * weight.max(), labels.argmax(axis=0), -1),
            purity=labels.max(axis=0) / np.maximum(weight, 1e-30),
            near=list(memory.near[map_number * width**2 : (map_number + 1) * width**2]),
            ridges=(ridges - ridges.min()) / max(float(np.ptp(ridges)), 1e-9),
        )

    @property
    def _width(self) -> int:
        return len(self.sense)

    def _caption(self, row: int, column: int) -> tuple[str, str]:
        """Return a unit's sense, and its most typical context word."""
        sense = self.sense[row, column]
        if sense < 0:
            return "·", ""
        if self._width > _WIDEST_WITH_WORDS:
            return str(sense + 1), ""
        typical_word = self.near[row * self._width + column].partition(",")[0]
        return self.senses[sense].name[:_CAPTION_LETTERS], typical_word[:_CAPTION_LETTERS]

    def text(self) -> str:
        """List the senses with examples, and draw the map beside its U-matrix, for a terminal."""
        return "\n".join([*self._sense_lines(), "", *self._map_lines()])

    def _sense_lines(self) -> Iterator[str]:
        for number, sense in enumerate(self.senses, 1):
            others = sense.translations[1 : 1 + _OTHER_TRANSLATIONS]
            also = f" ({', '.join(others)})" if others else ""
            yield f"{number}. {sense.name}{also}, {sense.seen} examples"
            yield from (f"     {example}" for example in sense.examples)

    def _map_lines(self) -> Iterator[str]:
        has_words = self._width <= _WIDEST_WITH_WORDS
        unit_letters, unit_lines = (_CAPTION_LETTERS + 2, 2) if has_words else (2, 1)
        map_letters = unit_letters * self._width
        yield "The map".ljust(map_letters) + "   U-matrix (dark: far from its neighbours)"
        for row, ridges in enumerate(self.ridges.tolist()):
            shades = [_SHADES[round(ridge * (len(_SHADES) - 1))] for ridge in ridges]
            # A character is about twice as high as it is wide.
            squares = "".join(shade * 2 * unit_lines for shade in shades)
            captions = [self._caption(row, column) for column in range(self._width)]
            names = "".join(name.ljust(unit_letters) for name, _ in captions)
            yield f"{names}  │{squares}│"
            if has_words:
                words = "".join(f" {word}".ljust(unit_letters) for _, word in captions)
                yield f"{words}  │{squares}│"

    def svg(self) -> str:
        """Draw the map beside its U-matrix, above a legend of the senses."""
        width = 2 * (_MARGIN + _PANEL) + _PANEL_GAP
        height = _PANEL_TOP + _PANEL + 28 + _LEGEND_LINE * len(self.senses)
        size = f'width="{width}" height="{height}"'
        titles = (
            (_MARGIN, f"{self.word}: the labelled map"),
            (_MARGIN + _PANEL + _PANEL_GAP, "U-matrix: distance to neighbours"),
        )
        return "\n".join(
            [
                f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif">',
                '<rect width="100%" height="100%" fill="white"/>',
                *(_text(x, _TITLE_BASELINE, title, _TITLE_FONT, _BOLD) for x, title in titles),
                *self._unit_shapes(),
                *self._legend_shapes(),
                "</svg>\n",
            ]
        )

    def _unit_shapes(self) -> Iterator[str]:
        """Draw each unit in both panels. The purer a unit is, the stronger its colour."""
        pitch = _PANEL / self._width
        size, font = pitch - 2, max(pitch / _UNIT_WIDTH_IN_EMS, _SMALLEST_FONT)
        for (row, column), sense in np.ndenumerate(self.sense):
            x, y = _MARGIN + column * pitch, _PANEL_TOP + row * pitch
            if sense >= 0:
                opacity = float(_SENSE_OPACITY * self.purity[row, column] ** 2)
                yield _square(x, y, size, _colour(int(sense)), opacity)
            else:
                yield _square(x, y, size, _UNLABELLED_COLOUR, opacity=0.4)
            darkness = float(0.05 + 0.9 * self.ridges[row, column])  # never quite white or black
            yield _square(x + _PANEL + _PANEL_GAP, y, size, _RIDGE_COLOUR, darkness)
            name, word = self._caption(row, column)
            middle, baseline = x + pitch / 2 - 1, y + pitch / 2
            yield _text(middle, baseline, name, font, f"{_CENTRED} {_BOLD}")
            yield _text(middle, baseline + _CAPTION_LINE, word, font, _CENTRED)

    def _legend_shapes(self) -> Iterator[str]:
        for number, sense in enumerate(self.senses):
            y = _PANEL_TOP + _PANEL + _SWATCH + _LEGEND_LINE * number
            yield _square(_MARGIN, y, _SWATCH, _colour(number), _SENSE_OPACITY)
            example = sense.examples[0][:_EXAMPLE_LETTERS]
            line = f"{number + 1}. {sense.name} ({sense.seen}): {example}"
            yield _text(_MARGIN + _LEGEND_LINE, y + _LEGEND_FONT - 1, line, _LEGEND_FONT)


def _colour(sense: int) -> str:
    return _SENSE_COLOURS[sense % len(_SENSE_COLOURS)]


def _text(x: float, y: float, words: str, font_size: float, style: str = "") -> str:
    printable = escape("".join(filter(str.isprintable, words)))
    return f'<text x="{x:.0f}" y="{y:.0f}" font-size="{font_size:.0f}" {style}>{printable}</text>'


def _square(x: float, y: float, size: float, colour: str, opacity: float) -> str:
    place = f'x="{x:.1f}" y="{y:.1f}" width="{size:.1f}" height="{size:.1f}"'
    return f'<rect {place} rx="3" fill="{colour}" fill-opacity="{opacity:.2f}"/>'
