"""The network for Voilà l'ours.

Removing a tile matters only by which keepers lie beyond it. So the network scores each keeper, and
a tile's logit is the sum over those whose gap it would shrink.
"""

import numpy as np
import torch
from torch import Tensor, nn

from zoobreak.agents.networks.inputs import encoder
from zoobreak.agents.networks.kernels.layers import Kernel
from zoobreak.agents.networks.network import FeatureNetwork, linear
from zoobreak.agents.voila_lours.features import FEATURES, TILE_UNIT, write_features
from zoobreak.agents.voila_lours.kernel import TOKEN_ACTIONS, VoilaKernel
from zoobreak.envs.voila_lours import GAME
from zoobreak.envs.voila_lours.options import MAX_KEEPERS, MAX_TILES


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
