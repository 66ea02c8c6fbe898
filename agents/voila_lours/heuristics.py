"""`novice`, and `scripted`, which dashes for the bear at fair odds and else walks with care.

A team stops after a shoe or two, and removes the furthest tile, which brings all nearer the bear's
back. A rival flips while that gains ground on average, and removes tiles that help nobody else.
"""

from zoobreak.envs.engine.compiler import jitable
from zoobreak.envs.engine.game import State
from zoobreak.envs.voila_lours.rules import CAUGHT, FLIP, STOP, Phase, is_free

_ENOUGH_SHOES = 3

# The least chance of a catch that is worth a dash, with one paw among the tokens.
_TEAM_DASH, _RIVAL_DASH = 0.24, 0.35
_TEAM_DASH_IN_DANGER = (0.74, 0.62, 0.37, 0.37)  # for one keeper to four
_DANGER_GAP, _SAFE_GAP = 4, 7
_SMALL_TEAM, _SMALL_RISK = 2, 0.15  # Such a team has turns to spare, and risks a second shoe.
_SHOE_WORTH = 0.8  # of one more shoe, against each shoe that a paw would undo


@jitable
def novice(s: State) -> int:
    """Flips up to three shoes, then removes the furthest tile."""
    if s.phase == Phase.TOKENS:
        return FLIP if s.shoes < _ENOUGH_SHOES else STOP
    return FLIP + furthest_tile(s)


@jitable
def furthest_tile(s: State) -> int:
    tile = s.ring - 1
    while tile > 1 and not is_free(s, tile):
        tile -= 1
    return int(tile)


@jitable
def scripted(s: State) -> int:
    if s.phase == Phase.TILE:
        return FLIP + (_rivals_tile(s) if s.competitive else furthest_tile(s))
    if s.shoes == 0:
        return FLIP
    flips = _rival_flips(s) if s.competitive else _team_flips(s)
    return FLIP if flips else STOP


@jitable
def _team_flips(s: State) -> bool:
    in_danger = False
    for seat in range(s.num_players):
        in_danger |= s.gaps[seat] <= _DANGER_GAP
    small_risk = s.shoes == 1 and s.paws / (s.tokens - 1) < _SMALL_RISK
    if s.num_players <= _SMALL_TEAM and small_risk and not in_danger:
        return True
    enough = _TEAM_DASH_IN_DANGER[s.num_players - 1] if in_danger else _TEAM_DASH
    return bool(catch_chance(s, int(s.seat), int(s.shoes)) >= enough / s.paws)


@jitable
def _rival_flips(s: State) -> bool:
    if s.lone_turns == s.last_chance_turns:
        return True
    others_miss = 1.0
    for seat in range(s.num_players):
        if seat != s.seat and s.gaps[seat] != CAUGHT:
            others_miss *= 1 - catch_chance(s, seat, 0)
    if catch_chance(s, int(s.seat), int(s.shoes)) > _RIVAL_DASH / s.paws * others_miss**2:
        return True
    paw = s.paws / (s.tokens - s.shoes)
    return bool(s.gaps[s.seat] > 1 and paw * s.shoes < (1 - paw) * _SHOE_WORTH)


@jitable
def _rivals_tile(s: State) -> int:
    """Picks the first tile ahead of the keeper; or the bear's next, if a rival gains as much."""
    gap, pressed = int(s.gaps[s.seat]), False
    for seat in range(s.num_players):
        pressed |= seat != s.seat and s.gaps[seat] >= gap - 1
    for tile in range(1 if pressed and gap >= _SAFE_GAP else gap + 1, s.ring):
        if is_free(s, tile):
            return tile
    return furthest_tile(s)


@jitable
def catch_chance(s: State, seat: int, shoes: int) -> float:
    """Returns the chance that flipping on from `shoes` takes this keeper to the bear."""
    chance, needed = 1.0, s.ring - s.gaps[seat]
    if needed > max(shoes, s.tokens - s.paws):
        return 0.0
    for flipped in range(shoes, needed):
        chance *= 1 - s.paws / (s.tokens - flipped)
    return chance
