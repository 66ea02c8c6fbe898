"""Agents as a user would write them."""

import numpy as np

from zoobreak import agents


class Lowest:
    """Plays its lowest legal action."""

    def probabilities(self, observation):
        masks = observation["action_mask"]
        return np.eye(masks.shape[1])[masks.argmax(axis=1)]


class Counting:
    """Plays as `Lowest`, and remembers how many decisions a seat has taken."""

    def __init__(self):
        self.longest = 0

    def initial_state(self, n):
        return np.zeros(n, int)

    def step(self, observation, state):
        self.longest = max(self.longest, state.max() + 1)
        return Lowest().probabilities(observation), state + 1


class Untouchable:
    def probabilities(self, observation):
        raise AssertionError("work began before the input was checked")


def build(game, rules, plays="random", **labels):
    return agents.load(plays, game, **rules)


def build_counting(game, rules):
    return Counting()


def build_lowest(game, rules):
    return Lowest()
