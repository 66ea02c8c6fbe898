"""Draws the picture of a run, a sweep or the benchmark: panels of curves over one legend."""

import io
import math
import textwrap
import warnings
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np

from zoobreak.envs.inputs.errors import printable

Style = dict[str, Any]
#: What a panel's x axis may show.
DECISIONS, BUDGETS, METHODS = "decisions in training", "budget of a run", "final scores"
SEEDS_FOR_A_BAND = 5  # With fewer it would fill the panel, so each seed gets a line.
# No two curves differ in colour alone.
_COLOURS = ("#0060b0", "#c03028", "#208040", "#7040a0", "#b07000", "#008890", "#a03878", "k")
CURVES: list[Style] = [
    {"color": colour, "marker": marker, "linewidth": 1.6} | look
    for look in ({}, {"ls": "--", "markerfacecolor": "w"}, {"ls": ":", "markerfacecolor": "0.7"})
    for colour, marker in zip(_COLOURS, "os^Dv<>P", strict=True)
]
_DASHES = ((5, 2), (1, 2), (4, 2, 1, 2), (10, 2), (4, 1.5, 1, 1.5, 1, 1.5))
_LEVELS = [{"color": grey, "dashes": one} for grey in ("0.4", "#d89000") for one in _DASHES]
_SEED: Style = {"alpha": 0.5, "linewidth": 0.7, "marker": ".", "markersize": 3}
_BAND: Style = {"alpha": 0.2, "linewidth": 6, "solid_capstyle": "butt"}
_TEXT: Any = {"text.parse_math": False, "text.usetex": False, "font.size": 9}  # Names are not TeX.


class Line(NamedTuple):
    """A curve, with its 95% band and the points of each of its seeds if it has them."""

    steps: Sequence[float]
    mean: Sequence[float]
    ci95: Sequence[Sequence[float]] | None = None
    name: str = ""
    seeds: Sequence[Sequence[tuple[float, float]]] = ()

    @property
    def drawn_seeds(self) -> Sequence[Sequence[tuple[float, float]]]:
        return self.seeds if 1 < len(self.seeds) < SEEDS_FOR_A_BAND else ()


class Panel(NamedTuple):
    """One figure, on a log scale if it is a loss. `levels` are the scores of finished agents."""

    title: str
    is_loss: bool
    curves: Sequence[Line]
    levels: Mapping[str, float] = {}
    y_label: str = ""
    x_label: str = DECISIONS
    outlier: str = ""  # a level that is only noted if it lies far below all else


def panels_picture(panels: Sequence[Panel], columns: int = 4, warning: str = "") -> bytes:
    """Returns a PNG, in which a name has the same look in every panel."""
    from zoobreak.envs.art.charts import Figure, Line2D, rc_context  # once the results are saved

    rows, columns = math.ceil(len(panels) / columns), min(columns, len(panels))
    curves = defaultdict[str, Style](cycle(CURVES).__next__)
    levels = defaultdict[str, Style](cycle(_LEVELS).__next__)
    with rc_context(_TEXT), warnings.catch_warnings(), io.BytesIO() as picture:
        warnings.filterwarnings("ignore", "Glyph .* missing")
        width = max(3.3 * columns, 6)
        figure = Figure(figsize=(width, 3 * rows), layout="constrained")
        for number, panel in enumerate(panels, 1):
            _draw(figure.add_subplot(rows, columns, number), panel, curves, levels)
        legend = [(name, style) for name, style in (*curves.items(), *levels.items()) if name]
        lines = [line for panel in panels for line in panel.curves]
        if any(line.drawn_seeds for line in lines):
            legend.append(("each seed", _SEED | {"color": "k"}))
        if any(line.ci95 and not line.drawn_seeds for line in lines):
            legend.append(("95% interval of the mean", _BAND | {"color": "k"}))
        if legend:
            names, looks = [_fitted(n) for n, _ in legend], [Line2D([], [], **s) for _, s in legend]
            figure.legend(looks, names, loc="outside lower center", ncols=int(width / 2.8))
            figure.set_figheight(3 * rows + 0.8 * len(legend) / width)
        elif rows == 1 and not warning:  # Each run draws one, and fitting takes half of its time.
            figure.set_layout_engine(None)
            figure.subplots_adjust(0.75 / width, 0.17, 1 - 0.15 / width, 0.9, wspace=0.35)
        if warning:
            figure.suptitle(printable(warning), color=_COLOURS[1], fontweight="bold", wrap=True)
        figure.savefig(picture, format="png", dpi=130)
        return picture.getvalue()


def _draw(axes: Any, panel: Panel, curves: dict[str, Style], levels: dict[str, Style]) -> None:
    from zoobreak.envs.art.charts import ticker

    for line in panel.curves:
        style, is_point = curves[line.name], len(line.steps) == 1
        axes.plot(line.steps, line.mean, **style, markersize=6 if is_point else 3, zorder=3)
        for seed in line.drawn_seeds:
            axes.plot(*np.transpose(seed), color=style["color"], **_SEED)
        if line.ci95 and not line.drawn_seeds:
            band = {"color": style["color"], "alpha": _BAND["alpha"], "linewidth": 6 * is_point}
            axes.fill_between(line.steps, *np.transpose(line.ci95), **band)
    bottom = _scale(axes, panel)
    for name, value in panel.levels.items():
        if name == panel.outlier and value < bottom:
            axes.text(0.03, 0.01, f"↓ {name}: {value:.2g}", transform=axes.transAxes, va="bottom")
        else:
            axes.axhline(value, linewidth=1.2, **levels[name])
    axes.set_title(_fitted(panel.title), fontsize="medium", fontweight="bold")
    axes.set(xlabel=panel.x_label, ylabel=_fitted(panel.y_label))
    axes.spines[["top", "right"]].set_visible(False)
    if panel.x_label == METHODS:
        axes.set(xticks=[], xmargin=0.15)
    else:
        axes.set(**{"xscale": "log"} if panel.x_label == BUDGETS else {"xlim": (0, None)})
        axes.xaxis.set_major_formatter(ticker.EngFormatter(sep=""))


def _scale(axes: Any, panel: Panel) -> float:
    """Fits the y axis to the lines, and not to their bands. Returns where it begins."""
    values = [value for line in panel.curves for value in line.mean]
    values += [value for line in panel.curves for seed in line.drawn_seeds for _, value in seed]
    values += [value for name, value in panel.levels.items() if name != panel.outlier]
    if panel.is_loss:  # Perfect play lies below any log scale.
        values = [value for value in values if value > 1e-6] or [1e-6, 1]
        low, high = min(values) / 1.4, max(values) * 1.4
        axes.set(ylim=(low, high), yscale="log")
        ticks = (1, 1.5, 2, 3, 5, 7) if high < 10 * low else (1, 2, 5) if high < 1e3 * low else (1,)
        axes.yaxis.get_major_locator().set_params(subs=ticks, numticks=20)
        axes.yaxis.set(major_formatter="{x:.3g}", minor_formatter="")
        return low
    values = list(filter(math.isfinite, values)) or [0, 1]
    low, high = min(values), max([*values, *panel.levels.values()])
    margin = 0.08 * max(high - low, 0.02)
    return float(axes.set_ylim(low - 2 * margin, high + margin)[0])


def _fitted(name: str) -> str:
    return textwrap.fill(printable(name), 36, max_lines=3, placeholder="…")
