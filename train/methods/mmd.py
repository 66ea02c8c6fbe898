"""Magnetic mirror descent in self-play, after Sokota et al. (ICLR 2023).

Each update follows the advantages, while two KL terms hold the policy back. One ties it to the
policy that played the games. The other pulls it towards a magnet, here uniform play.

The IIG-RL benchmark (arXiv 2502.08938) has a variant that is PPO with one more term. It differs so:

- It clips ratios and values, by default at 0.1. Here ratios are clipped only with `clip`.
- It estimates the KL term to the old policy from the played action, with a weight of 0.05. Here
  that term sums over all legal actions, and has ten times the weight as nothing else limits a step.
- It has an entropy bonus of 0.05, whose gradient is that of our uniform magnet.
- It learns from 128 steps of 8 games, with one player's values negated for the other, a discount
  of 0.99 and a lambda of 0.95. Here games are whole, each seat has a chain, and none discounts.
- It normalises advantages in each minibatch, and not once for the rollout.
- Its policy and critic are separate, each with three tanh layers of 512, and it samples in play.

To start a method of your own, copy this file.
"""

from typing import Annotated, Any

import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor

from zoobreak.agents.networks import ModuleAgent, build
from zoobreak.train.methods import Task, Training
from zoobreak.train.selfplay import Rollouts


def train(
    task: Task,
    seed: int,
    network: str = "default",
    width: int = 64,
    observation: str = "current",
    num_envs: PositiveInt = 256,
    batch_size: PositiveInt = 512,
    epochs: PositiveInt = 2,
    learning_rate: NonNegativeFloat = 3e-3,
    magnet_weight: NonNegativeFloat = 0.05,
    kl_weight: NonNegativeFloat = 0.5,
    gae_lambda: Annotated[float, Field(ge=0, le=1)] = 0.6,
    greedy: bool = True,
    device: str = "cpu",
    clip: PositiveFloat | None = None,
    init: str | None = None,
) -> Training:
    """Trains all seats by magnetic mirror descent.

    Args:
        network: "default", "mlp", or your own as "module:function".
        width: Units in a hidden layer of a built-in network.
        observation: What the network sees: "current", or "history" for perfect recall.
        num_envs: Games in a rollout, or fewer if the budget is small.
        batch_size: Decisions in a minibatch.
        epochs: Passes over each rollout.
        learning_rate: Adam's learning rate at the start. It falls linearly to 0.
        magnet_weight: Weight of the KL divergence from uniform play.
        kl_weight: Weight of the KL divergence from the policy that played the games.
        gae_lambda: At 0 advantages trust the critic, and at 1 the final reward.
        greedy: If true, the agent plays its likeliest action. Otherwise it samples.
        device: Where torch runs the network.
        clip: If given, ratios of probabilities are clipped to within this of 1, as in PPO.
        init: A policy file, a run folder or "pretrained" to start from.
    """
    torch.manual_seed(seed)
    rules: dict[str, Any] = task.rules | {"observation": observation}
    module = build(network, task.game, width=width, init=init, **rules)
    optimizer = torch.optim.Adam(module.to(device).parameters(), learning_rate)
    num_envs = min(num_envs, 1 + task.steps // 2000)  # A small budget needs small rollouts.
    rollouts = Rollouts(task.game, num_envs, seed=seed, variants=task.variants, **rules)

    decisions = 0
    while decisions < task.steps:
        optimizer.param_groups[0]["lr"] = learning_rate * (1 - decisions / task.steps)
        batch = rollouts.collect(module)
        arrays = batch.observation, batch.action_mask, batch.action, batch.advantages(gae_lambda)
        seen, masks, actions, advantages = (torch.as_tensor(a, device=device) for a in arrays)
        returns = advantages + torch.as_tensor(batch.value, device=device)
        advantages = (advantages - advantages.mean()) / (advantages.std(correction=0) + 1e-8)
        with torch.no_grad():  # As it played. A network may write into what it is given.
            old = log_policy(module.eval()(seen.clone())[0], masks)
        module.train()
        magnet = log_policy(torch.zeros_like(old), masks)

        for _ in range(epochs):
            for rows in torch.randperm(len(batch)).tensor_split(1 + len(batch) // batch_size):
                logits, values = module(seen[rows])
                new = log_policy(logits, masks[rows])
                ratios = (new - old[rows]).gather(1, actions[rows, None])[:, 0].exp()
                gains = ratios * advantages[rows]
                if clip is not None:
                    gains = gains.minimum(ratios.clamp(1 - clip, 1 + clip) * advantages[rows])
                losses = (
                    -gains
                    + kl_weight * kl(new, old[rows])
                    + magnet_weight * kl(new, magnet[rows])
                    + (values - returns[rows]) ** 2
                )
                optimizer.zero_grad()
                torch.autograd.backward(losses.mean())
                torch.nn.utils.clip_grad_norm_(module.parameters(), 0.5)
                optimizer.step()

        if len(batch):  # These are the last minibatch's.
            task.log(loss=losses.mean(), value_loss=(values - returns[rows]).square().mean())
        decisions += max(len(batch), 1)  # Games without any choice must not go on for ever.
        yield decisions, ModuleAgent(module, greedy, observation)


def log_policy(logits: Tensor, masks: Tensor) -> Tensor:
    """Gives log-probabilities, finite even for illegal actions, or else `kl` would be NaN."""
    return logits.masked_fill(masks == 0, -1e9).log_softmax(dim=1)


def kl(log_p: Tensor, log_q: Tensor) -> Tensor:
    return (log_p.exp() * (log_p - log_q)).sum(dim=1)
