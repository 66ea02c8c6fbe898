"""Pig, the smallest game that plugs in. docs/architecture.md walks through it.

Roll a die and add it to the pot, or hold and bank the pot. A 1 loses the pot, and the turn.
"""

import sys
from typing import Annotated

import numpy as np

from zoobreak.envs.engine import rng
from zoobreak.envs.engine.compiler import jitable
from zoobreak.envs.engine.game import HEADER, NOBODY, Game, Options
from zoobreak.envs.engine.layout import Field, Layout
from zoobreak.envs.engine.registry import register_game
from zoobreak.envs.inputs.validation import between

HOLD, ROLL = 0, 1
NUM_ACTIONS, NUM_OUTCOMES = 2, 6  # outcome n is the face n + 1
GOAL, MAX_PLAYERS, MAX_ROLLS = 20, 4, 250
MAX_STEPS = 2 * MAX_ROLLS
STATE = np.dtype([*HEADER, ("banks", "i1", MAX_PLAYERS), ("pot", "i1"), ("rolling", "?")])
OBSERVATION = Layout(Field("banks", (MAX_PLAYERS,)), Field("pot"), Field("num_players"))


@jitable
def start(s):
    pass


@jitable
def acts(s, seat):
    return not s.over and seat == s.seat


@jitable
def is_legal(s, seat, action):
    return action == ROLL or s.pot > 0


@jitable
def write_mask(s, seat, mask):
    mask[HOLD], mask[ROLL] = s.pot > 0, True


@jitable
def apply_action(s, action):
    s.rolling = action == ROLL
    if action == HOLD:
        s.banks[s.seat] += s.pot
        s.pot, s.seat = 0, (s.seat + 1) % s.num_players


@jitable
def awaits_chance(s):
    return s.rolling


@jitable
def chance_of(s, outcome):
    return 1 / NUM_OUTCOMES


@jitable
def draw_chance(s):
    return rng.below(s.key, s.draws, NUM_OUTCOMES)


@jitable
def apply_chance(s, outcome):
    s.rolling = False
    if outcome:
        s.pot = min(s.pot + outcome + 1, GOAL - s.banks[s.seat])
    else:
        s.pot, s.seat = 0, (s.seat + 1) % s.num_players
    s.over = s.banks[s.seat] + s.pot == GOAL or s.draws + 1 == MAX_ROLLS


@jitable
def write_result(s, rewards, shares, scores):
    if s.offender != NOBODY:
        rewards[s.offender] = -1
    else:
        rewards[:] = -1 / (s.num_players - 1)
        rewards[s.seat] = shares[s.seat] = 1


@jitable
def observe(s, seat, out):
    for offset in range(s.num_players):
        out.banks[offset] = s.banks[(seat + offset) % s.num_players] / GOAL
    out.pot, out.num_players = s.pot / GOAL, s.num_players / MAX_PLAYERS


@jitable
def decode_observation(seen, s):
    for seat in range(MAX_PLAYERS):
        s.banks[seat] = round(seen.banks[seat] * GOAL)
    s.pot, s.num_players = round(seen.pot * GOAL), round(seen.num_players * MAX_PLAYERS)
    s.offender = NOBODY


class PigOptions(Options):
    num_players: Annotated[int, between(2, MAX_PLAYERS)] = 4


class Pig(Game):
    name = "pig"
    options = PigOptions
    rules = encoding = sys.modules[__name__]


register_game(Pig())
