"""A user's code trains on the newest Python, whose annotations and new processes differ."""

import json
import subprocess
import sys

MINE = """
from typing import TYPE_CHECKING

from zoobreak import agents

if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from torch import nn
    from zoobreak.train.methods import Task


def train(task: Task, seed: int, sizes: Sequence[int] = ()) -> Iterator:
    assert list(sizes) == [8, 4]
    yield task.steps, agents.load("random", task.game, **task.rules)


def build(game: str, rules: dict, units: int = 8) -> nn.Module:
    return agents.networks.build("mlp", game, width=units, **rules)
"""
SWEEP = """
tasks: [{name: one, game: voila_lours, rules: {num_players: 1}}]
methods: ["mine:train,sizes=8,4", "ppo,network=mine:build"]
settings: {steps: 300, eval_games: 10, curve_points: 1, curve_games: 10}
seeds: 1
reference_games: 10
"""


def test_a_sweep_of_a_users_method_and_network(tmp_path):
    (tmp_path / "mine.py").write_text(MINE)
    (tmp_path / "sweep.yaml").write_text(SWEEP)
    command = [sys.executable, "-m", "zoobreak.train.sweep", "sweep.yaml", "--out", "out"]
    subprocess.run(command, cwd=tmp_path, check=True)
    assert json.loads((tmp_path / "out/sweep.json").read_text())["failures"] == []
