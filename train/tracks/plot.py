"""A column for each track: its headline figures above, and its learning curves below."""

from collections.abc import Mapping
from functools import partial
from itertools import cycle
from typing import Any, Literal

from zoobreak.envs.art.charts import Axes, Figure, Line2D
from zoobreak.envs.inputs.errors import printable
from zoobreak.train.console.plots import CURVES, Level, Line, Panel, draw_panel, log_scale, png
from zoobreak.train.runs.record import TITLES
from zoobreak.train.sweeps.report.tables import count_text
from zoobreak.train.tracks.format import BenchmarkResults, TrackResults, TrackRow
from zoobreak.train.tracks.tables import NOT_COMPARABLE, label, title

_COLUMN_INCHES, _LEAST_INCHES, _HEIGHT_INCHES = 3.1, 6.5, 6.2
_LEGEND_INCHES = 2.4  # for each of its columns
_LEVELS: dict[str, dict[str, Any]] = {
    "reference": {"color": "0.5", "dashes": (4, 2), "linewidth": 1.3},
    "best known": {"color": "black", "linewidth": 1.0},
}
_LINE_STYLES = ("-", ":", "-.")
_SEARCHING = {"dashes": (1, 1.5)}
_WITH_HISTORY = {"linestyle": "--", "markerfacecolor": "white"}
_HISTORY, _BEST = ",observation=history", "best known play"

Styles = dict[tuple[bool, str], dict[str, Any]]  # by a row's `_key`
SeedCurves = Mapping[tuple[str, str], Any]  # of the user's rows, by track and name


def tracks_picture(document: BenchmarkResults, seeds: SeedCurves) -> bytes:
    return png(partial(_figure, document, seeds))


def _figure(document: BenchmarkResults, seeds: SeedCurves) -> Figure:
    tracks = document["tracks"]
    width = max(_COLUMN_INCHES * len(tracks), _LEAST_INCHES)
    figure = Figure(figsize=(width, _HEIGHT_INCHES), layout="constrained")
    columns, styles = figure.subplots(2, len(tracks), squeeze=False).T, _styles(document)
    for track, (top, bottom) in zip(tracks, columns, strict=True):
        _draw_headlines(top, track, styles)
        _draw_curves(bottom, track, styles, seeds)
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
    """Gives each row a look. A published method keeps its colour with either observation."""
    rows = [row for track in document["tracks"] for row in track["rows"]]
    methods = sorted((r for r in rows if r["kind"] == "method"), key=lambda r: not r["published"])
    looks = ({**look, "linestyle": line} for line in cycle(_LINE_STYLES) for look in CURVES)
    styles = {_key(row): _level_style(row) for row in rows if row["kind"] != "method"}
    for row in (row for row in methods if _key(row) not in styles):
        usual = (True, row["name"].removesuffix(_HISTORY))
        styles[_key(row)] = (
            styles[usual] | _WITH_HISTORY if row["published"] and usual in styles else next(looks)
        )
    return styles


def _level_style(row: TrackRow) -> dict[str, Any]:
    searches = row["kind"] == "reference" and row.get("simulated_per_move")
    return _LEVELS[row["kind"]] | (_SEARCHING if searches else {})


def _key(row: TrackRow) -> tuple[bool, str]:
    return row["published"], _BEST if row["kind"] == "best known" else row["name"]


def _legend(document: BenchmarkResults, styles: Styles) -> dict[str, Line2D]:
    """Returns the legend, where one line for the history stands for all methods that use it."""
    lines = {}
    rows = [row for track in document["tracks"] for row in track["rows"]]
    for row in rows:
        name, style = label(document, row), styles[_key(row)]
        moves = [one.get("simulated_per_move") or 0 for one in rows if _key(one) == _key(row)]
        if row["kind"] == "best known":
            name = _BEST
        elif row["published"] and name.endswith(_HISTORY):
            name, style = "the same, with history", style | {"color": "0.4", "marker": "o"}
        per_move = f"\nup to {count_text(max(moves))} simulated moves a decision" * any(moves)
        lines[printable(name) + per_move] = Line2D([], [], **style)
    return lines


def _draw_headlines(axes: Axes, track: TrackResults, styles: Styles) -> None:
    levels = _levels(axes, track, styles, "score")
    shown = [level.value for level in levels]
    for value, style, _ in levels:
        axes.axhline(value, **style)
    for place, row in enumerate(track["rows"]):
        score, look = row["score"], styles[_key(row)]
        if row["kind"] == "method" and score is not None:
            axes.plot([place] * 2, row["ci95"] or [score] * 2, color=look["color"])
            axes.plot(place, score, **look)[0].set_markersize(6)
            shown.append(score)
    direction = "lower" if track["lower_is_better"] else "higher"
    axes.set_title(title(track), fontweight="bold")
    axes.set(xticks=[], xlabel="headline, with 95% interval", xmargin=0.2)
    axes.set_ylabel(f"{TITLES[track['score']]} ({direction} is better)")
    axes.spines[["top", "right"]].set_visible(False)
    if track["lower_is_better"]:
        log_scale(axes, shown)
    else:
        axes.set_ylim(0, None)


def _draw_curves(axes: Axes, track: TrackResults, styles: Styles, seeds: SeedCurves) -> None:
    lines = []
    for row in track["rows"]:
        own = () if row["published"] else seeds.get((title(track), row["name"]), ())
        lines += [Line(**c, style=styles[_key(row)], seeds=own)] if (c := row["curve"]) else []
    name = ", ".join(filter(None, [TITLES[track["score"]], track["curve_of"]]))
    levels, by_budget = _levels(axes, track, styles, "level"), not track["curve_of"]
    draw_panel(axes, Panel(name, track["lower_is_better"], lines, levels, by_budget))
    if by_budget:
        axes.set_xlabel("budget of a run, in decisions")


def _levels(
    axes: Axes, track: TrackResults, styles: Styles, key: Literal["score", "level"]
) -> list[Level]:
    """Returns the finished agents' scores. Near-perfect play, which would squeeze all, is noted."""
    levels = []
    for row in (row for row in track["rows"] if row["kind"] != "method"):
        if row["kind"] == "best known" and track["lower_is_better"]:
            note = f"↓ {row['name']}: {row[key]:.5f}".rstrip("0").rstrip(".")
            axes.text(0.03, 0.01, note, transform=axes.transAxes, va="bottom")
        else:
            levels.append(Level(row[key] or 0.0, styles[_key(row)]))
    return levels
