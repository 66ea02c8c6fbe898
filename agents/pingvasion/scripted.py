"""`scripted`: part with the card that leaves the best expected score.

A zone is worth the hand's sum there if the seat leads it at the end, and its lowest card if the
seat is only present. The chance to lead follows from the margin of force and the rounds left. A
gift counts against the giver by what it may score for the receiver.
"""

from typing import Any

import numpy as np

from agents._baselines import RuleAgent
from envs._engine.compiler import jitable
from envs._engine.contract import Record
from envs.pingvasion import rules
from envs.pingvasion.cards import KAMIKAZE, NO_CARD, NUM_VALUES, NUM_ZONES, VALUE, ZONE
from envs.pingvasion.rules import Stage

_RIVALS_GAIN = 0.5  # force by which the best rival outgrows a zone that is left alone, each round
_SPREAD = 1.5  # of a zone's margin, for the root of each round left


def build(game: str, rules: dict[str, Any]) -> RuleAgent:
    return RuleAgent(game, choose)


@jitable
def choose(s: Record) -> int:
    seat, passing = int(s.seat), s.stage <= Stage.PASS_RIGHT
    best, best_gain = 0, -np.inf
    for zone in range(NUM_ZONES):
        total, lowest, next_lowest = _holding(s, seat, zone)
        if total == 0:
            continue
        force, rival = _force(s, seat, zone), _best_rival(s, seat, zone)
        before = _worth(s, force, rival, total, lowest)
        gift_cost = _gift_cost(s, zone) if passing else 0.0
        for value in range(lowest, NUM_VALUES + 1):
            card = zone * NUM_VALUES + value - 1
            if s.hand[seat, card]:
                added = 0 if passing or _is_doomed(s, value) else value
                left_lowest = next_lowest if value == lowest else lowest
                after = _worth(s, force + added, rival, total - value, left_lowest)
                gain = after - before - gift_cost * value
                if gain > best_gain:
                    best, best_gain = card, gain
    return best


@jitable
def _holding(s: Record, seat: int, zone: int) -> tuple[int, int, int]:
    """The sum of the hand's cards of a zone, and the two lowest values (0 for none)."""
    total = lowest = next_lowest = 0
    for value in range(NUM_VALUES, 0, -1):
        count = s.hand[seat, zone * NUM_VALUES + value - 1]
        if count:
            total += count * value
            lowest, next_lowest = value, value if count > 1 else lowest
    return total, lowest, next_lowest


@jitable
def _worth(s: Record, force: int, rival: int, total: int, lowest: int) -> float:
    lead = _lead_chance(s, force, rival)
    present = 1.0 if force else _rounds_left(s) / (s.rounds + 1)
    return float(present * (lead * (total + force * s.table_points) + (1 - lead) * lowest))


@jitable
def _lead_chance(s: Record, force: int, rival: int) -> float:
    left = _rounds_left(s)
    margin = force - rival + 0.5 - _RIVALS_GAIN * left  # A tie leads too.
    scaled = margin / (_SPREAD * np.sqrt(left + 1))
    return float(0.5 + 0.5 * scaled / np.sqrt(1 + scaled * scaled))


@jitable
def _rounds_left(s: Record) -> int:
    """Those in which the seat still plays a card after this choice."""
    return int(s.rounds - s.round - (s.stage > Stage.PASS_RIGHT))


@jitable
def _gift_cost(s: Record, zone: int) -> float:
    """For each point of a card's value."""
    receiver = rules.neighbour(s, int(s.seat), int(s.stage))
    lead = _lead_chance(s, _force(s, receiver, zone), _best_rival(s, receiver, zone))
    return float(lead / (s.num_players - 1))


@jitable
def _best_rival(s: Record, seat: int, zone: int) -> int:
    best = 0
    for other in range(s.num_players):
        if other != seat:
            best = max(best, _force(s, other, zone))
    return best


@jitable
def _force(s: Record, seat: int, zone: int) -> int:
    """With the cards of this round that the seat to move can see."""
    force = int(s.force[seat, zone])
    if s.stage > Stage.PLAY and (seat == s.seat or rules.is_shown(s, seat)):
        for slot in range(2):
            card = s.played[seat, slot]
            if card != NO_CARD and ZONE[card] == zone and not _is_doomed(s, VALUE[card]):
                force += VALUE[card]
    return force


@jitable
def _is_doomed(s: Record, value: int) -> bool:
    """Whether a Kamikaze that the seat to move can see would destroy such a card."""
    if s.stage > Stage.PLAY and value >= s.kamikaze_threshold:
        for seat in range(s.num_players):
            if seat == s.seat or rules.is_shown(s, seat):
                for slot in range(2):
                    card = s.played[seat, slot]
                    if card != NO_CARD and VALUE[card] == KAMIKAZE:
                        return True
    return False
