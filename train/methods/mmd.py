"""Magnetic mirror descent in self-play, after Sokota et al. (ICLR 2023).

Each update follows the advantages, while two KL terms hold the policy back. One ties it to the
policy that played the games. The other pulls it towards a magnet, here uniform play.

To start a method of your own, copy this file and put `zoobreak.` before our three imports.
"""

import torch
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
    num_envs: int = 256,
    batch_size: int = 512,
    epochs: int = 2,
    learning_rate: float = 3e-3,
    magnet_weight: float = 0.05,
    kl_weight: float = 0.5,
    gae_lambda: float = 0.6,
    greedy: bool = True,
    device: str = "cpu",
) -> Training:
    torch.manual_seed(seed)
    module = build(network, task.game, width=width, observation=observation, **task.rules)
    optimizer = torch.optim.Adam(module.to(device).parameters(), learning_rate)
    num_envs = min(num_envs, 1 + task.steps // 2000)  # A small budget needs small rollouts.
    rollouts = Rollouts(
        task.game,
        num_envs,
        seed=seed,
        variants=task.variants,
        observation=observation,
        **task.rules,
    )

    decisions = 0
    while decisions < task.steps:
        optimizer.param_groups[0]["lr"] = learning_rate * (1 - decisions / task.steps)
        batch = rollouts.collect(module)
        arrays = batch.observation, batch.action_mask, batch.action, batch.advantages(gae_lambda)
        seen, masks, actions, advantages = (torch.as_tensor(a, device=device) for a in arrays)
        returns = advantages + torch.as_tensor(batch.value, device=device)
        advantages = (advantages - advantages.mean()) / (advantages.std(correction=0) + 1e-8)
        with torch.no_grad():
            old = log_policy(module(seen)[0], masks)
        magnet = log_policy(torch.zeros_like(old), masks)

        for _ in range(epochs):
            for rows in torch.randperm(len(batch)).tensor_split(1 + len(batch) // batch_size):
                logits, values = module(seen[rows])
                new = log_policy(logits, masks[rows])
                ratios = (new - old[rows]).gather(1, actions[rows, None])[:, 0].exp()
                losses = (
                    -ratios * advantages[rows]
                    + kl_weight * kl(new, old[rows])
                    + magnet_weight * kl(new, magnet[rows])
                    + (values - returns[rows]) ** 2
                )
                optimizer.zero_grad()
                torch.autograd.backward(losses.mean())
                torch.nn.utils.clip_grad_norm_(module.parameters(), 0.5)
                optimizer.step()

        decisions += max(len(batch), 1)  # Games without any choice must not go on for ever.
        yield decisions, ModuleAgent(module, greedy, observation)


def log_policy(logits: Tensor, masks: Tensor) -> Tensor:
    """An illegal action gets a very low number. With minus infinity, `kl` would be NaN."""
    return logits.masked_fill(masks == 0, -1e9).log_softmax(dim=1)


def kl(log_p: Tensor, log_q: Tensor) -> Tensor:
    return (log_p.exp() * (log_p - log_q)).sum(dim=1)
