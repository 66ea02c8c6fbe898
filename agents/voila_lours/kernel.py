"""The network for Voilà l'ours as compiled layers. It mirrors `network.py`, for training."""

import numpy as np

from zoobreak.agents.networks.kernels.layers import Pass, Perceptron
from zoobreak.agents.voila_lours.features import FEATURES, TILE_UNIT
from zoobreak.envs.engine.compiler import compiled
from zoobreak.envs.engine.game import Array
from zoobreak.envs.voila_lours.options import MAX_KEEPERS, MAX_TILES
from zoobreak.envs.voila_lours.rules import FLIP, NUM_ACTIONS, STOP

TOKEN_ACTIONS = FLIP + 1  # The actor scores these, and then each keeper.
_FIRST_GAP = FEATURES.slices["gaps"].start


class VoilaKernel(Perceptron):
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
