"""A rollout of whole games, with advantages chained over each seat's own decisions."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from sb3_contrib.common.maskable.buffers import MaskableRolloutBufferSamples

from envs.engine.compiler import compiled
from envs.engine.game import Array
from train.selfplay.rollouts import Decisions


@compiled
def chained_advantages(
    games: Array, seats: Array, values: Array, rewards: Array, gae_lambda: float
) -> Array:
    """Undiscounted GAE. A decision leads to its seat's next one, or to `rewards[game, seat]`."""
    next_values, next_advantages = rewards.copy(), np.zeros(rewards.shape)
    advantages = np.empty(len(values), np.float32)
    for i in range(len(values) - 1, -1, -1):
        chain = games[i], seats[i]
        advantages[i] = next_values[chain] - values[i] + gae_lambda * next_advantages[chain]
        next_values[chain], next_advantages[chain] = values[i], advantages[i]
    return advantages


class SeatBuffer:
    """Offers what `MaskablePPO.train` reads of a rollout buffer."""

    def __init__(self, *_: Any, gae_lambda: float, **__: Any) -> None:
        self._gae_lambda = gae_lambda

    def fill(
        self,
        decisions: Decisions,
        rewards: Array,
        generator: np.random.Generator,
        device: torch.device,
    ) -> None:
        self._decisions, self._generator, self._device = decisions, generator, device
        self.values = decisions.values
        self.advantages = chained_advantages(
            decisions.games, decisions.seats, self.values, rewards, self._gae_lambda
        )
        self.returns = self.values + self.advantages

    def get(self, batch_size: int) -> Iterator[MaskableRolloutBufferSamples]:
        """Minibatches of equal size, so that no small last one takes a full step on noise."""
        made, order = self._decisions, self._generator.permutation(len(self.values))
        for chosen in np.array_split(order, max(1, round(len(order) / batch_size))):

            def taken(array: Array, chosen: Array = chosen) -> torch.Tensor:
                return torch.from_numpy(array.take(chosen, axis=0)).to(self._device)

            yield MaskableRolloutBufferSamples(
                observations=(taken(made.features), taken(made.secrets)),  # type: ignore[arg-type]
                actions=taken(made.actions),
                old_values=taken(made.values),
                old_log_prob=taken(made.log_probs),
                advantages=taken(self.advantages),
                returns=taken(self.returns),
                action_masks=taken(made.masks),
            )
