"""What the plots of runs, sweeps and the benchmark share."""

import io
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from zoobreak.envs.art.charts import Axes, Figure, rc_context, ticker

# No two curves differ in colour alone.
_COLOURS = ("#0060b0", "#c03028", "#208040", "#7040a0", "#b07000", "#008890", "#a03878", "k")
CURVES = [
    {"color": colour, "marker": marker, "markersize": 2.5, "linewidth": 1.6}
    for colour, marker in zip(_COLOURS, "os^Dv<>P", strict=True)
]
_TICKS = {1: (1, 1.5, 2, 3, 5, 7), 3: (1, 2, 5), np.inf: (1,)}  # by the decades that are shown
SEEDS_FOR_A_BAND = 5  # With fewer it would fill the panel, so each seed gets a line.
_ROOM, _ROUNDING = 1.4, 1e-6


class Line(NamedTuple):
    """A learning curve, with its 95% band if it has one."""

    steps: Sequence[float]
    mean: Sequence[float]
    ci95: Sequence[Sequence[float]] | None = None
    style: Mapping[str, Any] = CURVES[0]
    seeds: Sequence[Sequence[tuple[float, float]]] = ()  # the points of each

    @property
    def drawn_seeds(self) -> Sequence[Sequence[tuple[float, float]]]:
        return self.seeds if 1 < len(self.seeds) < SEEDS_FOR_A_BAND else ()


class Level(NamedTuple):
    """The score of a finished agent, drawn across a panel."""

    value: float
    style: Mapping[str, Any]
    ci95: Sequence[float] | None = None


class Panel(NamedTuple):
    """One figure against the decisions of training. A loss gets a log scale."""

    label: str
    is_loss: bool
    curves: Sequence[Line]
    levels: Sequence[Level] = ()
    has_log_steps: bool = False

    @property
    def values(self) -> list[float]:
        seeds = (v for line in self.curves for seed in line.drawn_seeds for _, v in seed)
        return [
            *(v for line in self.curves for v in line.mean),
            *seeds,
            *(v for v, *_ in self.levels),
        ]


def png(draw: Callable[[], Figure]) -> bytes:
    """Returns the figure as a PNG. Names in it are never read as TeX."""
    picture = io.BytesIO()
    style = rc_context({"text.parse_math": False, "text.usetex": False, "font.size": 9})
    with style, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        draw().savefig(picture, format="png", dpi=130)
    return picture.getvalue()


def panels_picture(panels: Sequence[Panel]) -> bytes:
    """Returns a picture of the panels side by side, each under its label."""

    def draw() -> Figure:
        figure = Figure(figsize=(3.6 * len(panels), 3.2), layout="constrained")
        for axes, panel in zip(
            figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True
        ):
            draw_panel(axes, panel)
            axes.set(title=panel.label, ylabel="")
        return figure

    return png(draw)


def draw_panel(axes: Axes, panel: Panel) -> None:
    for line in panel.curves:
        steps, means, bands, style, _ = line
        axes.plot(steps, means, **style, zorder=3)
        for seed in line.drawn_seeds:
            axes.plot(*np.transpose(seed), color=style["color"], alpha=0.4, linewidth=0.7)
        if bands and not line.drawn_seeds:
            low, high = np.transpose(bands)
            axes.fill_between(steps, low, high, color=style["color"], alpha=0.18, linewidth=0)
    for value, style, band in panel.levels:
        axes.axhline(value, **style)
        if band:
            axes.axhspan(band[0], band[1], color=style["color"], alpha=0.08, linewidth=0)
    if panel.is_loss:
        log_scale(axes, panel.values)
    axes.set(xlabel="decisions in training", ylabel=panel.label)
    if panel.has_log_steps:
        axes.set_xscale("log")
    else:
        axes.set_xlim(0, None)
        axes.xaxis.set_major_locator(ticker.MaxNLocator(5, integer=True))
    axes.xaxis.set_major_formatter(ticker.EngFormatter(sep=""))
    axes.spines[["top", "right"]].set_visible(False)


def log_scale(axes: Axes, values: Iterable[float]) -> None:
    """Scales the y axis to show these values. Perfect play lies below any such axis."""
    shown = [value for value in values if value > _ROUNDING] or [_ROUNDING, 1]
    low, high = min(shown) / _ROOM, max(shown) * _ROOM
    axes.set_ylim(low, high)
    axes.set_yscale("log")
    decades = np.log10(high / low)
    ticks = next(ticks for most, ticks in _TICKS.items() if decades < most)
    axes.yaxis.set_major_locator(ticker.LogLocator(subs=ticks, numticks=20))
    axes.yaxis.set_major_formatter(ticker.FuncFormatter(lambda value, _: f"{value:.3g}"))
    axes.yaxis.set_minor_formatter(ticker.NullFormatter())
