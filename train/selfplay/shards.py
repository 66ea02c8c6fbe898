"""PPO's work, split among threads. Each plays a shard of the games, and learns from its decisions.

`Minibatches` and `ShardedPolicy` are what MaskablePPO's update asks of a buffer and of a policy.
Gradients are added in a fixed order, so the weights do not depend on which thread ends first.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from sb3_contrib.common.maskable.buffers import MaskableRolloutBufferSamples
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.policies import BasePolicy
from torch import Tensor, nn

from agents.networks.contract import Module, device_of
from agents.networks.network import FeatureNetwork
from agents.networks.runtime import on_threads
from agents.networks.softmax import chain_rule, log_probs_and_entropies
from envs.engine.game import Array
from envs.engine.seating import Watcher
from train.runs.settings import Settings
from train.selfplay.optimizer import OPTIMIZERS
from train.selfplay.rollouts import Batch, Rollouts

#: Some rows of one shard's batch.
Part = tuple[Batch, Array]
_UNUSED = torch.zeros(0, dtype=torch.int64)  # The parts hold the actions and their masks.


class Shard(Rollouts):
    """The games with these numbers. For a network with features, batches keep its inputs."""

    def __init__(
        self, settings: Settings, network: nn.Module, opponents: Sequence[Any], numbers: Array
    ) -> None:
        task = {"observation": settings.observation, "version": settings.version, **settings.rules}
        super().__init__(settings.game, len(numbers), opponents, settings.seed, **task)
        self._numbers, self._network, self._tells_secrets = numbers, network, settings.secret_critic

    def play(self, episode: int, watcher: Watcher | None) -> tuple[Batch, Array]:
        self.episode = episode
        return self._play(_on_inputs(self._network), device_of(self._network), None, watcher)

    def _inputs(self, observations: Array, rows: Array) -> Array:
        if not isinstance(self._network, FeatureNetwork):
            return observations
        states = self._games.states.take(rows, axis=0) if self._tells_secrets else None
        return self._network.inputs(observations, states)


def _on_inputs(network: nn.Module) -> Module:
    return network.from_inputs if isinstance(network, FeatureNetwork) else network


class Minibatches:
    """`counts` has, for each batch, the number of its decisions at each step."""

    def __init__(
        self,
        batches: Sequence[Batch],
        counts: Sequence[Array],
        advantages: Sequence[Array],
        generator: np.random.Generator,
    ) -> None:
        self._batches, self._generator = batches, generator
        self._starts = np.cumsum([0, *map(len, batches)])
        self._advantages = np.concatenate(advantages)
        self._log_probs = np.concatenate([batch.log_prob for batch in batches])
        self.values = np.concatenate([batch.value for batch in batches])
        self.returns = self.values + self._advantages
        # The rows as one thread would have made them, so that all draw the same minibatches.
        steps = np.concatenate([np.repeat(np.arange(len(c), dtype=np.int16), c) for c in counts])
        self._in_order = np.argsort(steps, kind="stable")

    def get(self, batch_size: int) -> Iterator[MaskableRolloutBufferSamples]:
        """All of about one size, so that no small last one takes a full step on noise."""
        order = self._in_order[self._generator.permutation(len(self.values))]
        count = min(max(round(len(order) / batch_size), 1), len(order) // 2)
        for drawn in np.array_split(order, count):
            chosen = np.sort(drawn.astype(np.int32))
            by_batch = np.split(chosen, np.searchsorted(chosen, self._starts[1:-1]))
            parts = zip(self._batches, by_batch, self._starts, strict=False)
            yield MaskableRolloutBufferSamples(
                observations=[(batch, rows - start) for batch, rows, start in parts if len(rows)],  # type: ignore[arg-type]
                old_log_prob=torch.from_numpy(self._log_probs.take(chosen)),
                advantages=torch.from_numpy(self._advantages.take(chosen)),
                returns=torch.from_numpy(self.returns.take(chosen)),
                **dict.fromkeys(("actions", "action_masks", "old_values"), _UNUSED),
            )


class ShardedPolicy(MaskableActorCriticPolicy):
    def __init__(
        self,
        observation_space: Any,
        action_space: Any,
        lr_schedule: Any,
        network: nn.Module,
        optimizer: str,
    ) -> None:
        BasePolicy.__init__(self, observation_space, action_space)  # It builds no layers.
        self.network = network
        self._weights = [weight for weight in network.parameters() if weight.requires_grad]
        self.optimizer = OPTIMIZERS[optimizer](self._weights, lr_schedule(1))

    def evaluate_actions(  # type: ignore[override]
        self, obs: Sequence[Part], *_: Any, **__: Any
    ) -> tuple[Tensor, ...]:
        """Values, log-probabilities and entropies. Their gradient is passed on to the threads."""
        module = _on_inputs(self.network)
        passes = on_threads([partial(_Pass, module, self._weights, *part) for part in obs])
        outputs = torch.from_numpy(np.concatenate([one.outputs for one in passes], axis=1))
        outputs.requires_grad_().register_hook(partial(self._backward, passes))  # type: ignore[no-untyped-call]
        return outputs.unbind()

    def _backward(self, passes: Sequence["_Pass"], gradient: Tensor) -> None:
        ends = np.cumsum([one.outputs.shape[1] for one in passes])
        parts = zip(passes, np.split(gradient.numpy(), ends[:-1], axis=1), strict=True)
        by_pass = on_threads([partial(one.backward, part.copy()) for one, part in parts])
        for weight, (total, *others) in zip(self._weights, zip(*by_pass, strict=True), strict=True):
            weight.grad = None if total is None else sum(others, total).contiguous()


class _Pass:
    """The network on some rows of a batch: forward at once, and backward when it is asked."""

    def __init__(self, module: Module, weights: list[Any], batch: Batch, rows: Array) -> None:
        inputs = torch.from_numpy(batch.observation.take(rows, axis=0)).to(weights[0].device)
        self._weights = weights
        self._results = [result.to("cpu", torch.float32) for result in module(inputs)]
        logits, values = (result.detach().contiguous().numpy() for result in self._results)
        masks, actions = batch.action_mask.take(rows, axis=0), batch.action.take(rows)
        of_policy, self._gradients = log_probs_and_entropies(logits, masks, actions)
        self.outputs = np.concatenate([values[None], of_policy])

    def backward(self, by_outputs: Array) -> tuple[Tensor | None, ...]:
        by_results = chain_rule(by_outputs[1:], self._gradients), by_outputs[0]
        gradients = list(map(torch.from_numpy, by_results))
        return torch.autograd.grad(self._results, self._weights, gradients, allow_unused=True)
