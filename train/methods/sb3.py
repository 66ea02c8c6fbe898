"""Unmodified MaskablePPO on `SeatVecEnv`: one seat learns, and only its moves count."""

from typing import Annotated, Any

import torch
from pydantic import Field, NonNegativeFloat, PositiveInt
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger
from torch import nn

from zoobreak.agents.networks import ModuleAgent, build
from zoobreak.train.methods import Task, Training
from zoobreak.train.sb3 import NetworkPolicy, SeatVecEnv

_SELF = "self"
_N_STEPS = 32  # of each game, in one rollout


def train(
    task: Task,
    seed: int,
    others: str = _SELF,
    width: int = 64,
    num_envs: PositiveInt = 128,
    batch_size: PositiveInt = 512,
    epochs: PositiveInt = 4,
    learning_rate: NonNegativeFloat = 2e-3,
    entropy: NonNegativeFloat = 0.01,
    gae_lambda: Annotated[float, Field(ge=0, le=1)] = 0.8,
    greedy: bool = True,
    device: str = "cpu",
    observation: str = "current",
    network: str = "sb3",
    init: str | None = None,
) -> Training:
    """Trains one seat with sb3-contrib's MaskablePPO.

    Args:
        others: Who fills the other seats: an agent's name, or "self" for the latest policy.
        width: Units in a hidden layer of a built-in network.
        num_envs: Games at once, or fewer if the budget is small. A rollout has 32 steps of each.
        batch_size: Steps in a minibatch.
        epochs: Passes over each rollout.
        learning_rate: Adam's learning rate, which stays the same.
        entropy: Weight of the entropy bonus.
        gae_lambda: At 0 advantages trust the critic, and at 1 the final reward.
        greedy: If true, the agent plays its likeliest action. Otherwise it samples.
        device: Where torch runs the network.
        observation: What the network sees: "current", or "history" for perfect recall.
        network: "sb3" is the library's own `MlpPolicy`. Or any name that `build` takes.
        init: A policy file, a run folder or "pretrained" to start from.
    """
    torch.manual_seed(seed)
    rules: dict[str, Any] = task.rules | {"observation": observation}
    module: Any = build(network, task.game, width=width, init=init, **rules)
    is_mlp_policy = init is None and network == "sb3"
    layers = [layer.out_features for layer in module.actor[:-1:2]] if is_mlp_policy else []
    num_envs = min(num_envs, 1 + task.steps // (20 * _N_STEPS))  # A small budget needs fewer.
    first = None if others == _SELF else others
    env = SeatVecEnv(task.game, num_envs, first, variants=task.variants, **rules)
    model = MaskablePPO(
        "MlpPolicy" if is_mlp_policy else NetworkPolicy,
        env,
        learning_rate=learning_rate,
        n_steps=_N_STEPS,
        batch_size=batch_size,
        n_epochs=epochs,
        gamma=1.0,
        gae_lambda=gae_lambda,
        ent_coef=entropy,
        policy_kwargs={"net_arch": layers} if is_mlp_policy else {"network": module},
        seed=seed % (1 << 32),
        device=device,
    )
    model.set_logger(Logger(None, []))  # Its own would leave a folder behind at each `learn`.
    if is_mlp_policy:  # The module takes over the library's layers, so that they can be saved.
        policy, hidden = model.policy, model.policy.mlp_extractor
        module.actor = nn.Sequential(*hidden.policy_net, policy.action_net)
        module.critic = nn.Sequential(*hidden.value_net, policy.value_net)
    if others == _SELF:
        env.set_attr("others", ModuleAgent(module, False, observation))

    decisions = 0
    while decisions < task.steps:
        model.learn(num_envs * _N_STEPS, reset_num_timesteps=False)
        logged = model.logger.name_to_value
        task.log(
            policy_loss=logged["train/policy_gradient_loss"],
            value_loss=logged["train/value_loss"],
            entropy=-logged["train/entropy_loss"],
        )
        # A forced move is a step of the environment, but no decision.
        had_choice = model.rollout_buffer.action_masks.sum(axis=-1) > 1
        decisions += max(int(had_choice.sum()), 1)
        yield decisions, ModuleAgent(module, greedy, observation)
