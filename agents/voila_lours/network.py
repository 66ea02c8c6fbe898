"""The network for Voilà l'ours.

Removing a tile matters only by which keepers lie beyond it. So the network scores each keeper, and
a tile's logit is the sum over those whose gap it would shrink.
"""

import numpy as np
import torch
from torch import Tensor, nn

from zoobreak.agents.networks.kernels.layers import Kernel, Pass, Perceptron
from zoobreak.agents.networks.network import FeatureNetwork, encoder, linear
from zoobreak.agents.voila_lours.features import FEATURES, TILE_UNIT, write_features
from zoobreak.envs.engine.compiler import compiled
from zoobreak.envs.engine.game import Array
from zoobreak.envs.voila_lours import GAME
from zoobreak.envs.voila_lours.options import MAX_KEEPERS, MAX_TILES
from zoobreak.envs.voila_lours.rules import FLIP, NUM_ACTIONS, STOP

TOKEN_ACTIONS = FLIP + 1  # The actor scores these, and then each keeper.
_FIRST_GAP = FEATURES.slices["gaps"].start


class VoilaNetwork(FeatureNetwork):
    game, input_size = GAME, FEATURES.size
    # It is no method, so that compiled code can call it too.
    write_inputs = staticmethod(encoder(GAME, FEATURES, write_features))  # type: ignore[assignment]
    beyond: Tensor  # by gap and tile: whether a keeper there stands beyond that tile

    def __init__(self, width: int, depth: int) -> None:
        super().__init__()
        sizes = [FEATURES.size] + [width] * (depth - 1)
        self.layers = nn.ModuleList(linear(size, width, gain=2**0.5) for size in sizes)
        self.actor = linear(width, TOKEN_ACTIONS + MAX_KEEPERS, gain=0.01)
        self.critic = linear(width, 1, gain=0.1)
        # By NumPy, as torch's `tril` on the meta device takes over a second of imports.
        beyond = np.tri(MAX_TILES, MAX_TILES - 1, -2, np.float32)
        self.register_buffer("beyond", torch.from_numpy(beyond), persistent=False)

    def trunk(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        hidden = inputs
        for layer in self.layers:
            hidden = layer(hidden).relu_()
        tokens, keepers = self.actor(hidden).split([TOKEN_ACTIONS, MAX_KEEPERS], dim=1)
        gaps = (inputs[:, FEATURES.slices["gaps"]] * TILE_UNIT).long()
        by_gap = keepers.new_zeros(len(gaps), MAX_TILES).scatter_add(1, gaps, keepers)
        return torch.cat([tokens, by_gap @ self.beyond], dim=1), hidden

    def kernel(self) -> Kernel:
        return VoilaKernel(self.layers, self.actor, self.critic)

    def value(self, summary: Tensor, inputs: Tensor) -> Tensor:
        value: Tensor = self.critic(summary)[:, 0]
        return value


class VoilaKernel(Perceptron):
    """The same network as compiled layers, for training."""

    def __call__(self, inputs: Array) -> Pass:
        scores, values, backward = super().__call__(inputs)
        return Pass(
            _logits(scores, inputs),
            values,
            lambda by_logits, by_values: backward(_by_scores(by_logits, inputs), by_values),
        )


@compiled
def _logits(scores: Array, inputs: Array) -> Array:
    logits, by_gap = np.empty((len(scores), NUM_ACTIONS), np.float32), np.zeros(MAX_TILES + 1)
    for row in range(len(scores)):
        logits[row, STOP], logits[row, FLIP] = scores[row, STOP], scores[row, FLIP]
        for keeper in range(MAX_KEEPERS):
            gap = int(inputs[row, _FIRST_GAP + keeper] * TILE_UNIT)
            by_gap[gap] += scores[row, TOKEN_ACTIONS + keeper]
        beyond = 0.0
        for tile in range(MAX_TILES - 1, 0, -1):
            beyond, by_gap[tile + 1] = beyond + by_gap[tile + 1], 0
            logits[row, FLIP + tile] = beyond
    return logits


@compiled
def _by_scores(by_logits: Array, inputs: Array) -> Array:
    by_scores = np.empty((len(inputs), TOKEN_ACTIONS + MAX_KEEPERS), np.float32)
    before = np.zeros(MAX_TILES)  # for each gap, the sum over the tiles before it
    for row in range(len(inputs)):
        by_scores[row, STOP], by_scores[row, FLIP] = by_logits[row, STOP], by_logits[row, FLIP]
        total = 0.0
        for tile in range(1, MAX_TILES - 1):
            total += by_logits[row, FLIP + tile]
            before[tile + 1] = total
        for keeper in range(MAX_KEEPERS):
            gap = int(inputs[row, _FIRST_GAP + keeper] * TILE_UNIT)
            by_scores[row, TOKEN_ACTIONS + keeper] = before[gap]
    return by_scores
