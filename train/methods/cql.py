"""Conservative Q-learning for discrete actions, after Kumar et al. (NeurIPS 2020).

The network's two heads make the action values: Q = value + temperature × (logit − mean logit). The
penalty, logsumexp(Q / temperature) less that of the logged action, is then the cross-entropy of the
logits. It lowers the values of actions that the log lacks. Without it, this is fitted Q-iteration.

There is no target network. A round's targets are computed at once, and stay fixed during it.

To start an offline method of your own, copy this file.
"""

from pathlib import Path
from typing import Any

import torch
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor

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
    batch_size: PositiveInt = 384,
    learning_rate: PositiveFloat = 0.015,
    penalty: NonNegativeFloat = 300.0,
    temperature: PositiveFloat = 0.15,
    device: str = "cpu",
) -> Training:
    """Learns the values of best play from logged games, and distrusts actions that they lack.

    Args:
        task: The game, its rules and the logged games.
        network: "default", "mlp", or your own as "module:function".
        width: Units in a hidden layer of a built-in network.
        depth: Hidden layers of a built-in network.
        init: A policy file, a run folder or "pretrained" to start from.
        rounds: How often the targets are renewed. A reward travels back one decision in each.
        updates: Gradient steps in a round. By default 8, or as many as one pass over the log needs.
        batch_size: Decisions in a minibatch.
        learning_rate: Muon's learning rate at the start. It falls linearly to 0.
        penalty: The weight of the mean penalty, against the sum of squared errors over the log.
            So, like a prior, it counts for less as the log grows.
        temperature: The value of one unit of a logit.
        device: Where torch runs the network.
    """
    if not (data := task.data) or not data.origin:
        raise InputError("cql learns from logged games: give its task some data, as by --data")
    torch.manual_seed(seed)
    observation = data.origin.observation
    sizes: dict[str, Any] = {"width": width, "depth": depth, "init": init, **task.rules}
    module = build(network, task.game, observation=observation, **sizes).to(device)
    optimizer = Muon(module.parameters(), learning_rate)
    updates = updates or max(8, len(data) // (rounds * batch_size))
    arrays = data.observation, data.action_mask == 1, data.action, data.reward, data.next
    seen, legal, actions, rewards, following = (torch.as_tensor(a, device=device) for a in arrays)

    def action_values(rows: Tensor) -> Tensor:
        """Gives Q, which is minus infinity for illegal actions."""
        logits, values = module(seen[rows])
        illegal = ~legal[rows]
        chances = logits.detach().masked_fill(illegal, -torch.inf).softmax(dim=1)
        mean = (chances * logits.masked_fill(illegal, 0)).sum(dim=1, keepdim=True)
        q: Tensor = values[:, None] + temperature * (logits - mean)
        return q.masked_fill(illegal, -torch.inf)

    for done in range(rounds):
        optimizer.param_groups[0]["lr"] = learning_rate * (1 - done / rounds)
        drawn = torch.randint(len(data), (updates * batch_size,))
        module.eval()
        with torch.no_grad():
            best = action_values(following[drawn]).amax(dim=1)
            targets = rewards[drawn] + best * (following[drawn] >= 0)
        module.train()
        for rows, target in zip(drawn.view(updates, -1), targets.view(updates, -1), strict=True):
            q = action_values(rows)
            error = (q.gather(1, actions[rows, None])[:, 0] - target).square().mean()
            excess = torch.nn.functional.cross_entropy(q / temperature, actions[rows])
            optimizer.zero_grad()
            torch.autograd.backward(error + penalty / len(data) * excess)
            optimizer.step()
        task.log(value_loss=error, penalty=excess, mean_target=targets.mean())
        yield task.steps * (done + 1) // rounds, ModuleAgent(module, True, observation)
