"""Compiled steps of one state. Unlike the engine's loops, they stop wherever chance is next."""

from functools import cache

import numpy as np
import pyspiel

from zoobreak.envs.engine.compiler import compiled, jitable
from zoobreak.envs.engine.game import Array, Game, State

CHANCE, TERMINAL = int(pyspiel.PlayerId.CHANCE), int(pyspiel.PlayerId.TERMINAL)
ILLEGAL = -100  # in place of a player


class Steps:
    def __init__(self, game: Game) -> None:
        rules, state_type, is_forced = game.rules, game.rules.STATE, game.is_forced

        @jitable
        def player(s: State) -> int:
            return TERMINAL if s.over else CHANCE if rules.awaits_chance(s) else int(s.seat)

        @compiled
        def start(state: Array) -> int:
            """Gives the first player."""
            s = state.view(state_type)[0]
            rules.start(s)
            return player(s)

        @compiled
        def apply(state: Array, actions: Array, move: int) -> tuple[int, bool]:
            """Plays a move. Gives the next player or ILLEGAL, and whether a seat had a choice."""
            s, was_a_choice = state.view(state_type)[0], False
            if s.over:
                return ILLEGAL, False
            if rules.awaits_chance(s):
                if not (0 <= move < rules.NUM_OUTCOMES and rules.chance_of(s, move) > 0):
                    return ILLEGAL, False
                rules.apply_chance(s, move)
                s.draws += 1
            else:
                if not (0 <= move < rules.NUM_ACTIONS and rules.is_legal(s, int(s.seat), move)):
                    return ILLEGAL, False
                was_a_choice = not is_forced(s, move)
                rules.apply_action(s, move)
                actions[s.steps] = move
                s.steps += 1
            return player(s), was_a_choice

        @compiled
        def legal_actions(state: Array) -> Array:
            s, mask = state.view(state_type)[0], np.zeros(rules.NUM_ACTIONS, np.int8)
            rules.write_mask(s, int(s.seat), mask)
            return np.flatnonzero(mask)

        @compiled
        def chances(state: Array) -> Array:
            """Gives the probability of each outcome."""
            s, probabilities = state.view(state_type)[0], np.empty(rules.NUM_OUTCOMES)
            for outcome in range(rules.NUM_OUTCOMES):
                probabilities[outcome] = rules.chance_of(s, outcome)
            return probabilities

        self.start, self.apply = start, apply
        self.legal_actions, self.chances = legal_actions, chances


@cache
def steps_for(game: Game) -> Steps:
    return Steps(game)
