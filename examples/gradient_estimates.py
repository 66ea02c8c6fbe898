"""How well do the usual estimates of the policy gradient point along the exact one?

Trains PPO on Voilà l'ours with two keepers, and draws the figure of docs/exact_values.md.
"""

import argparse
import copy
from dataclasses import replace
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import torch

from zoobreak import agents
from zoobreak.agents.networks import ModuleAgent
from zoobreak.train.methods import Task, ppo
from zoobreak.train.selfplay import Rollouts

GAME, RULES = "voila_lours", {"num_players": 2}
LAMBDAS = {0: "C0", 0.6: "C2", 1: "C1"}
STYLES = {"mean baseline": "C3:s", "true advantages": "k-D"}
STYLES |= {f"learned critic, λ = {lam}": f"{colour}--x" for lam, colour in LAMBDAS.items()}
STYLES |= {f"true values, λ = {lam}": f"{colour}-o" for lam, colour in LAMBDAS.items()}


def gradients(module, rows, weights):
    """Returns the gradient of sum(w * log π) for each w, which has a column for each action."""
    logits = module(torch.from_numpy(rows.observation))[0]
    log_pi = logits.masked_fill(torch.from_numpy(rows.action_mask == 0), -1e9).log_softmax(1)
    parameters, keep = list(module.parameters()), {"retain_graph": True, "materialize_grads": True}
    found = (torch.autograd.grad(log_pi, parameters, torch.tensor(w), **keep) for w in weights)
    return torch.stack([torch.cat([part.ravel() for part in parts]) for parts in found])


def exact_gradient(module, values):
    """Returns the gradient of the win rate, which is half that of a reward of ±1."""
    total = 0
    for rows in values.decisions():
        weights = rows.visits[:, None] * rows.probabilities * (rows.q - rows.v[:, None])
        total += gradients(module, rows, [np.nan_to_num(weights)])[0] / 2
    return total


def estimates(module, values, batch):
    """Returns the batch's estimates of the gradient, in the order of STYLES."""
    v, q = values.v(vars(batch)), values.q(vars(batch))[np.arange(len(batch)), batch.action]
    rewards, true = batch.final_rewards[:, 0], replace(batch, value=v)
    advantages = [(rewards - rewards.mean())[batch.game], q - v]  # A batch is one group of GRPO.
    advantages += [one.advantages(lam) for one in (batch, true) for lam in LAMBDAS]
    played = np.eye(batch.action_mask.shape[1])[batch.action]
    return gradients(module, batch, [played * each[:, None] for each in advantages])


def main(steps, sizes, repeats, out):
    figure, axes = plt.subplots(1, 4, figsize=(13, 3.6), layout="constrained")
    run = ppo.train(Task(game=GAME, rules=RULES, steps=steps, folder=out.parent), seed=0)
    checkpoints = [(decisions, copy.deepcopy(agent.module)) for decisions, agent in run]
    chosen = np.unique(np.geomspace(1, len(checkpoints), len(sizes) * 2).round().astype(int) - 1)
    panels, errors = dict(zip(chosen[[0, len(chosen) // 2, -1]], axes, strict=False)), {}
    for number in chosen:
        decisions, module = checkpoints[number]
        # The yielded agent is greedy, but the critic and the gradient belong to the softmax.
        values = agents.exact_values(ModuleAgent(module.requires_grad_()), GAME, **RULES)
        batch = Rollouts(GAME, sizes[-1], seed=0, **RULES).collect(module)
        errors[decisions] = np.mean((batch.value - values.v(vars(batch))) ** 2) ** 0.5
        print(f"{decisions:,} decisions: the critic is off by {errors[decisions]:.3f}")
        if number not in panels:
            continue
        exact, cosines = exact_gradient(module, values), []
        for games in sizes:
            rollouts = Rollouts(GAME, games, seed=1, chain="team", **RULES)
            found = [estimates(module, values, rollouts.collect(module)) for _ in range(repeats)]
            cosines.append(torch.cosine_similarity(torch.stack(found), exact, dim=2).mean(0))
        for (name, style), line in zip(STYLES.items(), np.transpose(cosines), strict=True):
            panels[number].semilogx(sizes, line, style, label=name, markersize=4)
            print(f"  {name:24}", *(f"{n}: {c:5.2f}" for n, c in zip(sizes, line, strict=True)))
        panels[number].set(title=f"After {decisions:,} decisions", xlabel="games in a batch")
        panels[number].set(ylabel="cosine with the exact gradient", ylim=(-0.25, 1.02))
    axes[3].semilogx(*zip(*errors.items(), strict=True), "k-o", markersize=4)
    axes[3].set(title="The critic's error", xlabel="decisions in training", ylabel="RMS", ylim=0)
    figure.legend(handles=axes[0].lines, loc="outside right center", frameon=False)
    figure.savefig(out, dpi=110)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default="gradient_estimates.png", help="the figure")
    parser.add_argument("--brief", action="store_true", help="a short run, and few batches")
    arguments = parser.parse_args()
    effort = (100_000, [16, 256], 4) if arguments.brief else (3_000_000, [4, 16, 64, 256, 1024], 50)
    main(*effort, arguments.out)
