"""The values of best cooperative play, solved or read once in a process.

For an action's value, the engine plays on until the table knows the position.
"""

import inspect
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from zoobreak.agents.exact.cache import cached_floats
from zoobreak.agents.voila_lours.solver import numbering as numbers
from zoobreak.agents.voila_lours.solver.numbering import SMALLEST_RING, Numbering, row_of
from zoobreak.agents.voila_lours.solver.ring import opening_row
from zoobreak.agents.voila_lours.solver.sweeps import sweep_back
from zoobreak.envs.engine.compiler import compiled, jitable
from zoobreak.envs.engine.counting import SOLVER, touch
from zoobreak.envs.engine.fingerprint import fingerprint
from zoobreak.envs.engine.game import Array, State
from zoobreak.envs.engine.loops import blank_state
from zoobreak.envs.inputs.errors import InputError
from zoobreak.envs.voila_lours import GAME, rules
from zoobreak.envs.voila_lours.observation import OBSERVATION, decode_observation
from zoobreak.envs.voila_lours.options import NUM_BACKS, VoilaOptions
from zoobreak.envs.voila_lours.rules import FLIP, NUM_ACTIONS, STATE, STOP, Outcome, Phase

_TABLES_IN_MEMORY = 2

_SEEN = OBSERVATION.dtype
_ALL_FIT = -1
_AHEAD, _BRANCH = range(2)  # the states of one lookahead


class ValueTable(NamedTuple):
    numbering: Numbering
    values: Array  # all rings' matrices, end to end
    offsets: Array  # by ring
    widths: Array  # by ring
    columns: Array  # by the counts of backs


@jitable
def value_of(table: ValueTable, s: State) -> float:
    """Returns the chance to win at an end, at the start of a turn or at the choice of a tile."""
    column = table.columns[s.backs[0], s.backs[1], s.backs[2], s.backs[3]]
    row = row_of(table.numbering, s)
    return float(table.values[table.offsets[s.ring] + row * table.widths[s.ring] + column])


def best_play(options: VoilaOptions) -> float:
    table = table_for(options)
    row = opening_row(options, table.numbering)
    return float(table.values[table.offsets[sum(options.tiles)] + row])


def table_for(options: VoilaOptions) -> ValueTable:
    touch(SOLVER)
    return _table(options.num_players, options.tokens, options.paws, options.tiles)


@lru_cache(_TABLES_IN_MEMORY)
def _table(num_players: int, tokens: int, paws: int, tiles: tuple[int, ...]) -> ValueTable:
    options = VoilaOptions(num_players=num_players, tokens=tokens, paws=paws, tiles=tiles)
    numbering = Numbering.of(options, by_seat=False)
    heights, widths = np.array(numbers.matrix_shapes(options, numbering)).T.copy()
    offsets = np.append(0, np.cumsum(heights * widths))

    def solve(values: Array) -> None:
        best = sweep_back(options, numbering, 0, lambda *decision: decision[-1].max(axis=0))
        for size, matrix in enumerate(best, SMALLEST_RING):
            values[offsets[size] : offsets[size + 1]] = matrix.ravel()

    values = cached_floats(f"{options.model_dump_json()} {_solver_version()}", offsets[-1], solve)
    return ValueTable(numbering, values, offsets, widths, numbers.columns_by_backs(options))


@lru_cache
def _solver_version() -> str:
    """Hashes the source of the rules and of the solver, whatever name they are imported by."""
    solver = sorted(Path(__file__).parent.glob("*.py"))
    game = [Path(inspect.getfile(rules)), Path(inspect.getfile(VoilaOptions))]
    return fingerprint([path.read_bytes() for path in (*game, *solver)])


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
