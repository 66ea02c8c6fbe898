"""An equilibrium, by discounted counterfactual regret minimisation (Brown and Sandholm, 2019).

The order of a seat's two passes tells its rival nothing, so the gift is a single choice here.
"""

import math
from itertools import count

import numpy as np

from zoobreak.agents.pingvasion.solver.hands import hands_of, plan_shape
from zoobreak.agents.pingvasion.solver.shares import EVEN_SHARE, best_share
from zoobreak.agents.pingvasion.solver.showdown import play_values
from zoobreak.agents.progress import Advance
from zoobreak.envs.engine.game import Array
from zoobreak.envs.pingvasion.options import PingvasionOptions

_DISCOUNT_POWER = 1.5  # Iteration t keeps t^p / (t^p + 1) of each positive regret,
_NEGATIVE_DISCOUNT = 0.5  # and this much of each negative one.
_AVERAGE_POWER = 4  # It weighs t^p in the average plan.
_ITERATIONS_PER_CHECK = 10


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
