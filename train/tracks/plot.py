"""A column for each track: its headline figures above, and its learning curves below."""

from functools import partial
from itertools import cycle
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, MaxNLocator

from zoobreak.envs.inputs.errors import printable
from zoobreak.train.console.plots import CURVES, draw_curve, log_scale, png
from zoobreak.train.tracks.format import BenchmarkResults, Row, TrackResults
from zoobreak.train.tracks.tables import NOT_COMPARABLE, SCORES, label, title

_COLUMN_INCHES, _LEAST_INCHES, _HEIGHT_INCHES = 3.1, 6.5, 6.2
_LEGEND_INCHES = 2.4  # for each of its columns
_LEVELS = {
    "reference": {"color": "0.5", "dashes": (4, 2), "linewidth": 1.3},
    "best known": {"color": "black", "linewidth": 1.0},
}
_LINE_STYLES = ("-", ":", "-.")
_WITH_HISTORY = {"linestyle": "--", "markerfacecolor": "white"}
_HISTORY, _BEST = ",observation=history", "best known play"

Styles = dict[tuple[bool, str], dict[str, Any]]  # by a row's `_key`


def tracks_picture(document: BenchmarkResults) -> bytes:
    return png(partial(_figure, document))


def _figure(document: BenchmarkResults) -> Figure:
    tracks = document["tracks"]
    width = max(_COLUMN_INCHES * len(tracks), _LEAST_INCHES)
    figure = Figure(figsize=(width, _HEIGHT_INCHES), layout="constrained")
    columns, styles = figure.subplots(2, len(tracks), squeeze=False).T, _styles(document)
    for track, (top, bottom) in zip(tracks, columns, strict=True):
        _draw_headlines(top, track, styles)
        _draw_curves(bottom, track, styles)
        for axes in (top, bottom):
            axes.spines[["top", "right"]].set_visible(False)
    lines = _legend(document, styles)
    figure.legend(
        list(lines.values()),
        list(lines),
        loc="outside lower center",
        ncols=int(width / _LEGEND_INCHES),
        frameon=False,
    )
    if not document["comparable"]:
        reasons = (reason for track in tracks for row in track["rows"] for reason in row["caveats"])
        warning = f"{NOT_COMPARABLE.capitalize()}: {'; '.join(dict.fromkeys(reasons))}"
        figure.suptitle(warning, color="#c03028", fontweight="bold", wrap=True)
    return figure


def _styles(document: BenchmarkResults) -> Styles:
    """A published method keeps its colour with either observation. Users' own come after."""
    rows = [row for track in document["tracks"] for row in track["rows"]]
    methods = sorted((r for r in rows if r["kind"] == "method"), key=lambda r: not r["published"])
    looks = ({**look, "linestyle": line} for line in cycle(_LINE_STYLES) for look in CURVES)
    styles = {_key(row): _LEVELS[row["kind"]] for row in rows if row["kind"] != "method"}
    for row in (row for row in methods if _key(row) not in styles):
        usual = (True, row["name"].removesuffix(_HISTORY))
        styles[_key(row)] = (
            styles[usual] | _WITH_HISTORY if row["published"] and usual in styles else next(looks)
        )
    return styles


def _key(row: Row) -> tuple[bool, str]:
    return row["published"], _BEST if row["kind"] == "best known" else row["name"]


def _legend(document: BenchmarkResults, styles: Styles) -> dict[str, Line2D]:
    """One line for the history stands for all methods that use it."""
    lines = {}
    for row in (row for track in document["tracks"] for row in track["rows"]):
        name, style = label(document, row), styles[_key(row)]
        if row["kind"] == "best known":
            name = _BEST
        elif row["published"] and name.endswith(_HISTORY):
            name, style = "the same, with history", style | {"color": "0.4", "marker": "o"}
        lines[printable(name)] = Line2D([], [], **style)
    return lines


def _draw_headlines(axes: Axes, track: TrackResults, styles: Styles) -> None:
    shown: list[float] = []
    for place, row in enumerate(track["rows"]):
        score, style = row["score"], styles[_key(row)]
        if score is None:
            continue
        if row["kind"] == "method":
            axes.plot([place] * 2, row["ci95"] or [score] * 2, color=style["color"])
            axes.plot(place, score, **style)[0].set_markersize(6)
            shown.append(score)
        else:
            shown += _draw_level(axes, track, row, score, style)
    direction = "lower" if track["lower_is_better"] else "higher"
    axes.set_title(title(track), fontweight="bold")
    axes.set(xticks=[], xlabel="headline, with 95% interval", xmargin=0.2)
    axes.set_ylabel(f"{SCORES[track['score']]} ({direction} is better)")
    _scale(axes, track, shown)


def _draw_curves(axes: Axes, track: TrackResults, styles: Styles) -> None:
    shown = []
    for row in track["rows"]:
        if curve := row["curve"]:
            draw_curve(axes, curve["steps"], curve["mean"], curve["ci95"], styles[_key(row)])
            shown += curve["mean"]
        elif row["level"] is not None:
            shown += _draw_level(axes, track, row, row["level"], styles[_key(row)])
    if track["curve_of"]:
        axes.set(xlabel="decisions in training", xlim=(0, None))
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    else:
        axes.set(xlabel="budget of a run, in decisions", xscale="log")
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.set_ylabel(", ".join(filter(None, [SCORES[track["score"]], track["curve_of"]])))
    _scale(axes, track, shown)


def _draw_level(
    axes: Axes, track: TrackResults, row: Row, level: float, style: dict[str, Any]
) -> list[float]:
    """Gives what it drew. Near-perfect play would squeeze all else, so it gets a note."""
    if row["kind"] == "best known" and track["lower_is_better"]:
        note = f"↓ {row['name']}: {level:.5f}".rstrip("0").rstrip(".")
        axes.text(0.03, 0.01, note, transform=axes.transAxes, va="bottom")
        return []
    axes.axhline(level, **style)
    return [level]


def _scale(axes: Axes, track: TrackResults, shown: list[float]) -> None:
    if track["lower_is_better"]:
        log_scale(axes, shown)
    else:
        axes.set_ylim(0, None)
