"""Sweeps and methods that take a moment, and an opponent that lets a test catch a run half done."""

import os
import time
from pathlib import Path

import psutil

from zoobreak.train.sweeps.config import read_sweep
from zoobreak.train.sweeps.plan import Plan

ROOT = Path(__file__).parents[3]
TRAP = "ZOOBREAK_TEST_TRAP"
PATIENCE = 300  # seconds

RING = {"name": "Ring", "game": "voila_lours", "rules": {"num_players": 1, "tiles": [4, 3, 2, 1]}}
DUEL = {"name": "Duel", "game": "pingvasion", "rules": {"num_players": 2, "rounds": 2}}
SETTINGS = {
    "steps": 300,
    "num_envs": 32,
    "width": 8,
    "eval_games": 20,
    "curve_games": 10,
    "curve_points": 2,
}
COMMON = {"steps": 1000, "eval_games": 40, "curve_games": 20, "curve_points": 4}
SHOWING = {"name": "mine", "train": "tests.train.sweeps.tiny:showing"}


def config(**changes):
    return {"tasks": [DUEL], "settings": SETTINGS, "seeds": 2, "reference_games": 200} | changes


def with_methods(*methods, **changes):
    return config(methods=list(methods), settings=COMMON) | changes


def plan(stored, source="config", **keywords):
    return Plan(read_sweep(stored, source), Path("nowhere"), **keywords)


def requests(stored, **keywords):
    """What a sweep would train, by the path of each run."""
    jobs = plan(stored, **keywords).jobs
    return {job.place.path: job.request for job in jobs if job.request.method}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*.*") if path.is_file()}


def win_rates(results):
    """Those of each run in the first task, by the name of their row."""
    rows = results["tasks"][0]["ppo"]
    return {row["name"]: [run["win_rate"] for run in row["runs"]] for row in rows}


def edit(file, old, new):
    """Edits a file so quickly that its time stays the same."""
    text, times = Path(file).read_text(), Path(file).stat()
    assert old in text
    Path(file).write_text(text.replace(old, new))
    os.utime(file, ns=(times.st_atime_ns, times.st_mtime_ns))


def showing(task, seed, agent="novice", at=None):
    """A method that learns nothing, and shows a named agent at these decisions."""
    for decisions in at or [task.steps // 2, task.steps]:
        yield decisions, agent


def blocking(task, seed):
    """A method that puts a folder where the sweep's results belong."""
    (task.folder.parents[2] / "sweep.json").mkdir()
    yield task.steps, "novice"


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


class Trap:
    """Holds the worker that trains seed 0, once it has saved a checkpoint, until it is released."""

    def __init__(self, folder):
        self._armed, self._holding = Path(folder, "armed"), Path(folder, "holding")

    def arm(self):
        self._armed.touch()

    def spring(self):
        # A worker keeps open the lock of its run, wherever that lies.
        files = (Path(file.path) for file in psutil.Process().open_files())
        runs = [file.parent for file in files if file.parent.name == "seed-0"]
        if self._armed.exists() and any((run / "checkpoint.safetensors").exists() for run in runs):
            self._armed.write_text(str(os.getpid()))
            self._armed.rename(self._holding)
            wait_until(lambda: not self._holding.exists())

    def caught(self, has_ended):
        """The worker's process id."""
        wait_until(lambda: self._holding.exists() or has_ended())
        return int(self._holding.read_text())

    def release(self):
        self._holding.unlink(missing_ok=True)


class Opponent:
    def __init__(self, game, rules, broken_while=None, weights=None, more_weights=None):
        self._broken_while = broken_while

    def probabilities(self, observation):
        if self._broken_while and Path(self._broken_while).exists():
            raise RuntimeError("out of order")
        if TRAP in os.environ:
            Trap(os.environ[TRAP]).spring()
        masks = observation["action_mask"]
        return masks / masks.sum(axis=1, keepdims=True)
