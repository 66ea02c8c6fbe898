"""The network for Pingvasion.

The zones are interchangeable, so one small network serves all five. Between its layers each zone
is told a summary of them all.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from zoobreak.agents.networks.kernels.layers import Gradients, Kernel, Layer, Pass, as_group
from zoobreak.agents.networks.network import FeatureNetwork, encoder, linear
from zoobreak.agents.pingvasion.features import (
    FEATURES,
    INPUTS,
    SECRETS,
    ZONE_INPUTS,
    Choice,
    write_features,
    write_secrets,
)
from zoobreak.envs.engine.compiler import compiled, jitable
from zoobreak.envs.engine.game import Array
from zoobreak.envs.pingvasion import GAME
from zoobreak.envs.pingvasion.cards import NUM_CARDS, NUM_VALUES, NUM_ZONES
from zoobreak.envs.pingvasion.observation import OBSERVATION

_ZONES = FEATURES.slices["zones"]
_COMMON = slice(_ZONES.stop, FEATURES.size)
_HISTORY_CARDS = (GAME.layout(history=True).size - OBSERVATION.size) // NUM_ZONES

_FIRST_CHOICE = FEATURES.slices["choice"].start
_NUM_CHOICES, _ZONE_SHARE = len(Choice), np.float32(1 / NUM_ZONES)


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


class PingvasionKernel:
    """The same network as compiled layers."""

    def __init__(self, network: Any) -> None:
        self._width = network.actor.in_features
        self._zone_in, self._common_in = Layer(network.zone_in, True), Layer(network.common_in)
        self._blocks = [
            (Layer(block.context[0], True), Layer(block.context[2]), Layer(block.zone, True))
            for block in network.blocks
        ]
        self._actor = Layer(network.actor)
        self._critic_in, self._critic_out = Layer(network.critic[0], True), Layer(network.critic[2])

    def __call__(self, inputs: Array) -> Pass:
        width = self._width
        zones = inputs[:, _ZONES].reshape(-1, NUM_ZONES, ZONE_INPUTS).transpose(1, 0, 2)
        common, secrets = inputs[None, :, _COMMON], inputs[None, :, FEATURES.size :]
        shift = self._common_in(common)
        hidden = first = self._zone_in(zones, shift)
        trail = []
        for context_in, context_out, zone in self._blocks:
            summary = _summary(hidden, width, common)
            inner = context_in(summary)
            context = context_out(inner)
            trail.append((hidden, summary, inner, context, hidden := zone(hidden, context)))
        scores = self._actor(hidden)
        known = _summary(hidden, width, secrets)
        judged = self._critic_in(known)
        values = self._critic_out(judged)

        def backward(by_logits: Array, by_values: Array) -> Gradients:
            found: Gradients = {}
            by_scores = _scatter_logits(by_logits, inputs, scores)
            by_hidden, _ = self._actor.backward(hidden, scores, by_scores, found, width)
            by_x, _ = self._critic_out.backward(judged, values, as_group(by_values), found, width)
            _share_out(self._critic_in.backward(known, judged, by_x, found, width)[0], by_hidden)
            for layers, activations in zip(self._blocks[::-1], trail[::-1], strict=True):
                context_in, context_out, zone = layers
                below, summary, inner, context, above = activations
                by_hidden, by_context = zone.backward(below, above, by_hidden, found, width)
                by_x, _ = context_out.backward(inner, context, by_context, found, width)
                _share_out(context_in.backward(summary, inner, by_x, found, width)[0], by_hidden)
            _, by_shift = self._zone_in.backward(zones, first, by_hidden, found, 0)
            self._common_in.backward(common, shift, by_shift, found, 0)
            return found

        return Pass(_gather_logits(scores, inputs), values[0, :, 0], backward)


@compiled
def _summary(hidden: Array, width: int, tail: Array) -> Array:
    """Returns the mean over the zones, followed by `tail`."""
    summary = np.empty((1, hidden.shape[1], width + tail.shape[2]), np.float32)
    for row in range(hidden.shape[1]):
        for unit in range(width):
            total = np.float32(0)
            for zone in range(NUM_ZONES):
                total += hidden[zone, row, unit]
            summary[0, row, unit] = total * _ZONE_SHARE
        rest = summary[0, row, width:]
        for column in range(len(rest)):
            rest[column] = tail[0, row, column]
    return summary


@compiled
def _share_out(by_mean: Array, by_hidden: Array) -> None:
    means = by_mean.ravel()
    for zone in range(NUM_ZONES):
        units = by_hidden[zone].ravel()
        for i in range(len(means)):
            units[i] += means[i] * _ZONE_SHARE


@compiled
def _gather_logits(scores: Array, inputs: Array) -> Array:
    logits = np.empty((len(inputs), NUM_CARDS), np.float32)
    for row in range(len(inputs)):
        first = _first_score(inputs, row)
        for zone in range(NUM_ZONES):
            for value in range(NUM_VALUES):
                logits[row, zone * NUM_VALUES + value] = scores[zone, row, first + value]
    return logits


@compiled
def _scatter_logits(by_logits: Array, inputs: Array, scores: Array) -> Array:
    by_scores = np.zeros(scores.shape, np.float32)
    for row in range(len(inputs)):
        first = _first_score(inputs, row)
        for zone in range(NUM_ZONES):
            for value in range(NUM_VALUES):
                by_scores[zone, row, first + value] = by_logits[row, zone * NUM_VALUES + value]
    return by_scores


@jitable
def _first_score(inputs: Array, row: int) -> int:
    """A zone has a score for each kind of choice and each value. These are the row's kind."""
    choice = 0
    for kind in range(_NUM_CHOICES):
        choice += kind * (inputs[row, _FIRST_CHOICE + kind] > 0)
    return choice * NUM_VALUES
