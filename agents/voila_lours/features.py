"""What the network for Voilà l'ours is shown. Part of the policy format: never change it."""

from zoobreak.agents.voila_lours.heuristics import catch_chance
from zoobreak.envs.engine.compiler import jitable
from zoobreak.envs.engine.game import Array, State
from zoobreak.envs.engine.layout import Field, Layout
from zoobreak.envs.voila_lours.options import MAX_KEEPERS, MAX_TOKENS, NUM_BACKS
from zoobreak.envs.voila_lours.rules import CAUGHT, Phase

TILE_UNIT = 8  # a power of two, so that distances stay exact
_NEAR = 10  # distances up to this get an input each

FEATURES = Layout(
    Field("gaps", (MAX_KEEPERS,)),
    Field("behind", (MAX_KEEPERS,)),
    Field("present", (MAX_KEEPERS,)),
    Field("catch_chance", (MAX_KEEPERS,)),
    Field("near_gaps", (MAX_KEEPERS, _NEAR)),
    Field("near_behind", (MAX_KEEPERS, _NEAR)),
    Field("near_gap_after_stop", (_NEAR,)),
    Field("near_least_gap", (_NEAR,)),
    Field("near_least_gap_of_others", (_NEAR,)),
    Field("ring"),
    Field("back_chances", (NUM_BACKS,)),
    Field("backs", (NUM_BACKS,)),
    Field("removing"),
    Field("shoes", (4,)),
    Field("shoe_count"),
    Field("paw_chance"),
    Field("first_paw_chance"),
    Field("tokens"),
    Field("competitive"),
    Field("last_turns", (3,)),
)


@jitable
def write_features(s: State, out: State) -> None:
    """Caught keepers are left out, so a game of four that is down to two looks like one of two."""
    slot, least_of_others = 0, int(s.ring)
    for seat in range(s.num_players):
        gap = int(s.gaps[seat])
        if gap == CAUGHT:
            continue
        shoes = int(s.shoes) if seat == 0 else 0
        out.present[slot] = 1
        out.gaps[slot] = gap / TILE_UNIT
        out.behind[slot] = (s.ring - gap - shoes) / TILE_UNIT
        out.catch_chance[slot] = 2 * catch_chance(s, seat, shoes)
        _mark_distance(out.near_gaps[slot], gap)
        _mark_distance(out.near_behind[slot], s.ring - gap - shoes)
        if seat:
            least_of_others = min(least_of_others, gap)
        slot += 1
    _mark_distance(out.near_gap_after_stop, s.gaps[0] + s.shoes)
    _mark_distance(out.near_least_gap, min(least_of_others, s.gaps[0]))
    if slot > 1:
        _mark_distance(out.near_least_gap_of_others, least_of_others)
    out.ring = s.ring / TILE_UNIT - 1.5
    for back in range(NUM_BACKS):
        out.back_chances[back] = 4 * s.backs[back] / s.ring - 1
        out.backs[back] = s.backs[back] == 0
    out.removing = s.phase == Phase.TILE
    if s.shoes:
        _mark_distance(out.shoes, int(s.shoes))
    out.shoe_count = s.shoes / 4
    out.paw_chance = 2 * s.paws / (s.tokens - s.shoes)
    out.first_paw_chance = s.paws / s.tokens
    out.tokens = s.tokens / MAX_TOKENS
    out.competitive = s.competitive
    if s.lone_turns:
        _mark_distance(out.last_turns, s.last_chance_turns - s.lone_turns + 1)


@jitable
def _mark_distance(inputs: Array, distance: int) -> None:
    if 0 < distance <= len(inputs):
        inputs[distance - 1] = 1
