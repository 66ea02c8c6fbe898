"""Tianshou's DQN learns cooperative Voilà l'ours on the AEC view, with one network for all."""

import copy
import logging

import numpy as np
import torch
from tianshou.algorithm import DQN, MultiAgentOffPolicyAlgorithm
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Batch, Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv, PettingZooEnv
from tianshou.trainer import OffPolicyTrainerParams
from tianshou.utils.net.common import Net

from zoobreak import agents, envs

GAME, RULES = "voila_lours", {"num_players": 2}
NUM_ENVS, STEPS = 16, 16_000


class Agent:
    def __init__(self, policy):
        self.policy = policy

    @torch.no_grad()
    def probabilities(self, observation):
        seen = Batch(obs=observation["observation"], mask=observation["action_mask"])
        actions = self.policy(Batch(obs=seen, info={})).act
        return np.eye(self.policy.action_space.n)[actions]


def make_env():
    return PettingZooEnv(envs.make(GAME, illegal_action="raise", **RULES))


def learn():
    """Returns the policy before and after training."""
    # After each collection, Tianshou would remark that returns have a column for each seat.
    logging.getLogger("tianshou.data.stats").setLevel(logging.ERROR)
    torch.manual_seed(0)
    np.random.seed(0)  # noqa: NPY002 (Tianshou explores with the global generator.)
    env, games = make_env(), DummyVectorEnv([make_env] * NUM_ENVS)
    games.seed(0)
    network = Net(
        state_shape=env.observation_space["observation"].shape,
        action_shape=env.action_space.n,
        hidden_sizes=[64, 64],
    )
    policy = DiscreteQLearningPolicy(model=network, action_space=env.action_space, eps_training=0.2)
    untrained = copy.deepcopy(policy)
    dqn = DQN(
        policy=policy,
        optim=AdamOptimizerFactory(lr=1e-3),
        n_step_return_horizon=3,
        target_update_freq=50,
    )
    # A target rests on the view of whoever moves next. That is right because all win together.
    team = MultiAgentOffPolicyAlgorithm(algorithms=[dqn] * len(env.agents), env=env)
    buffer = VectorReplayBuffer(STEPS, NUM_ENVS)
    team.run_training(
        OffPolicyTrainerParams(
            training_collector=Collector(team, games, buffer, exploration_noise=True),
            max_epochs=1,
            epoch_num_steps=STEPS,
            collection_step_num_env_steps=320,
            update_step_num_gradient_steps_per_sample=0.025,
            batch_size=256,
            verbose=False,
            show_progress=False,
        )
    )
    return untrained, policy


if __name__ == "__main__":
    # Greedy play can beat random play with any weights, so the untrained policy is a bar too.
    before, after, chance = (
        agents.evaluate(player, GAME, against="self", games=4000, seed=0, **RULES)
        for player in (*map(Agent, learn()), "random")
    )
    for name, score in ("learned", after), ("untrained", before), ("random", chance):
        print(f"{name}: wins {score.win_rate:.3f} ({score.ci95[0]:.3f} to {score.ci95[1]:.3f})")
    if after.ci95[0] <= max(before.ci95[1], chance.ci95[1]):
        raise SystemExit("The policy is not clearly better than random and untrained play.")
