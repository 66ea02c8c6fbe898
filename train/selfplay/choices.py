"""Finding the games in which the seat to move has a choice. Only a choice teaches."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from zoobreak.envs.engine.actions import decision_uniform
from zoobreak.envs.engine.batch import GameBatch
from zoobreak.envs.engine.compiler import compiled
from zoobreak.envs.engine.game import Array, Game


class Choices(NamedTuple):
    playing: Array  # the games that go on
    actions: Array  # for each of them: its only legal action, or else left to fill in
    places: Array  # of those left to fill in
    rows: Array  # their games
    seats: Array
    uniforms: Array  # the numbers that settle them


def find_choices(games: GameBatch, rows: Array) -> Choices:
    """Finds them in one compiled pass, since the last games of a rollout make many small steps."""
    numbers, uniforms = np.empty((5, len(rows)), np.int64), np.empty(len(rows))
    playing, free = _finder(games.game)(games.states, rows, numbers, uniforms)
    going_on, actions = numbers[:2, :playing]
    places, choosing, seats = numbers[2:, :free]
    return Choices(going_on, actions, places, choosing, seats, uniforms[:free])


@cache
def _finder(game: Game) -> Callable[[Array, Array, Array, Array], tuple[int, int]]:
    rules, state_type = game.rules, game.rules.STATE

    @compiled
    def find(states: Array, rows: Array, numbers: Array, uniforms: Array) -> tuple[int, int]:
        games, mask = states.view(state_type), np.empty(rules.NUM_ACTIONS, np.int8)
        going_on, actions, places, choosing, seats = numbers
        playing = free = 0
        for row in rows:
            s = games[row, 0]
            if s.over:
                continue
            mask.fill(0)
            rules.write_mask(s, int(s.seat), mask)
            legal = action_sum = 0
            for action in range(rules.NUM_ACTIONS):
                legal += mask[action]
                action_sum += action * mask[action]
            going_on[playing], actions[playing] = row, action_sum
            places[free], choosing[free], seats[free] = playing, row, s.seat
            uniforms[free] = decision_uniform(s.key, s.steps)
            playing += 1
            free += legal != 1
        return playing, free

    return find
