"""The compiled loops over chosen games, written once and closed over each game's rules.

States travel as rows of bytes, and observations as rows of floats, because NumPy copies those
much faster than structured arrays. `rows` says which games to work on.
"""

from collections.abc import Callable
from enum import IntEnum
from functools import cache

import numpy as np

from zoobreak.envs.engine import rng
from zoobreak.envs.engine.compiler import compiled, jitable
from zoobreak.envs.engine.game import NOBODY, Array, Game, History, MarkovHistory, Options, State
from zoobreak.envs.engine.variants import draw_variant

TO_MOVE = -1  # in place of a seat
#: A `Status`; the row, seat and action that it is about; and the number of unforced moves played.
Report = tuple[int, int, int, int, int]


class Status(IntEnum):
    DONE = 0
    FORFEITED = 1
    OUT_OF_RANGE = 2
    MASKED = 3
    IMPOSSIBLE_CHANCE = 4
    TOO_LONG = 5


@cache
def chance_player(game: Game) -> Callable[[State], None]:
    """Returns a jitable function that plays the seeded chance that a state awaits."""
    rules = game.rules

    @jitable
    def play_chance(s: State) -> None:
        while rules.awaits_chance(s):
            rules.apply_chance(s, rules.draw_chance(s))
            s.draws += 1

    return play_chance


class Loops:
    """One game's loops. Each is compiled at its first call."""

    def __init__(self, game: Game) -> None:
        rules, play_chance, is_forced = game.rules, chance_player(game), game.is_forced
        resample_game, write_full_state = game.history.resample, game.write_full_state
        state_type, full_type = rules.STATE, game.state_layout.dtype

        @jitable
        def play_script(s: State, script: Array) -> bool:
            """Plays scripted chance, and returns False if the next outcome is impossible."""
            while s.draws < s.scripted and rules.awaits_chance(s):
                if rules.chance_of(s, script[s.draws]) == 0:
                    return False
                rules.apply_chance(s, script[s.draws])
                s.draws += 1
            return True

        @compiled
        def deal(
            states: Array,
            blanks: Array,
            streams: Array,
            episodes: Array,
            script: Array,
            rows: Array,
        ) -> bool:
            games, templates = states.view(state_type), blanks.view(state_type)
            possible = True
            for row in rows:
                key = rng.branch(streams[row], episodes[row])
                games[row, 0] = templates[draw_variant(key, len(templates)), 0]
                s = games[row, 0]
                s.key = key
                s.scripted = len(script)
                episodes[row] += 1
                rules.start(s)
                if len(script) and not play_script(s, script):
                    possible = False
                play_chance(s)
            return possible

        @compiled
        def check(states: Array, strict: bool, rows: Array, actions: Array) -> Report:
            games = states.view(state_type)
            for i, row in enumerate(rows):
                s = games[row, 0]
                if not 0 <= actions[i] < rules.NUM_ACTIONS:
                    return Status.OUT_OF_RANGE.value, row, s.seat, actions[i], 0
                if strict and not s.over and not rules.is_legal(s, int(s.seat), actions[i]):
                    return Status.MASKED.value, row, s.seat, actions[i], 0
            return Status.DONE.value, 0, 0, 0, 0

        @compiled
        def step(
            states: Array, past: Array, script: Array, strict: bool, rows: Array, actions: Array
        ) -> Report:
            report = check(states, strict, rows, actions)
            if report[0] != Status.DONE.value:
                return report
            games, unforced = states.view(state_type), 0
            for i, row in enumerate(rows):
                s = games[row, 0]
                if s.over:
                    continue
                if s.steps == rules.MAX_STEPS:
                    return Status.TOO_LONG.value, row, s.seat, actions[i], 0
                past[row, s.steps] = actions[i]
                unforced += not is_forced(s, actions[i])
                if rules.is_legal(s, int(s.seat), actions[i]):
                    rules.apply_action(s, actions[i])
                    s.steps += 1
                    if s.draws < s.scripted and not play_script(s, script):
                        return Status.IMPOSSIBLE_CHANCE.value, row, s.seat, actions[i], 0
                    play_chance(s)
                else:
                    s.offender, s.over = s.seat, True
                    report = Status.FORFEITED.value, row, s.seat, actions[i], 0
            return report[0], report[1], report[2], report[3], unforced

        @compiled
        def write_results(
            states: Array, rows: Array, rewards: Array, shares: Array, scores: Array
        ) -> None:
            games = states.view(state_type)
            for results in (rewards, shares, scores):
                results.fill(0)
            for i, row in enumerate(rows):
                if games[row, 0].over:
                    rules.write_result(games[row, 0], rewards[i], shares[i], scores[i])

        @compiled
        def write_full_states(states: Array, vectors: Array) -> None:
            games, full = states.view(state_type), vectors.view(full_type)
            for row in range(len(states)):
                write_full_state(games[row, 0], full[row, 0])

        @compiled
        def resample(state: Array, actions: Array, seat: int) -> None:
            resample_game(state.view(state_type)[0], actions, seat)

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
                    s.steps += 1

        self.deal, self.check, self.step = deal, check, step
        self.resample, self.retrace = resample, retrace
        self.write_results, self.write_full_states = write_results, write_full_states
        self.observe = _observer(game, MarkovHistory(game))
        self.observe_history = _observer(game, game.history)


@cache
def loops_for(game: Game) -> Loops:
    return Loops(game)


def _observer(
    game: Game, form: History
) -> Callable[[Array, Array, bool, Array, Array, Array, Array], None]:
    rules, observe_seat = game.rules, form.observe
    state_type, observation_type = rules.STATE, form.OBSERVATION.dtype

    @compiled
    def observe(
        states: Array,
        past: Array,
        simultaneous: bool,
        rows: Array,
        seats: Array,
        vectors: Array,
        masks: Array,
    ) -> None:
        games, observations = states.view(state_type), vectors.view(observation_type)
        for i, row in enumerate(rows):
            s = games[row, 0]
            seat = int(s.seat) if seats[i] == TO_MOVE else seats[i]
            for j in range(vectors.shape[1]):
                vectors[i, j] = 0
            for action in range(rules.NUM_ACTIONS):
                masks[i, action] = 0
            observe_seat(s, past[row], seat, observations[i, 0])
            if rules.acts(s, seat) and (simultaneous or seat == s.seat):
                rules.write_mask(s, seat, masks[i])

    return observe


def blank_state(game: Game, options: Options) -> Array:
    """Returns the bytes of a state that holds only its options."""
    state = np.zeros(game.rules.STATE.itemsize, np.uint8)
    s = as_state(game, state)
    s.offender = NOBODY
    options.write(s)
    return state


def as_state(game: Game, state: Array) -> State:
    """A view of one state's bytes whose fields are attributes in Python too."""
    return state.view(np.dtype((np.record, game.rules.STATE)))[0]
