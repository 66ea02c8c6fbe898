"""Which unseen cards a policy tends to hold, learned from its games against itself.

Players keep high cards of the zones that they lead, and pass gifts on. Dealing the unseen cards
evenly would make every rival look weak. The model is log-linear: each copy of a card has odds to
lie in each place, which is another seat's hand or the deck. The viewer is seat 0, and is to move.
"""

import numpy as np
from scipy.special import expit

from zoobreak.agents.pingvasion.heuristics import best_rival, lead_chance, visible_force
from zoobreak.envs.engine import rng
from zoobreak.envs.engine.agent import Agent
from zoobreak.envs.engine.batch import GameBatch
from zoobreak.envs.engine.compiler import compiled, jitable
from zoobreak.envs.engine.game import Array, Options, State
from zoobreak.envs.engine.layout import Field, Layout
from zoobreak.envs.engine.seating import SeatedAgents
from zoobreak.envs.pingvasion import GAME, rules
from zoobreak.envs.pingvasion.cards import (
    COPIES,
    DECK_SIZE,
    MAX_COPIES,
    NO_CARD,
    NUM_CARDS,
    NUM_VALUES,
    VALUE,
    ZONE,
)
from zoobreak.envs.pingvasion.hidden import choose_face_down, is_undrawn
from zoobreak.envs.pingvasion.rules import LEFT, RIGHT, STATE, Stage

_DECK = 0  # among the places; the others are seats
_GAMES = 400
_SWAPS_LEARNED = 4  # from each position
_SWAPS_TRIED = 20  # in a world, for each hidden card in a hand
_SWAP_BRANCH = 4  # of a world's key, after those that `invent_past` takes
_NEWTON_STEPS = 10
_DECIMALS = 3  # of the weights, so that another machine's rounding draws the same worlds

_TRAITS = Layout(
    Field("value", (NUM_VALUES,)),
    Field("lead", (2,)),  # this and the next: on its own, and times the card's value
    Field("present", (2,)),
    Field("force"),
    Field("given"),  # to this seat
    Field("lost_gift", (2,)),  # a gift in the deck: at all, and though no copy has turned up
)
_TRAITS_TYPE, _NUM_TRAITS = _TRAITS.dtype, _TRAITS.size


class Habits:
    """Fitted so that real positions are likelier than the same with two hidden cards swapped."""

    def __init__(self, agent: Agent, options: Options) -> None:
        contrasts = _contrasts(_positions(agent, options)).astype(np.float64)
        weights, ridge = np.zeros(_NUM_TRAITS), np.eye(_NUM_TRAITS)
        for _ in range(_NEWTON_STEPS):  # logistic regression
            wrong = expit(-contrasts @ weights)
            curvature = (contrasts.T * wrong * (1 - wrong)) @ contrasts + ridge
            weights += np.linalg.solve(curvature, wrong @ contrasts - weights)
        self._weights = weights.round(_DECIMALS)

    def redeal(self, states: Array) -> None:
        """Moves the hidden cards of these worlds, which look alike to seat 0, by the model."""
        _swap_by_odds(states, np.exp(_all_traits(states) @ self._weights))


def _positions(agent: Agent, options: Options) -> Array:
    games, found = GameBatch(GAME, options, _GAMES), []
    games.seed(0)
    seated = SeatedAgents(games, [agent])
    seated.lineups[:] = 0
    seated.deal(games.rows)
    seats = games.field("seat")
    seated.play(games.rows, lambda rows, *_: found.append(games.states[rows[seats[rows] == 0]]))
    return np.concatenate(found)


@jitable
def _write_traits(s: State, place: int, card: int, copy: int, out: State) -> None:
    """Writes the traits of the place's copy number `copy`, counted from 0."""
    if place == _DECK:
        turned_up = s.shown[card] + _holds(s, 0, card)
        gifts = s.given[0, LEFT, card] + s.given[0, RIGHT, card]
        out.lost_gift[0] = gifts > 0 and copy >= COPIES[card] - turned_up - gifts
        out.lost_gift[1] = out.lost_gift[0] * (turned_up == 0)
        return
    out.given = copy < _gifts(s, place, card)[0]
    # A first hand is pure chance, and each round of choices shapes it further.
    shaped = np.sqrt(s.round + (s.stage > Stage.PASS_RIGHT) / 2)
    force = visible_force(s, place, ZONE[card])
    lead = lead_chance(s, force, best_rival(s, place, ZONE[card]))
    out.value[VALUE[card] - 1], out.force = shaped, shaped * force
    for power, factor in enumerate((shaped, shaped * VALUE[card])):
        out.lead[power], out.present[power] = factor * lead, factor * (force > 0)


@compiled
def _all_traits(states: Array) -> Array:
    """Returns the traits of the first world, by place, card and copy."""
    s = states.view(STATE)[0, 0]
    table = np.zeros((s.num_players, NUM_CARDS, MAX_COPIES, _NUM_TRAITS), np.float32)
    records = table.view(_TRAITS_TYPE)
    for place, card, copy in np.ndindex(table.shape[:3]):
        _write_traits(s, place, card, copy, records[place, card, copy, 0])
    return table


@jitable
def _holds(s: State, seat: int, card: int) -> int:
    """Counts the copies that lie in the hand or face down."""
    played = NO_CARD if rules.is_shown(s, seat) else s.played[seat, 0]
    return int(s.hand[seat, card] + (card == s.passing[seat, 0] or card == played))


@jitable
def _gifts(s: State, seat: int, card: int) -> tuple[int, int]:
    """Returns the copies that seat 0 gave to this seat, and those that cannot have moved on."""
    given = latest = 0
    for side in (LEFT, RIGHT):
        if rules.neighbour(s, 0, side) == seat:
            given += s.given[0, side, card]
            latest += s.latest_gift[0, side] == card
    return given, given if s.num_players == 2 else latest


@jitable
def _lay_out(s: State, places: Array, cards: Array, counts: Array) -> tuple[int, int]:
    """Lists the cards whose place is open, hands first. Gives the number in hands, and in all.

    `counts` has all copies by place and card, those whose place is certain too.
    """
    size = 0
    counts.fill(0)
    for seat in range(1, s.num_players):
        for card in range(NUM_CARDS):
            counts[seat, card] = _holds(s, seat, card)
            for _ in range(counts[seat, card] - _gifts(s, seat, card)[1]):
                places[size], cards[size] = seat, card
                size += 1
    held = size
    for index in range(DECK_SIZE):
        if _has_unseen_card(s, index):
            places[size], cards[size] = _DECK, s.deck[index]
            counts[_DECK, s.deck[index]] += 1
            size += 1
    return held, size


@jitable
def _has_unseen_card(s: State, index: int) -> bool:
    card = s.deck[index]
    return bool(is_undrawn(s, index) and card != NO_CARD and ZONE[card] < s.zones)


@compiled
def _contrasts(positions: Array) -> Array:
    """Returns, for random swaps, the traits of the true position less those of the swapped one."""
    games = positions.view(STATE)
    found = np.zeros((len(positions) * _SWAPS_LEARNED, 4, _NUM_TRAITS), np.float32)
    records = found.view(_TRAITS_TYPE)
    places, cards = np.empty((2, DECK_SIZE), np.int64)
    counts = np.empty((games[0, 0].num_players, NUM_CARDS), np.int64)
    for row in range(len(positions)):
        s = games[row, 0]
        held, size = _lay_out(s, places, cards, counts)
        key = rng.branch(s.key, _SWAP_BRANCH)
        for swap in range(row * _SWAPS_LEARNED, (row + 1) * _SWAPS_LEARNED):
            a, b = rng.below(key, 2 * swap, held), rng.below(key, 2 * swap + 1, size)
            if places[a] != places[b] and cards[a] != cards[b]:
                # Both cards where they lie, as the last copy there; then each in the other's place.
                for term, (here, moved) in enumerate(((a, a), (b, b), (a, b), (b, a))):
                    place, card = places[here], cards[moved]
                    copy = counts[place, card] - (here == moved)
                    _write_traits(s, place, card, copy, records[swap, term, 0])
    return found[:, 0] + found[:, 1] - found[:, 2] - found[:, 3]


@compiled
def _swap_by_odds(states: Array, odds: Array) -> None:
    """Swaps cards by the Metropolis algorithm, in each world on its own."""
    games = states.view(STATE)
    places, cards = np.empty((2, DECK_SIZE), np.int64)
    counts = np.empty((len(odds), NUM_CARDS), np.int64)
    for row in range(len(states)):
        s = games[row, 0]
        held, size = _lay_out(s, places, cards, counts)
        key = rng.branch(s.key, _SWAP_BRANCH)
        for swap in range(_SWAPS_TRIED * held):
            a, b = rng.below(key, 3 * swap, held), rng.below(key, 3 * swap + 1, size)
            here, there, mine, yours = places[a], places[b], cards[a], cards[b]
            if here == there or mine == yours:
                continue
            now = odds[here, mine, counts[here, mine] - 1]
            now *= odds[there, yours, counts[there, yours] - 1]
            after = odds[here, yours, counts[here, yours]] * odds[there, mine, counts[there, mine]]
            if rng.uniform(key, 3 * swap + 2) * now < after:
                cards[a], cards[b] = yours, mine
                counts[here, mine] -= 1
                counts[there, yours] -= 1
                counts[here, yours] += 1
                counts[there, mine] += 1
        for seat in range(1, s.num_players):
            for card in range(NUM_CARDS):
                s.hand[seat, card] = counts[seat, card]
            choose_face_down(s, seat)
        for index in range(DECK_SIZE):
            if _has_unseen_card(s, index):
                s.deck[index] = cards[held]
                held += 1
