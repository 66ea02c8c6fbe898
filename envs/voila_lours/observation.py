"""Voilà l'ours as floats. The functions are those of `game.Encoding`."""

from zoobreak.envs.engine.compiler import jitable
from zoobreak.envs.engine.game import NOBODY, Array, Fields, State
from zoobreak.envs.engine.layout import Field, Layout
from zoobreak.envs.voila_lours.options import (
    MAX_KEEPERS,
    MAX_LAST_CHANCE,
    MAX_TILES,
    MAX_TOKENS,
    NUM_BACKS,
)
from zoobreak.envs.voila_lours.rules import CAUGHT, Phase

OBSERVATION = Layout(
    Field("gaps", (MAX_KEEPERS, MAX_TILES)),
    Field("behind", (MAX_KEEPERS,)),
    Field("ring", (MAX_TILES,)),
    Field("shoes", (MAX_TOKENS,)),
    Field("phase", (2,)),
    Field("to_move", (MAX_KEEPERS,)),
    Field("backs", (NUM_BACKS,)),
    Field("paw_chance"),
    Field("lone_turns"),
    Field("num_players"),
    Field("competitive"),
    Field("tokens"),
    Field("paws"),
    Field("last_chance_turns"),
)


@jitable
def observe(s: State, seat: int, out: Fields) -> None:
    for offset in range(s.num_players):
        keeper = seat + offset - (s.num_players if seat + offset >= s.num_players else 0)
        gap = s.gaps[keeper]
        out.gaps[offset, gap] = 1
        if gap != CAUGHT:
            walked = s.shoes if keeper == s.seat else 0
            out.behind[offset] = (s.ring - gap - walked) / MAX_TILES
        out.to_move[offset] = keeper == s.seat and not s.over
    out.ring[s.ring - 1] = 1
    out.shoes[s.shoes] = 1
    if not s.over:
        out.phase[s.phase] = 1
    for back in range(NUM_BACKS):
        out.backs[back] = s.backs[back] / MAX_TILES
    out.paw_chance = s.paws / (s.tokens - s.shoes)
    out.lone_turns = s.lone_turns / MAX_LAST_CHANCE
    out.num_players = s.num_players / MAX_KEEPERS
    out.competitive = s.competitive
    out.tokens = s.tokens / MAX_TOKENS
    out.paws = s.paws / MAX_TOKENS
    out.last_chance_turns = s.last_chance_turns / MAX_LAST_CHANCE


@jitable
def decode_observation(seen: Fields, s: State) -> None:
    s.num_players = round(seen.num_players * MAX_KEEPERS)
    s.offender = s.catcher = NOBODY
    s.competitive = seen.competitive > 0
    s.tokens = round(seen.tokens * MAX_TOKENS)
    s.paws = round(seen.paws * MAX_TOKENS)
    s.last_chance_turns = round(seen.last_chance_turns * MAX_LAST_CHANCE)
    s.lone_turns = round(seen.lone_turns * MAX_LAST_CHANCE)
    s.phase = Phase.TILE if seen.phase[Phase.TILE.value] else Phase.TOKENS
    s.ring = _hot(seen.ring) + 1
    s.shoes = _hot(seen.shoes)
    s.turn = 1
    for seat in range(MAX_KEEPERS):
        s.gaps[seat] = _hot(seen.gaps[seat])
    for back in range(NUM_BACKS):
        s.backs[back] = round(seen.backs[back] * MAX_TILES)


@jitable
def _hot(one_hot: Array) -> int:
    first = 0
    for index in range(len(one_hot) - 1, -1, -1):  # An early exit would often be mispredicted.
        first = index if one_hot[index] else first
    return first
