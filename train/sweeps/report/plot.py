"""Learning curves with their bands, beside the reference agents and best play."""

import io
import itertools
import math
import textwrap
import warnings
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, MaxNLocator

from envs.inputs.errors import printable
from train.sweeps.plan import FLOOR
from train.sweeps.report.format import MethodRow, Scores, SweepResults, TaskResults
from train.sweeps.report.tables import BEST_PLAY, measure, method_names, reference_names

MOST_TASKS, MOST_CURVES, MOST_REFERENCES = 24, 8, 10
_COLUMNS, _PANEL_INCHES, _GAP_INCHES = 4, (3.3, 2.8), 0.1
_MARGIN = 0.08  # of a panel's height, above and below what it shows
_LEAST_HEIGHT = 0.02
_LETTERS_A_LINE = 34
# No two lines differ in colour alone.
_CURVE_COLOURS = ("#0060b0", "#c03028", "#208040", "#7040a0", "#b07000", "#008890", "#a03878", "k")
_MARKERS = "os^Dv<>P"
_REFERENCE_COLOURS = ("#808080", "#d89000", "#d55e00", "#009e73", "#b0509a")
_DASHES = ((1, 2), (4, 2, 1, 2), (5, 2), (4, 1.5, 1, 1.5, 1, 1.5), (10, 2), (2, 1))

Styles = dict[str, dict[str, Any]]


def curves_picture(document: SweepResults) -> bytes:
    """A PNG. Names are never read as TeX."""
    picture = io.BytesIO()
    style = rc_context({"text.parse_math": False, "text.usetex": False, "font.size": 9})
    with style, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        _figure(document).savefig(picture, format="png", dpi=130)
    return picture.getvalue()


def _figure(document: SweepResults) -> Figure:
    tasks = document["tasks"][:MOST_TASKS]
    curves = {
        name: {"color": colour, "marker": marker, "markersize": 2.5, "linewidth": 1.6}
        for name, colour, marker in zip(
            method_names(document), _CURVE_COLOURS, _MARKERS, strict=False
        )
    }
    names = reference_names(document)[:MOST_REFERENCES]
    looks = zip(names, itertools.cycle(_REFERENCE_COLOURS), itertools.cycle(_DASHES))
    levels: Styles = {
        name: {"color": colour, "dashes": dashes, "linewidth": 1.3}
        for name, colour, dashes in looks
    }
    if any(task["best_play"] is not None for task in tasks):
        levels[BEST_PLAY] = {"color": "black", "linewidth": 1.0}

    rows = math.ceil((len(tasks) + 1) / _COLUMNS)  # The legend takes a panel.
    columns = math.ceil((len(tasks) + 1) / rows)
    width, height = _PANEL_INCHES
    layout = ConstrainedLayoutEngine(w_pad=_GAP_INCHES, h_pad=_GAP_INCHES)
    figure = Figure(figsize=(width * columns, height * rows), layout=layout)
    for number, task in enumerate(tasks, 1):
        _draw_task(figure.add_subplot(rows, columns, number), task, curves, levels)
    _draw_legend(figure.add_subplot(rows, columns, len(tasks) + 1), document, curves, levels)
    return figure


def _draw_task(axes: Axes, task: TaskResults, curves: Styles, levels: Styles) -> None:
    rates = {row["name"]: _level(task, row) for row in task["references"] if row["name"] in levels}
    if task["best_play"] is not None:
        rates[BEST_PLAY] = task["best_play"]
    # Random play can lie so far down that all else would be squeezed into one line.
    shown = [rate for name, rate in rates.items() if name != FLOOR]
    for row in task["ppo"]:
        if style := curves.get(row["name"]):
            shown += _draw_method(axes, row, style)
    for name, rate in rates.items():
        axes.axhline(rate, **levels[name])
    bottom, top = min(shown, default=0), max([*shown, *rates.values()], default=1)
    margin = _MARGIN * max(top - bottom, _LEAST_HEIGHT)
    lowest = bottom - 2 * margin  # with room for the note
    axes.set_ylim(lowest, top + margin)
    if rates.get(FLOOR, top) < lowest:
        note = f"{FLOOR}: {rates[FLOOR]:.3f} ↓"
        axes.text(0.98, 0.005, note, transform=axes.transAxes, ha="right", va="bottom", color="0.4")
    axes.set_title(_wrapped(task["name"]), fontsize="medium", fontweight="bold")
    axes.set(xlabel="decisions in training", ylabel=measure(task), xlim=(0, None))
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.spines[["top", "right"]].set_visible(False)


def _draw_method(axes: Axes, row: MethodRow, style: dict[str, Any]) -> list[float]:
    """Gives the win rates that it drew. Agents trained elsewhere have a level, and no curve."""
    band = {"color": style["color"], "alpha": 0.18, "linewidth": 0}
    if curve := row["curve"]:
        axes.plot(curve["steps"], curve["win_rate"], **style, zorder=3)
        if curve["ci95"]:
            axes.fill_between(curve["steps"], *np.transpose(curve["ci95"]), **band)
        return curve["win_rate"]
    if row["win_rate"] is None:
        return []
    axes.axhline(row["win_rate"], **style, zorder=3)
    if row["ci95"]:
        axes.axhspan(row["ci95"][0], row["ci95"][1], **band | {"alpha": 0.08})
    return [row["win_rate"]]


def _level(task: TaskResults, row: Scores) -> float:
    """Regret tells the win rate far more closely than a count of wins does."""
    if row["regret"] is None or task["best_play"] is None:
        return row["win_rate"] or 0.0
    return task["best_play"] - row["regret"]


def _draw_legend(axes: Axes, document: SweepResults, curves: Styles, levels: Styles) -> None:
    entries = [*curves.items(), *reversed(levels.items())]
    seeds = len(document["seeds"])
    title = f"Mean of {seeds} seeds, with 95% band" if seeds > 1 else "One seed"
    if document["failures"]:
        title += "\n(without what failed)"
    counts = [len(method_names(document)), len(reference_names(document))]
    if np.greater(
        [len(document["tasks"]), *counts], [MOST_TASKS, MOST_CURVES, MOST_REFERENCES]
    ).any():
        title += "\n(only the first tasks and agents)"
    legend = axes.legend(
        [Line2D([], [], **style) for _, style in entries],
        [_wrapped(name) for name, _ in entries],
        title=title,
        loc="center",
        frameon=False,
        handlelength=3.5,
    )
    legend.set_in_layout(False)
    axes.set_axis_off()


def _wrapped(name: str) -> str:
    return textwrap.fill(printable(name), _LETTERS_A_LINE, max_lines=2, placeholder="…")
