"""The simulator's compiled loops. Each reads packed states, and writes new ones or other arrays.

A state is unpacked into scratch room while the rules work on it. A loop that can refuse gives the
row that it refuses, or NO_ROW.
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from zoobreak.envs.engine import rng
from zoobreak.envs.engine.compiler import compiled, jitable, keep_alive
from zoobreak.envs.engine.game import Array, Game, History, MarkovHistory, State
from zoobreak.envs.engine.loops import chance_player
from zoobreak.envs.engine.variants import draw_variant

NO_ROW = -1


class SimulatorLoops:
    """One game's loops. Each is compiled at its first call.

    Row `i` draws its chance from `branch(key, first + i)`, so threads may share a call out.
    """

    def __init__(self, game: Game) -> None:
        rules, is_forced, deal = game.rules, game.is_forced, chance_player(game)
        state_type, state_size = rules.STATE, rules.STATE.itemsize
        pack, unpack = game.simulated.pack, game.simulated.unpack
        apply_action, chance_of = game.simulated.apply_action, game.simulated.chance_of
        draw_chance, apply_chance = game.simulated.draw_chance, game.simulated.apply_chance

        @jitable
        def play_chance(s: State, key: rng.Key) -> None:
            s.key = key
            while rules.awaits_chance(s):
                apply_chance(s, draw_chance(s))
                s.draws += 1
            s.key = 0

        @compiled
        def start(blanks: Array, key: rng.Key, first: int, out: Array) -> None:
            scratch, templates = np.zeros(state_size, np.uint8), blanks.view(state_type)
            games = scratch.view(state_type)
            for row in range(len(out)):
                own_key = rng.branch(key, first + row)
                games[0] = templates[draw_variant(own_key, len(templates)), 0]
                s = games[0]
                s.key = own_key
                rules.start(s)
                deal(s)
                s.key = 0
                pack(scratch, out[row])

        @compiled
        def move(
            packed: Array, actions: Array, draws: bool, key: rng.Key, first: int, out: Array
        ) -> tuple[int, int]:
            """Plays the actions, and if it `draws`, the chance after them. Counts the unforced."""
            scratch, unforced = np.zeros(state_size, np.uint8), 0
            s = scratch.view(state_type)[0]
            for row, action in enumerate(actions):
                unpack(packed[row], scratch)
                if not s.over:
                    can_move = not rules.awaits_chance(s) and s.steps < rules.MAX_STEPS
                    is_action = 0 <= action < rules.NUM_ACTIONS
                    if not (can_move and is_action and rules.is_legal(s, int(s.seat), action)):
                        return first + row, 0
                    unforced += not is_forced(s, action)
                    apply_action(s, action)
                    s.steps += 1
                    if draws:
                        play_chance(s, rng.branch(key, first + row))
                pack(scratch, out[row])
            return NO_ROW, unforced

        @compiled
        def resolve(packed: Array, outcomes: Array, first: int, out: Array) -> int:
            scratch = np.zeros(state_size, np.uint8)
            s = scratch.view(state_type)[0]
            for row, outcome in enumerate(outcomes):
                unpack(packed[row], scratch)
                if not s.over and rules.awaits_chance(s):
                    if not (0 <= outcome < rules.NUM_OUTCOMES and chance_of(s, outcome) > 0):
                        return first + row
                    apply_chance(s, outcome)
                    s.draws += 1
                pack(scratch, out[row])
            return NO_ROW

        @compiled
        def draw(packed: Array, key: rng.Key, first: int, out: Array) -> None:
            scratch = np.zeros(state_size, np.uint8)
            s = scratch.view(state_type)[0]
            for row in range(len(packed)):
                unpack(packed[row], scratch)
                if not s.over:
                    play_chance(s, rng.branch(key, first + row))
                pack(scratch, out[row])

        @compiled
        def write_masks(packed: Array, masks: Array) -> None:
            scratch = np.zeros(state_size, np.uint8)
            s = scratch.view(state_type)[0]
            masks.fill(0)
            for row in range(len(packed)):
                unpack(packed[row], scratch)
                if not s.over and not rules.awaits_chance(s):
                    rules.write_mask(s, int(s.seat), masks[row])
            keep_alive(scratch)

        @compiled
        def write_awaiting(packed: Array, awaiting: Array) -> None:
            scratch = np.zeros(state_size, np.uint8)
            s = scratch.view(state_type)[0]
            for row in range(len(packed)):
                unpack(packed[row], scratch)
                awaiting[row] = not s.over and rules.awaits_chance(s)
            keep_alive(scratch)

        @compiled
        def write_chances(packed: Array, chances: Array) -> None:
            scratch = np.zeros(state_size, np.uint8)
            s = scratch.view(state_type)[0]
            for row in range(len(packed)):
                unpack(packed[row], scratch)
                awaits = not s.over and rules.awaits_chance(s)
                for outcome in range(rules.NUM_OUTCOMES):
                    chances[row, outcome] = chance_of(s, outcome) if awaits else 0
            keep_alive(scratch)

        @compiled
        def write_results(packed: Array, results: Array) -> None:
            """Fills `[row, kind, seat]` with the rewards, the shares and the scores."""
            scratch = np.zeros(state_size, np.uint8)
            s = scratch.view(state_type)[0]
            results.fill(0)
            for row in range(len(packed)):
                unpack(packed[row], scratch)
                if s.over:
                    rules.write_result(s, results[row, 0], results[row, 1], results[row, 2])
            keep_alive(scratch)

        self.start, self.move, self.resolve, self.draw = start, move, resolve, draw
        self.write_masks, self.write_awaiting = write_masks, write_awaiting
        self.write_chances, self.write_results = write_chances, write_results
        #: These two are indexed by whether the observations are those with perfect recall.
        forms = MarkovHistory(game), game.history
        self.observe = [_observer(game, form) for form in forms]
        self.sample = [_sampler(game, form) for form in forms]


@cache
def simulator_loops(game: Game) -> SimulatorLoops:
    return SimulatorLoops(game)


@compiled
def key_of_call(stream: rng.Key, number: int) -> rng.Key:
    return rng.branch(stream, number)


def _observer(game: Game, form: History) -> Callable[[Array, Array, Array], None]:
    rules, unpack, observe_seat = game.rules, game.simulated.unpack, form.observe
    state_type, state_size = rules.STATE, rules.STATE.itemsize
    observation_type, size = form.OBSERVATION.dtype, form.OBSERVATION.size

    @compiled
    def observe(packed: Array, past: Array, vectors: Array) -> None:
        scratch, observations = np.zeros(state_size, np.uint8), vectors.view(observation_type)
        s = scratch.view(state_type)[0]
        for row in range(len(packed)):
            unpack(packed[row], scratch)
            for column in range(size):
                vectors[row, column] = 0
            if s.over or not rules.awaits_chance(s):  # Nothing is observed in between.
                observe_seat(s, past[row], int(s.seat), observations[row, 0])
        keep_alive(scratch)

    return observe


def _sampler(game: Game, form: History) -> Callable[[Array, rng.Key, int, Array, Array], int]:
    rules, pack, imagine = game.rules, game.simulated.pack, form.imagine
    state_type, state_size = rules.STATE, rules.STATE.itemsize
    observation_type = form.OBSERVATION.dtype

    @compiled
    def sample(vectors: Array, key: rng.Key, first: int, out: Array, past: Array) -> int:
        scratch, observations = np.zeros(state_size, np.uint8), vectors.view(observation_type)
        s = scratch.view(state_type)[0]
        for row in range(len(vectors)):
            scratch.fill(0)
            s.key = rng.branch(key, first + row)
            if not imagine(observations[row, 0], s, past[row]):
                return first + row
            s.key = 0
            pack(scratch, out[row])
        return NO_ROW

    return sample
