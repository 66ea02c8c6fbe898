"""Learning curves with their bands, beside the reference agents and best play."""

import itertools
import math
import textwrap
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, MaxNLocator

from zoobreak.envs.inputs.errors import printable
from zoobreak.train.console.plots import CURVES, draw_curve, log_scale, png
from zoobreak.train.runs.curves import LOSS_TITLES
from zoobreak.train.sweeps.plan import FLOOR
from zoobreak.train.sweeps.report.format import FigureCurve, Scores, SweepResults, TaskResults
from zoobreak.train.sweeps.report.statistics import Estimate
from zoobreak.train.sweeps.report.tables import BEST_PLAY, measure, method_names, reference_names

MOST_TASKS, MOST_CURVES, MOST_REFERENCES = 24, len(CURVES), 10
_COLUMNS, _PANEL_INCHES, _GAP_INCHES = 4, (3.3, 2.8), 0.1
_MARGIN = 0.08  # of a panel's height, above and below what it shows
_LEAST_HEIGHT = 0.02
_LETTERS_A_LINE = 34
_REFERENCE_COLOURS = ("#808080", "#d89000", "#d55e00", "#009e73", "#b0509a")
_DASHES = ((1, 2), (4, 2, 1, 2), (5, 2), (4, 1.5, 1, 1.5, 1, 1.5), (10, 2), (2, 1))

Styles = dict[str, dict[str, Any]]


class _Panel(NamedTuple):
    """What one task's plot shows: a loss where all of its curves have one, or else the win rate."""

    label: str
    is_loss: bool
    curves: dict[str, FigureCurve]
    finished: dict[str, Estimate]  # Agents that were trained elsewhere have no curve.
    levels: dict[str, float]


def curves_picture(document: SweepResults) -> bytes:
    return png(partial(_figure, document))


def _panel(task: TaskResults) -> _Panel:
    trained: list[Any] = [row for row in task["ppo"] if row["curve"]]
    others: list[Any] = [row for row in task["ppo"] if not row["curve"]]
    references: list[Any] = task["references"]
    for loss, label in LOSS_TITLES.items():
        known = [row for row in (*trained, *others, *references) if row.get(loss)]
        if known and all(f"{loss}_curve" in row for row in trained):
            return _Panel(
                label,
                True,
                {row["name"]: row[f"{loss}_curve"] for row in trained},
                {r["name"]: Estimate(r[loss], r[f"{loss}_ci95"]) for r in others if r in known},
                {row["name"]: row[loss] for row in references if row in known},
            )
    best = {} if task["best_play"] is None else {BEST_PLAY: task["best_play"]}
    return _Panel(
        measure(task),
        False,
        {row["name"]: row["curve"] | {"mean": row["curve"]["win_rate"]} for row in trained},
        {r["name"]: Estimate(r["win_rate"], r["ci95"]) for r in others if r["runs"]},
        {row["name"]: _level(task, row) for row in references} | best,
    )


def _figure(document: SweepResults) -> Figure:
    tasks = document["tasks"][:MOST_TASKS]
    panels = list(map(_panel, tasks))
    curves = dict(zip(method_names(document), CURVES, strict=False))
    names = reference_names(document)[:MOST_REFERENCES]
    looks = zip(names, itertools.cycle(_REFERENCE_COLOURS), itertools.cycle(_DASHES))
    levels: Styles = {
        name: {"color": colour, "dashes": dashes, "linewidth": 1.3}
        for name, colour, dashes in looks
    }
    if any(BEST_PLAY in panel.levels for panel in panels):
        levels[BEST_PLAY] = {"color": "black", "linewidth": 1.0}

    rows = math.ceil((len(tasks) + 1) / _COLUMNS)  # The legend takes a panel.
    columns = math.ceil((len(tasks) + 1) / rows)
    width, height = _PANEL_INCHES
    layout = ConstrainedLayoutEngine(w_pad=_GAP_INCHES, h_pad=_GAP_INCHES)
    figure = Figure(figsize=(width * columns, height * rows), layout=layout)
    for number, (task, panel) in enumerate(zip(tasks, panels, strict=True), 1):
        axes = figure.add_subplot(rows, columns, number)
        axes.set_title(_wrapped(task["name"]), fontsize="medium", fontweight="bold")
        _draw_panel(axes, panel, curves, levels)
    _draw_legend(figure.add_subplot(rows, columns, len(tasks) + 1), document, curves, levels)
    return figure


def _draw_panel(axes: Axes, panel: _Panel, curves: Styles, levels: Styles) -> None:
    shown = {name: level for name, level in panel.levels.items() if name in levels}
    # Random play can lie so far off that all else would be squeezed into one line.
    values = [level for name, level in shown.items() if name != FLOOR]
    for name, style in curves.items():
        if curve := panel.curves.get(name):
            draw_curve(axes, curve["steps"], curve["mean"], curve["ci95"], style)
            values += curve["mean"]
        elif finished := panel.finished.get(name):
            axes.axhline(finished.value, **style, zorder=3)
            if bounds := finished.ci95:
                axes.axhspan(bounds[0], bounds[1], color=style["color"], alpha=0.08, linewidth=0)
            values.append(finished.value)
    for name, level in shown.items():
        axes.axhline(level, **levels[name])
    if panel.is_loss:
        log_scale(axes, [*values, *shown.values()])
    else:
        _scale_win_rates(axes, values, shown.get(FLOOR))
    axes.set(xlabel="decisions in training", ylabel=panel.label, xlim=(0, None))
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.spines[["top", "right"]].set_visible(False)


def _scale_win_rates(axes: Axes, rates: list[float], floor: float | None) -> None:
    bottom, top = min(rates, default=0), max([*rates, floor or 0]) or 1
    margin = _MARGIN * max(top - bottom, _LEAST_HEIGHT)
    lowest = bottom - 2 * margin  # with room for the note
    axes.set_ylim(lowest, top + margin)
    if floor is not None and floor < lowest:
        note = f"{FLOOR}: {floor:.3f} ↓"
        axes.text(0.98, 0.005, note, transform=axes.transAxes, ha="right", va="bottom", color="0.4")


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
