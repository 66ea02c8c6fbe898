"""`equilibrium`: a plan that no rival can gain against, to within a known bound."""

import math
import os
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from zoobreak.agents.exact.cache import cached_floats
from zoobreak.agents.pingvasion.solver import cfr
from zoobreak.agents.pingvasion.solver.hands import HAND_SIZE, Hands, hands_of, plan_shape
from zoobreak.agents.pingvasion.solver.limits import memory_obstacle, rules_obstacle
from zoobreak.agents.pingvasion.solver.scores import scores_of
from zoobreak.agents.progress import progress_bar
from zoobreak.envs.engine.actions import forced_actions, one_hot
from zoobreak.envs.engine.agent import Batch
from zoobreak.envs.engine.compiler import compiled
from zoobreak.envs.engine.counting import touch
from zoobreak.envs.engine.fingerprint import fingerprint
from zoobreak.envs.engine.game import Array
from zoobreak.envs.engine.observations import other_rules
from zoobreak.envs.engine.wording import listed
from zoobreak.envs.inputs.errors import InputError
from zoobreak.envs.pingvasion import GAME, history
from zoobreak.envs.pingvasion.cards import COPIES, NO_CARD
from zoobreak.envs.pingvasion.observation import read_card
from zoobreak.envs.pingvasion.options import PingvasionOptions
from zoobreak.envs.pingvasion.rules import LEFT, NUM_ACTIONS, RIGHT

MAX_GAIN = {1: 0.00005, 2: 0.001}  # by the number of zones
_PLANS_TO_SOLVE = 3  # each seat's regrets, and the average
_TABLES_IN_MEMORY = 2
_STDERR = 2
_SEEN = history.OBSERVATION.dtype


class _Solution(NamedTuple):
    plan: Array
    passes: Array  # [hand, card to the left, card to the right]: the chance of both
    kept: Array  # [hand, gift]


class Equilibrium:
    """The agent `equilibrium`. A process finds its table once, and shares it among agents."""

    observation = "history"
    has_fixed_rules = True

    def __init__(self, options: PingvasionOptions) -> None:
        obstacle = rules_obstacle(options, max(MAX_GAIN))
        if obstacle := obstacle or memory_obstacle(options, _PLANS_TO_SOLVE):
            raise InputError(f"cannot compute an equilibrium: {obstacle}; use 'search' instead")
        self._options = options.model_copy(update={"reward": "win"})
        _table(self._options)
        touch("equilibrium")

    def probabilities(self, observation: Batch) -> Array:
        touch("equilibrium")
        vectors, masks = observation["observation"], observation["action_mask"]
        # The reward changes no share of the win.
        if other := [f for f in other_rules(vectors, GAME, self._options) if f != "pays_margin"]:
            raise InputError(
                "the observation is not a decision in the game that was solved: "
                f"it shows another value of {listed(other)}"
            )
        # Some views offer action 0 to a seat whose game is over.
        actions, free = forced_actions(masks)
        probabilities = one_hot(actions, masks)
        cards = read_cards(hands_of(self._options.zones), vectors, free)
        probabilities[free] = self._chances(*cards)
        return probabilities

    def _chances(self, hand: Array, passed: Array, received: Array) -> Array:
        """Returns the chances as [row, action], from what `read_cards` gives."""
        table, hands = _table(self._options), hands_of(self._options.zones)
        left, right = passed
        chances, num_cards = np.zeros((len(hand), NUM_ACTIONS)), len(hands.pair_of)

        (rows,) = np.nonzero(left == NO_CARD)
        chances[rows, :num_cards] = table.passes[hand[rows]].sum(axis=-1)

        (rows,) = np.nonzero((left != NO_CARD) & (right == NO_CARD))
        chances[rows, :num_cards] = table.passes[hand[rows], left[rows]]

        (rows,) = np.nonzero(right != NO_CARD)
        gift, got = hands.pair_of[*passed[:, rows]], hands.pair_of[*received[:, rows]]
        kept = table.kept[hand[rows], gift]
        cards, plays = hands.cards[hands.hand_of[kept, got]], table.plan[gift, got, kept]
        for slot in range(HAND_SIZE):
            chances[rows, cards[:, slot]] += plays[:, slot]

        chances /= np.einsum("ij->i", chances)[:, None]
        return chances


def build(game: str, rules: dict[str, Any]) -> Equilibrium:
    return Equilibrium(PingvasionOptions.read(rules, GAME.name))


def read_cards(hands: Hands, vectors: Array, rows: Array) -> tuple[Array, Array, Array]:
    """Returns the hands that were drawn, and the cards passed and received as `[side, row]`."""
    drawn, passed, received = (np.empty((n, len(rows)), np.int64) for n in (HAND_SIZE, 2, 2))
    _read_cards(vectors, rows, drawn, passed, received)
    return hands.hand_of[hands.pair_of[*drawn[:2]], hands.pair_of[*drawn[2:]]], passed, received


@compiled
def _read_cards(vectors: Array, rows: Array, drawn: Array, passed: Array, received: Array) -> None:
    observations = vectors.view(_SEEN)
    for i, row in enumerate(rows):
        seen = observations[row, 0]
        for slot in range(HAND_SIZE):
            drawn[slot, i] = read_card(seen.drawn[slot])
        for side in (LEFT, RIGHT):
            passed[side, i] = read_card(seen.passed[0, side])
            received[side, i] = read_card(seen.received[0, side])


@lru_cache(_TABLES_IN_MEMORY)
def _table(options: PingvasionOptions) -> _Solution:
    hands, plan = hands_of(options.zones), _plan(options)
    gift_chances = plan[:, 0].sum(axis=-1)  # The same whatever is received.
    passes = np.zeros((len(hands.cards), *hands.pair_of.shape))
    low, high = hands.pairs.T[:, :, None]
    for left, right in ((low, high), (high, low)):  # Both orders are as likely.
        passes[hands.hand_of, left, right] += gift_chances / 2
    gifts, others = np.indices(hands.hand_of.shape)
    kept = np.zeros((len(hands.cards), len(hands.pairs)), np.int16)
    kept[hands.hand_of, gifts] = others
    return _Solution(plan, passes, kept)


def _plan(options: PingvasionOptions) -> Array:
    shape = plan_shape(options.zones)

    def solve(floats: Array) -> None:
        with progress_bar("Solving for the equilibrium", 1, os.isatty(_STDERR)) as advance:
            cfr.solve(options, MAX_GAIN[options.zones], floats.reshape(shape), advance)

    # The key changes with all that the solver takes from the rules, and with the solver.
    sources = [path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))]
    key = fingerprint([scores_of(options).points, COPIES, *sources])
    return cached_floats(key, math.prod(shape), solve).reshape(shape)
