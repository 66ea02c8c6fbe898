"""The network for Pingvasion as compiled layers. It mirrors `network.py`."""

from typing import Any

import numpy as np

from zoobreak.agents.networks.kernels.layers import Gradients, Layer, Pass, as_group
from zoobreak.agents.pingvasion.features import FEATURES, ZONE_INPUTS, Choice
from zoobreak.envs.engine.compiler import compiled, jitable
from zoobreak.envs.engine.game import Array
from zoobreak.envs.pingvasion.cards import NUM_CARDS, NUM_VALUES, NUM_ZONES

_ZONES_END, _FIRST_CHOICE = FEATURES.slices["zones"].stop, FEATURES.slices["choice"].start
_NUM_CHOICES, _ZONE_SHARE = len(Choice), np.float32(1 / NUM_ZONES)


class PingvasionKernel:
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
        zones = inputs[:, :_ZONES_END].reshape(-1, NUM_ZONES, ZONE_INPUTS).transpose(1, 0, 2)
        common, secrets = (
            inputs[None, :, _ZONES_END : FEATURES.size],
            inputs[None, :, FEATURES.size :],
        )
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
