"""MaskablePPO with its own update, but with rollouts in which every seat learns."""

import copy
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Discrete
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger

from agents.loading import as_agent, weights_hash
from agents.networks.network import Network
from agents.networks.policy import Policy
from envs.engine.batch import Results
from envs.engine.game import Array
from envs.engine.seating import Watcher
from train.runs.settings import PAST, SELF, Settings
from train.selfplay.actor_critic import ActorCritic
from train.selfplay.buffer import SeatBuffer
from train.selfplay.rollouts import Arena, Stopwatch

_POOL_SIZE = 16  # past selves, spread evenly over the run
_LOSSES = {
    "policy_loss": "train/policy_gradient_loss",
    "value_loss": "train/value_loss",
    "entropy": "train/entropy_loss",
    "approx_kl": "train/approx_kl",
}


class SelfPlayPPO(MaskablePPO):
    """All randomness follows from the seed and the number of the iteration."""

    rollout_buffer: SeatBuffer  # type: ignore[assignment]

    def __init__(
        self, settings: Settings, network: Network, opponents: Sequence[Any] | None = None
    ) -> None:
        """`opponents` takes the place of the setting, and may hold agent objects."""
        super().__init__(
            ActorCritic,
            env=None,  # type: ignore[arg-type]
            learning_rate=lambda remaining: settings.learning_rate * remaining,
            batch_size=settings.batch_size,
            n_epochs=settings.epochs,
            gamma=1.0,
            gae_lambda=settings.gae_lambda,
            clip_range=settings.clip_range,
            vf_coef=settings.value_weight,
            max_grad_norm=settings.max_grad_norm,
            rollout_buffer_class=SeatBuffer,  # type: ignore[arg-type]
            policy_kwargs={"network": network},
            device=settings.device,
            _init_setup_model=False,
        )
        game = settings.found_game
        self.observation_space = game.encoding.OBSERVATION.space()
        self.action_space, self.n_envs = Discrete(game.rules.NUM_ACTIONS), settings.num_envs
        self._setup_model()
        self.set_logger(Logger(None, []))
        self.settings, self.network, self.iteration = settings, network, 0
        self.pool: list[dict[str, Array]] = []
        self.stopwatch = Stopwatch()
        self._past_self = copy.deepcopy(network)
        self.opponent_hashes: list[str | None] = []
        self._arena = self._new_arena(opponents or settings.opponents)

    @property
    def finished(self) -> bool:
        return self.num_timesteps >= self.settings.steps

    def iterate(self, watcher: Watcher | None = None) -> dict[str, float]:
        """One rollout and one update. Gives the update's losses.

        `watcher` sees the opponents' moves. If it raises, the model is as it was before.
        """
        settings = self.settings
        self._update_current_progress_remaining(self.num_timesteps, settings.steps)
        left = self._current_progress_remaining
        self.ent_coef = left * settings.entropy + (1 - left) * settings.final_entropy
        self.collect_rollouts(watcher=watcher)
        if len(self.rollout_buffer.values) < 2:  # too few to normalise advantages
            return dict.fromkeys(_LOSSES, 0.0)
        with self.stopwatch.timing("update"):
            self.train()
        losses = {name: float(self.logger.name_to_value[key]) for name, key in _LOSSES.items()}
        losses["entropy"] *= -1
        finite = all(bool(weight.isfinite().all()) for weight in self.network.parameters())
        if not (finite and all(map(math.isfinite, losses.values()))):
            raise FloatingPointError(
                f"the loss is not finite at step {self.num_timesteps:,}, so training stopped "
                "without saving this update. Begin a new run with a lower learning_rate."
            )
        return losses

    def collect_rollouts(self, *_: Any, watcher: Watcher | None = None, **__: Any) -> bool:
        settings = self.settings
        generator = np.random.default_rng([settings.seed, self.iteration])
        pool = self._draw_past_self(generator) if PAST in settings.opponents else []
        decisions, results = self._arena.play(
            self.iteration, self.network, settings.secret_critic, self.stopwatch, watcher
        )
        self.pool = pool
        if settings.chain == "team" and settings.options.cooperative:
            decisions = decisions._replace(seats=np.zeros_like(decisions.seats))
        self.rollout_buffer.fill(decisions, self._shaped(results), generator, self.device)
        self.num_timesteps += max(len(decisions.actions), 1)  # A run must end without choices too.
        self.iteration += 1
        return True

    def tensors(self) -> dict[str, Array]:
        """All that an unbroken run would carry on with, but for its two counters."""
        groups = {"network": self.network.weights()}
        for index, state in self.policy.optimizer.state_dict()["state"].items():
            groups[f"optimizer{index}"] = {k: v.cpu().numpy() for k, v in state.items()}
        groups |= {f"pool{index}": weights for index, weights in enumerate(self.pool)}
        return {f"{group}/{k}": v for group, arrays in groups.items() for k, v in arrays.items()}

    def restore(self, tensors: dict[str, Array], iteration: int, steps: int) -> None:
        def group(name: str) -> dict[str, Array]:
            prefix = f"{name}/"
            return {k.removeprefix(prefix): v for k, v in tensors.items() if k.startswith(prefix)}

        self.iteration, self.num_timesteps = iteration, steps
        self.network.set_weights(group("network"))
        self.pool = [weights for index in range(_POOL_SIZE) if (weights := group(f"pool{index}"))]
        for index, weight in enumerate(self.network.parameters()):
            self.policy.optimizer.state[weight] = {
                name: torch.tensor(array, device=self.device)
                for name, array in group(f"optimizer{index}").items()
            }

    def _new_arena(self, names: Sequence[Any]) -> Arena:
        settings, game, options = self.settings, self.settings.found_game, self.settings.options
        opponents: list[Any] = []
        for name in names:
            if name in (SELF, PAST):
                opponents.append(None if name == SELF else Policy(self._past_self, greedy=False))
            else:
                agent = as_agent(name, game, options)
                opponents.append(agent)
                self.opponent_hashes.append(weights_hash(agent))
        return Arena(game, options, settings.num_envs, settings.seed, opponents)

    def _draw_past_self(self, generator: np.random.Generator) -> list[dict[str, Array]]:
        """Gives the pool that it drew from, which may have grown by the present self."""
        grows = len(self.pool) * self.settings.steps <= self.num_timesteps * _POOL_SIZE
        pool = [*self.pool, self.network.weights()] if grows else self.pool
        self._past_self.set_weights(pool[generator.integers(len(pool))])
        return pool

    def _shaped(self, results: Results) -> Array:
        scores = results.scores
        others = (scores.sum(axis=1, keepdims=True) - scores) / max(scores.shape[1] - 1, 1)
        weight = self.settings.margin_weight * self._current_progress_remaining
        return results.rewards + weight * (scores - others)  # type: ignore[no-any-return]
