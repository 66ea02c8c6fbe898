"""An agent's policy, action values and visits in every information state."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from zoobreak.agents.pingvasion.solver.equilibrium import read_cards
from zoobreak.agents.pingvasion.solver.hands import HAND_SIZE, hands_of, pairs_beside, plan_shape
from zoobreak.agents.pingvasion.solver.shares import Asker, observations
from zoobreak.agents.pingvasion.solver.showdown import scores_of, ways_to_draw
from zoobreak.agents.progress import Advance
from zoobreak.envs.engine.compiler import compiled
from zoobreak.envs.engine.game import Array
from zoobreak.envs.pingvasion.cards import CARDS_PER_ZONE, COPIES, NO_CARD
from zoobreak.envs.pingvasion.options import PingvasionOptions


class PingvasionPolicy:
    """The agent is also asked where it never comes, since Q values the moves that lead there."""

    def __init__(self, options: PingvasionOptions, agent: Any, advance: Advance) -> None:
        hands, asker = hands_of(options.zones), Asker(options, agent, everywhere=True)
        self._options, self._hands, deck = options, hands, options.zones * CARDS_PER_ZONE
        copies, first, second = COPIES[: len(hands.pair_of)], asker.first, asker.second
        ways = np.vectorize(math.comb)(copies, copies - hands.unseen).prod(axis=1)
        dealt = options.num_players * ways / math.comb(deck, HAND_SIZE)  # the visits of each hand
        passes = first[..., None] * second

        # All have the axes of a plan, but `_plays` has both cards in place of the gift.
        self._won = np.zeros(plan_shape(options.zones))
        self._receives = np.zeros(self._won.shape[:-1])
        self._plays = np.zeros((*hands.pair_of.shape, *self._won.shape[1:]))
        points = scores_of(options).points.astype(np.int64)
        most = int(points.max()) if options.reward == "margin" else 1
        for gift, drawn in enumerate(hands.hand_of):
            plan, rows = np.zeros(self._won.shape[1:]), np.nonzero(pairs_beside(hands, drawn).T)
            for order in self._orders(gift):
                self._plays[order][rows] = asker.play_chances(*order, *rows)
                plan += passes[drawn, *order, None] * self._plays[order]
            plan /= math.perm(deck - HAND_SIZE, HAND_SIZE)
            _meet(hands, points, most, gift, plan, self._receives, self._won)
            advance(1 / len(hands.pairs))

        q, passing = np.zeros_like(second), dealt[:, None] * first
        for gift, drawn in enumerate(hands.hand_of):
            for order in self._orders(gift):
                q[drawn, *order] = np.einsum("rks,rks->k", self._plays[order], self._won[gift])
        self._stages = (first, (second * q).sum(axis=-1), dealt), (second, q, passing)
        self._passed = dealt[:, None, None] * passes

    def look_up(self, vectors: Array, probabilities: Array, q: Array, visits: Array) -> None:
        hands = self._hands
        hand, passed, received = read_cards(hands, vectors, np.arange(len(vectors)))
        passes, cards = (passed != NO_CARD).sum(axis=0), slice(len(hands.pair_of))
        for stage, tables in enumerate(self._stages):
            (rows,) = np.nonzero(passes == stage)
            found = (table[hand[rows], *passed[:stage, rows]] for table in tables)
            probabilities[rows, cards], q[rows, cards], visits[rows] = found

        (rows,) = np.nonzero(passes == 2)
        hand, passed = hand[rows], passed[:, rows]
        gift, got = hands.pair_of[*passed], hands.pair_of[*received[:, rows]]
        kept = (hands.hand_of[gift] == hand[:, None]).argmax(axis=1)
        chance, slots = self._receives[gift, got, kept], hands.cards[hands.hand_of[kept, got]]
        visits[rows] = self._passed[hand, *passed] * chance
        np.add.at(probabilities, (rows[:, None], slots), self._plays[*passed, got, kept])
        q[rows[:, None], slots] = self._won[gift, got, kept] / np.where(chance, chance, 1)[:, None]
        q[visits == 0] = np.nan

    def reached(self) -> Iterator[tuple[Array, Array]]:
        hands, options = self._hands, self._options
        for *_, visits in self._stages:
            rows = np.argwhere(visits)
            yield from observations(options, hands.cards[rows[:, 0]], rows[:, 1:], history=True)
        for gift, drawn in enumerate(hands.hand_of):
            for order in self._orders(gift):
                got, kept = np.nonzero(self._receives[gift] * self._passed[drawn, *order])
                passes = np.tile(order, (len(kept), 1))
                dealt = np.hstack([passes, hands.pairs[kept], hands.pairs[got]])
                yield from observations(options, dealt, passes, history=True)

    def _orders(self, gift: int) -> list[tuple[int, int]]:
        low, high = self._hands.pairs[gift]
        return sorted({(low, high), (high, low)})


@compiled
def _meet(
    hands: Any, points: Array, most: int, got: int, plan: Array, receives: Array, won: Array
) -> None:
    """Meets every hand of a rival who gives `got`, and whose plan is per way to deal that hand.

    Adds the chance to receive that pair, and each play's reward times that chance. A reward is
    the lead in points, up to `most`.
    """
    for gift, kept in np.ndindex(hands.hand_of.shape):
        unseen, hand = hands.unseen[hands.hand_of[gift, kept]].copy(), hands.hand_of[kept, got]
        ways_of_got = ways_to_draw(hands.pairs[got], unseen)
        if not (ways_of_got and hands.possible[hands.hand_of[gift, kept]]):
            continue
        for card in hands.pairs[got]:
            unseen[card] -= 1
        for rivals_kept in range(len(hands.pairs)):
            orders = hands.orders[hands.hand_of[rivals_kept, got]]
            ways = ways_of_got * ways_to_draw(hands.pairs[rivals_kept], unseen) * orders
            rivals_hand = hands.hand_of[rivals_kept, gift]
            for rivals_slot in range(HAND_SIZE):
                chance = ways * plan[gift, rivals_kept, rivals_slot]
                if chance > 0:
                    receives[gift, got, kept] += chance
                    for slot in range(HAND_SIZE):
                        lead = points[hand, slot, hands.cards[rivals_hand, rivals_slot]]
                        lead -= points[rivals_hand, rivals_slot, hands.cards[hand, slot]]
                        won[gift, got, kept, slot] += chance * min(max(lead, -most), most)
