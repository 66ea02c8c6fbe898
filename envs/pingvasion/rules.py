"""The rules of Pingvasion. The functions are those of `game.Rules`."""

from enum import IntEnum

import numpy as np

from zoobreak.envs.engine import rng
from zoobreak.envs.engine.compiler import jitable
from zoobreak.envs.engine.game import HEADER, NOBODY, Array, State
from zoobreak.envs.pingvasion.cards import (
    CARDS_PER_ZONE,
    COPIES,
    DECK,
    DECK_SIZE,
    KAMIKAZE,
    NO_CARD,
    NUM_CARDS,
    NUM_VALUES,
    NUM_ZONES,
    SPOTTER,
    TWINS,
    VALUE,
    ZONE,
)
from zoobreak.envs.pingvasion.options import DRAW, MAX_PLAYERS, MAX_ROUNDS


class Stage(IntEnum):
    PASS_LEFT = 0
    PASS_RIGHT = 1
    PLAY = 2
    PLAY_TWIN = 3
    SPOTTER_PLAY = 4
    SPOTTER_TWIN = 5


LEFT, RIGHT = 0, 1  # sides, numbered as their stages are
NUM_STAGES = len(Stage)
NUM_ACTIONS = NUM_OUTCOMES = NUM_CARDS
MAX_STEPS = MAX_PLAYERS * MAX_ROUNDS * 4
FORFEIT_MARGIN = -150  # below any margin that play can give

STATE = np.dtype(
    [
        *HEADER,
        ("rounds", "i1"),
        ("zones", "i1"),
        ("kamikaze_threshold", "i1"),
        ("table_points", "?"),
        ("pays_margin", "?"),
        ("dealt", "i1"),  # cards of the deck that lie in piles
        ("round", "i1"),  # from 0
        ("stage", "i1"),
        ("twins", "i1", MAX_PLAYERS),
        ("spotter", "i1", MAX_PLAYERS),
        ("held", "i1", MAX_PLAYERS),  # cards in hand or face down
        ("passing", "i1", (MAX_PLAYERS, 2)),  # face down, by side
        ("played", "i1", (MAX_PLAYERS, 2)),  # in this round, face down or shown
        ("latest_gift", "i1", (MAX_PLAYERS, 2)),  # by side, while it must be with its receiver
        ("force", "i1", (MAX_PLAYERS, NUM_ZONES)),  # of finished rounds
        ("shown", "i1", NUM_CARDS),  # counts, destroyed cards too
        ("hand", "i1", (MAX_PLAYERS, NUM_CARDS)),
        ("given", "i1", (MAX_PLAYERS, 2, NUM_CARDS)),  # by side, and not struck off
        ("table", "i1", (MAX_PLAYERS, NUM_CARDS)),  # of finished rounds
        ("deck", "i1", DECK_SIZE),  # the piles one after another, then the unseen cards
    ],
    align=True,
)


@jitable
def start(s: State) -> None:
    for index in range(DECK_SIZE):
        s.deck[index] = DECK[index]
    for seat in range(MAX_PLAYERS):
        for slot in range(2):
            s.passing[seat, slot] = s.played[seat, slot] = s.latest_gift[seat, slot] = NO_CARD


@jitable
def pile_size(s: State) -> int:
    return int(DRAW + DRAW * s.rounds)


@jitable
def cards_drawn(s: State) -> int:
    """Returns how many cards each seat has drawn so far."""
    return min(int(2 * DRAW + DRAW * s.round), pile_size(s))


@jitable
def neighbour(s: State, seat: int, side: int) -> int:
    if side == LEFT:
        return seat + 1 if seat + 1 < s.num_players else 0
    return seat - 1 if seat > 0 else s.num_players - 1


@jitable
def gift_side(s: State, side: int) -> int:
    """Returns where `given` keeps gifts to this side: with two players, all count as left."""
    return side if s.num_players > 2 else LEFT


@jitable
def is_shown(s: State, seat: int) -> bool:
    """Says whether the cards that the seat has played in this round lie face up."""
    return bool(s.stage >= Stage.SPOTTER_PLAY and not s.spotter[seat])


@jitable
def face_down(s: State, seat: int, card: int) -> int:
    """Counts the copies of a card that the seat has chosen, and nobody else has seen yet."""
    count = 0
    for slot in range(2):
        count += s.passing[seat, slot] == card
        count += s.played[seat, slot] == card and not is_shown(s, seat)
    return count


@jitable
def acts(s: State, seat: int) -> bool:
    return not s.over and seat >= s.seat and concerns(s, seat, int(s.stage))


@jitable
def is_legal(s: State, seat: int, action: int) -> bool:
    return bool(s.hand[seat, action] > 0)


@jitable
def write_mask(s: State, seat: int, mask: Array) -> None:
    for card in range(NUM_CARDS):
        mask[card] = s.hand[seat, card] > 0


@jitable
def is_forced(s: State, action: int) -> bool:
    chosen = s.stage % 2  # the first of two cards
    return bool(s.hand[s.seat, action] == s.held[s.seat] - chosen)


@jitable
def apply_action(s: State, action: int) -> None:
    s.hand[s.seat, action] -= 1
    if s.stage <= Stage.PASS_RIGHT:
        s.passing[s.seat, s.stage] = action
    else:
        s.played[s.seat, s.stage % 2] = action
    s.seat += 1
    while not s.over:
        if s.seat == s.num_players:
            _end_stage(s)
        elif concerns(s, int(s.seat), int(s.stage)):
            break
        else:
            s.seat += 1


@jitable
def awaits_chance(s: State) -> bool:
    return bool(s.dealt < s.num_players * pile_size(s))


@jitable
def chance_of(s: State, outcome: int) -> float:
    copies = COPIES[outcome] if ZONE[outcome] < s.zones else 0
    for index in range(s.dealt):
        copies -= s.deck[index] == outcome
    return float(copies / (s.zones * CARDS_PER_ZONE - s.dealt))


@jitable
def draw_chance(s: State) -> int:
    """Takes one step of a Fisher-Yates shuffle, so a deal is either all drawn or all scripted."""
    pick = s.dealt + rng.below(s.key, s.dealt, s.zones * CARDS_PER_ZONE - s.dealt)
    s.deck[s.dealt], s.deck[pick] = s.deck[pick], s.deck[s.dealt]
    return int(s.deck[s.dealt])


@jitable
def apply_chance(s: State, outcome: int) -> None:
    index = int(s.dealt)
    while s.deck[index] != outcome:
        index += 1
    s.deck[index], s.deck[s.dealt] = s.deck[s.dealt], outcome
    s.dealt += 1
    if not awaits_chance(s):
        draw_first_hands(s)


@jitable
def draw_first_hands(s: State) -> None:
    _draw(s, 0)
    _draw(s, DRAW)


@jitable
def zone_score(s: State, seat: int, zone: int) -> int:
    force = s.force[seat, zone]
    if force == 0:
        return 0
    leads, total, lowest = True, 0, 0
    for other in range(s.num_players):
        leads &= force >= s.force[other, zone]
    for value in range(NUM_VALUES, 0, -1):
        count = s.hand[seat, zone * NUM_VALUES + value - 1]
        total += count * value
        lowest = value if count else lowest
    return int(total + force * s.table_points) if leads else lowest


@jitable
def write_result(s: State, rewards: Array, shares: Array, scores: Array) -> None:
    if s.offender != NOBODY:
        rewards[s.offender] = FORFEIT_MARGIN if s.pays_margin else -1
        return
    players, best, total, winners = s.num_players, 0.0, 0.0, 0
    for seat in range(players):
        for zone in range(NUM_ZONES):
            scores[seat] += zone_score(s, seat, zone)
        best, total = max(best, scores[seat]), total + scores[seat]
    for seat in range(players):
        winners += scores[seat] == best
    for seat in range(players):
        shares[seat] = (scores[seat] == best) / winners
        if s.pays_margin:
            rewards[seat] = scores[seat] - (total - scores[seat]) / (players - 1)
        else:
            rewards[seat] = (shares[seat] * players - 1) / (players - 1)


@jitable
def concerns(s: State, seat: int, stage: int) -> bool:
    return is_asked(stage, s.twins[seat], s.spotter[seat])


@jitable
def is_asked(stage: int, twins: bool, spotter: bool) -> bool:
    """Says whether such a player chooses a card in this stage."""
    if stage <= Stage.PASS_RIGHT:
        return True
    second_card = stage == Stage.PLAY_TWIN or stage == Stage.SPOTTER_TWIN
    in_turn = spotter == (stage >= Stage.SPOTTER_PLAY)
    return bool(in_turn and (twins or not second_card))


@jitable
def _end_stage(s: State) -> None:
    if s.stage == Stage.PASS_RIGHT:
        _take_up(s)
    elif s.stage == Stage.PLAY_TWIN or s.stage == Stage.SPOTTER_TWIN:
        _show(s, s.stage == Stage.SPOTTER_TWIN)
    s.seat = 0
    s.stage += 1
    if s.stage == NUM_STAGES:
        _end_round(s)


@jitable
def _draw(s: State, first: int) -> None:
    for seat in range(s.num_players):
        for index in range(first, first + DRAW):
            s.hand[seat, s.deck[seat * pile_size(s) + index]] += 1
        s.held[seat] += DRAW


@jitable
def _take_up(s: State) -> None:
    # Strike off first: a card that comes back cannot be the one that is given at the same time.
    for seat in range(s.num_players):
        for side in range(2):
            receiver, card = neighbour(s, seat, side), int(s.passing[seat, side])
            s.hand[receiver, card] += 1
            _strike_off(s, receiver, 1 - side, card)
    for seat in range(s.num_players):
        for side in range(2):
            card = s.passing[seat, side]
            s.given[seat, gift_side(s, side), card] += 1
            s.latest_gift[seat, side], s.passing[seat, side] = card, NO_CARD


@jitable
def _show(s: State, spotters: bool) -> None:
    for seat in range(s.num_players):
        for slot in range(2):
            card = int(s.played[seat, slot])
            if card != NO_CARD and s.spotter[seat] == spotters:
                s.shown[card] += 1
                s.held[seat] -= 1
                _strike_off(s, neighbour(s, seat, RIGHT), LEFT, card)
                if s.num_players > 2:
                    _strike_off(s, neighbour(s, seat, LEFT), RIGHT, card)


@jitable
def _strike_off(s: State, giver: int, side: int, card: int) -> None:
    """Forgets a gift, as the giver saw the neighbour on this side part with such a card."""
    side = gift_side(s, side)
    if s.given[giver, side, card]:
        s.given[giver, side, card] -= 1
        for slot in range(2):
            if gift_side(s, slot) == side and s.latest_gift[giver, slot] == card:
                s.latest_gift[giver, slot] = NO_CARD
                break


@jitable
def _played_value(s: State, seat: int, value: int) -> bool:
    first, second = s.played[seat, 0], s.played[seat, 1]
    return bool(VALUE[first] == value or (second != NO_CARD and VALUE[second] == value))


@jitable
def _end_round(s: State) -> None:
    kamikaze = False
    for seat in range(s.num_players):
        kamikaze |= _played_value(s, seat, KAMIKAZE)
    for seat in range(s.num_players):
        s.twins[seat] = _played_value(s, seat, TWINS)
        s.spotter[seat] = _played_value(s, seat, SPOTTER)
        for slot in range(2):
            card = s.played[seat, slot]
            if card != NO_CARD and not (kamikaze and VALUE[card] >= s.kamikaze_threshold):
                s.table[seat, card] += 1
                s.force[seat, ZONE[card]] += VALUE[card]
            s.played[seat, slot] = NO_CARD
    s.stage = Stage.PASS_LEFT
    s.round += 1
    s.over = s.round == s.rounds
    if not s.over:
        _draw(s, DRAW + DRAW * s.round)
