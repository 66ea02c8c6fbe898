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

from matplotlib import colormaps as colormaps
from matplotlib import colors as colors
from matplotlib import rc_context as rc_context
from matplotlib import ticker as ticker
from matplotlib.axes import Axes as Axes
from matplotlib.figure import Figure as Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine as ConstrainedLayoutEngine
from matplotlib.lines import Line2D as Line2D
