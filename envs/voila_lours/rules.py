"""The rules of Voilà l'ours. The functions are those of `game.Rules`."""

from enum import IntEnum

import numpy as np

from zoobreak.envs.engine import rng
from zoobreak.envs.engine.compiler import jitable
from zoobreak.envs.engine.game import HEADER, NOBODY, Array, State
from zoobreak.envs.voila_lours.options import MAX_KEEPERS, MAX_TILES, NUM_BACKS


class Phase(IntEnum):
    TOKENS = 0  # the keeper flips or stops
    TILE = 1  # the keeper removes a tile
    TOKEN_FALLS = 2  # chance
    BACK_FALLS = 3  # chance


class Outcome(IntEnum):
    BLANK = 0
    PLUS = 1
    DOUBLE_PLUS = 2
    TURN = 3
    SHOE = 4
    PAW = 5


STOP, FLIP = 0, 1  # FLIP + k removes the tile k ahead of the bear
NUM_ACTIONS = FLIP + MAX_TILES
NUM_OUTCOMES = len(Outcome)
MAX_STEPS = 512  # 18 turns of 13 steps shrink the ring; on 5 tiles or fewer, 48 of 5 may not
CAUGHT = 0  # the gap of a keeper who is out of the game
_BACKS_BRANCH = 0  # turn t takes branch t of the key, from 1 on

STATE = np.dtype(
    [
        *HEADER,
        ("competitive", "?"),
        ("tokens", "i1"),
        ("paws", "i1"),
        ("last_chance_turns", "i1"),
        ("phase", "i1"),
        ("ring", "i1"),  # tiles left
        ("gaps", "i1", MAX_KEEPERS),  # where the turn began, for the keeper who is flipping
        ("backs", "i1", NUM_BACKS),  # tiles left of each kind
        ("shoes", "i1"),  # flipped in this turn
        ("lone_turns", "i1"),  # turns that the last keeper has begun alone
        ("turn", "i1"),  # turns begun
        ("reversed", "?"),  # only for drawing: whether all have turned round
        ("catcher", "i1"),  # who caught the bear, or NOBODY
    ],
    align=True,
)


@jitable
def start(s: State) -> None:
    for back in range(NUM_BACKS):
        s.ring += s.backs[back]
    for seat in range(s.num_players):
        s.gaps[seat] = s.ring // 2
    s.catcher = NOBODY
    s.turn = 1


@jitable
def acts(s: State, seat: int) -> bool:
    return not s.over and seat == s.seat


@jitable
def is_legal(s: State, seat: int, action: int) -> bool:
    if s.phase == Phase.TOKENS:
        return action == FLIP or (action == STOP and s.shoes > 0)
    return is_free(s, action - FLIP)


@jitable
def write_mask(s: State, seat: int, mask: Array) -> None:
    if s.phase == Phase.TOKENS:
        mask[STOP], mask[FLIP] = s.shoes > 0, True
    else:
        for tile in range(1, s.ring):
            mask[FLIP + tile] = is_free(s, tile)


@jitable
def is_forced(s: State, action: int) -> bool:
    if s.phase == Phase.TOKENS:
        return bool(s.shoes == 0)
    if s.ring > s.num_players + 2:  # The bear and the keepers leave two tiles free.
        return False
    free = 0
    for tile in range(1, s.ring):
        free += is_free(s, tile)
    return free == 1


@jitable
def is_free(s: State, tile: int) -> bool:
    free: bool = 0 < tile < s.ring
    for seat in range(MAX_KEEPERS):
        free &= s.gaps[seat] != tile
    return free


@jitable
def keepers_left(s: State) -> int:
    count = 0
    for seat in range(MAX_KEEPERS):
        count += s.gaps[seat] != CAUGHT
    return count


@jitable
def apply_action(s: State, action: int) -> None:
    if action == FLIP:
        s.phase = Phase.TOKEN_FALLS
    elif action == STOP:
        s.gaps[s.seat] += s.shoes
        _end_tokens(s)
    else:
        s.ring -= 1
        for seat in range(MAX_KEEPERS):
            s.gaps[seat] -= s.gaps[seat] > action - FLIP
        s.phase = Phase.BACK_FALLS


@jitable
def awaits_chance(s: State) -> bool:
    return not s.over and s.phase >= Phase.TOKEN_FALLS


@jitable
def chance_of(s: State, outcome: int) -> float:
    if s.phase == Phase.BACK_FALLS:
        return float(s.backs[outcome] / (s.ring + 1)) if outcome < NUM_BACKS else 0.0
    paw = float(s.paws / (s.tokens - s.shoes))
    if outcome == Outcome.PAW:
        return paw
    return 1 - paw if outcome == Outcome.SHOE else 0.0


@jitable
def draw_chance(s: State) -> int:
    # Draws are numbered by turn and token, or by tile, so that no choice shifts later draws.
    if s.phase == Phase.TOKEN_FALLS:
        token = rng.below(rng.branch(s.key, s.turn), s.shoes, s.tokens - s.shoes)
        return Outcome.PAW.value if token < s.paws else Outcome.SHOE.value
    tile = rng.below(rng.branch(s.key, _BACKS_BRANCH), s.ring, s.ring + 1)
    back = 0
    while tile >= s.backs[back]:
        tile -= s.backs[back]
        back += 1
    return back


@jitable
def apply_chance(s: State, outcome: int) -> None:
    if outcome == Outcome.SHOE:
        s.shoes += 1
        s.phase = Phase.TOKENS
        if s.gaps[s.seat] + s.shoes == s.ring:
            s.catcher, s.over = s.seat, True
    elif outcome == Outcome.PAW:
        _bear_walks(s, 1)
        _end_tokens(s)
    else:
        s.backs[outcome] -= 1
        if outcome == Outcome.TURN:
            _turn_round(s)
        elif outcome != Outcome.BLANK:
            _bear_walks(s, 1 if outcome == Outcome.PLUS else 2)
        _next_turn(s)


@jitable
def write_result(s: State, rewards: Array, shares: Array, scores: Array) -> None:
    for seat in range(s.num_players):
        if s.offender != NOBODY:
            rewards[seat] = -1 if seat == s.offender or not s.competitive else 0
        else:
            won = seat == s.catcher if s.competitive else s.catcher != NOBODY
            rewards[seat], shares[seat] = (1 if won else -1), won


@jitable
def _bear_walks(s: State, tiles: int) -> None:
    for seat in range(MAX_KEEPERS):
        s.gaps[seat] = max(s.gaps[seat] - tiles, CAUGHT)
    s.over = keepers_left(s) < (1 if s.competitive else s.num_players)


@jitable
def _turn_round(s: State) -> None:
    s.reversed = not s.reversed
    for seat in range(MAX_KEEPERS):
        if s.gaps[seat] != CAUGHT:
            s.gaps[seat] = s.ring - s.gaps[seat]


@jitable
def _end_tokens(s: State) -> None:
    s.shoes = 0
    s.phase = Phase.TILE
    if s.lone_turns == s.last_chance_turns:
        s.over = True
    if s.gaps[s.seat] == CAUGHT or not has_free_tile(s):
        _next_turn(s)


@jitable
def has_free_tile(s: State) -> bool:
    tile = 1
    while tile < s.ring and not is_free(s, tile):
        tile += 1
    return bool(tile < s.ring)


@jitable
def _next_turn(s: State) -> None:
    s.phase = Phase.TOKENS
    if s.over:
        return
    s.seat = (s.seat + 1) % s.num_players
    while s.gaps[s.seat] == CAUGHT:
        s.seat = (s.seat + 1) % s.num_players
    s.turn += 1
    if s.competitive and keepers_left(s) == 1:
        s.lone_turns += 1
