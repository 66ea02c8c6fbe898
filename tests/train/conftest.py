import errno
import os

import pytest


def skip_pictures(monkeypatch):
    """Drawing takes longer than a tiny run does."""
    monkeypatch.setattr("zoobreak.train.runs.log.Log.plot", lambda *_: None)
    monkeypatch.setattr("zoobreak.train.sweeps.report.plot.curves_picture", lambda *_: b"")


@pytest.fixture
def no_plot(monkeypatch):
    skip_pictures(monkeypatch)


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A user's working folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    return tmp_path


@pytest.fixture
def full_disk(monkeypatch):
    """No file can be finished."""

    def refuse(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", refuse)
