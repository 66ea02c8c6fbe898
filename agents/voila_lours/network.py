"""The network for Voilà l'ours.

Removing a tile matters only by which keepers lie beyond it. So the network scores each keeper, and
a tile's logit is the sum over those whose gap it would shrink.
"""

import numpy as np
import torch
from torch import Tensor, nn

from zoobreak.agents.networks.kernels.layers import Kernel, Pass, Perceptron
from zoobreak.agents.networks.network import FeatureNetwork, encoder, linear
from zoobreak.agents.voila_lours.heuristics import catch_chance
from zoobreak.envs.engine.compiler import compiled, jitable
from zoobreak.envs.engine.game import Array, State
from zoobreak.envs.engine.layout import Field, Layout
from zoobreak.envs.voila_lours import GAME
from zoobreak.envs.voila_lours.options import MAX_KEEPERS, MAX_TILES, MAX_TOKENS, NUM_BACKS
from zoobreak.envs.voila_lours.rules import CAUGHT, FLIP, NUM_ACTIONS, STOP, Phase

TILE_UNIT = 8  # a power of two, so that distances stay exact
_NEAR = 10  # distances up to this get an input each

#: What the network is shown. It is part of the policy format: never change it.
FEATURES = Layout(
    Field("gaps", (MAX_KEEPERS,)),
    Field("behind", (MAX_KEEPERS,)),
    Field("present", (MAX_KEEPERS,)),
    Field("catch_chance", (MAX_KEEPERS,)),
    Field("near_gaps", (MAX_KEEPERS, _NEAR)),
    Field("near_behind", (MAX_KEEPERS, _NEAR)),
    Field("near_gap_after_stop", (_NEAR,)),
    Field("near_least_gap", (_NEAR,)),
    Field("near_least_gap_of_others", (_NEAR,)),
    Field("ring"),
    Field("back_chances", (NUM_BACKS,)),
    Field("backs", (NUM_BACKS,)),
    Field("removing"),
    Field("shoes", (4,)),
    Field("shoe_count"),
    Field("paw_chance"),
    Field("first_paw_chance"),
    Field("tokens"),
    Field("competitive"),
    Field("last_turns", (3,)),
)

TOKEN_ACTIONS = FLIP + 1  # The actor scores these, and then each keeper.
_FIRST_GAP = FEATURES.slices["gaps"].start


@jitable
def write_features(s: State, out: State) -> None:
    """Caught keepers are left out, so a game of four that is down to two looks like one of two."""
    slot, least_of_others = 0, int(s.ring)
    for seat in range(s.num_players):
        gap = int(s.gaps[seat])
        if gap == CAUGHT:
            continue
        shoes = int(s.shoes) if seat == 0 else 0
        out.present[slot] = 1
        out.gaps[slot] = gap / TILE_UNIT
        out.behind[slot] = (s.ring - gap - shoes) / TILE_UNIT
        out.catch_chance[slot] = 2 * catch_chance(s, seat, shoes)
        _mark_distance(out.near_gaps[slot], gap)
        _mark_distance(out.near_behind[slot], s.ring - gap - shoes)
        if seat:
            least_of_others = min(least_of_others, gap)
        slot += 1
    _mark_distance(out.near_gap_after_stop, s.gaps[0] + s.shoes)
    _mark_distance(out.near_least_gap, min(least_of_others, s.gaps[0]))
    if slot > 1:
        _mark_distance(out.near_least_gap_of_others, least_of_others)
    out.ring = s.ring / TILE_UNIT - 1.5
    for back in range(NUM_BACKS):
        out.back_chances[back] = 4 * s.backs[back] / s.ring - 1
        out.backs[back] = s.backs[back] == 0
    out.removing = s.phase == Phase.TILE
    if s.shoes:
        _mark_distance(out.shoes, int(s.shoes))
    out.shoe_count = s.shoes / 4
    out.paw_chance = 2 * s.paws / (s.tokens - s.shoes)
    out.first_paw_chance = s.paws / s.tokens
    out.tokens = s.tokens / MAX_TOKENS
    out.competitive = s.competitive
    if s.lone_turns:
        _mark_distance(out.last_turns, s.last_chance_turns - s.lone_turns + 1)


@jitable
def _mark_distance(inputs: Array, distance: int) -> None:
    if 0 < distance <= len(inputs):
        inputs[distance - 1] = 1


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
