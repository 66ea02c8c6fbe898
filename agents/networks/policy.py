"""A network as an agent."""

from pathlib import Path
from typing import Any

import numpy as np
import torch

from zoobreak.agents.networks.contract import Module, evaluating, outputs_of
from zoobreak.agents.networks.files import PolicyFile, read_policy
from zoobreak.agents.networks.network import (
    built_in_network,
    is_sealed_default,
    new_network,
    tie_of,
    watch_pretrained,
)
from zoobreak.agents.networks.runtime import torch_threads
from zoobreak.agents.networks.softmax import probabilities_of
from zoobreak.agents.networks.state import ORIGIN, check_fit, device_of, set_weights, weights_of
from zoobreak.envs.engine.agent import Observation
from zoobreak.envs.engine.game import Array, Game, is_history
from zoobreak.envs.inputs.errors import InputError, printable, quoted, within

_CHUNK = 1024  # observations at a time, which stay in the processor's cache


class ModuleAgent:
    """An agent that plays by a torch module, and follows that module as it goes on learning.

    Dropout and batch normalisation are off while it plays.

    Args:
        module: Called as `module(observation)` on a float32 tensor of shape (N, D), it returns
            logits of shape (N, A) and values of shape (N,). It need not mask the logits.
        greedy: If true, it plays the best legal action, and the first of any that tie. Otherwise
            it draws from the softmax of the legal logits.
        observation: What the module sees: "current", or "history" for perfect recall. By default
            it is what `build` or `load` made the module for, and else "current".
    """

    def __init__(
        self, module: Module, greedy: bool = False, observation: str | None = None
    ) -> None:
        if not callable(module):
            raise InputError(f"a ModuleAgent needs a module to call, not {quoted(module)}")
        self.module, self.greedy = module, greedy
        if observation is None:
            observation = getattr(module, ORIGIN, {}).get("observation", "current")
        self.observation = "history" if is_history(observation) else "current"

    def probabilities(self, observation: Observation) -> Array:
        """Gives a distribution over actions, which is 0 where they are masked.

        Args:
            observation: The `observation` and `action_mask` of one seat, or of a batch.
        """
        vectors = np.require(np.atleast_2d(observation["observation"]), np.float32, ["C", "W"])
        masks = np.atleast_2d(observation["action_mask"]).astype(bool).view(np.int8)
        logits, device = np.empty(masks.shape, np.float32), device_of(self.module)
        with evaluating(self.module), torch.autocast(device.type, enabled=False):
            for first in range(0, len(vectors), _CHUNK):
                chunk = slice(first, first + _CHUNK)
                logits[chunk] = self._logits(vectors[chunk], masks.shape[1], device)
        probabilities = probabilities_of(logits, masks, bool(self.greedy), tie_of(self.module))
        return probabilities.reshape(np.shape(observation["action_mask"]))

    def _logits(self, vectors: Array, actions: int, device: torch.device) -> Array:
        if not is_sealed_default(self.module):  # It may write into what it is given.
            return outputs_of(self.module, vectors.copy(), actions, device)[0]
        # The critic is skipped. More threads gain nothing here, and stall on a busy machine.
        with torch.inference_mode(), torch_threads(1):
            inputs = torch.from_numpy(self.module.inputs(vectors)).to(device)
            return self.module.trunk(inputs)[0].cpu().numpy()


class Policy(ModuleAgent):
    """The agent of a policy file."""

    module: torch.nn.Module

    def __init__(self, file: PolicyFile, greedy: bool) -> None:
        header = file.header
        if header.is_built_in:
            with torch.device("meta"):  # A header alone must not make us allocate a huge network.
                check_fit(built_in_network(header), file.weights)
        network = new_network(header).eval()
        set_weights(network, file.weights)
        if header.is_built_in and file.is_pretrained:
            watch_pretrained(network)
        super().__init__(network, greedy, header.observation)
        self.file = file
        self.provenance = {"sha256": file.sha256, "settings": {"greedy": greedy}}
        self.trained_rules = header.rule_sets().each()

    def __reduce__(self) -> tuple[Any, ...]:
        # Torch would pass its tensors between processes through shared memory, which can end early.
        weights = weights_of(self.module)  # It may have learned on.
        return Policy, (self.file._replace(weights=weights), self.greedy)


def load_policy(game: Game, path: str, greedy: object = None, network: object = None) -> Policy:
    """Opens a policy. `greedy` overrides how it plays, and `network` names a user's factory."""
    if greedy not in (None, True, False):
        raise InputError(f"greedy must be true or false, not {quoted(greedy)}")
    file = read_policy(Path(path))
    if other := file.header.other_game(game):
        raise InputError(f"{printable(path)} is a policy for {other}")
    with within(path):
        advice = f"load it as {printable(path)},network="
        header = file.header.model_copy(update={"network": file.header.trusted(network, advice)})
        greedy = header.greedy if greedy is None else bool(greedy)
        return Policy(file._replace(header=header), greedy)
