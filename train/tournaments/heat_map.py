"""A tournament's win rates as a picture."""

import io
import textwrap
import warnings

import numpy as np

from zoobreak.agents.evaluation.printout import task_title
from zoobreak.envs.art.charts import Figure, colormaps, colors, rc_context
from zoobreak.envs.inputs.errors import printable
from zoobreak.train.console.tables import Document
from zoobreak.train.tournaments.tables import column_role, grid, ranked

_INCHES_A_CELL = 0.75
_LABEL_WIDTH, _LABEL_LINES = 32, 4
_DARK = 0.5  # the brightness under which a cell takes white text
_LUMA = (0.299, 0.587, 0.114)


def heat_map(document: Document) -> bytes:
    """Draws the win rates as a PNG. Names are never read as TeX, and may be in any script."""
    picture = io.BytesIO()
    with rc_context({"text.parse_math": False, "text.usetex": False}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        _figure(document).savefig(picture, format="png", dpi=150, bbox_inches="tight")
    return picture.getvalue()


def _figure(document: Document) -> Figure:
    names = map(printable, ranked(document))
    labels = [textwrap.fill(name, _LABEL_WIDTH, max_lines=_LABEL_LINES) for name in names]
    rates = np.array([[c["win_rate"] if c else np.nan for c in row] for row in grid(document)])
    if document["cooperative"]:
        colours, scale = colormaps["viridis"], colors.Normalize(0, 1)
    else:
        even_share = 1 / document["options"]["num_players"]
        colours, scale = colormaps["RdBu"], colors.TwoSlopeNorm(even_share, 0, 1)
    side = 2 + _INCHES_A_CELL * len(labels)
    figure = Figure(figsize=(side + 1, side))
    axes = figure.subplots()
    image = axes.imshow(rates, cmap=colours.with_extremes(bad="0.85"), norm=scale)
    for (row, column), rate in np.ndenumerate(rates):
        if not np.isnan(rate):
            ink = "white" if np.dot(colours(scale(rate))[:3], _LUMA) < _DARK else "black"
            axes.text(column, row, f"{rate:.3f}", ha="center", va="center", color=ink)
    axes.set_xticks(range(len(labels)), labels, rotation=90)
    axes.set_yticks(range(len(labels)), labels)
    axes.set(xlabel=column_role(document), ylabel="agent")
    axes.set_title(textwrap.fill(task_title(document), 50), fontsize="medium")
    bar = figure.colorbar(image, cax=axes.inset_axes((1.04, 0, 0.04, 1)), label="win rate")
    bar.ax.set_yscale("linear")
    return figure
