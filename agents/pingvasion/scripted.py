"""`scripted`: part with the card that leaves the best expected score.

A zone is worth the hand's sum there if the seat leads it at the end, and its lowest card if the
seat is only present. The chance to lead follows from the margin of force and the rounds left. A
gift counts against the giver by what it may score for the receiver.
"""

import numpy as np

from zoobreak.agents.pingvasion.appraisal import (
    best_rival,
    holding,
    is_doomed,
    lead_chance,
    visible_force,
    zone_worth,
)
from zoobreak.envs.engine.compiler import jitable
from zoobreak.envs.engine.game import State
from zoobreak.envs.pingvasion import rules
from zoobreak.envs.pingvasion.cards import NUM_VALUES, NUM_ZONES
from zoobreak.envs.pingvasion.rules import Stage


@jitable
def choose(s: State) -> int:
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
