"""The compiled loops over chosen games, written once and closed over each game's rules.

States travel as rows of bytes, and observations as rows of floats, because NumPy copies those
much faster than records. `rows` says which games to work on.
"""

from collections.abc import Callable
from enum import IntEnum
from functools import cache
from types import SimpleNamespace

import numpy as np

from envs.engine import rng
from envs.engine.compiler import compiled, jitable
from envs.engine.game import NOBODY, Array, Game, State

TO_MOVE = -1  # in place of a seat


class Status(IntEnum):
    DONE = 0
    FORFEITED = 1
    OUT_OF_RANGE = 2
    MASKED = 3
    IMPOSSIBLE_CHANCE = 4


@cache
def chance_player(game: Game) -> Callable[[State], None]:
    """A jitable function that plays the seeded chance that a state awaits."""
    rules = game.rules

    @jitable
    def play_chance(s: State) -> None:
        while rules.awaits_chance(s):
            rules.apply_chance(s, rules.draw_chance(s))

    return play_chance


@cache
def loops_for(game: Game) -> SimpleNamespace:
    rules, encoding, redraw_hidden = game.rules, game.encoding, game.redraw_hidden
    state_type = rules.STATE
    observation_type, full_type = encoding.OBSERVATION.dtype, encoding.FULL_STATE.dtype

    @jitable
    def play_chance(s: State, script: Array) -> bool:
        """False if the script's next outcome is impossible."""
        while rules.awaits_chance(s):
            if s.draws < s.scripted:
                outcome = script[s.draws]
                if rules.chance_of(s, outcome) == 0:
                    return False
            else:
                outcome = rules.draw_chance(s)
            rules.apply_chance(s, outcome)
            s.draws += 1
        return True

    @compiled
    def deal(
        states: Array, rows: Array, blank: Array, streams: Array, episodes: Array, script: Array
    ) -> bool:
        games, template = states.view(state_type), blank.view(state_type)
        possible = True
        for row in rows:
            games[row, 0] = template[0]
            s = games[row, 0]
            s.key = rng.branch(streams[row], episodes[row])
            s.scripted = len(script)
            episodes[row] += 1
            rules.start(s)
            possible &= play_chance(s, script)
        return possible

    @compiled
    def step(
        states: Array, history: Array, rows: Array, actions: Array, script: Array, strict: bool
    ) -> tuple[int, int]:
        """Gives a status, and the index in `rows` that it is about."""
        games = states.view(state_type)
        for i, row in enumerate(rows):
            s = games[row, 0]
            if not 0 <= actions[i] < rules.NUM_ACTIONS:
                return Status.OUT_OF_RANGE.value, i
            if strict and not s.over and not rules.is_legal(s, int(s.seat), actions[i]):
                return Status.MASKED.value, i
        status, culprit = Status.DONE.value, 0
        for i, row in enumerate(rows):
            s = games[row, 0]
            if s.over:
                continue
            history[row, s.steps] = actions[i]
            if rules.is_legal(s, int(s.seat), actions[i]):
                rules.apply_action(s, actions[i])
                s.steps += 1
                if not play_chance(s, script):
                    return Status.IMPOSSIBLE_CHANCE.value, i
            else:
                s.offender, s.over = s.seat, True
                status, culprit = Status.FORFEITED.value, i
        return status, culprit

    @compiled
    def observe(
        states: Array, rows: Array, seats: Array, simultaneous: bool, vectors: Array, masks: Array
    ) -> None:
        games, observations = states.view(state_type), vectors.view(observation_type)
        for i, row in enumerate(rows):
            s = games[row, 0]
            seat = int(s.seat) if seats[i] == TO_MOVE else seats[i]
            for j in range(vectors.shape[1]):
                vectors[i, j] = 0
            encoding.observe(s, seat, observations[i, 0])
            if rules.acts(s, seat) and (simultaneous or seat == s.seat):
                rules.write_mask(s, seat, masks[i])

    @compiled
    def write_results(
        states: Array, rows: Array, rewards: Array, shares: Array, scores: Array
    ) -> None:
        games = states.view(state_type)
        for i, row in enumerate(rows):
            if games[row, 0].over:
                rules.write_result(games[row, 0], rewards[i], shares[i], scores[i])

    @compiled
    def write_full_states(states: Array, vectors: Array) -> None:
        games, full = states.view(state_type), vectors.view(full_type)
        for row in range(len(states)):
            encoding.write_full_state(games[row, 0], full[row, 0])

    @compiled
    def resample(state: Array, seat: int, key: rng.Key) -> None:
        s = state.view(state_type)[0]
        s.key = key
        redraw_hidden(s, seat)

    @compiled
    def retrace(
        blank: Array, played: Array, actions: Array, script: Array, outcomes: Array
    ) -> None:
        """Plays a game again to list its chance, which play itself does not spend time on."""
        s, original = blank.view(state_type)[0], played.view(state_type)[0]
        s.key = original.key
        rules.start(s)
        for step in range(original.steps + 1):
            while rules.awaits_chance(s):
                scripted = s.draws < original.scripted
                outcomes[s.draws] = script[s.draws] if scripted else rules.draw_chance(s)
                rules.apply_chance(s, outcomes[s.draws])
                s.draws += 1
            if step < original.steps:
                rules.apply_action(s, np.int64(actions[step]))  # type: ignore[arg-type]

    return SimpleNamespace(
        deal=deal,
        step=step,
        observe=observe,
        write_results=write_results,
        write_full_states=write_full_states,
        resample=resample,
        retrace=retrace,
    )


def blank_state(game: Game, options: State) -> Array:
    """The bytes of a state that holds only its options."""
    state = np.zeros(game.rules.STATE.itemsize, np.uint8)
    record = as_state(game, state)
    record.num_players, record.offender = options.num_players, NOBODY
    options.write(record)
    return state


def as_state(game: Game, state: Array) -> State:
    """A view of one state's bytes whose fields are attributes in Python too."""
    return state.view(np.dtype((np.record, game.rules.STATE)))[0]
