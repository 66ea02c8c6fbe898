"""Sweeps that take a moment, and an opponent that lets a test catch a run half done."""

import os
import time
import traceback
from pathlib import Path

from train.selfplay.launch import launch
from train.sweeps.jobs import attempt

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


def config(**changes):
    return {"tasks": [DUEL], "settings": SETTINGS, "seeds": 2, "reference_games": 200} | changes


def in_this_process(done):
    """A stand-in for the workers, which notes the path of each job in `done`."""

    def backend(jobs, root, workers):
        for job in jobs:
            done.append(job.path)
            yield job, attempt(job, root.absolute())

    return backend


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
        frames = (frame for frame, _ in traceback.walk_stack(None))
        run = next(frame.f_locals["folder"] for frame in frames if frame.f_code is launch.__code__)
        if self._armed.exists() and run.path.name == "seed-0" and run.checkpoint.exists():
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
