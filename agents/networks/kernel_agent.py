"""A policy that answers through its network's kernel."""

import copy
from typing import Any

import numpy as np

from zoobreak.agents.networks.contract import device_of
from zoobreak.agents.networks.network import is_sealed_default, note_use
from zoobreak.agents.networks.policy import ModuleAgent, Policy
from zoobreak.agents.networks.softmax import NOT_FINITE, probabilities_of
from zoobreak.envs.engine.agent import Agent, Batch, unchecked
from zoobreak.envs.engine.game import Array

_CHUNK = 96  # observations at a time, whose activations stay in the fastest cache


class KernelAgent:
    """Several times faster than `policy` on the small batches of a search. It rounds otherwise."""

    def __init__(self, policy: ModuleAgent) -> None:
        # The kernel points at the weights, which torch moves when it sends them to another process.
        network: Any = copy.deepcopy(policy.module)
        self.observation = policy.observation
        self._policy, self._network, self._kernel = policy, network, network.kernel()

    def __reduce__(self) -> tuple[Any, ...]:
        return KernelAgent, (self._policy,)

    def probabilities(self, observation: Batch) -> Array:
        logits, _ = self.outputs(observation["observation"])
        masks = observation["action_mask"]
        probabilities, finite = probabilities_of(logits, masks, bool(self._policy.greedy))
        if not finite:
            raise FloatingPointError(NOT_FINITE)
        return probabilities

    def outputs(self, observations: Array, states: Array | None = None) -> tuple[Array, Array]:
        """Logits and values. Only the values depend on the states."""
        note_use(self._network)
        logits, values = [], []
        for first in range(0, len(observations), _CHUNK):
            chunk = slice(first, first + _CHUNK)
            secrets = None if states is None else states[chunk]
            outputs = self._kernel(self._network.inputs(observations[chunk], secrets))
            logits.append(outputs.logits)
            values.append(outputs.values)
        return np.concatenate(logits), np.concatenate(values)


def has_kernel(agent: Agent) -> bool:
    policy = unchecked(agent)
    if type(policy) not in (ModuleAgent, Policy) or not is_sealed_default(policy.module):
        return False
    return device_of(policy.module).type == "cpu" and policy.module.kernel() is not None


def sped_up(agent: Agent) -> Agent:
    """Its `KernelAgent` if it can have one, and else the agent itself."""
    return KernelAgent(unchecked(agent)) if has_kernel(agent) else agent
