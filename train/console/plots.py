"""What the plots of runs, sweeps and the benchmark share."""

import io
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

# No two curves differ in colour alone.
_COLOURS = ("#0060b0", "#c03028", "#208040", "#7040a0", "#b07000", "#008890", "#a03878", "k")
CURVES = [
    {"color": colour, "marker": marker, "markersize": 2.5, "linewidth": 1.6}
    for colour, marker in zip(_COLOURS, "os^Dv<>P", strict=True)
]
_TICKS = {1: (1, 1.5, 2, 3, 5, 7), 3: (1, 2, 5), np.inf: (1,)}  # by the decades that are shown
_ROOM, _ROUNDING = 1.4, 1e-6


def png(draw: Callable[[], Figure]) -> bytes:
    """Names in the figure are never read as TeX."""
    picture = io.BytesIO()
    style = rc_context({"text.parse_math": False, "text.usetex": False, "font.size": 9})
    with style, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        draw().savefig(picture, format="png", dpi=130)
    return picture.getvalue()


def draw_curve(
    axes: Axes,
    steps: Sequence[int],
    means: Sequence[float],
    bands: Sequence[Sequence[float]] | None,
    style: Mapping[str, Any],
) -> None:
    axes.plot(steps, means, **style, zorder=3)
    if bands:
        low, high = np.transpose(bands)
        axes.fill_between(steps, low, high, color=style["color"], alpha=0.18, linewidth=0)


def log_scale(axes: Axes, values: Iterable[float]) -> None:
    """For the y axis, to show these values. Perfect play lies below any such axis."""
    shown = [value for value in values if value > _ROUNDING] or [_ROUNDING, 1]
    low, high = min(shown) / _ROOM, max(shown) * _ROOM
    axes.set_ylim(low, high)
    axes.set_yscale("log")
    decades = np.log10(high / low)
    ticks = next(ticks for most, ticks in _TICKS.items() if decades < most)
    axes.yaxis.set_major_locator(LogLocator(subs=ticks, numticks=20))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:.3g}"))
    axes.yaxis.set_minor_formatter(NullFormatter())
