"""RLlib's PPO learns cooperative Voilà l'ours on the AEC view, with one policy for all keepers.

It joins the Ray cluster that --address or RAY_ADDRESS names, and never starts one.
"""

import argparse
import os

import ray
import torch
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.columns import Columns
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.rllib.env.wrappers.pettingzoo_env import PettingZooEnv
from ray.tune import register_env
from torch import nn

from zoobreak import agents, envs

GAME, RULES = "voila_lours", {"num_players": 2}
ITERATIONS, WIDTH = 8, 64
MASKED_LOGIT = -1e9  # finite, as the masks at a game's end are all zero


class MaskedModule(TorchRLModule, ValueFunctionAPI):
    def setup(self):
        inputs = self.observation_space["observation"].shape[0]
        self.actor, self.critic = (
            nn.Sequential(nn.Linear(inputs, WIDTH), nn.Tanh(), nn.Linear(WIDTH, outputs))
            for outputs in (self.action_space.n, 1)
        )

    def _forward(self, batch, **kwargs):
        seen = batch[Columns.OBS]
        logits = self.actor(seen["observation"]).masked_fill(seen["action_mask"] == 0, MASKED_LOGIT)
        return {Columns.ACTION_DIST_INPUTS: logits}

    def compute_values(self, batch, embeddings=None):
        return self.critic(batch[Columns.OBS]["observation"]).squeeze(-1)


class Agent:
    def __init__(self, module):
        self.module = module

    def probabilities(self, observation):
        seen = {key: torch.as_tensor(rows) for key, rows in observation.items()}
        outputs = self.module.forward_inference({Columns.OBS: seen})
        return outputs[Columns.ACTION_DIST_INPUTS].softmax(-1)


def learn():
    register_env(GAME, lambda _: PettingZooEnv(envs.make(GAME, illegal_action="raise", **RULES)))
    algorithm = (
        PPOConfig()
        # RLlib's check of an environment ignores masks, and here a masked action raises.
        .environment(GAME, disable_env_checking=True)
        .multi_agent(policies={"keeper"}, policy_mapping_fn=lambda *_, **__: "keeper")
        .rl_module(rl_module_spec=RLModuleSpec(MaskedModule))
        .env_runners(num_env_runners=0, num_envs_per_env_runner=16, batch_mode="complete_episodes")
        .training(train_batch_size_per_learner=2000, minibatch_size=250, num_epochs=4)
        .training(lr=3e-3, gamma=1.0, lambda_=0.9)
        .debugging(seed=0)
        .build_algo()
    )
    for _ in range(ITERATIONS):
        algorithm.train()
    module = algorithm.get_module("keeper")
    algorithm.stop()
    return module


def join_cluster():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--address", default=os.environ.get("RAY_ADDRESS"), help="HOST:PORT")
    address = parser.parse_args().address
    if not address or address == "local":  # For these, Ray would start a cluster.
        parser.error("name a running Ray cluster with --address HOST:PORT or RAY_ADDRESS")
    ray.init(address=address)


if __name__ == "__main__":
    join_cluster()
    learned, chance = (
        agents.evaluate(player, GAME, against="self", games=4000, seed=0, **RULES)
        for player in (Agent(learn()), "random")
    )
    for name, score in ("learned", learned), ("random", chance):
        print(f"{name}: wins {score.win_rate:.3f} ({score.ci95[0]:.3f} to {score.ci95[1]:.3f})")
    if learned.ci95[0] <= chance.ci95[1]:
        raise SystemExit("The policy is not clearly better than random play.")
