"""`novice`: flip up to three shoes, then remove the furthest tile."""

from zoobreak.envs.engine.compiler import jitable
from zoobreak.envs.engine.game import State
from zoobreak.envs.voila_lours.rules import FLIP, STOP, Phase, is_free

_ENOUGH_SHOES = 3


@jitable
def choose(s: State) -> int:
    if s.phase == Phase.TOKENS:
        return FLIP if s.shoes < _ENOUGH_SHOES else STOP
    return FLIP + furthest_tile(s)


@jitable
def furthest_tile(s: State) -> int:
    tile = s.ring - 1
    while tile > 1 and not is_free(s, tile):
        tile -= 1
    return int(tile)
