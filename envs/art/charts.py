"""Matplotlib for our charts. Import it from here, and make a `Figure` without pyplot.

Such a figure needs no backend. But Matplotlib's first import raises if `MPLBACKEND` names one that
is not installed, as a notebook's does in the commands that it starts.
"""

import os
import sys
from contextlib import suppress

if "matplotlib" not in sys.modules and (_backend := os.environ.pop("MPLBACKEND", None)):
    try:
        import matplotlib
    finally:
        os.environ["MPLBACKEND"] = _backend
    with suppress(ValueError):  # The user's own plots get their backend, if it exists.
        matplotlib.rcParams["backend"] = _backend

from matplotlib import colormaps, colors, rc_context, ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.lines import Line2D

__all__ = [
    "Axes",
    "ConstrainedLayoutEngine",
    "Figure",
    "Line2D",
    "colormaps",
    "colors",
    "rc_context",
    "ticker",
]
