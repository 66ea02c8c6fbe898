"""Zoobreak's games as environments. The names in `__all__` are public; all else is private."""

from envs import _registration
from envs._make import (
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
    "make",
    "make_batch",
    "make_parallel",
    "make_single",
    "make_vector",
    "observation_layout",
    "replay",
    "state_layout",
]

_registration.register_games()
