"""A policy that answers through its network's kernel."""

import copy
from typing import Any

import numpy as np
import torch
from torch import nn

from zoobreak.agents.networks.network import FeatureNetwork, is_hooked, is_sealed_default, note_use
from zoobreak.agents.networks.policy import ModuleAgent, Policy
from zoobreak.agents.networks.softmax import probabilities_of
from zoobreak.agents.networks.state import ORIGIN
from zoobreak.agents.registry import agents_of
from zoobreak.envs.engine.actions import forced_actions
from zoobreak.envs.engine.agent import Agent, Batch, unchecked
from zoobreak.envs.engine.game import Array

_CHUNK = 384  # observations at a time, whose activations stay in the core's own cache
_STOCK_PARTS = (nn.Linear, nn.ReLU, nn.Sequential, nn.ModuleList)


class KernelAgent:
    """A copy of a policy that answers several times faster.

    Its logits differ from torch's by rounding, about as torch's own do between sizes of batch.
    """

    def __init__(self, policy: ModuleAgent) -> None:
        # The kernel points at the weights, which torch moves when it sends them to another process.
        network: Any = copy.deepcopy(policy.module)
        self.observation = policy.observation
        self._policy, self._network, self._kernel = policy, network, network.kernel()

    def __reduce__(self) -> tuple[Any, ...]:
        return KernelAgent, (self._policy,)

    def probabilities(self, observation: Batch) -> Array:
        masks = observation["action_mask"]
        logits, free = np.zeros(masks.shape, np.float32), forced_actions(masks)[1]
        if len(free):  # A forced move needs no network.
            logits[free] = self.outputs(observation["observation"].take(free, axis=0))[0]
        return probabilities_of(logits, masks, bool(self._policy.greedy))

    def outputs(self, observations: Array, states: Array | None = None) -> tuple[Array, Array]:
        """Gives logits and values. Only the values depend on the states."""
        note_use(self._network)
        logits, values = [], []
        for first in range(0, len(observations), _CHUNK):
            chunk = slice(first, first + _CHUNK)
            secrets = None if states is None else states[chunk]
            outputs = self._kernel(self._network.inputs(observations[chunk], secrets))
            logits.append(outputs.logits)
            values.append(outputs.values)
        return np.concatenate(logits), np.concatenate(values)


def has_kernel(agent: object) -> bool:
    """Says whether the agent is a policy whose network a kernel can compute."""
    policy = unchecked(agent)
    if type(policy) not in (ModuleAgent, Policy) or not is_sealed_default(policy.module):
        return False
    return _is_as_built(policy.module) and policy.module.kernel() is not None


def seal(copied: object) -> None:
    """Lets a copy that no user holds take the fast paths, if its network is unaltered."""
    network = copied.module if type(copied) is ModuleAgent else None
    if isinstance(network, FeatureNetwork) and (origin := getattr(network, ORIGIN, None)):
        build: Any = agents_of(network.game).network
        with torch.device("meta"):
            usual = build(origin["width"], origin["depth"], network.sees_history)
        is_usual = repr(network) == repr(usual) and vars(network).keys() == {*vars(usual), ORIGIN}
        network.is_sealed |= is_usual and _is_as_built(network)


def sped_up(agent: Agent) -> Agent:
    """Gives its `KernelAgent` if it can have one, and else the agent itself."""
    return KernelAgent(unchecked(agent)) if has_kernel(agent) else agent


def _is_as_built(network: nn.Module) -> bool:
    """Says whether a loaded network has nothing that a kernel would pass over, such as hooks."""
    for part in network.modules():
        is_ours = type(part) in _STOCK_PARTS or type(part).__module__.startswith("zoobreak.")
        if not is_ours or is_hooked(part):
            return False
    return all(one.is_cpu and one.dtype == torch.float32 for one in network.parameters())
