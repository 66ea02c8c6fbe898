"""An agent's plan, from its answers in positions that the engine plays out, and its true share."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from zoobreak.agents.pingvasion.solver.hands import (
    HAND_SIZE,
    Hands,
    hands_of,
    pairs_beside,
    plan_shape,
)
from zoobreak.agents.pingvasion.solver.showdown import play_values
from zoobreak.agents.progress import progress_bar
from zoobreak.envs.engine.batch import GameBatch
from zoobreak.envs.engine.compiler import compiled
from zoobreak.envs.engine.game import Array, wants_history
from zoobreak.envs.engine.loops import blank_state
from zoobreak.envs.pingvasion import GAME, rules
from zoobreak.envs.pingvasion.cards import COPIES, NUM_VALUES
from zoobreak.envs.pingvasion.options import PingvasionOptions

EVEN_SHARE = 0.5

_BATCH = 1024  # observations at a time, which stay in the processor's cache


def exact_shares(options: PingvasionOptions, lineup: Sequence[Any], progress: bool) -> Array:
    agent, rival = lineup
    if agent is rival:
        return np.full(2, EVEN_SHARE)  # The seats are alike.
    plan = np.empty(plan_shape(options.zones))
    for gift, part in enumerate(_plan_by_gift(options, agent, "Asking the agent", progress)):
        plan[gift] = part
    share = 0.0
    for received, part in enumerate(_plan_by_gift(options, rival, "Asking its rival", progress)):
        share += np.einsum("gks,gks->", plan[:, received], play_values(options, received, part))
    return np.array([share, 1 - share])


def response_share(options: PingvasionOptions, agent: Any, seat: int, progress: bool) -> float:
    return best_share(options, _plan_by_gift(options, agent, "Best response", progress))


def best_share(options: PingvasionOptions, rivals_plan: Iterable[Array]) -> float:
    """Returns the share of a seat that chooses the best play, and before that the best gift."""
    hands = hands_of(options.zones)
    gift_values = np.zeros(hands.hand_of.shape)  # [gift, kept]
    for received, part in enumerate(rivals_plan):
        gift_values += play_values(options, received, part).max(axis=-1)
    return float(gift_values[hands.gifts, hands.kept].max(axis=-1).sum())


def _plan_by_gift(
    options: PingvasionOptions, agent: Any, status: str, progress: bool
) -> Iterator[Array]:
    gifts = len(hands_of(options.zones).pairs)
    with progress_bar(status, gifts, progress) as advance:
        asker = Asker(options, agent)
        for gift in range(gifts):
            yield asker.plan(gift)
            advance(1)


class Asker:
    """Seats an agent first. It is asked only where its own play leads, or else `everywhere`."""

    def __init__(self, options: PingvasionOptions, agent: Any, everywhere: bool = False) -> None:
        self._agent, self._hands = agent, hands_of(options.zones)
        self._options, self._history = options, wants_history(agent)
        self._num_cards = options.zones * NUM_VALUES
        self.first, self.second = self._pass_chances(everywhere)

    def plan(self, gift: int) -> Array:
        """Returns the part of the agent's plan that gives this pair, as [received, kept, slot]."""
        drawn, (low, high) = self._hands.hand_of[gift], self._hands.pairs[gift]
        possible = pairs_beside(self._hands, drawn).T
        plan = np.zeros((*possible.shape, HAND_SIZE))
        for left, right in [(low, high)] if low == high else [(low, high), (high, low)]:
            chances = self.first[drawn, left] * self.second[drawn, left, right]
            received, kept = np.nonzero(possible & (chances > 0))
            plays = self.play_chances(left, right, received, kept)
            plan[received, kept] += chances[kept, None] * plays
        return plan

    def _pass_chances(self, everywhere: bool) -> tuple[Array, Array]:
        """Returns the chances of both passes, as [hand, card] and [hand, first card, card]."""
        hands = self._hands
        first, (drawn,) = np.zeros(hands.unseen.shape), np.nonzero(hands.possible)
        first[drawn] = self._ask(hands.cards[drawn], np.empty((len(drawn), 0), np.int64))
        held = (hands.unseen < COPIES[: self._num_cards]) & hands.possible[:, None]
        drawn, left = np.nonzero(held if everywhere else first)
        second = np.zeros((*first.shape, self._num_cards))
        second[drawn, left] = self._ask(hands.cards[drawn], left[:, None])
        return first, second

    def play_chances(self, left: int, right: int, received: Array, kept: Array) -> Array:
        """Returns the chance of each play after these passes, as [row, slot]."""
        hands = self._hands
        hand = hands.hand_of[received, kept]
        # The current observation forgets which cards of a hand were received.
        seen = np.arange(len(hand)) if self._history else hand
        _, asked, answer_of = np.unique(seen, return_index=True, return_inverse=True)
        passes = np.tile([left, right], (len(asked), 1))
        dealt = np.hstack([passes, hands.pairs[kept[asked]], hands.pairs[received[asked]]])
        return _by_slot(hands, hand[asked], self._ask(dealt, passes))[answer_of]

    def _ask(self, dealt: Array, passes: Array) -> Array:
        """Returns the agent's probabilities after its `passes`, as [row, card]."""
        answers = np.empty((len(dealt), self._num_cards))
        seen = observations(self._options, dealt, passes, self._history)
        for number, (vectors, masks) in enumerate(seen):
            answer = self._agent.probabilities({"observation": vectors, "action_mask": masks})
            answers[number * _BATCH :][:_BATCH] = answer[:, : self._num_cards]
        answers /= np.einsum("ij->i", answers)[:, None]  # as sampling does, after rounding
        return answers


def observations(
    options: PingvasionOptions, dealt: Array, passes: Array, history: bool
) -> Iterator[tuple[Array, Array]]:
    """Yields batches of the first seat's observations and masks after its `passes`.

    `dealt` holds its four cards, and then any that its rival is to pass.
    """
    games, blank = GameBatch(GAME, options, _BATCH), blank_state(GAME, options)
    for first in range(0, len(dealt), _BATCH):
        batch = slice(first, first + _BATCH)
        rows = games.rows[: len(dealt[batch])]
        _deal(blank, dealt[batch], games.states)
        for stage, cards in enumerate(passes[batch].T):
            games.step(rows, cards.copy())
            games.step(rows, games.field("deck")[rows, HAND_SIZE + stage].astype(np.int64))
        yield games.observe(rows, history=history)


def _by_slot(hands: Hands, hand: Array, by_card: Array) -> Array:
    """Moves the chances from cards to slots. Of equal cards, the first slot is played."""
    cards = hands.cards[hand]
    chances: Array = np.take_along_axis(by_card, cards, axis=1)
    chances[:, 1:] *= cards[:, 1:] != cards[:, :-1]
    return chances


@compiled
def _deal(blank: Array, dealt: Array, states: Array) -> None:
    """Starts games whose piles begin with these cards. The rest are any that are left."""
    template, games = blank.view(rules.STATE), states.view(rules.STATE)
    for row in range(len(dealt)):
        games[row, 0] = template[0]
        s = games[row, 0]
        rules.start(s)
        while rules.awaits_chance(s):
            known = s.dealt < dealt.shape[1]
            rules.apply_chance(s, dealt[row, s.dealt] if known else rules.draw_chance(s))
