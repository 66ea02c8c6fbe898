"""The network for Pingvasion.

The zones are interchangeable, so one small network serves all five. Between its layers each zone
is told a summary of them all.
"""

import numpy as np
import torch
from torch import Tensor, nn

from zoobreak.agents.networks.inputs import encoder
from zoobreak.agents.networks.kernels.layers import Kernel
from zoobreak.agents.networks.network import FeatureNetwork, linear
from zoobreak.agents.pingvasion.features import (
    FEATURES,
    INPUTS,
    SECRETS,
    ZONE_INPUTS,
    Choice,
    write_features,
    write_secrets,
)
from zoobreak.agents.pingvasion.kernel import PingvasionKernel
from zoobreak.envs.engine.game import Array
from zoobreak.envs.pingvasion import GAME
from zoobreak.envs.pingvasion.cards import NUM_VALUES, NUM_ZONES
from zoobreak.envs.pingvasion.observation import OBSERVATION

_ZONES = FEATURES.slices["zones"]
_COMMON = slice(_ZONES.stop, FEATURES.size)
_HISTORY_CARDS = (GAME.layout(history=True).size - OBSERVATION.size) // NUM_ZONES


class PingvasionNetwork(FeatureNetwork):
    game = GAME

    def __init__(self, width: int, depth: int, history: bool) -> None:
        super().__init__()
        self.sees_history = history
        common = _COMMON.stop - _COMMON.start
        self.zone_in = linear(ZONE_INPUTS, width, bias=False)
        self.common_in = linear(common, width)
        self.blocks = nn.ModuleList(_Block(width, common) for _ in range(depth - 1))
        self.actor = linear(width, len(Choice) * NUM_VALUES, gain=0.01)
        self.critic = nn.Sequential(
            linear(width + SECRETS.size, width), nn.ReLU(), linear(width, 1, gain=0.1)
        )
        self.history_in = linear(_HISTORY_CARDS, width, bias=False) if history else None
        self.input_size = INPUTS.size + history * _HISTORY_CARDS * NUM_ZONES

    def write_inputs(self, observations: Array, states: Array, out: Array) -> None:
        encode = encoder(GAME, INPUTS, write_features, write_secrets)
        if self.history_in is None:
            encode(observations, states, out)
            return
        current, history = np.split(observations, [OBSERVATION.size], axis=1)
        encoded = np.empty((len(out), INPUTS.size), np.float32)
        encode(current.copy(), states, encoded)
        np.concatenate([encoded, history], axis=1, out=out)

    def trunk(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        # With the zones on the first axis, pooling adds whole contiguous blocks.
        zones = inputs[:, _ZONES].view(-1, NUM_ZONES, ZONE_INPUTS).transpose(0, 1).contiguous()
        common = inputs[:, _COMMON]
        hidden = self.zone_in(zones).add_(self.common_in(common))
        if self.history_in is not None:  # It lists cards, each as a number for every zone.
            cards = inputs[:, INPUTS.size :].view(-1, _HISTORY_CARDS, NUM_ZONES)
            hidden += self.history_in(cards.permute(2, 0, 1))
        hidden = hidden.relu_()
        for block in self.blocks:
            hidden = block(hidden, common)
        choice = inputs[:, FEATURES.slices["choice"]].argmax(dim=1, keepdim=True)
        wanted = choice * NUM_VALUES + torch.arange(NUM_VALUES, device=choice.device)
        logits = self.actor(hidden).gather(2, wanted.expand(NUM_ZONES, -1, -1))
        return logits.transpose(0, 1).flatten(1), hidden.sum(dim=0) / NUM_ZONES

    def kernel(self) -> Kernel | None:
        return PingvasionKernel(self) if self.history_in is None else None

    def value(self, summary: Tensor, inputs: Tensor) -> Tensor:
        secrets = inputs[:, FEATURES.size : INPUTS.size]
        value: Tensor = self.critic(torch.cat([summary, secrets], dim=1))[:, 0]
        return value


class _Block(nn.Module):
    def __init__(self, width: int, common: int) -> None:
        super().__init__()
        self.zone = linear(width, width, gain=1.2, bias=False)
        self.context = nn.Sequential(linear(width + common, width), nn.ReLU(), linear(width, width))

    def forward(self, hidden: Tensor, common: Tensor) -> Tensor:
        context = self.context(torch.cat([hidden.sum(dim=0) / NUM_ZONES, common], dim=1))
        mixed: Tensor = self.zone(hidden).add_(context).relu_()
        return mixed
