"""Deep Q-learning in self-play, with a duelling network, replay and lambda-returns.

The network's two heads make the action values: Q = value + temperature × (logit − mean logit).
So the softmax of its logits is a Boltzmann policy on Q. That policy explores, and it is how the
agent plays unless it is `greedy`.

There is no target network. After each rollout, the targets of some whole games from the memory are
computed at once, and stay fixed while the network is fitted to them.

To start a method of your own, copy this file.
"""

from collections import deque
from dataclasses import replace
from typing import Annotated, Any

import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor, nn

from zoobreak.agents.networks import ModuleAgent, build
from zoobreak.train.methods import Task, Training
from zoobreak.train.selfplay import Batch, Rollouts


def train(
    task: Task,
    seed: int,
    network: str = "default",
    width: int = 64,
    depth: int = 2,
    observation: str = "current",
    rollouts: PositiveInt = 50,
    replays: PositiveInt = 2,
    memory: PositiveInt = 100_000,
    batch_size: PositiveInt = 256,
    learning_rate: NonNegativeFloat = 1e-2,
    advantage_weight: PositiveFloat = 2.0,
    temperature: PositiveFloat = 0.03,
    trace: Annotated[float, Field(ge=0, le=1)] = 0.5,
    greedy: bool = True,
    device: str = "cpu",
    init: str | None = None,
) -> Training:
    """Trains all seats by Q-learning.

    Args:
        network: "default", "mlp", or your own as "module:function".
        width: Units in a hidden layer of a built-in network.
        depth: Hidden layers of a built-in network.
        observation: What the network sees: "current", or "history" for perfect recall.
        rollouts: Into about how many rollouts the budget is split.
        replays: How many rollouts are learned from after each: the newest, and others at random.
        memory: The oldest rollouts are forgotten once they hold more decisions than this.
        batch_size: Decisions in a minibatch.
        learning_rate: Adam's learning rate at the start. It falls linearly to 0.
        advantage_weight: How strongly an error trains the logits, where the value has 1. In plain
            Q-learning it equals `temperature`, and the shared layers then serve the value alone.
        temperature: An action that is worth this much less is drawn e times less often.
        trace: At 0 a target is the next decision's value, and at 1 the final reward.
        greedy: If true, the agent plays the best action, and learns the values of doing so.
            Otherwise it samples, and learns the values of that, as an equilibrium needs.
        device: Where torch runs the network.
        init: A policy file, a run folder or "pretrained" to start from.
    """
    torch.manual_seed(seed)
    rules: dict[str, Any] = task.rules | {"observation": observation}
    module = build(network, task.game, width=width, depth=depth, init=init, **rules).to(device)
    optimizer = torch.optim.Adam(module.parameters(), learning_rate, (0.9, 0.99), fused=True)
    remembered: deque[Batch] = deque()

    @torch.no_grad()
    def examples(batch: Batch) -> tuple[Tensor, ...]:
        """Gives the batch's observations, masks and actions, and a fresh target for each."""
        arrays = batch.observation, batch.action_mask == 1, batch.action
        seen, legal, actions = (torch.as_tensor(array, device=device) for array in arrays)
        advantages, values = duel(module, seen.clone(), legal)  # It may write into its input.
        if greedy:
            values = values + temperature * advantages.masked_fill(~legal, -torch.inf).amax(dim=1)
        batch = replace(batch, value=values.numpy(force=True))
        returns = batch.value + batch.advantages(trace)
        return seen, legal, actions, torch.as_tensor(returns, device=device)

    decisions = games = episode = 0
    while decisions < task.steps:
        wanted = min(task.steps / rollouts, task.steps - decisions)
        count = games_for(wanted, games, decisions)
        table = Rollouts(task.game, count, seed=seed, chain="team", variants=task.variants, **rules)
        table.episode = episode
        newest = table.collect(module)
        optimizer.param_groups[0]["lr"] = learning_rate * (1 - decisions / task.steps)
        decisions += max(len(newest), 1)  # Games without any choice must not go on for ever.
        games, episode = games + count, episode + 1
        if len(newest) > 1:  # Batch normalisation needs two rows.
            drawn = [remembered[i] for i in torch.randperm(len(remembered))[: replays - 1]]
            remembered.append(newest)
            while sum(map(len, remembered)) > memory:
                remembered.popleft()

            module.eval()
            columns = zip(*map(examples, [newest, *drawn]), strict=True)
            seen, legal, actions, targets = map(torch.cat, columns)
            module.train()
            losses = []
            for rows in torch.randperm(len(seen)).tensor_split(max(len(seen) // batch_size, 1)):
                advantages, values = duel(module, seen[rows], legal[rows])
                played = advantages.gather(1, actions[rows, None])[:, 0]
                errors = (values + temperature * played - targets[rows]).detach()
                optimizer.zero_grad()
                torch.autograd.backward((errors * (values + advantage_weight * played)).mean())
                optimizer.step()
                losses.append(errors.square().mean())
            task.log(value_loss=torch.stack(losses).mean())
        yield decisions, ModuleAgent(module, greedy, observation)


def duel(module: nn.Module, seen: Tensor, legal: Tensor) -> tuple[Tensor, Tensor]:
    """Gives the logits less their mean under the policy, and the values."""
    logits, values = module(seen)
    logits = logits.masked_fill(~legal, 0)  # A network may mask them with minus infinity.
    chances = logits.detach().masked_fill(~legal, -torch.inf).softmax(dim=1)
    return logits - (chances * logits).sum(dim=1, keepdim=True), values


def games_for(wanted: float, games: int, decisions: int) -> int:
    """Gives the games that hold `wanted` decisions, by those so far. It trusts few games little."""
    return min(1 + int(wanted * games / max(decisions, 1)), 1 + 4 * games, 4096)
