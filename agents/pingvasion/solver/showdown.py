"""What each play wins against a rival's plan, without meeting the rival's hands one by one.

The rival's plays are tallied by score, so that a play looks up how many it beats. A card that a
seat has kept cannot be the rival's too, so there is also a tally for each card that the rival may
have kept, to take those hands out again.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from zoobreak.agents.pingvasion.solver.hands import HAND_SIZE, Hands, hands_of
from zoobreak.envs.engine.batch import GameBatch
from zoobreak.envs.engine.compiler import compiled, jitable
from zoobreak.envs.engine.game import Array
from zoobreak.envs.pingvasion import GAME
from zoobreak.envs.pingvasion.cards import CARDS_PER_ZONE, COPIES
from zoobreak.envs.pingvasion.options import PingvasionOptions
from zoobreak.envs.pingvasion.rules import Stage

_ANY_CARD = -1  # in place of a kept card: the tally of all hands
_TIE = 0.5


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


def play_values(options: PingvasionOptions, received: int, rivals_plan: Array) -> Array:
    """Returns each play's share times the chance to face that choice, as [gift, kept, slot].

    `rivals_plan` is the part of the rival's plan in which it gives `received`.
    """
    hands, scores = hands_of(options.zones), scores_of(options)
    num_cards, num_effects = scores.examples.shape
    tally = np.empty((scores.points.max() + 1, num_cards + 1, num_cards, num_effects))
    values = np.zeros_like(rivals_plan)
    _write_values(hands, scores, received, rivals_plan, tally, values)
    values /= math.perm(options.zones * CARDS_PER_ZONE, 2 * HAND_SIZE)
    return values


@compiled
def _write_values(
    hands: Hands, scores: ScoreTable, received: int, rivals_plan: Array, tally: Array, values: Array
) -> None:
    """Counts chances in deals. `tally` is `[score, rival's kept card, card played, effect]`."""
    by_score = tally.reshape(len(tally), -1)
    weights, running = np.empty(rivals_plan.shape[1:]), np.empty(by_score.shape[1])
    for gift in range(len(hands.pairs)):
        if hands.possible[hands.hand_of[gift, received]]:
            _weigh_plays(hands, gift, received, rivals_plan[gift], weights)
            tally.fill(0)
            _tally_plays(hands, scores, gift, weights, tally)
            _count_beaten(by_score, running)
            _look_up(hands, scores, gift, received, weights, tally, values[gift])


@jitable
def _weigh_plays(hands: Hands, gift: int, received: int, plan: Array, weights: Array) -> None:
    """Multiplies the rival's plan by the ways to deal both gifts and the rival's kept pair."""
    unseen = hands.unseen[hands.hand_of[gift, received]]
    ways_of_gifts = 1
    for slot in range(HAND_SIZE):
        ways_of_gifts *= _copies_left(hands.cards[hands.hand_of[gift, received]], slot)
    for kept in range(len(hands.pairs)):
        orders = hands.orders[hands.hand_of[kept, received]]
        ways = ways_of_gifts * ways_to_draw(hands.pairs[kept], unseen) * orders
        for slot in range(HAND_SIZE):
            weights[kept, slot] = ways * plan[kept, slot]


@jitable
def _tally_plays(hands: Hands, scores: ScoreTable, gift: int, weights: Array, tally: Array) -> None:
    for kept in range(len(hands.pairs)):
        low, high = hands.pairs[kept, 0], hands.pairs[kept, 1]
        hand = hands.hand_of[kept, gift]
        for slot in range(HAND_SIZE):
            weight, rivals_card = weights[kept, slot], hands.cards[hand, slot]
            if weight == 0:
                continue
            for card in range(len(scores.effects)):
                score, effect = scores.points[hand, slot, card], scores.effects[card, rivals_card]
                tally[score, low, card, effect] += weight
                tally[score, high, card, effect] += weight
                tally[score, _ANY_CARD, card, effect] += weight


@jitable
def _count_beaten(by_score: Array, running: Array) -> None:
    """Turns the weight of each score into the weight that this score wins."""
    running.fill(0)
    for score in range(len(by_score)):
        for column in range(len(running)):
            tied = by_score[score, column]
            by_score[score, column] = running[column] + _TIE * tied
            running[column] += tied


@jitable
def _look_up(
    hands: Hands,
    scores: ScoreTable,
    gift: int,
    received: int,
    weights: Array,
    won: Array,
    out: Array,
) -> None:
    unseen = hands.unseen[hands.hand_of[gift, received]]
    for kept in range(len(hands.pairs)):
        if ways_to_draw(hands.pairs[kept], unseen) == 0:
            continue
        low, high = hands.pairs[kept, 0], hands.pairs[kept, 1]
        alike = low == high
        hand, drawn = hands.hand_of[kept, received], hands.hand_of[kept, gift]
        for slot in range(HAND_SIZE):
            # Inclusion and exclusion: the ways to draw this pair beside each of the rival's.
            card, total = hands.cards[hand, slot], 0.0
            for effect in range(scores.examples.shape[1]):
                score = scores.points[hand, slot, scores.examples[card, effect]]
                total += unseen[low] * (unseen[high] - alike) * won[score, _ANY_CARD, card, effect]
                total -= (unseen[high] - alike) * won[score, low, card, effect]
                total -= (unseen[low] - alike) * won[score, high, card, effect]
            for rivals_slot in range(HAND_SIZE):  # A rival who kept the same pair holds `drawn`.
                share = _share(hands, scores, hand, slot, drawn, rivals_slot)
                total += (1 + alike) * weights[kept, rivals_slot] * share
            out[kept, slot] = total * hands.orders[drawn]


@jitable
def _share(
    hands: Hands, scores: ScoreTable, hand: int, slot: int, rivals_hand: int, rivals_slot: int
) -> float:
    score = scores.points[hand, slot, hands.cards[rivals_hand, rivals_slot]]
    rivals_score = scores.points[rivals_hand, rivals_slot, hands.cards[hand, slot]]
    return float((score > rivals_score) + _TIE * (score == rivals_score))


@jitable
def ways_to_draw(pair: Array, unseen: Array) -> int:
    return int(unseen[pair[0]] * (unseen[pair[1]] - (pair[0] == pair[1])))


@jitable
def _copies_left(cards: Array, slot: int) -> int:
    """Counts the copies of this slot's card, once those in the slots before it are drawn."""
    copies = COPIES[cards[slot]]
    for earlier in range(slot):
        copies -= cards[earlier] == cards[slot]
    return int(copies)
