"""Zoobreak's games as environments. The names in `__all__` are public; all else is private."""

from envs import pingvasion, voila_lours
from envs.engine.registry import register_game
from envs.inputs.errors import InputError
from envs.words import describe, rules_text

from ._make import (
    make,
    make_batch,
    make_parallel,
    make_single,
    make_vector,
    observation_layout,
    replay,
    state_layout,
)

__all__ = [
    "InputError",
    "describe",
    "make",
    "make_batch",
    "make_parallel",
    "make_single",
    "make_vector",
    "observation_layout",
    "replay",
    "rules_text",
    "state_layout",
]

register_game(voila_lours.GAME)
register_game(pingvasion.GAME)
