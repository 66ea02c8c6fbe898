"""Values from single games in the public environment, sharing no code with the solver."""

import copy
import math
from collections import Counter
from itertools import combinations_with_replacement, permutations

import numpy as np

from zoobreak import envs

COPIES = (1, 1, 2, 3, 4, 3, 2, 1, 1)


class Erratic:
    """Uneven odds that depend on every number in the observation, and are sometimes 0."""

    def __init__(self, salt, observation="current"):
        self.observation = observation
        self._mixer = np.random.default_rng(salt).integers(1000, size=(1000, 45)).astype(float)

    def probabilities(self, observation):
        whole, masks = np.rint(observation["observation"] * 40), observation["action_mask"]
        weights = masks * ((whole @ self._mixer[: whole.shape[1]]).astype(int) % 7)
        weights += masks * ~weights.any(axis=1, keepdims=True)
        return weights / weights.sum(axis=1, keepdims=True)


def play_values(rules, rival, seat, gift, kept, received):
    """By card: the share that it wins for the seat, times the chance to face this choice."""
    env = envs.make("pingvasion", illegal_action="raise", observation="history", **rules)
    values = Counter()
    for rivals_kept in combinations_with_replacement(range(9 * rules["zones"]), 2):
        piles = [[*gift, *kept], [*rivals_kept, *received]]
        if chance := _chance_of(piles, rules["zones"]):
            env.reset(options={"chance": piles[::-1] if seat else piles})
            for card, odds, share in _endings(env, rival, seat, [*gift], [*received]):
                values[card] += chance * odds * share
    return values


def _chance_of(piles, zones):
    """That the seats draw these hands, in any order."""
    counts = Counter(card for pile in piles for card in pile)
    ways = math.prod(math.perm(COPIES[card % 9], count) for card, count in counts.items())
    orders = math.prod(len(set(permutations(pile))) for pile in piles)
    return ways * orders / math.perm(18 * zones, 8)


def _endings(env, rival, seat, to_give, to_receive, played=None, odds=1.0):
    """The seat's card, the odds of the rival's choices, and the seat's share."""
    name = f"player_{seat}"
    if env.terminations[name]:
        yield played, odds, (np.sign(env.rewards[name]) + 1) / 2
        return
    observation = env.observe(env.agent_selection)
    for card in np.flatnonzero(observation["action_mask"]).tolist():
        if env.agent_selection == name:
            if to_give and card != to_give[0]:
                continue
            rest = to_give[1:], to_receive, card, odds
        else:
            if to_receive and card not in to_receive:
                continue
            left = list((Counter(to_receive) - Counter([card])).elements())
            rest = to_give, left, played, odds * rival.probabilities(observation)[card]
        if rest[-1]:
            after = copy.deepcopy(env)
            after.step(card)
            yield from _endings(after, rival, seat, *rest)
