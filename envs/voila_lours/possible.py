"""Which observations of Voilà l'ours some position gives. The observer is seat 0."""

from zoobreak.envs.engine.compiler import jitable
from zoobreak.envs.engine.game import Fields, State
from zoobreak.envs.voila_lours import rules
from zoobreak.envs.voila_lours.options import MAX_KEEPERS, MAX_TILES
from zoobreak.envs.voila_lours.rules import CAUGHT, Phase

#: The fields of the observation that show nothing but an option.
RULE_FIELDS = ("num_players", "competitive", "tokens", "paws", "last_chance_turns")
_SMALLEST_RING = 2  # the bear's tile and a keeper's


@jitable
def is_possible(seen: Fields, s: State) -> bool:
    s.over = not seen.phase[s.phase]
    for seat in range(s.num_players):
        # At the end nobody is to move, but the last mover's shoes still count as steps.
        walked = s.ring - s.gaps[seat] - round(seen.behind[seat] * MAX_TILES)
        if seen.to_move[seat] or (s.over and s.gaps[seat] != CAUGHT and walked):
            s.seat = seat
    return _has_valid_options(s) and _counts_add_up(s) and (s.over or _goes_on(s))


@jitable
def _has_valid_options(s: State) -> bool:
    return bool(s.num_players > s.competitive and 0 < s.paws < s.tokens and s.last_chance_turns)


@jitable
def _counts_add_up(s: State) -> bool:
    add_up = _SMALLEST_RING <= s.ring == s.backs.sum() and s.shoes <= s.tokens - s.paws
    for seat in range(MAX_KEEPERS):
        add_up &= s.gaps[seat] < s.ring
    may_be_alone = s.competitive and rules.keepers_left(s) <= 1
    return bool(add_up and s.lone_turns <= s.last_chance_turns * may_be_alone)


@jitable
def _goes_on(s: State) -> bool:
    gap, keepers = s.gaps[s.seat], rules.keepers_left(s)
    if gap == CAUGHT or gap + s.shoes >= s.ring or not (s.competitive or keepers == s.num_players):
        return False
    if s.phase == Phase.TILE:
        return bool(s.shoes == 0 and s.lone_turns < s.last_chance_turns and rules.has_free_tile(s))
    return bool(s.lone_turns > 0 or keepers > 1 or not s.competitive)
