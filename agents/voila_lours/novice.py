"""`novice`: flip up to three shoes, then remove the furthest tile."""

from typing import Any

from agents._baselines import RuleAgent
from envs._engine.compiler import jitable
from envs._engine.contract import Record
from envs.voila_lours.rules import FLIP, STOP, Phase, is_free

_ENOUGH_SHOES = 3


def build(game: str, rules: dict[str, Any]) -> RuleAgent:
    return RuleAgent(game, choose)


@jitable
def choose(s: Record) -> int:
    if s.phase == Phase.TOKENS:
        return FLIP if s.shoes < _ENOUGH_SHOES else STOP
    return FLIP + furthest_tile(s)


@jitable
def furthest_tile(s: Record) -> int:
    tile = s.ring - 1
    while tile > 1 and not is_free(s, tile):
        tile -= 1
    return int(tile)
