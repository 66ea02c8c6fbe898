"""Sweeps from a user's project, whose own modules have the names of our packages."""

import json
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.ray_cluster import ray_cluster
from tests.train.sweeps import tiny

pytestmark = pytest.mark.slow

COMMAND = [Path(sys.executable).with_name("zoobreak"), "sweep", "sweep.yaml"]
MODULE = [sys.executable, "-m", "zoobreak.train.sweep", "sweep.yaml"]
SCRIPT = [sys.executable, "script.py"]
METHOD = """
import os, pathlib, time

import train as whose
from zoobreak import agents

def train(task, seed, device="cpu", waits_for=None):
    (task.folder / "notes").mkdir(exist_ok=True)
    gpus = os.environ.get("CUDA_VISIBLE_DEVICES", "")
    (task.folder / "notes/seen.txt").write_text(f"{hasattr(whose, 'USERS')} {gpus}".strip())
    yield task.steps // 2, agents.load("random", task.game, **task.rules)
    while waits_for and not pathlib.Path(waits_for).exists():
        time.sleep(0.1)
    yield task.steps, agents.load("novice", task.game, **task.rules)
"""


@pytest.fixture
def project(tmp_path):
    for package in ("envs", "agents", "configs"):
        (tmp_path / package).mkdir()
        (tmp_path / package / "__init__.py").touch()
    (tmp_path / "train.py").write_text("USERS = True")
    (tmp_path / "mine.py").write_text(METHOD)
    (tmp_path / "script.py").write_text(
        "from zoobreak.train.sweep import sweep\nsweep('sweep.yaml', workers=1)"
    )
    return tmp_path


def start(project, command, *methods, environment=None):
    (project / "sweep.yaml").write_text(json.dumps(tiny.with_methods(*methods, seeds=1)))
    with (project / "log").open("w") as log:
        return subprocess.Popen(command, cwd=project, env=environment, stdout=log, stderr=log)


def check_done(project, running):
    assert running.wait(tiny.PATIENCE) == 0, (project / "log").read_text()
    results = json.loads((project / "runs/sweep/sweep.json").read_text())
    assert not results["failures"] and len(results["tasks"][0]["references"]) == 2


def seen(project, name):
    return project / f"runs/sweep/duel/{name}/seed-0/notes/seen.txt"


@pytest.mark.parametrize("command", [COMMAND, MODULE, SCRIPT], ids=["command", "module", "script"])
def test_workers_find_the_modules_that_the_sweep_found(project, command):
    flags = [] if command is SCRIPT else ["--workers", "1"]
    check_done(project, start(project, command + flags, {"name": "a", "train": "mine:train"}))
    assert seen(project, "a").read_text().split()[0] == "True"


@pytest.mark.skipif(find_spec("ray") is None, reason="needs the extra `ray`")
def test_a_ray_sweep_takes_up_a_node_that_joins_later(project):
    """The first run holds the only CPU, and the second needs a GPU that is not there yet."""
    slow = {"name": "slow", "train": f"mine:train,waits_for={seen(project, 'gpu')}"}
    on_gpu = {"name": "gpu", "train": "mine:train,device=cuda"}
    with ray_cluster() as cluster:
        command = [*COMMAND, "--ray", cluster.address]
        running = start(project, command, slow, on_gpu, environment=cluster.environment)
        try:
            tiny.wait_until(lambda: seen(project, "slow").exists() or running.poll() is not None)
            cluster.add_node("--num-gpus=1", "--num-cpus=2")
            check_done(project, running)
        finally:
            running.kill()
    assert "no GPU now" in (project / "log").read_text()
    assert [seen(project, name).read_text() for name in ("slow", "gpu")] == ["True", "True 0"]
