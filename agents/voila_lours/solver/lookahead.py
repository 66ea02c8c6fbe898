"""The exact value of each action: the engine plays on until the table knows the position."""

from functools import lru_cache

import numpy as np

from zoobreak.agents.voila_lours.solver.table import ValueTable, table_for, value_of
from zoobreak.envs.engine.compiler import compiled, jitable
from zoobreak.envs.engine.game import Array, State
from zoobreak.envs.engine.loops import blank_state
from zoobreak.envs.inputs.errors import InputError
from zoobreak.envs.voila_lours import GAME, rules
from zoobreak.envs.voila_lours.observation import OBSERVATION, decode_observation
from zoobreak.envs.voila_lours.options import NUM_BACKS, VoilaOptions
from zoobreak.envs.voila_lours.rules import FLIP, NUM_ACTIONS, STATE, STOP, Outcome, Phase

_SEEN = OBSERVATION.dtype
_ALL_FIT = -1
_AHEAD, _BRANCH = range(2)  # the states of one lookahead


def action_values(options: VoilaOptions, batch: dict[str, Array]) -> Array:
    states, masks = read_decisions(options, batch["observation"]), batch["action_mask"]
    values = np.full(masks.shape, np.nan)
    _look_ahead(table_for(options), states, masks, values)
    return values


def read_decisions(options: VoilaOptions, vectors: Array) -> Array:
    states = np.zeros((len(vectors), STATE.itemsize), np.uint8)
    misfit = _read_states(vectors, _blank(options), states)
    if misfit != _ALL_FIT:
        raise InputError(
            f"observation {misfit} is not a decision in the game that was solved ({options}); "
            "give the rules of the game that it comes from"
        )
    return states


@lru_cache
def _blank(options: VoilaOptions) -> Array:
    return blank_state(GAME, options)


@compiled
def _read_states(vectors: Array, blank: Array, states: Array) -> int:
    """Gives the first row that the table does not cover: looking it up would check no bounds."""
    observations, games, options = vectors.view(_SEEN), states.view(STATE), blank.view(STATE)[0]
    for row in range(len(vectors)):
        seen, s = observations[row, 0], games[row, 0]
        decode_observation(seen, s)
        if not (seen.to_move[0] > 0 and _has_options(s, options)):
            return row
    return _ALL_FIT


@jitable
def _has_options(s: State, options: State) -> bool:
    same = s.num_players == options.num_players and s.competitive == options.competitive
    same &= s.tokens == options.tokens and s.paws == options.paws
    for back in range(NUM_BACKS):
        same &= s.backs[back] <= options.backs[back]
    return bool(same)


@compiled
def _look_ahead(table: ValueTable, states: Array, masks: Array, values: Array) -> None:
    games, scratch = states.view(STATE), np.empty(2, STATE)
    ahead = scratch[_AHEAD]
    for row in range(len(states)):
        for action in range(NUM_ACTIONS):
            if action > FLIP + 1 and masks[row, action] and masks[row, action - 1]:
                values[row, action] = values[row, action - 1]  # No keeper parts these two tiles.
            elif masks[row, action]:
                scratch[_AHEAD] = games[row, 0]
                rules.apply_action(ahead, action)
                if not rules.awaits_chance(ahead):
                    values[row, action] = value_of(table, ahead)
                elif ahead.phase == Phase.TOKEN_FALLS:
                    values[row, action] = _value_of_token(table, scratch)
                else:
                    values[row, action] = _value_of_back(table, scratch)


@jitable
def _value_of_token(table: ValueTable, scratch: Array) -> float:
    """Flipping is one line of shoes, so the best plan is the best place on it to stop."""
    s, branch = scratch[_AHEAD], scratch[_BRANCH]
    best, after_paws, all_shoes = 0.0, 0.0, 1.0
    while True:
        scratch[_BRANCH] = s
        rules.apply_chance(branch, Outcome.PAW.value)
        after_paws += all_shoes * rules.chance_of(s, Outcome.PAW.value) * value_of(table, branch)
        all_shoes *= rules.chance_of(s, Outcome.SHOE.value)
        if all_shoes == 0:
            return max(best, after_paws)
        rules.apply_chance(s, Outcome.SHOE.value)
        if s.over:
            return max(best, after_paws + all_shoes * value_of(table, s))
        scratch[_BRANCH] = s
        rules.apply_action(branch, STOP)
        best = max(best, after_paws + all_shoes * value_of(table, branch))
        rules.apply_action(s, FLIP)


@jitable
def _value_of_back(table: ValueTable, scratch: Array) -> float:
    s, branch = scratch[_AHEAD], scratch[_BRANCH]
    value = 0.0
    for back in range(NUM_BACKS):
        if rules.chance_of(s, back) > 0:
            scratch[_BRANCH] = s
            rules.apply_chance(branch, back)
            value += rules.chance_of(s, back) * value_of(table, branch)
    return value
