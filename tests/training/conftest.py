import pytest


@pytest.fixture
def no_plot(monkeypatch):
    """Drawing takes longer than a tiny run does."""
    monkeypatch.setattr("train._ppo.log.Log.plot", lambda log, against: None)
