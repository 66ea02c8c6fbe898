import errno
import os

import pytest


@pytest.fixture
def no_plot(monkeypatch):
    """Drawing takes longer than a tiny run does."""
    monkeypatch.setattr("zoobreak.train.runs.log.Log.plot", lambda log, against: None)


@pytest.fixture
def full_disk(monkeypatch):
    """No file can be finished."""

    def refuse(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", refuse)
