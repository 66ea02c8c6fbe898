"""Self-play PPO: play whole games, estimate advantages, and update by Stable-Baselines3."""

import math
from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Discrete
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger
from torch import nn

from zoobreak.agents.loading import as_opponent
from zoobreak.agents.networks.files import PolicyFile
from zoobreak.agents.networks.network import new_network, start_from
from zoobreak.agents.networks.policy import ModuleAgent
from zoobreak.agents.networks.runtime import on_threads, seeded, torch_threads
from zoobreak.agents.networks.state import set_weights, weights_of
from zoobreak.envs.engine.game import Array
from zoobreak.envs.engine.seating import Watcher
from zoobreak.train.methods.ppo.settings import Settings
from zoobreak.train.methods.ppo.shards import Minibatches, Shard, ShardedPolicy
from zoobreak.train.selfplay.batch import Batch
from zoobreak.train.selfplay.rollouts import PAST, SELF

_POOL_SIZE = 16  # past selves, spread evenly over the run


class SelfPlayPPO(MaskablePPO):
    """MaskablePPO's own update, on rollouts in which every seat learns.

    All randomness follows from the seed and the number of the iteration.
    """

    policy: ShardedPolicy

    def __init__(self, settings: Settings, opponents: Sequence[Any] | None = None) -> None:
        """`opponents` takes the place of the setting, and may hold agent objects."""
        self.settings, self.iteration = settings, 0
        self.network = new_network(settings.header(), settings.seed)
        super().__init__(
            ShardedPolicy,
            env=None,  # type: ignore[arg-type]
            learning_rate=lambda remaining: settings.learning_rate * remaining,
            batch_size=settings.batch_size,
            n_epochs=settings.epochs,
            clip_range=settings.clip_range,
            vf_coef=settings.value_weight,
            max_grad_norm=settings.max_grad_norm,
            rollout_buffer_class=lambda *_, **__: None,  # type: ignore[arg-type]
            policy_kwargs={"network": self.network, "optimizer": settings.optimizer},
            device=settings.device,
            _init_setup_model=False,
        )
        game = settings.found_game
        self.observation_space = game.encoding.OBSERVATION.space()
        self.action_space, self.n_envs = Discrete(game.rules.NUM_ACTIONS), settings.num_envs
        self._setup_model()
        self.set_logger(Logger(None, []))

        self._pool: list[dict[str, Array]] = []
        others = [self._opponent(one) for one in opponents or settings.opponents]
        numbers = np.array_split(np.arange(settings.num_envs), settings.shards)
        self._shards = [Shard(settings, self.network, others, some) for some in numbers]

    def iterate(self, watcher: Watcher | None = None) -> dict[str, float]:
        """Makes one rollout and one update, and gives the update's losses.

        `watcher` sees the opponents' moves. If it raises, the model is as it was before.
        """
        settings = self.settings
        remaining = self._current_progress_remaining = 1 - self.num_timesteps / settings.steps
        self.ent_coef = remaining * settings.entropy + (1 - remaining) * settings.final_entropy
        generator = np.random.default_rng([settings.seed, self.iteration])
        with torch_threads(settings.torch_threads), seeded(settings.seed, self.iteration):
            batches, counts = self._roll_out(generator, watcher)
            advantages = [self._credited(b).advantages(settings.gae_lambda) for b in batches]
            self.rollout_buffer = Minibatches(batches, counts, advantages, generator)  # type: ignore[assignment]
            decisions = sum(map(len, batches))
            self.num_timesteps += max(decisions, 1)  # A game without choices must end its run too.
            self.iteration += 1
            if decisions > 1:  # Advantages are normalised, which takes two.
                self.train()
            del self.rollout_buffer
        return self._losses()

    def _roll_out(
        self, generator: np.random.Generator, watcher: Watcher | None
    ) -> tuple[Sequence[Batch], Sequence[Array]]:
        """Plays one rollout, with a shard of the games on each thread."""
        pool = self._draw_past_self(generator) if PAST in self.settings.opponents else []
        self.network.eval()
        kernel = self.policy.kernel
        plays = [partial(shard.play, self.iteration, kernel, watcher) for shard in self._shards]
        batches, counts = zip(*on_threads(plays), strict=True)
        self._pool = pool
        return batches, counts

    def _credited(self, batch: Batch) -> Batch:
        """Adds a reward for the margin of points."""
        scores = batch.scores
        others = (scores.sum(axis=1, keepdims=True) - scores) / max(scores.shape[1] - 1, 1)
        weight = self.settings.margin_weight * self._current_progress_remaining
        rewards = batch.final_rewards + weight * (scores - others)
        return self._shards[0].rewarded(batch, rewards)

    def _opponent(self, name: Any) -> Any:
        if name == PAST:
            return self._past_self
        if name == SELF:
            return name
        return as_opponent(name, self.settings.found_game, self.settings.rule_sets.each())

    @cached_property
    def _past_self(self) -> nn.Module:
        return new_network(self.settings.header()).to(self.device).eval()

    def _draw_past_self(self, generator: np.random.Generator) -> list[dict[str, Array]]:
        """Gives the pool that it drew from, which may have grown by the present self."""
        grows = len(self._pool) * self.settings.steps <= self.num_timesteps * _POOL_SIZE
        pool = [*self._pool, weights_of(self.network)] if grows else self._pool
        set_weights(self._past_self, pool[generator.integers(len(pool))])
        return pool

    def _losses(self) -> dict[str, float]:
        logged = self.logger.name_to_value
        losses = {
            "policy_loss": float(logged["train/policy_gradient_loss"]),
            "value_loss": float(logged["train/value_loss"]),
            "entropy": -float(logged["train/entropy_loss"]),
            "approx_kl": float(logged["train/approx_kl"]),
        }
        logged.clear()
        finite = all(bool(weight.isfinite().all()) for weight in self.network.parameters())
        if not (finite and all(map(math.isfinite, losses.values()))):
            raise FloatingPointError(
                f"the loss is not finite at step {self.num_timesteps:,}, so training stopped "
                "without saving this update. Begin a new run with a lower learning_rate."
            )
        return losses

    @property
    def finished(self) -> bool:
        return self.num_timesteps >= self.settings.steps

    def agent(self) -> ModuleAgent:
        return ModuleAgent(self.network, self.settings.greedy, self.settings.observation)

    def weights(self) -> dict[str, Array]:
        return weights_of(self.network)

    def start_from(self, policy: PolicyFile) -> None:
        start_from(self.network, self.settings.header(), policy)

    def state_dict(self) -> dict[str, Any]:
        """Gives all that an unbroken run would carry on with."""
        groups = {"network": self.weights()}
        optimizer = self.policy.optimizer
        for index, weight in enumerate(optimizer.param_groups[0]["params"]):
            state = optimizer.state.get(weight, {})
            groups[f"optimizer{index}"] = {k: v.cpu().numpy() for k, v in state.items()}
        groups |= {f"pool{index}": weights for index, weights in enumerate(self._pool)}
        tensors = {f"{name}/{k}": v for name, arrays in groups.items() for k, v in arrays.items()}
        return {"iteration": self.iteration, "steps": self.num_timesteps, "tensors": tensors}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        def group(name: str) -> dict[str, Array]:
            prefix, tensors = f"{name}/", state["tensors"]
            return {k.removeprefix(prefix): v for k, v in tensors.items() if k.startswith(prefix)}

        self.iteration, self.num_timesteps = state["iteration"], state["steps"]
        set_weights(self.network, group("network"))
        self._pool = [weights for index in range(_POOL_SIZE) if (weights := group(f"pool{index}"))]
        optimizer = self.policy.optimizer
        for index, weight in enumerate(optimizer.param_groups[0]["params"]):
            optimizer.state[weight] = {  # Adam counts its steps on the CPU.
                name: torch.tensor(array, device="cpu" if name == "step" else weight.device)
                for name, array in group(f"optimizer{index}").items()
            }
