"""Learning curves with their bands, beside the reference agents and best play."""

import itertools
import math
import textwrap
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from zoobreak.envs.art.charts import Axes, ConstrainedLayoutEngine, Figure, Line2D
from zoobreak.envs.inputs.errors import printable
from zoobreak.train.console.plots import (
    CURVES,
    SEEDS_FOR_A_BAND,
    Level,
    Line,
    Panel,
    draw_panel,
    png,
)
from zoobreak.train.runs.record import LOSSES, TITLES, Record
from zoobreak.train.sweeps.plan import FLOOR
from zoobreak.train.sweeps.report.format import Scores, SweepResults, TaskResults, interval_key
from zoobreak.train.sweeps.report.tables import BEST_PLAY, measure, method_names, reference_names

MOST_TASKS, MOST_CURVES, MOST_REFERENCES = 24, len(CURVES), 10
_COLUMNS, _PANEL_INCHES, _GAP_INCHES = 4, (3.3, 2.8), 0.1
_MARGIN = 0.08  # of a panel's height, above and below what it shows
_LEAST_HEIGHT = 0.02
_LETTERS_A_LINE = 34
_REFERENCE_COLOURS = ("#808080", "#d89000", "#d55e00", "#009e73", "#b0509a")
_DASHES = ((1, 2), (4, 2, 1, 2), (5, 2), (4, 1.5, 1, 1.5, 1, 1.5), (10, 2), (2, 1))

Styles = dict[str, dict[str, Any]]


def curves_picture(document: SweepResults, records: Mapping[str, Record]) -> bytes:
    return png(partial(_figure, document, records))


def _loss_of(task: TaskResults) -> str | None:
    """Returns the loss that all of the task's curves have, if there is one."""
    rows: list[Any] = [*task["ppo"], *task["references"]]
    for loss in LOSSES:
        trained = (row for row in rows if row.get("curve"))
        if any(row.get(loss) for row in rows) and all(f"{loss}_curve" in row for row in trained):
            return loss
    return None


def _draw_task(
    axes: Axes, task: TaskResults, records: Mapping[str, Record], curves: Styles, levels: Styles
) -> None:
    loss, lines, others = _loss_of(task), [], []
    figure = loss or "win_rate"
    rows: list[Any] = [row for row in task["ppo"] if row["name"] in curves]
    for row in rows:
        style = curves[row["name"]]
        if curve := row.get(f"{loss}_curve" if loss else "curve"):
            seeds = [records[run["path"]].curves[figure] for run in row["runs"]]
            mean = curve["mean" if loss else figure]
            lines.append(Line(curve["steps"], mean, curve["ci95"], style, seeds))
        elif row.get(figure):  # It was trained elsewhere.
            others.append(Level(row[figure], style, row[interval_key(figure)]))
    rows = [row for row in task["references"] if row["name"] in levels]
    values = {row["name"]: row.get(loss) if loss else _level(task, row) for row in rows}
    values[BEST_PLAY] = None if loss else task["best_play"]
    shown = {name: Level(value, levels[name]) for name, value in values.items() if value}
    panel = Panel(
        TITLES[loss] if loss else measure(task), bool(loss), lines, [*others, *shown.values()]
    )
    draw_panel(axes, panel)
    if not loss:  # Random play can lie so far off that all else would be squeezed into one line.
        _scale_win_rates(
            axes, [v for v in panel.values if v != values.get(FLOOR)], values.get(FLOOR)
        )


def _figure(document: SweepResults, records: Mapping[str, Record]) -> Figure:
    tasks = document["tasks"][:MOST_TASKS]
    curves = dict(zip(method_names(document), CURVES, strict=False))
    names = reference_names(document)[:MOST_REFERENCES]
    looks = zip(names, itertools.cycle(_REFERENCE_COLOURS), itertools.cycle(_DASHES))
    levels: Styles = {
        name: {"color": colour, "dashes": dashes, "linewidth": 1.3}
        for name, colour, dashes in looks
    }
    if any(task["best_play"] and not _loss_of(task) for task in tasks):
        levels[BEST_PLAY] = {"color": "black", "linewidth": 1.0}

    rows = math.ceil((len(tasks) + 1) / _COLUMNS)  # The legend takes a panel.
    columns = math.ceil((len(tasks) + 1) / rows)
    width, height = _PANEL_INCHES
    layout = ConstrainedLayoutEngine(w_pad=_GAP_INCHES, h_pad=_GAP_INCHES)
    figure = Figure(figsize=(width * columns, height * rows), layout=layout)
    for number, task in enumerate(tasks, 1):
        axes = figure.add_subplot(rows, columns, number)
        axes.set_title(_wrapped(task["name"]), fontsize="medium", fontweight="bold")
        _draw_task(axes, task, records, curves, levels)
    _draw_legend(figure.add_subplot(rows, columns, len(tasks) + 1), document, curves, levels)
    return figure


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
    spread = "95% band" if seeds >= SEEDS_FOR_A_BAND else "each seed"
    title = f"Mean of {seeds} seeds, with {spread}" if seeds > 1 else "One seed"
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
