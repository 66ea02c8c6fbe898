"""What every ending scores, as the engine says."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from zoobreak.agents.pingvasion.solver.hands import HAND_SIZE, hands_of
from zoobreak.envs.engine.batch import GameBatch
from zoobreak.envs.engine.game import Array
from zoobreak.envs.pingvasion import GAME
from zoobreak.envs.pingvasion.cards import COPIES
from zoobreak.envs.pingvasion.options import PingvasionOptions
from zoobreak.envs.pingvasion.rules import Stage


class ScoreTable(NamedTuple):
    """A seat's score depends on its own cards and on the one that its rival plays.

    The rival's cards that do the same to a played card, whatever the hand, have one *effect*.
    """

    points: Array  # [hand, slot played, rival's card]
    effects: Array  # [card played, rival's card]
    examples: Array  # [card played, effect]: a rival's card that has it


@lru_cache
def scores_of(options: PingvasionOptions) -> ScoreTable:
    cards = hands_of(options.zones).cards
    points = _points(options)
    num_cards = points.shape[-1]
    effects = np.zeros((num_cards, num_cards), np.uint8)
    examples = np.zeros_like(effects)
    for card in range(num_cards):
        known: dict[bytes, int] = {}
        for rivals_card, column in enumerate(points[cards == card].T):
            effect = known.setdefault(column.tobytes(), len(known))
            effects[card, rivals_card], examples[card, effect] = effect, rivals_card
    return ScoreTable(points, effects, examples[:, : effects.max() + 1].copy())


def _points(options: PingvasionOptions) -> Array:
    """Plays the last stage with every hand, against a rival who holds just one card."""
    hands = hands_of(options.zones)
    num_hands, num_cards = hands.unseen.shape
    ready = GameBatch(GAME, options, num_hands)
    ready.deal(ready.rows)
    ready.field("stage")[:] = Stage.PLAY
    ready.field("hand")[:] = 0
    ready.field("hand")[:, 0, :num_cards] = COPIES[:num_cards] - hands.unseen
    points = np.empty((num_hands, HAND_SIZE, num_cards), np.uint8)
    for slot, rivals_card in np.ndindex(HAND_SIZE, num_cards):
        games = ready.copy()
        games.field("hand")[:, 1, rivals_card] = 1
        games.step(games.rows, hands.cards[:, slot].copy())
        games.step(games.rows, np.full(num_hands, rivals_card))
        points[:, slot, rivals_card] = games.results(games.rows).scores[:, 0]
    return points
