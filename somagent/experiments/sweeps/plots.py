"""The plots of a sweep. An interval spans the seeds, and for AER each seed's bootstrap interval."""

import io
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from statistics import mean
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from somagent.experiments.sweeps import rounds_plot

Row = dict[str, Any]
_Series = dict[str, dict[Any, tuple[float, float, float]]]  # by line and x: the mean, low, high
FILES = ("aer.png", "rounds.png", "agents.png")
_WIDTH, _HEIGHT, _DPI = 11, 3.8, 110  # The first two are in inches.
_ROW_SPREAD = 0.6  # the share of a row's height over which its dots are spread
_MOST_TRIALS_BY_ROUND = 6  # More rows of panels would not be read.
_AER = "alignment error rate (%); lower is better"
_STYLE = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.axisbelow": True,
    "text.parse_math": False,
    "axes.grid": True,
    "grid.alpha": 0.25,
}


def _name(row: Row) -> str:
    variant = "" if row["variant"] == "whole" else row["variant"]
    return ", ".join(
        filter(None, (row["society"], row["settings"].replace("agents.", ""), variant))
    )


def _series(
    rows: Iterable[Row], x: Callable[[Row], Any], line: Callable[[Row], str] = _name
) -> _Series:
    """Add up the rows of each seed, and then take the mean and the extremes over the seeds."""
    sums: defaultdict[tuple[str, Any], dict[int, list[float]]] = defaultdict(dict)
    for row in rows:
        totals = sums[line(row), x(row)].setdefault(row["seed"], [0, 0, 0])
        totals[:] = (
            old + (row["value"] if row[key] == "" else row[key])
            for old, key in zip(totals, ("value", "low", "high"), strict=True)
        )
    series: _Series = defaultdict(dict)
    for (name, place), seeds in sums.items():
        values, lows, highs = zip(*seeds.values(), strict=True)
        series[name][place] = mean(values), min(lows), max(highs)
    return series


def _lines(axes: Axes, series: _Series, x: str, y: str) -> None:
    """Draw each line with a band for its interval."""
    for name, points in series.items():
        values, lows, highs = zip(*points.values(), strict=True)
        (line,) = axes.plot(list(points), values, "o-", label=name, markersize=4)
        axes.fill_between(
            list(points), lows, highs, color=line.get_color(), alpha=0.12, linewidth=0
        )
    axes.set(xlabel=x, ylabel=y)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    if series:
        axes.legend(frameon=False)


def _dots(axes: Axes, series: _Series, x: str) -> None:
    """Draw dots with error bars: a row for each place, and a colour for each line."""
    places = list(dict.fromkeys(place for points in series.values() for place in points))
    for number, (name, points) in enumerate(series.items()):
        values, lows, highs = zip(*points.values(), strict=True)
        rows = [
            places.index(place) + _ROW_SPREAD * ((number + 0.5) / len(series) - 0.5)
            for place in points
        ]
        errors = [
            [abs(end - value) for end, value in zip(ends, values, strict=True)]
            for ends in (lows, highs)
        ]
        axes.errorbar(values, rows, xerr=errors, fmt="o", markersize=4, capsize=2, label=name)
    axes.set_yticks(range(len(places)), places)
    axes.set(xlabel=x, ylim=(len(places) - 0.5, -0.5))
    if len(series) > 1:
        axes.legend()  # Its frame keeps its dots apart from the data.


def _png(figure: Figure) -> bytes:
    figure.savefig(picture := io.BytesIO(), format="png", dpi=_DPI)
    return picture.getvalue()


def _whole_trials(rows: Sequence[Row], size: int) -> dict[str, list[Row]]:
    """The rows of each whole society by a title. Rounds differ by seed, so one seed is taken."""
    seed, trials = rows[0]["seed"], defaultdict[str, list[Row]](list)
    for row in rows:
        if (row["variant"], row["size"], row["seed"]) == ("whole", size, seed):
            title = f"How the society '{_name(row)}' argued about {size:,} pairs (seed {seed})"
            trials[title].append(row)
    return dict(islice(trials.items(), _MOST_TRIALS_BY_ROUND))


def draw(rows: Sequence[Row]) -> list[bytes]:
    """Return the pictures that are saved as `FILES`."""
    pictures = []
    largest = max(row["size"] for row in rows)

    def measured(measure: str, *, whole: bool = True, all_sizes: bool = False) -> list[Row]:
        chosen = (
            row
            for row in rows
            if row["measure"] == measure and (all_sizes or row["size"] == largest)
        )
        return [row for row in chosen if not whole or row["variant"] == "whole"]

    with rc_context(_STYLE):  # type: ignore[arg-type]
        final = _series(measured("final aer", whole=False), _name, lambda row: "")
        figure = Figure((_WIDTH, max(3.5, 1 + 0.25 * len(final[""]))), layout="constrained")
        left, right = figure.subplots(1, 2)
        _dots(left, final, _AER)
        left.set_title(f"Error of each society with {largest:,} pairs", loc="left")
        right.set_title("Error as the corpus grows", loc="left")
        _lines(
            right,
            _series(measured("final aer", all_sizes=True), lambda row: row["size"]),
            "pairs in the corpus",
            _AER,
        )
        pictures.append(_png(figure))

        pictures.append(_png(rounds_plot.figure_of(_whole_trials(rows, largest))))

        figure = Figure((_WIDTH, _HEIGHT), layout="constrained")
        for axes, measure in zip(figure.subplots(1, 2), ("seconds", "messages"), strict=True):
            _dots(axes, _series(measured(measure), lambda row: row["agent"]), measure)
            axes.set_title(f"Each agent's {measure} in a run of {largest:,} pairs", loc="left")
        pictures.append(_png(figure))
    return pictures
