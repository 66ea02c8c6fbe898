"""Behaviour cloning: the policy learns to predict the logged actions, whatever came of them.

To start an offline method of your own, copy this file.
"""

from pathlib import Path
from typing import Any

import torch
from pydantic import PositiveFloat, PositiveInt

from zoobreak.agents.networks import ModuleAgent, build
from zoobreak.envs import InputError
from zoobreak.train.methods import Task, Training
from zoobreak.train.selfplay import Muon


def train(
    task: Task,
    seed: int,
    network: str = "default",
    width: int = 32,
    depth: int = 2,
    init: str | Path | None = None,
    rounds: PositiveInt = 50,
    updates: PositiveInt | None = None,
    batch_size: PositiveInt = 512,
    learning_rate: PositiveFloat = 0.02,
    greedy: bool = True,
    device: str = "cpu",
) -> Training:
    """Imitates the player of logged games.

    Args:
        task: The game, its rules and the logged games.
        network: "default", "mlp", or your own as "module:function".
        width: Units in a hidden layer of a built-in network.
        depth: Hidden layers of a built-in network.
        init: A policy file, a run folder or "pretrained" to start from.
        rounds: How often it yields its agent.
        updates: Gradient steps in a round. By default 8, or as many as one pass over the log needs.
        batch_size: Decisions in a minibatch.
        learning_rate: Muon's learning rate at the start. It falls linearly to 0.
        greedy: If true, the agent plays its likeliest action. Otherwise it samples.
        device: Where torch runs the network.
    """
    if not (data := task.data) or not data.origin:
        raise InputError("bc learns from logged games: give its task some data, as by --data")
    torch.manual_seed(seed)
    observation = data.origin.observation
    sizes: dict[str, Any] = {"width": width, "depth": depth, "init": init, **task.rules}
    module = build(network, task.game, observation=observation, **sizes).to(device)
    optimizer = Muon(module.parameters(), learning_rate)
    updates = updates or max(8, len(data) // (rounds * batch_size))
    arrays = data.observation, data.action_mask == 1, data.action
    seen, legal, actions = (torch.as_tensor(array, device=device) for array in arrays)

    for done in range(rounds):
        optimizer.param_groups[0]["lr"] = learning_rate * (1 - done / rounds)
        for rows in torch.randint(len(data), (updates, batch_size)):
            logits = module(seen[rows])[0].masked_fill(~legal[rows], -torch.inf)
            loss = torch.nn.functional.cross_entropy(logits, actions[rows])
            optimizer.zero_grad()
            torch.autograd.backward(loss)
            optimizer.step()
        task.log(loss=loss)
        yield task.steps * (done + 1) // rounds, ModuleAgent(module, greedy, observation)
