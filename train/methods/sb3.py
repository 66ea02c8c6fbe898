"""Unmodified MaskablePPO on `SeatVecEnv`: one seat learns, on the raw observation."""

from functools import partial
from typing import Any

from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger
from torch import Tensor

from zoobreak.agents.networks import ModuleAgent
from zoobreak.train.methods import Task, Training
from zoobreak.train.sb3 import PolicyAgent, SeatVecEnv

_SELF = "self"
_N_STEPS = 32  # of each game, in one rollout


def train(
    task: Task,
    seed: int,
    others: str = _SELF,
    width: int = 64,
    num_envs: int = 128,
    batch_size: int = 512,
    epochs: int = 4,
    learning_rate: float = 2e-3,
    entropy: float = 0.01,
    gae_lambda: float = 0.8,
    greedy: bool = True,
    device: str = "cpu",
    observation: str = "current",
) -> Training:
    """`others` fills the other seats: an agent's name, or "self" for the latest policy."""
    num_envs = min(num_envs, 1 + task.steps // (20 * _N_STEPS))  # A small budget needs fewer.
    first = None if others == _SELF else others
    env = SeatVecEnv(
        task.game, num_envs, first, variants=task.variants, observation=observation, **task.rules
    )
    model = MaskablePPO(
        "MlpPolicy",
        env,
        learning_rate=learning_rate,
        n_steps=_N_STEPS,
        batch_size=batch_size,
        n_epochs=epochs,
        gamma=1.0,
        gae_lambda=gae_lambda,
        ent_coef=entropy,
        policy_kwargs={"net_arch": [width, width]},
        seed=seed % (1 << 32),
        device=device,
    )
    model.set_logger(Logger(None, []))  # Its own would leave a folder behind at each `learn`.

    if others == _SELF:
        env.set_attr("others", ModuleAgent(partial(_logits, model.policy), False, observation))

    decisions = 0
    while decisions < task.steps:
        model.learn(num_envs * _N_STEPS, reset_num_timesteps=False)
        # A forced move is a step of the environment, but no decision.
        had_choice = model.rollout_buffer.action_masks.sum(axis=-1) > 1
        decisions += max(int(had_choice.sum()), 1)
        yield decisions, PolicyAgent(model, deterministic=greedy)


def _logits(policy: Any, observation: Tensor) -> tuple[Tensor, Tensor]:
    """For the other seats. They make many small calls, where torch's distributions are slow."""
    hidden = policy.mlp_extractor.forward_actor(observation.to(policy.device))
    return policy.action_net(hidden), hidden[:, 0]  # An agent has no use for the values.
