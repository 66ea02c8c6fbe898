"""Implicit Q-learning, after Kostrikov et al. (ICLR 2022). It values logged actions alone.

V is an upper expectile of Q over the logged actions, and Q is fitted to the reward plus the next V.
The policy imitates the log, weighted by exp(advantage / temperature). One network has the policy
and V. Another has Q, as its value plus a tenth of the action's logit less the mean legal logit.

There is no target network. A round's targets are computed at once, and stay fixed during it.

To start an offline method of your own, copy this file.
"""

import math
from pathlib import Path
from typing import Annotated, Any

import torch
from pydantic import Field, PositiveFloat, PositiveInt
from torch import Tensor, nn

from zoobreak.agents.networks import ModuleAgent, build
from zoobreak.envs import InputError
from zoobreak.train.methods import Task, Training
from zoobreak.train.selfplay import Muon

LOGIT_VALUE = 0.1  # Actions differ by far less than positions do.
MAX_LOG_WEIGHT = math.log(100)
POLICY_WEIGHT = 0.003  # The errors of V are small, and it shares its layers with the policy.


def train(
    task: Task,
    seed: int,
    network: str = "default",
    width: int = 64,
    depth: int = 2,
    init: str | Path | None = None,
    rounds: PositiveInt = 50,
    updates: PositiveInt | None = None,
    batch_size: PositiveInt = 320,
    learning_rate: PositiveFloat = 0.02,
    expectile: Annotated[float, Field(gt=0, lt=1)] = 0.65,
    temperature: PositiveFloat = 0.04,
    greedy: bool = True,
    device: str = "cpu",
) -> Training:
    """Imitates the logged actions that were better than the others.

    Args:
        task: The game, its rules and the logged games.
        network: "default", "mlp", or your own as "module:function".
        width: Units in a hidden layer of a built-in network.
        depth: Hidden layers of a built-in network.
        init: A policy file, a run folder or "pretrained", from which both networks start.
        rounds: How often the targets are renewed. A reward travels back one decision in each.
        updates: Gradient steps in a round. By default 8, or as many as one pass over the log needs.
        batch_size: Decisions in a minibatch.
        learning_rate: Muon's learning rate at the start. It falls linearly to 0.
        expectile: At 0.5, V is the logger's value, and near 1 that of its best actions.
        temperature: An action that is worth this much more is imitated e times as strongly.
        greedy: If true, the agent plays its likeliest action. Otherwise it samples.
        device: Where torch runs the networks.
    """
    if not (data := task.data) or not data.origin:
        raise InputError("iql learns from logged games: give its task some data, as by --data")
    torch.manual_seed(seed)
    observation = data.origin.observation
    sizes: dict[str, Any] = {"width": width, "depth": depth, "init": init, **task.rules}
    actor, critic = (build(network, task.game, observation=observation, **sizes) for _ in range(2))
    both = nn.ModuleList([actor, critic]).to(device)
    optimizer = Muon(both.parameters(), learning_rate)
    updates = updates or max(8, len(data) // (rounds * batch_size))
    arrays = data.observation, data.action_mask == 1, data.action, data.reward, data.next
    seen, legal, actions, rewards, following = (torch.as_tensor(a, device=device) for a in arrays)

    def logged_q(rows: Tensor) -> Tensor:
        logits, values = critic(seen[rows])
        mean = logits.masked_fill(~legal[rows], 0).sum(dim=1) / legal[rows].sum(dim=1)
        q: Tensor = values + LOGIT_VALUE * (logits.gather(1, actions[rows, None])[:, 0] - mean)
        return q

    for done in range(rounds):
        optimizer.param_groups[0]["lr"] = learning_rate * (1 - done / rounds)
        drawn = torch.randint(len(data), (updates * batch_size,))
        both.eval()
        with torch.no_grad():
            targets = rewards[drawn] + actor(seen[following[drawn]])[1] * (following[drawn] >= 0)
        both.train()
        for rows, target in zip(drawn.view(updates, -1), targets.view(updates, -1), strict=True):
            q, (logits, v) = logged_q(rows), actor(seen[rows])
            advantages = q.detach() - v
            q_loss = (q - target).square().mean()
            v_loss = (torch.where(advantages > 0, expectile, 1 - expectile) * advantages**2).mean()
            weights = (advantages.detach() / temperature).clamp(max=MAX_LOG_WEIGHT).softmax(dim=0)
            logits = logits.masked_fill(~legal[rows], -torch.inf)
            surprises = nn.functional.cross_entropy(logits, actions[rows], reduction="none")
            policy_loss = (weights * surprises).sum()
            optimizer.zero_grad()
            torch.autograd.backward(q_loss + v_loss + POLICY_WEIGHT * policy_loss)
            optimizer.step()
        task.log(q_loss=q_loss, value_loss=v_loss, policy_loss=policy_loss)
        yield task.steps * (done + 1) // rounds, ModuleAgent(actor, greedy, observation)
