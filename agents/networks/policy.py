"""A network as an agent."""

from pathlib import Path
from typing import Any

import numpy as np
import torch

from agents.networks.files import PolicyFile, read_policy
from agents.networks.network import Network, new_network, weight_shapes
from envs.engine.actions import one_hot
from envs.engine.game import Array
from envs.engine.registry import find_game
from envs.inputs.errors import InputError, printable, quoted

_CHUNK = 1024  # observations at a time, which stay in the processor's cache
_TIE = 1e-4  # Logits this close tie, or rounding would choose among equal actions.


class Policy:
    def __init__(self, network: Network, greedy: bool, file: PolicyFile | None = None) -> None:
        self._network, self._greedy, self.file = network, greedy, file
        if file:
            self.provenance = {"sha256": file.sha256, "settings": {"greedy": greedy}}
            # A loaded agent warns wherever it plays by other rules than these.
            self.trained_rules = find_game(file.header.game).options.read(file.header.options)

    def probabilities(self, observation: dict[str, Array]) -> Array:
        vectors, masks = observation["observation"], observation["action_mask"]
        device = next(self._network.parameters()).device
        logits = np.empty(masks.shape, np.float32)
        with torch.inference_mode():
            for first in range(0, len(vectors), _CHUNK):
                chunk = slice(first, first + _CHUNK)
                features = torch.from_numpy(self._network.features(vectors[chunk])).to(device)
                logits[chunk] = self._network(features)[0].cpu().numpy()
        if not np.isfinite(logits).all():
            raise FloatingPointError(
                "the network's output is not finite: it needs training with a lower learning_rate"
            )
        logits[masks == 0] = -np.inf
        logits -= logits.max(axis=1, keepdims=True)
        if self._greedy:
            return one_hot((logits > -_TIE).argmax(axis=1), masks)
        weights = np.exp(logits).astype(np.float64)
        return weights / weights.sum(axis=1, keepdims=True)  # type: ignore[no-any-return]

    def __reduce__(self) -> tuple[Any, ...]:
        # Torch would pass its tensors between processes through shared memory, which can end early.
        if self.file is None:
            return Policy, (self._network, self._greedy)
        return _from_file, (self.file, self._greedy)


def build(game: str, rules: dict[str, Any], path: str, greedy: object = None) -> Policy:
    """`greedy=true` or `false` overrides how the file says that it plays."""
    if greedy not in (None, True, False):
        raise InputError(f"greedy must be true or false, not {quoted(greedy)}")
    file = read_policy(Path(path))
    header = file.header
    if header.game != game:
        raise InputError(
            f"{printable(path)} is a policy for another game: {header.game}, not {game}"
        )
    shapes = {name: array.shape for name, array in file.weights.items()}
    if shapes != weight_shapes(game, header.width, header.depth):
        raise InputError(f"{printable(path)}: its weights do not fit the network that it names")
    return _from_file(file, header.greedy if greedy is None else bool(greedy))


def _from_file(file: PolicyFile, greedy: bool) -> Policy:
    network = new_network(file.header.game, file.header.width, file.header.depth)
    network.set_weights(file.weights)
    return Policy(network, greedy, file)
