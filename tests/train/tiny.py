import csv
import signal
from pathlib import Path

import pytest

from zoobreak.agents.networks.files import read_policy
from zoobreak.train import ppo

#: Settings for a run of a few updates.
TINY = {
    "game": "pingvasion",
    "rules": {"num_players": 3, "rounds": 2},
    "steps": 1000,
    "num_envs": 32,
    "batch_size": 256,
    "width": 32,
    "eval_games": 30,
    "curve_games": 30,
    "curve_points": 2,
    "threads": 1,
}


def weights_of(folder):
    return {name: array.tobytes() for name, array in read_policy(Path(folder)).weights.items()}


def log_of(folder):
    """The rows of progress.csv but for their times."""
    with Path(folder, "progress.csv").open() as file:
        return [row | {"seconds": None} for row in csv.DictReader(file)]


class Tripwire:
    """An opponent that plays at random, and lets a test act in the middle of a run."""

    on_load = on_move = None

    def __init__(self, game, rules, weights=None):
        if Tripwire.on_load:
            Tripwire.on_load()

    def probabilities(self, observation):
        if Tripwire.on_move:
            Tripwire.on_move()
        masks = observation["action_mask"]
        return masks / masks.sum(axis=1, keepdims=True)


TRIPWIRE = f"{__name__}:Tripwire"


def at_row(monkeypatch, folder, number, action):
    """Has the tripwire do something once, in the rollout after this many updates."""

    def on_move():
        if len(log_of(folder)) == number:
            Tripwire.on_move = None
            action()

    monkeypatch.setattr(Tripwire, "on_move", on_move)


def stopped_run(monkeypatch, folder, rows, **settings):
    """A run with the tripwire among its opponents, stopped by Ctrl-C after this many updates."""
    at_row(monkeypatch, folder, rows, lambda: signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt, match="--resume"):
        ppo.run(out=folder, **settings)
    return folder
