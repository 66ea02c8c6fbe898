"""Monte Carlo search from the observation alone, for any game.

Each candidate action is played out to the end in the same sampled worlds, by a heuristic for
all seats. The worse half of the candidates is dropped after each share of the budget.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from zoobreak.agents.heuristic import Heuristic, random_heuristic
from zoobreak.agents.registry import Factory
from zoobreak.envs.engine import rng
from zoobreak.envs.engine.actions import forced_actions, one_hot
from zoobreak.envs.engine.compiler import compiled, jitable
from zoobreak.envs.engine.counting import count_decisions
from zoobreak.envs.engine.game import Array, Game, State
from zoobreak.envs.engine.loops import chance_player
from zoobreak.envs.engine.registry import read_keywords
from zoobreak.envs.inputs.validation import whole_number

MAX_SIMULATIONS = 10_000_000
_HASH_UNIT = 720  # makes the usual fractions whole, so that rounding leaves the hash alone
_POINT_WORTH = 0.05  # of a point of margin, in wins: it tells apart playouts that end alike


class Search:
    """The agent `search`. Without a heuristic, its playouts are random."""

    def __init__(self, game: Game, heuristic: Heuristic | None, simulations: object) -> None:
        self._game, self._heuristic = game, heuristic
        self._simulations = whole_number("simulations", simulations, 1, MAX_SIMULATIONS)
        self.provenance = {"settings": {"simulations": self._simulations}}

    def probabilities(self, observation: dict[str, Array]) -> Array:
        search = _searcher(self._game, self._heuristic or random_heuristic(self._game))
        masks = observation["action_mask"]
        actions, free = forced_actions(masks)
        for row in free:  # A call for each game lets Ctrl-C through.
            actions[row], moves = search(observation["observation"][row], self._simulations)
            count_decisions(moves)
        return one_hot(actions, masks)


def search_factory(heuristic: Heuristic | None = None, simulations: int = 1000) -> Factory:
    def build(game: str, rules: dict[str, Any], simulations: object = simulations) -> Search:
        return Search(read_keywords(game, rules)[0], heuristic, simulations)

    return build


@cache
def _searcher(game: Game, heuristic: Heuristic) -> Callable[[Array, int], tuple[int, int]]:
    rules, encoding, redraw_hidden = game.rules, game.encoding, game.redraw_hidden
    play_chance, is_forced, state_type = chance_player(game), game.is_forced, rules.STATE
    observation_type, state_size = encoding.OBSERVATION.dtype, state_type.itemsize

    @jitable
    def play_out(s: State, action: int, results: Array) -> tuple[float, int]:
        """Returns the worth of the game's end to seat 0, and the unforced moves on the way."""
        moves = 1
        rules.apply_action(s, action)
        play_chance(s)
        while not s.over:
            s.steps += 1
            action = heuristic(s)
            moves += not is_forced(s, action)
            rules.apply_action(s, action)
            play_chance(s)
        results.fill(0)
        rewards, shares, scores = results[0], results[1], results[2]
        rules.write_result(s, rewards, shares, scores)
        best_other = 0.0
        for seat in range(1, s.num_players):
            best_other = max(best_other, scores[seat])
        return float(shares[0] + _POINT_WORTH * (scores[0] - best_other)), moves

    @jitable
    def distinct_actions(root: Array, actions: Array) -> int:
        """Lists one legal action for each different effect, the heuristic's own first."""
        after = np.empty((rules.NUM_ACTIONS + 1, state_size), np.uint8)
        states, known = after.view(state_type), root.view(state_type)
        first, count = heuristic(known[0]), 0
        for offset in range(rules.NUM_ACTIONS):
            action = (first + offset) % rules.NUM_ACTIONS
            if rules.is_legal(known[0], int(known[0].seat), action):
                states[count, 0] = known[0]
                rules.apply_action(states[count, 0], action)
                actions[count] = action
                count += _is_new(after, count)
        return count

    @compiled
    def search(vector: Array, simulations: int) -> tuple[int, int]:
        """Returns the best action, and the number of unforced moves that were played out."""
        scratch = np.zeros((3, state_size), np.uint8)
        states = scratch.view(state_type)
        root, world, playout = 0, 1, 2
        encoding.decode_observation(vector.view(observation_type)[0], states[root, 0])
        key, worlds, moves = _stable_hash(vector), 0, 0
        actions, totals = np.zeros(rules.NUM_ACTIONS, np.int64), np.zeros(rules.NUM_ACTIONS)
        results = np.zeros((3, int(states[root, 0].num_players)))
        count = distinct_actions(scratch[root], actions)
        while count > 1 and simulations >= count:
            halvings = int(np.ceil(np.log2(count)))
            for _ in range(max(1, simulations // halvings // count)):
                worlds += 1
                simulations -= count
                states[world, 0] = states[root, 0]
                states[world, 0].key = rng.branch(key, worlds)
                redraw_hidden(states[world, 0])
                for i in range(count):
                    states[playout, 0] = states[world, 0]
                    worth, length = play_out(states[playout, 0], actions[i], results)
                    totals[i] += worth
                    moves += length
            _sort_best_first(totals, actions, count)
            count = (count + 1) // 2
        return int(actions[0]), moves

    return search


@jitable
def _stable_hash(vector: Array) -> rng.Key:
    key = np.uint64(0)
    for number in vector:
        key = rng.branch(key, round(number * _HASH_UNIT))
    return key


@jitable
def _is_new(rows: Array, last: int) -> bool:
    for row in range(last):
        same = True
        for byte in range(rows.shape[1]):
            same &= rows[row, byte] == rows[last, byte]
        if same:
            return False
    return True


@jitable
def _sort_best_first(totals: Array, actions: Array, count: int) -> None:
    """Sorts stably, so that a tie goes to the heuristic's own choice."""
    for end in range(1, count):
        i = end
        while i and totals[i] > totals[i - 1]:
            totals[i], totals[i - 1] = totals[i - 1], totals[i]
            actions[i], actions[i - 1] = actions[i - 1], actions[i]
            i -= 1
