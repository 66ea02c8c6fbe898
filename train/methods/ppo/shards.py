"""PPO's work, split among threads. Each plays a shard of the games, and learns from its decisions.

`Minibatches` and `ShardedPolicy` are what MaskablePPO's update asks of a buffer and of a policy.
Gradients are added in a fixed order, so the weights do not depend on which thread ends first.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import torch
from sb3_contrib.common.maskable.buffers import MaskableRolloutBufferSamples
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.policies import BasePolicy
from torch import Tensor, nn

from zoobreak.agents.networks.kernels.layers import Gradients, Kernel, Pass
from zoobreak.agents.networks.network import BuiltInNetwork, is_sealed_default
from zoobreak.agents.networks.runtime import on_threads
from zoobreak.agents.networks.softmax import chain_rule, log_probs_and_entropies
from zoobreak.agents.networks.state import device_of
from zoobreak.envs.engine.game import Array
from zoobreak.envs.engine.seating import Watcher
from zoobreak.train.methods.ppo.settings import Settings
from zoobreak.train.selfplay.batch import Batch
from zoobreak.train.selfplay.optimizer import OPTIMIZERS
from zoobreak.train.selfplay.rollouts import Rollouts

#: Some rows of one shard's batch.
Part = tuple[Batch, Array]
_UNUSED = torch.zeros(0, dtype=torch.int64)  # The parts hold the actions and their masks.


class Shard(Rollouts):
    """The games with these numbers. A batch keeps the network's inputs until the next one."""

    def __init__(
        self, settings: Settings, network: nn.Module, opponents: Sequence[Any], numbers: Array
    ) -> None:
        task = {"observation": settings.observation, "version": settings.version, **settings.rules}
        task |= {"variants": settings.variants, "chain": settings.chain}
        super().__init__(settings.game, len(numbers), opponents, settings.seed, **task)
        self._numbers, self._network, self._tells_secrets = numbers, network, settings.secret_critic
        if is_sealed_default(network):
            self._store = np.empty((0, network.input_size), np.float32)

    def play(self, episode: int, kernel: Kernel, watcher: Watcher | None) -> tuple[Batch, Array]:
        self.episode = episode
        with torch.no_grad():
            return self._play(lambda inputs: kernel(inputs)[:2], None, watcher)

    def rewarded(self, batch: Batch, final_rewards: Array) -> Batch:
        """Gives a batch of any shard with other final rewards at the ends of its chains."""
        return replace(batch, reward=self._links(batch.game, batch.seat, final_rewards)[1])

    def _keep(self, observations: Array, rows: Array, kept: Array) -> Array:
        if not is_sealed_default(self._network):
            return super()._keep(observations, rows, kept)
        states = self._games.states.take(rows if self._tells_secrets else rows[:0], axis=0)
        self._network.write_inputs(observations, states, kept)
        return kept


class Minibatches:
    """Draws from the shards' batches. `counts` has the number of their decisions at each step."""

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
        """Yields minibatches of about one size, so that no small one takes a step on noise."""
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
    """Evaluates each shard's part of a minibatch on a thread of its own."""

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

    @cached_property
    def kernel(self) -> Kernel:
        """The network on arrays: compiled where it can be, and else through torch."""
        network = self.network
        is_on_cpu = device_of(network).type == "cpu"
        if isinstance(network, BuiltInNetwork) and network.is_sealed and is_on_cpu:
            return network.kernel() or self._through_torch
        return self._through_torch

    def evaluate_actions(  # type: ignore[override]
        self, obs: Sequence[Part], *_: Any, **__: Any
    ) -> tuple[Tensor, ...]:
        """Gives values, log-probabilities and entropies, whose gradient the threads take back."""
        by_part, backwards = zip(
            *on_threads([partial(self._evaluate, *part) for part in obs]), strict=True
        )
        outputs = torch.from_numpy(np.concatenate(by_part, axis=1)).requires_grad_()

        def set_gradients(by_outputs: Tensor) -> None:
            ends = np.cumsum([len(rows) for _, rows in obs])
            parts = zip(backwards, np.split(by_outputs.numpy(), ends[:-1], axis=1), strict=True)
            first, *others = on_threads([partial(back, part.copy()) for back, part in parts])
            for weight, gradient in first.items():
                weight.grad = torch.as_tensor(sum((other[weight] for other in others), gradient))

        outputs.register_hook(set_gradients)  # type: ignore[no-untyped-call]
        return outputs.unbind()

    def _evaluate(self, batch: Batch, rows: Array) -> tuple[Array, Callable[[Array], Gradients]]:
        logits, values, backward = self.kernel(batch.observation.take(rows, axis=0))
        masks, actions = batch.action_mask.take(rows, axis=0), batch.action.take(rows)
        of_policy, derivatives = log_probs_and_entropies(logits, masks, actions)
        return (
            np.concatenate([values[None], of_policy]),
            lambda by_outputs: backward(chain_rule(by_outputs[1:], derivatives), by_outputs[0]),
        )

    def _through_torch(self, inputs: Array) -> Pass:
        network = self.network
        module = network.from_inputs if is_sealed_default(network) else network
        outputs = module(torch.from_numpy(inputs).to(device_of(network)))
        outputs = [output.to("cpu", torch.float32).contiguous() for output in outputs]

        def backward(*by_outputs: Array) -> Gradients:
            learning = [i for i, output in enumerate(outputs) if output.requires_grad]
            ends = [outputs[i] for i in learning]
            by_ends = [torch.from_numpy(by_outputs[i]) for i in learning]
            if getattr(network, "is_sealed", False):  # Other threads share its weights' `grad`.
                found = torch.autograd.grad(ends, self._weights, by_ends, allow_unused=True)
            else:  # Reentrant checkpointing allows no other way.
                torch.autograd.backward(ends, by_ends)
                found = tuple(weight.grad for weight in self._weights)  # type: ignore[misc]
            pairs = zip(self._weights, found, strict=True)
            return {weight: grad.contiguous() for weight, grad in pairs if grad is not None}

        logits, values = (output.detach().numpy().copy() for output in outputs)
        return Pass(logits, values, backward)
