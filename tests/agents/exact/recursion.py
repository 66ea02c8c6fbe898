"""A policy's values by plain recursion on the simulator, sharing no code with the solvers."""

import math
from collections import defaultdict
from itertools import combinations_with_replacement

import numpy as np

from zoobreak import envs

COPIES = (1, 1, 2, 3, 4, 3, 2, 1, 1)


def seen_in(states):
    return {"observation": states.observation, "action_mask": states.action_mask}


class VoilaRecursion:
    """`decisions()` gives every observation that any play reaches, with its q and its visits."""

    def __init__(self, agent, rules):
        self.agent, self.simulator = agent, envs.make_simulator("voila_lours", **rules)
        self.nodes = {}  # by seat and observation, each after all that follow it
        self.opening = self.visit(self.simulator.start(1))

    def visit(self, state):
        """Returns the key of a decision, once its values are known."""
        key = int(state.seat[0]), state.observation.tobytes()
        if key not in self.nodes:
            seen, onward = seen_in(state), defaultdict(float)
            policy = self.agent.probabilities(seen)[0]
            q = np.full((len(policy), self.simulator.num_players), np.nan)
            for action in np.flatnonzero(seen["action_mask"]):
                q[action] = 0
                for chance, after in self.outcomes(self.simulator.apply(state, [action])):
                    if after.terminated[0]:
                        q[action] += chance * after.rewards[0]
                    else:
                        following = self.visit(after)
                        q[action] += chance * self.nodes[following]["v"]
                        onward[following] += policy[action] * chance
            self.nodes[key] = {"seen": seen, "q": q, "v": policy @ np.nan_to_num(q), "to": onward}
        return key

    def outcomes(self, state):
        chances = state.chance[0]
        resolved = [(chances[o], self.simulator.resolve(state, [o])) for o in chances.nonzero()[0]]
        return resolved or [(1, state)]

    def decisions(self):
        reach, visits = defaultdict(float, {self.opening: 1}), defaultdict(float)
        for key, node in reversed(self.nodes.items()):
            visits[key[1]] += reach[key]
            for following, chance in node["to"].items():
                reach[following] += reach[key] * chance
        seen = [node["seen"] for node in self.nodes.values()]
        return (
            {name: np.concatenate([one[name] for one in seen]) for name in seen[0]},
            np.array([node["q"][:, seat] for (seat, _), node in self.nodes.items()]),
            np.array([visits[vector] for _, vector in self.nodes]),
        )


def pingvasion_recursion(agent, hand, rules):
    """Returns the observations, q and visits of seat 0 with this hand, in a game of one zone."""
    simulator = envs.make_simulator("pingvasion", observation="history", **rules)
    env = envs.make("pingvasion", observation="history", **rules)
    env.reset(seed=0, options={"chance": [list(hand), [4, 4, 5, 6]]})
    left = np.subtract(COPIES, np.bincount(hand, minlength=9))
    chances = {}
    for rivals in combinations_with_replacement(range(9), 4):
        ways = math.prod(map(math.comb, left, np.bincount(rivals, minlength=9)))
        chances[rivals] = ways / math.comb(14, 4)
    # The simulator deals at random, so draw worlds until every hand of the rival has come up.
    drawn = simulator.sample({key: np.tile(one, (20_000, 1)) for key, one in env.last()[0].items()})
    rivals = simulator.step(drawn, np.full(len(drawn), hand[0])).observation[:, :9].astype(int)
    counts, firsts = np.unique(rivals, axis=0, return_index=True)
    chance = np.array([chances[tuple(np.repeat(range(9), row))] for row in counts])
    assert math.isclose(chance.sum(), 1)
    dealt = math.prod(map(math.comb, COPIES, np.bincount(hand, minlength=9))) / math.comb(18, 4)
    found = []

    def values(states, reach):
        if states.terminated.all():
            return states.rewards[:, 0]
        seen = seen_in(states)
        policy = agent.probabilities(seen)
        rows, actions = np.nonzero(seen["action_mask"])
        q = np.zeros(policy.shape)
        after = simulator.step(states[rows], actions)
        q[rows, actions] = values(after, reach[rows] * policy[rows, actions])
        if states.seat[0] == 0:
            found.append((seen, q, reach))
        return (policy * q).sum(axis=1)

    values(drawn[firsts], 2 * dealt * chance)  # Either seat may hold the hand.
    seen = {key: np.concatenate([one[0][key] for one in found]) for key in found[0][0]}
    q, reach = (np.concatenate([one[part] for one in found]) for part in (1, 2))
    numbers = {}
    state_of = [numbers.setdefault(row.tobytes(), len(numbers)) for row in seen["observation"]]
    firsts = np.unique(state_of, return_index=True)[1]
    visits, total = np.bincount(state_of, reach), np.zeros((len(firsts), q.shape[1]))
    np.add.at(total, state_of, reach[:, None] * q)
    seen = {key: rows[firsts] for key, rows in seen.items()}
    known = (seen["action_mask"] > 0) & (visits[:, None] > 0)
    return seen, np.where(known, total / np.where(visits, visits, 1)[:, None], np.nan), visits
