"""A lock keeps a second writer out, on a network drive without `flock` too."""

import errno
import os
import subprocess
import sys

import pytest

from zoobreak.envs import InputError
from zoobreak.envs.inputs.folders import holding_lock

fcntl = pytest.importorskip("fcntl")
KILLED = """
import errno, fcntl, os, pathlib, sys
from zoobreak.envs.inputs.folders import holding_lock
def flock(*_): raise OSError(errno.ENOLCK, "No locks available")
fcntl.flock = flock
with holding_lock(pathlib.Path(sys.argv[1]), "run"):
    os._exit(0)
"""


def break_flock(monkeypatch, code):
    def flock(*_):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(fcntl, "flock", flock)


@pytest.mark.parametrize("code", [None, errno.ENOLCK, errno.EOPNOTSUPP, errno.ENOSYS])
def test_one_writer_at_a_time(code, tmp_path, monkeypatch):
    if code:
        break_flock(monkeypatch, code)
    lock = tmp_path / "run/.lock"
    for _ in range(2):
        second = holding_lock(lock, "run")
        with holding_lock(lock, "run"), pytest.raises(InputError, match="another run"), second:
            pass


def test_a_killed_writer_keeps_nobody_out(tmp_path, monkeypatch):
    subprocess.run([sys.executable, "-c", KILLED, tmp_path / ".lock"], check=True)
    assert (tmp_path / ".lock.held").exists()
    break_flock(monkeypatch, errno.ENOLCK)
    with holding_lock(tmp_path / ".lock", "run"):
        pass
    assert not (tmp_path / ".lock.held").exists()


def test_another_failure_is_named(tmp_path, monkeypatch):
    break_flock(monkeypatch, errno.EIO)
    with pytest.raises(InputError, match=os.strerror(errno.EIO)), holding_lock(tmp_path / "a", ""):
        pass
