"""The plot of how a society argued: its disputes, its changes to the draft, and its error."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from somagent.experiments.sweeps.measures import NO_SINGLE_AGENT

Row = dict[str, Any]
_WIDTH, _TRIAL_HEIGHT = 15, 4.3  # inches
_IN_DOUBT, _OBJECTED, _SETTLED, _NEUTRAL = "#e8b765", "#b5432a", "#3d8f6b", "#b9bdc2"
_HEADROOM = 0.4  # This share of a panel's height is kept free for its legend.
_ROUND_LABEL = "round of the last conversation"


def figure_of(trials: Mapping[str, Sequence[Row]]) -> Figure:
    """Draw a row of three panels for each trial, under its title."""
    figure = Figure((_WIDTH, _TRIAL_HEIGHT * len(trials)), layout="constrained")
    changers = {
        row["agent"]
        for rows in trials.values()
        for row in rows
        if row["measure"] in ("links added", "links dropped")
    }
    palette = colormaps["tab10"]
    colours: dict[str, Any] = {
        agent: palette(number % palette.N)
        for number, agent in enumerate(sorted(changers - {NO_SINGLE_AGENT}))
    } | {NO_SINGLE_AGENT: _NEUTRAL}
    parts = figure.subfigures(len(trials), 1, squeeze=False)[:, 0]
    for part, (title, rows) in zip(parts, trials.items(), strict=True):
        part.suptitle(title, fontweight="bold", fontsize=12)
        disputes, changes, error = part.subplots(1, 3)
        last = max(row["conversation"] for row in rows if row["measure"] == "aer")
        of_last = [row for row in rows if row["conversation"] == last]
        rounds = [row["round"] for row in of_last if row["measure"] == "aer"]
        _disputes(disputes, of_last)
        _changes(changes, of_last, colours)
        _error(error, rows)
        for axes in (disputes, changes):
            _around_zero(axes, range(min(rounds), max(rounds) + 1))
    return figure


def _by_round(rows: Sequence[Row], measure: str, agent: str | None = None) -> Counter[int]:
    counts = Counter[int]()
    for row in rows:
        if row["measure"] == measure and agent in (None, row["agent"]):
            counts[row["round"]] += row["value"]
    return counts


def _bars(axes: Axes, counts: Counter[int], below: Counter[int], sign: int, **style: Any) -> None:
    """Draw counts on top of those `below`: upwards for a `sign` of 1, and downwards for -1."""
    if rounds := sorted(+counts):
        heights, bottoms = ([sign * of[number] for number in rounds] for of in (counts, below))
        axes.bar(rounds, heights, bottom=bottoms, **style)


def _disputes(axes: Axes, rows: Sequence[Row]) -> None:
    opened, settled = _by_round(rows, "disputes opened"), _by_round(rows, "disputes settled")
    objected = _by_round(rows, "objections")
    objectors = dict.fromkeys(row["agent"] for row in rows if row["measure"] == "objections")
    doubts, none = opened - objected, Counter[int]()
    _bars(axes, doubts, none, 1, color=_IN_DOUBT, label="opened: the draft is unsure")
    objection = f"opened by an objection ({', '.join(objectors)})"
    _bars(axes, objected, doubts, 1, color=_OBJECTED, label=objection)
    _bars(axes, settled, none, -1, color=_SETTLED, label="settled")
    axes.set_title(
        f"1. Disputes: {opened.total():,} opened, {settled.total():,} settled\n"
        "Each is a possible link that the Arbiter asks the agents about.",
        loc="left",
    )
    axes.set_ylabel("← settled      disputes      opened →")


def _changes(axes: Axes, rows: Sequence[Row], colours: Mapping[str, Any]) -> None:
    all_added, all_dropped = Counter[int](), Counter[int]()
    for agent, colour in colours.items():
        added, dropped = (_by_round(rows, f"links {way}", agent) for way in ("added", "dropped"))
        who = "the Arbiter itself, or several agents" if agent == NO_SINGLE_AGENT else agent
        label = f"{who}: +{added.total():,} −{dropped.total():,}"
        _bars(axes, added, all_added, 1, color=colour, label=label)
        _bars(axes, dropped, all_dropped, -1, color=colour, label=None if +added else label)
        all_added, all_dropped = all_added + added, all_dropped + dropped
    axes.set_title(
        f"2. Changes to the first draft: {all_added.total():,} links added, "
        f"{all_dropped.total():,} dropped\nThe colour is the agent whose argument decided it.",
        loc="left",
    )
    axes.set_ylabel("← dropped      links      added →")


def _around_zero(axes: Axes, rounds: range) -> None:
    """Finish a panel whose bars go both ways. Counts are positive in either direction."""
    axes.axhline(0, color="black", linewidth=0.8)
    axes.use_sticky_edges = False
    low, high = axes.get_ylim()
    axes.set_ylim(low, high + _HEADROOM * (high - low))
    axes.set(xlabel=_ROUND_LABEL, xlim=(rounds.start - 0.7, rounds.stop - 0.3))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda count, _: f"{abs(count):,.0f}"))
    if axes.get_legend_handles_labels()[1]:
        axes.legend(frameon=False, loc="upper right")


def _error(axes: Axes, rows: Sequence[Row]) -> None:
    by_conversation: defaultdict[int, dict[int, float]] = defaultdict(dict)
    for row in rows:
        if row["measure"] == "aer":
            by_conversation[row["conversation"]][row["round"]] = row["value"]
    for number, aer in by_conversation.items():
        is_last = number == len(by_conversation)
        label = f"conversation {number}, the last" if is_last else f"conversation {number}"
        darkness = (number + 1) / (len(by_conversation) + 2)
        shade = "black" if is_last else colormaps["Blues"](darkness)
        axes.plot(
            list(aer), list(aer.values()), "o-", drawstyle="steps-post", color=shade, label=label
        )
    every = [value for aer in by_conversation.values() for value in aer.values()]
    axes.set_title(
        f"3. Error against the gold links: from {every[0]:.1f}% to {every[-1]:.1f}%\n"
        "A dot is a draft. Agents learn between conversations.",
        loc="left",
    )
    low, high = axes.get_ylim()
    axes.set_ylim(low, high + _HEADROOM * (high - low))
    axes.set(xlabel="round", ylabel="alignment error rate (%); lower is better")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.legend(frameon=False, loc="upper right")
