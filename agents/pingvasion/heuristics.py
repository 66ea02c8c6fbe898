"""How the zones stand as the seat to move sees them, and the agents `novice` and `scripted`.

A zone is worth the hand's sum there if the seat leads it at the end, and its lowest card if the
seat is only present. The chance to lead follows from the margin of force and the rounds left.
`search` and every stored policy rest on these too, so they are frozen.
"""

import numpy as np

from zoobreak.envs.engine.compiler import jitable
from zoobreak.envs.engine.game import Array, State
from zoobreak.envs.pingvasion import rules
from zoobreak.envs.pingvasion.cards import (
    KAMIKAZE,
    NO_CARD,
    NUM_CARDS,
    NUM_VALUES,
    NUM_ZONES,
    VALUE,
    ZONE,
    ZONE_TOTAL,
)
from zoobreak.envs.pingvasion.options import MAX_ROUNDS
from zoobreak.envs.pingvasion.rules import Stage

_MAX_MARGIN = 2 * ZONE_TOTAL  # more than any position has


def _lead_chances() -> Array:
    """Tabulates them by the rounds left and the margin of force, as square roots are slow."""
    margins = np.arange(-_MAX_MARGIN, _MAX_MARGIN + 1) + 0.5  # A tie leads too.
    scaled = margins / np.sqrt(np.arange(MAX_ROUNDS + 1)[:, None] + 1)
    return np.asarray(0.5 + 0.5 * scaled / np.sqrt(1 + scaled * scaled))


_LEAD_CHANCES = _lead_chances()


@jitable
def holding(s: State, seat: int, zone: int) -> tuple[int, int, int]:
    """Returns the sum of the hand's cards of a zone, and the two lowest values (0 for none)."""
    total = lowest = next_lowest = 0
    for value in range(NUM_VALUES, 0, -1):
        count = s.hand[seat, zone * NUM_VALUES + value - 1]
        total += count * value
        next_lowest = value if count > 1 else lowest if count else next_lowest
        lowest = value if count else lowest
    return total, lowest, next_lowest


@jitable
def zone_worth(s: State, force: int, rival: int, total: int, lowest: int) -> float:
    lead = lead_chance(s, force, rival)
    present = 1.0 if force else rounds_left(s) / (s.rounds + 1)
    return float(present * (lead * (total + force * s.table_points) + (1 - lead) * lowest))


@jitable
def lead_chance(s: State, force: int, rival: int) -> float:
    margin = min(max(force - rival, -_MAX_MARGIN), _MAX_MARGIN)
    return float(_LEAD_CHANCES[min(max(rounds_left(s), 0), MAX_ROUNDS), margin + _MAX_MARGIN])


@jitable
def rounds_left(s: State) -> int:
    """Returns the rounds in which the seat still plays a card after this choice."""
    return int(s.rounds - s.round - (s.stage > Stage.PASS_RIGHT))


@jitable
def best_rival(s: State, seat: int, zone: int) -> int:
    best = 0
    for other in range(s.num_players):
        if other != seat:
            best = max(best, visible_force(s, other, zone))
    return best


@jitable
def visible_force(s: State, seat: int, zone: int) -> int:
    """Returns a seat's force, with the cards of this round that the seat to move can see."""
    force = int(s.force[seat, zone])
    if s.stage > Stage.PLAY and (seat == s.seat or rules.is_shown(s, seat)):
        for slot in range(2):
            card = s.played[seat, slot]
            if card != NO_CARD and ZONE[card] == zone and not is_doomed(s, VALUE[card]):
                force += VALUE[card]
    return force


@jitable
def is_doomed(s: State, value: int) -> bool:
    """Says whether a Kamikaze that the seat to move can see would destroy such a card."""
    if s.stage > Stage.PLAY and value >= s.kamikaze_threshold:
        for seat in range(s.num_players):
            if seat == s.seat or rules.is_shown(s, seat):
                for slot in range(2):
                    card = s.played[seat, slot]
                    if card != NO_CARD and VALUE[card] == KAMIKAZE:
                        return True
    return False


@jitable
def novice(s: State) -> int:
    """Passes the lowest cards, and plays the lowest card of the zone worth most in hand."""
    if s.stage <= Stage.PASS_RIGHT:
        return _lowest(s, 0, NUM_CARDS)
    richest, most = 0, 0
    for zone in range(NUM_ZONES):
        worth = 0
        for card in range(zone * NUM_VALUES, (zone + 1) * NUM_VALUES):
            worth += s.hand[s.seat, card] * VALUE[card]
        if worth > most:
            richest, most = zone, worth
    return _lowest(s, richest * NUM_VALUES, (richest + 1) * NUM_VALUES)


@jitable
def _lowest(s: State, first: int, end: int) -> int:
    lowest, its_value = first, NUM_VALUES + 1
    for card in range(first, end):
        if s.hand[s.seat, card] and VALUE[card] < its_value:
            lowest, its_value = card, VALUE[card]
    return lowest


@jitable
def scripted(s: State) -> int:
    """Parts with the card that leaves the best expected score, less what it gives a receiver."""
    seat, passing = int(s.seat), s.stage <= Stage.PASS_RIGHT
    best, best_gain = 0, -np.inf
    for zone in range(NUM_ZONES):
        total, lowest, next_lowest = holding(s, seat, zone)
        if total == 0:
            continue
        force, rival = visible_force(s, seat, zone), best_rival(s, seat, zone)
        before = zone_worth(s, force, rival, total, lowest)
        gift_cost = _gift_cost(s, zone) if passing else 0.0
        for value in range(lowest, NUM_VALUES + 1):
            card = zone * NUM_VALUES + value - 1
            if s.hand[seat, card]:
                added = 0 if passing or is_doomed(s, value) else value
                left_lowest = next_lowest if value == lowest else lowest
                after = zone_worth(s, force + added, rival, total - value, left_lowest)
                gain = after - before - gift_cost * value
                if gain > best_gain:
                    best, best_gain = card, gain
    return best


@jitable
def _gift_cost(s: State, zone: int) -> float:
    """Returns what a gift in this zone costs its giver, for each point of the card's value."""
    receiver = rules.neighbour(s, int(s.seat), int(s.stage))
    lead = lead_chance(s, visible_force(s, receiver, zone), best_rival(s, receiver, zone))
    return float(lead / (s.num_players - 1))
