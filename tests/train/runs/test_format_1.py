"""Stored runs of format 1 go on being read. Never remake them: a new format gets new ones."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from tests.train.tiny import log_of
from zoobreak import agents, envs
from zoobreak.agents.networks.files import read_policy
from zoobreak.train import ppo
from zoobreak.train.methods.ppo.settings import Settings, resolve

STORED = Path(__file__).parents[2] / "data/formats/run-1"
pytestmark = [
    pytest.mark.parametrize("game", ["pingvasion", "voila_lours"]),
    pytest.mark.usefixtures("no_plot"),
]


def check_probabilities(run, game, tolerance):
    """Those of the legal actions, along the game of seed 0 in which the first is always taken."""
    agent, env = agents.load(run, game), envs.make(game, **read_policy(run).header.options)
    env.reset(seed=0)
    for pinned in json.loads((STORED / game / "probabilities.json").read_text()):
        observation = env.last()[0]
        legal = np.flatnonzero(observation["action_mask"])
        assert agent.probabilities(observation)[legal] == pytest.approx(pinned, abs=tolerance)
        env.step(legal[0])


def test_the_policy_gives_the_same_probabilities(game):
    check_probabilities(STORED / game, game, 1e-5)


def test_the_config_gives_the_same_settings(game):
    """A preset that set a newer setting would change what such a config trains."""
    made_with = read_policy(STORED / game).header.config
    assert resolve(STORED / game / "config.yaml", {}) == Settings.read(made_with)
    assert Settings.read(made_with).plain().items() >= made_with.items()


@pytest.mark.parametrize("files", [["config.yaml"], ["config.yaml", "checkpoint.safetensors"]])
def test_the_run_resumes_to_the_stored_policy(game, files, tmp_path):
    for name in files:
        shutil.copy(STORED / game / name, tmp_path)
    ppo.resume(tmp_path)
    assert len(log_of(tmp_path)) == {"pingvasion": 4, "voila_lours": 5}[game]
    check_probabilities(tmp_path, game, 1e-3)  # Processors round differently.
