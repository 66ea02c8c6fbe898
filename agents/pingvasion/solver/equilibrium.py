"""`equilibrium`: a plan that no rival can gain against, to within a known bound.

It comes from discounted counterfactual regret minimisation (Brown and Sandholm, 2019). The order of
a seat's two passes tells its rival nothing, so the gift is a single choice there.
"""

import math
import os
from functools import lru_cache
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from zoobreak.agents.exact.cache import cached_floats
from zoobreak.agents.pingvasion.solver.hands import HAND_SIZE, Hands, hands_of, plan_shape
from zoobreak.agents.pingvasion.solver.limits import memory_obstacle, rules_obstacle
from zoobreak.agents.pingvasion.solver.shares import EVEN_SHARE, best_share
from zoobreak.agents.pingvasion.solver.showdown import play_values, scores_of
from zoobreak.agents.progress import Advance, progress_bar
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

_DISCOUNT_POWER = 1.5  # Iteration t keeps t^p / (t^p + 1) of each positive regret,
_NEGATIVE_DISCOUNT = 0.5  # and this much of each negative one.
_AVERAGE_POWER = 4  # It weighs t^p in the average plan.
_ITERATIONS_PER_CHECK = 10


class _Solution(NamedTuple):
    plan: Array
    passes: Array  # [hand, card to the left, card to the right]: the chance of both
    kept: Array  # [hand, gift]


class Equilibrium:
    """The agent `equilibrium`. A process finds its table once, and shares it among agents."""

    observation = "history"
    has_fixed_rules = True

    def __init__(self, game: str, rules: dict[str, Any]) -> None:
        options = PingvasionOptions.read(rules, game)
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

    def fill(floats: Array) -> None:
        with progress_bar("Solving for the equilibrium", 1, os.isatty(_STDERR)) as advance:
            solve(options, MAX_GAIN[options.zones], floats.reshape(shape), advance)

    # The key changes with all that the solver takes from the rules, and with the solver.
    sources = [path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))]
    key = fingerprint([scores_of(options).points, COPIES, *sources])
    return cached_floats(key, math.prod(shape), fill).reshape(shape)


def solve(options: PingvasionOptions, target: float, average: Array, advance: Advance) -> None:
    """Fills a zeroed plan with one against which a best response gains at most `target`.

    The seats are alike, so the plan is the mean of both. `advance` is told of 1 in all.
    """
    first, second = _SeatRegrets(options), _SeatRegrets(options)
    total_weight = done = 0.0
    for iteration in count(1):
        weight = float(iteration) ** _AVERAGE_POWER
        for learner, rival in ((first, second), (second, first)):
            learner.learn(rival, iteration, average, weight)
            total_weight += weight
        if iteration % _ITERATIONS_PER_CHECK == 0:
            gain = best_share(options, average) / total_weight - EVEN_SHARE
            if gain <= target:
                break
            before, done = done, math.sqrt(target / gain)  # The gain falls about as 1 / t^2.
            advance(done - before)
    average /= total_weight


class _SeatRegrets:
    """One seat's regrets."""

    def __init__(self, options: PingvasionOptions) -> None:
        self._options, self._hands = options, hands_of(options.zones)
        self._gift_regrets = np.zeros(self._hands.gifts.shape)
        self._play_regrets = np.zeros(plan_shape(options.zones))

    def learn(self, rival: "_SeatRegrets", iteration: int, average: Array, weight: float) -> None:
        """Meets the rival's current plan, which it also adds to the average."""
        hands = self._hands
        rivals_gifts, gift_values = np.zeros((2, *hands.hand_of.shape))  # each [gift, kept]
        np.add.at(rivals_gifts, (hands.gifts, hands.kept), _matched(rival._gift_regrets))
        for received in range(len(hands.pairs)):
            rivals_plan = _matched(rival._play_regrets[received]) * rivals_gifts[received, :, None]
            average[received] += weight * rivals_plan
            values = play_values(self._options, received, rivals_plan)
            gift_values += _add_regrets(self._play_regrets[:, received], values, iteration)
        _add_regrets(self._gift_regrets, gift_values[hands.gifts, hands.kept], iteration)


def _matched(regrets: Array) -> Array:
    """Chances in proportion to the positive regrets, and even where there are none."""
    chances: Array = np.maximum(regrets, 0)
    chances[np.einsum("...a->...", chances) == 0] = 1
    chances /= np.einsum("...a->...", chances)[..., None]
    return chances


def _add_regrets(regrets: Array, values: Array, iteration: int) -> Array:
    """Gives the value of each choice, as it was played before this update."""
    expected: Array = np.einsum("...a,...a->...", _matched(regrets), values)
    regrets += values - expected[..., None]
    power = iteration**_DISCOUNT_POWER
    regrets *= np.where(regrets > 0, power / (power + 1), _NEGATIVE_DISCOUNT)
    return expected
