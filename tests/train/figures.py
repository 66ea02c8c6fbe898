"""A fixture for tests that look at the pictures of reports."""

import pytest

from zoobreak.envs.art.charts import Figure
from zoobreak.train.sweeps.report import plot

_DRAW = plot.curves_picture


@pytest.fixture
def figures(monkeypatch, done):
    """Lists the figures that reports draw, which are not rendered."""
    drawn = []
    monkeypatch.setattr(plot, "curves_picture", _DRAW)
    monkeypatch.setattr(Figure, "savefig", lambda figure, *_, **__: drawn.append(figure))
    return drawn


def legend_of(figure):
    return [" ".join(text.get_text().split()) for text in figure.legends[0].get_texts()]
