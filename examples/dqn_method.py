"""A DQN in self-play as a method. Run as a script, it measures itself in a small sweep."""

import copy
from collections import deque

import torch

from zoobreak.agents.networks import ModuleAgent, build
from zoobreak.train.selfplay import Rollouts
from zoobreak.train.sweep import print_sweep, sweep


def transitions(batch):
    """A decision leads to the same seat's next one. Its last leads to the reward instead."""
    now = batch.observation, batch.action, batch.reward, batch.next >= 0
    following = batch.observation[batch.next], batch.action_mask[batch.next] == 1
    return [torch.from_numpy(array) for array in (*now, *following)]


def train(task, seed, learning_rate=3e-3, num_envs=64, replayed_rollouts=8, updates=16):
    torch.manual_seed(seed)
    network = build("default", task.game, **task.rules)
    optimizer = torch.optim.Adam(network.parameters(), learning_rate)
    rollouts = Rollouts(task.game, num_envs, seed=seed, variants=task.variants, **task.rules)
    replay, decisions = deque(maxlen=replayed_rollouts), 0

    def q_values(module, observation):
        advantages, value = module(observation)  # The two heads make a duelling network.
        return value[:, None] + advantages

    while decisions < task.steps:
        epsilon = max(1 - 3 * decisions / task.steps, 0.1)
        batch = rollouts.collect(network, epsilon=epsilon)
        decisions += len(batch)
        replay.append(transitions(batch))
        memory = [torch.cat(column) for column in zip(*replay, strict=True)]
        target = copy.deepcopy(network)
        for rows in torch.randint(len(memory[0]), (updates, 256)):
            observation, action, reward, goes_on, following, legal = (c[rows] for c in memory)
            with torch.no_grad():
                best = q_values(target, following).masked_fill(~legal, -torch.inf).amax(dim=1)
            q = q_values(network, observation).gather(1, action[:, None])[:, 0]
            loss = torch.nn.functional.mse_loss(q, reward + goes_on * best)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        yield decisions, ModuleAgent(network, greedy=True)


if __name__ == "__main__":
    config = {
        "tasks": [{"name": "Duel", "game": "pingvasion", "rules": {"num_players": 2, "rounds": 2}}],
        "methods": [{"name": "dqn", "train": "dqn_method:train"}],
        "settings": {"steps": 15_000, "eval_games": 2000, "curve_points": 5, "curve_games": 500},
        "seeds": 3,
        "reference_games": 2000,
    }
    results = sweep(config, "runs/dqn", workers=1, progress=True)
    print_sweep(results)
    (task,) = results["tasks"]
    (dqn,), (chance, _) = task["ppo"], task["references"]
    if results["failures"] or dqn["ci95"][0] <= chance["ci95"][1]:
        raise SystemExit("The DQN is not clearly better than random play.")
