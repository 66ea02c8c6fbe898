"""Values by plain recursion through the public environment, sharing no code with the solver.

The chances of tokens and backs are worked out here, from the outcomes so far.
"""

import zlib

import numpy as np

from zoobreak import envs

BACKS = ("blank", "plus", "double_plus", "turn")
STOP, FLIP = 0, 1


class Whimsical:
    """Uneven odds that depend on every bit of the observation, and are sometimes 0."""

    def __init__(self, salt):
        self.salt = salt

    def probabilities(self, observation):
        rows = []
        for vector, mask in zip(
            observation["observation"], observation["action_mask"], strict=True
        ):
            generator = np.random.default_rng([self.salt, zlib.crc32(vector.tobytes())])
            weights = mask * generator.random(len(mask))
            weights[weights < 0.2 * weights.max()] = 0
            rows.append(weights / weights.sum())
        return np.array(rows).reshape(observation["action_mask"].shape)


class BruteForce:
    """`lineup[seat]` is an agent, or None for a seat that maximises its own share."""

    def __init__(self, rules, lineup):
        self.rules, self.lineup = rules, lineup
        self.env = envs.make("voila_lours", illegal_action="raise", **rules)
        self.known = {}
        self.decisions = []  # each observation, with the mover's value of each action

    def shares(self, actions=(), chance=(), shoes=0):
        env = self.env
        env.reset(seed=0, options={"chance": list(chance)})
        for action in actions:
            env.step(action)
        if any(env.terminations.values()):
            return np.array([env.rewards[name] > 0 for name in env.possible_agents], float)
        seat = env.possible_agents.index(env.agent_selection)
        observation = env.observe(env.agent_selection)
        key = seat, observation["observation"].tobytes()
        if key not in self.known:
            self.known[key] = self._decide(seat, observation, actions, chance, shoes)
        return self.known[key]

    def _decide(self, seat, observation, actions, chance, shoes):
        values = np.full((len(observation["action_mask"]), len(self.lineup)), np.nan)
        for action in np.flatnonzero(observation["action_mask"]).tolist():
            values[action] = sum(
                odds * self.shares((*actions, action), chance + outcome, shoes_after)
                for odds, outcome, shoes_after in self._outcomes(action, chance, shoes)
                if odds > 0
            )
        self.decisions.append((observation, values[:, seat]))
        if self.lineup[seat] is None:
            return values[np.nanargmax(values[:, seat])]
        return self.lineup[seat].probabilities(observation) @ np.nan_to_num(values)

    def _outcomes(self, action, chance, shoes):
        if action == STOP:
            return [(1, (), 0)]
        if action == FLIP:
            paw = self.rules["paws"] / (self.rules["tokens"] - shoes)
            return [(paw, ("paw",), 0), (1 - paw, ("shoe",), shoes + 1)]
        left = np.subtract(self.rules["tiles"], [chance.count(back) for back in BACKS])
        return [(count / left.sum(), (back,), 0) for back, count in zip(BACKS, left, strict=True)]
