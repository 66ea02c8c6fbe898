"""Estimates ten policies' expected rewards from one log, and scores that against exact values."""

from itertools import product

import numpy as np
import torch

from zoobreak import agents, envs
from zoobreak.train.selfplay import Muon, Rollouts

GAME, RULES = "voila_lours", {"num_players": 2, "paws": 2}
TARGETS = [("random", 0), *product(["novice", "scripted", "optimal"], [0, 0.1, 0.4])]


class Noisy:
    def __init__(self, name, epsilon):
        self.agent, self.epsilon = agents.load(name, GAME, **RULES), epsilon

    def probabilities(self, seen):
        even = seen["action_mask"] / seen["action_mask"].sum(axis=1, keepdims=True)
        return (1 - self.epsilon) * self.agent.probabilities(seen) + self.epsilon * even


def fitted_q(log, policy, rounds=50):
    """Gives Q for each row and action, of the target whose probabilities are in `policy`."""
    network = agents.networks.build("default", GAME, **RULES)
    optimizer, seen = Muon(network.parameters(), 0), torch.from_numpy(log.observation)

    def q(rows):
        logits, values = network(seen[rows])
        return values[:, None] + 0.3 * logits

    for done in range(rounds):
        optimizer.param_groups[0]["lr"] = 0.02 * (1 - done / rounds)
        drawn = torch.randint(len(log), (8, 384)).numpy()
        after = log.next[drawn].ravel()
        onward = (q(after).detach().numpy() * policy[after]).sum(axis=1) * (after >= 0)
        for rows, target in zip(drawn, log.reward[drawn] + onward.reshape(8, -1), strict=True):
            optimizer.zero_grad()
            (q(rows)[range(384), log.action[rows]] - torch.tensor(target)).pow(2).mean().backward()
            optimizer.step()
    return q(slice(None)).detach().numpy()


def estimates(log, policy, q):
    rows, is_last = np.arange(len(log)), log.next < 0
    first = np.setdiff1d(rows, log.next)
    weights, now = policy[rows, log.action] / np.exp(log.log_prob), first
    while len(now := now[~is_last[now]]):  # Each weight becomes the product along its game so far.
        weights[log.next[now]] *= weights[now]
        now = log.next[now]
    v = (policy * q).sum(axis=1)
    errors = log.reward + v[log.next] * ~is_last - q[rows, log.action]
    return {
        "the logger's mean": log.reward[is_last].mean(),
        "importance sampling": weights @ log.reward / len(first),
        "weighted importance sampling": weights @ log.reward / max(weights[is_last].sum(), 1e-300),
        "fitted Q": v[first].mean(),
        "doubly robust": v[first].mean() + weights @ errors / len(first),
    }


if __name__ == "__main__":
    torch.manual_seed(0)
    log = Rollouts(GAME, 5000, seed=0, chain="team", **RULES).collect("scripted", epsilon=0.2)
    env, truths, found = envs.make(GAME, **RULES), [], []
    env.reset()  # Every game opens alike.
    for target in (Noisy(*pair) for pair in TARGETS):
        truths.append(agents.exact_values(target, GAME, progress=False, **RULES).v(env.last()[0]))
        policy = target.probabilities(vars(log))
        found.append(estimates(log, policy, fitted_q(log, policy)))
    print(f"{'estimator':30}{'mean error':>12}{'pairs in order':>16}")
    for name in found[0]:
        guesses = np.array([one[name] for one in found])
        agreement = np.sign(np.subtract.outer(guesses, guesses))[np.greater.outer(truths, truths)]
        print(f"{name:30}{abs(guesses - truths).mean():12.3f}{(1 + agreement.mean()) / 2:16.0%}")
