"""`novice`: pass the lowest cards, and play the lowest card of the zone worth most in hand."""

from zoobreak.envs.engine.compiler import jitable
from zoobreak.envs.engine.game import State
from zoobreak.envs.pingvasion.cards import NUM_CARDS, NUM_VALUES, NUM_ZONES, VALUE
from zoobreak.envs.pingvasion.rules import Stage


@jitable
def choose(s: State) -> int:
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
