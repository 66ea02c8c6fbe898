"""However a sweep or a worker ends, all that it started ends too."""

import ctypes
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from pathlib import Path
from unittest.mock import MagicMock

import pytest

from tests.train.sweeps import tiny
from zoobreak.train.sweep import sweep

LIFETIME = 120  # seconds, after which what a failed test has left ends by itself
SWEEP = """
import sys
from tests.train.sweeps import tiny
from zoobreak.train.sweep import sweep

config = tiny.with_methods("tests.train.sweeps.test_workers:stuck", seeds=1)
print(*(failure["error"] for failure in sweep(config, sys.argv[1], workers=1)["failures"]))
"""


def stuck(task, seed):
    """A method that starts processes of every kind, and then holds the GIL and ignores SIGTERM."""
    root = task.folder.parents[2]
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    pool = ProcessPoolExecutor(1, initializer=signal.alarm, initargs=(LIFETIME,))
    ids = [os.getppid(), os.getpid(), pool.submit(os.getpid).result()]
    if (root / "detach").exists():
        daemon = f"sleep {LIFETIME} >/dev/null & echo $!"
        ids.append(int(subprocess.check_output(daemon, shell=True, start_new_session=True)))
    (root / "draft").write_text(" ".join(map(str, ids)))
    (root / "draft").rename(root / "ids")
    ctypes.PyDLL(None).sleep(LIFETIME)
    yield task.steps, "novice"


def is_running(pid):
    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    return False


@pytest.mark.slow
@pytest.mark.parametrize(
    ("whom", "number"),
    [
        ("worker", signal.SIGKILL),
        ("server", signal.SIGKILL),
        ("sweep", signal.SIGKILL),
        ("sweep", signal.SIGINT),
    ],
)
def test_nothing_outlives_a_worker_or_its_sweep(whom, number, tmp_path):
    if whom != "server":  # Only the server knows of a process that has left the group.
        (tmp_path / "detach").touch()
    command = [sys.executable, "-c", SWEEP, tmp_path]
    with subprocess.Popen(command, cwd=tiny.ROOT, stdout=subprocess.PIPE, text=True) as parent:
        tiny.wait_until(lambda: (tmp_path / "ids").exists() or parent.poll() is not None)
        ids = list(map(int, (tmp_path / "ids").read_text().split()))
        assert all(map(is_running, ids))
        os.kill({"server": ids[0], "worker": ids[1], "sweep": parent.pid}[whom], number)
        started = time.monotonic()
        said, _ = parent.communicate()
    tiny.wait_until(lambda: not any(map(is_running, ids)))
    assert time.monotonic() - started < LIFETIME / 2
    assert said == ("" if whom == "sweep" else "its worker was killed by signal 9\n")


@pytest.mark.usefixtures("no_plot")
@pytest.mark.filterwarnings("ignore:the cluster has no GPU")
@pytest.mark.parametrize(
    ("device", "has", "reserved"), [("cpu", 1, 0), ("auto", 0, 0), ("auto", 1, 1), ("cuda", 0, 1)]
)
def test_auto_reserves_a_gpu_where_the_cluster_has_one(
    device, has, reserved, tmp_path, monkeypatch
):
    monkeypatch.setitem(sys.modules, "ray", ray := MagicMock())
    for name in ("find_spec", "greet"):
        monkeypatch.setattr(f"zoobreak.train.sweeps.workers.cluster.{name}", lambda *_: True)
    ray.cluster_resources.return_value = {"GPU": has}
    ray.nodes.return_value = [{"Alive": True, "Resources": {"CPU": 1}}]
    ray.remote.return_value.return_value.remote.side_effect = lambda *_: MagicMock()
    ray.exceptions.RayError = ConnectionError
    ray.get.side_effect = OSError("this cluster does no work")
    config = tiny.config(settings=tiny.SETTINGS | {"device": device}, seeds=1)
    sweep(config, tmp_path, ray="127.0.0.1:1")
    assert sorted(call.kwargs["num_gpus"] for call in ray.remote.call_args_list) == [0, 0, reserved]
