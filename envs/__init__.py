"""Zoobreak's games as environments. The names in `__all__` are public; all else is private."""

from zoobreak.envs import pingvasion, voila_lours
from zoobreak.envs.engine.registry import register_game
from zoobreak.envs.inputs.errors import InputError
from zoobreak.envs.making import (
    make,
    make_batch,
    make_parallel,
    make_simulator,
    make_single,
    make_vector,
    observation_layout,
    replay,
    state_layout,
)
from zoobreak.envs.views.simulator import Simulator
from zoobreak.envs.views.states import States
from zoobreak.envs.words import describe, rules_text
from zoobreak.short_names import adopt

__all__ = [
    "InputError",
    "Simulator",
    "States",
    "describe",
    "make",
    "make_batch",
    "make_parallel",
    "make_simulator",
    "make_single",
    "make_vector",
    "observation_layout",
    "replay",
    "rules_text",
    "state_layout",
]

if __name__ == "envs":  # Inside a checkout, Python finds this folder by its short name.
    adopt(__name__)
else:
    register_game(voila_lours.GAME)
    register_game(pingvasion.GAME)
