import pytest


@pytest.fixture
def no_plot(monkeypatch):
    """Drawing takes longer than a tiny run does."""
    monkeypatch.setattr("train.runs.log.Log.plot", lambda log, against: None)
