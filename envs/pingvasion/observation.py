"""Pingvasion as floats. The functions are those of `game.Encoding`.

A single card is five numbers, one for each zone: its value in tens at its zone, and 0 elsewhere.
"""

from zoobreak.envs.engine.compiler import jitable
from zoobreak.envs.engine.game import NOBODY, Array, Fields, State
from zoobreak.envs.engine.layout import Field, Layout
from zoobreak.envs.pingvasion import rules
from zoobreak.envs.pingvasion.cards import (
    MAX_COPIES,
    NO_CARD,
    NUM_CARDS,
    NUM_VALUES,
    NUM_ZONES,
    VALUE,
    ZONE,
    ZONE_TOTAL,
)
from zoobreak.envs.pingvasion.options import DRAW, MAX_PILE, MAX_PLAYERS, MAX_ROUNDS
from zoobreak.envs.pingvasion.rules import LEFT, NUM_STAGES, RIGHT

TEN = 10  # the unit of values, forces and hand sizes

_PUBLIC = (
    Field("shown", (NUM_CARDS,), MAX_COPIES),
    Field("force", (MAX_PLAYERS, NUM_ZONES), ZONE_TOTAL / TEN),
    Field("played", (MAX_PLAYERS, 2, NUM_ZONES)),
    Field("held", (MAX_PLAYERS,), MAX_PILE / TEN),
    Field("twins", (MAX_PLAYERS,)),
    Field("spotter", (MAX_PLAYERS,)),
    Field("stage", (NUM_STAGES,)),
    Field("round"),
    Field("num_players"),
    Field("rounds"),
    Field("zones"),
    Field("kamikaze_threshold"),
    Field("table_points"),
    Field("pays_margin"),
)
OBSERVATION = Layout(
    Field("hand", (NUM_CARDS,), MAX_COPIES),
    Field("given_left", (NUM_CARDS,), 2 * MAX_ROUNDS),
    Field("given_right", (NUM_CARDS,), 2 * MAX_ROUNDS),
    Field("latest_gift", (2, NUM_ZONES)),
    Field("passing", (2, NUM_ZONES)),
    *_PUBLIC,
)
FULL_STATE = Layout(
    Field("hands", (MAX_PLAYERS, NUM_CARDS), MAX_COPIES),
    Field("piles", (MAX_PLAYERS, MAX_PILE - 2 * DRAW, NUM_ZONES)),
    Field("passing", (MAX_PLAYERS, 2, NUM_ZONES)),
    Field("to_move", (MAX_PLAYERS,)),
    *_PUBLIC,
)


@jitable
def observe(s: State, seat: int, out: Fields) -> None:
    for card in range(NUM_CARDS):
        out.hand[card] = s.hand[seat, card]
    for card in range(NUM_CARDS):
        out.given_left[card] = s.given[seat, LEFT, card]
    for card in range(NUM_CARDS):
        out.given_right[card] = s.given[seat, RIGHT, card]
    for side in range(2):
        write_card(s.latest_gift[seat, side], out.latest_gift[side])
        write_card(s.passing[seat, side], out.passing[side])
    _write_public(s, seat, False, out)


@jitable
def write_full_state(s: State, out: Fields) -> None:
    drawn = rules.cards_drawn(s)
    for seat in range(s.num_players):
        for card in range(NUM_CARDS):
            out.hands[seat, card] = s.hand[seat, card]
        for index in range(drawn, rules.pile_size(s)):
            write_card(s.deck[seat * rules.pile_size(s) + index], out.piles[seat, index - drawn])
        for side in range(2):
            write_card(s.passing[seat, side], out.passing[seat, side])
    out.to_move[s.seat] = not s.over
    _write_public(s, 0, True, out)


@jitable
def decode_observation(seen: Fields, s: State) -> None:
    """Leaves `table` empty: the forces are all that the rules need of it."""
    s.offender = NOBODY
    s.num_players = round(seen.num_players * MAX_PLAYERS)
    s.round = round(seen.round * MAX_ROUNDS)
    s.rounds = round(seen.rounds * MAX_ROUNDS)
    s.zones = round(seen.zones * NUM_ZONES)
    s.kamikaze_threshold = round(seen.kamikaze_threshold * TEN)
    s.table_points, s.pays_margin = seen.table_points > 0, seen.pays_margin > 0
    s.dealt = s.num_players * rules.pile_size(s)
    for stage in range(NUM_STAGES):
        s.stage += stage * (seen.stage[stage] > 0)
    for card in range(NUM_CARDS):
        s.hand[0, card], s.shown[card] = seen.hand[card], seen.shown[card]
        s.given[0, LEFT, card] = seen.given_left[card]
        s.given[0, RIGHT, card] = seen.given_right[card]
    for seat in range(MAX_PLAYERS):
        s.held[seat] = _tens(seen.held[seat])
        s.twins[seat], s.spotter[seat] = seen.twins[seat] > 0, seen.spotter[seat] > 0
        for zone in range(NUM_ZONES):
            s.force[seat, zone] = _tens(seen.force[seat, zone])
        for slot in range(2):
            s.played[seat, slot] = read_card(seen.played[seat, slot])
            s.passing[seat, slot] = s.latest_gift[seat, slot] = NO_CARD
    for side in range(2):
        s.passing[0, side] = read_card(seen.passing[side])
        s.latest_gift[0, side] = read_card(seen.latest_gift[side])


@jitable
def _write_public(s: State, viewer: int, sees_all: bool, out: Fields) -> None:
    for card in range(NUM_CARDS):
        out.shown[card] = s.shown[card]
    seat = viewer
    for offset in range(s.num_players):
        for zone in range(NUM_ZONES):
            out.force[offset, zone] = s.force[seat, zone] * (1 / TEN)
        if sees_all or seat == viewer or rules.is_shown(s, seat):
            for slot in range(2):
                write_card(s.played[seat, slot], out.played[offset, slot])
        out.held[offset] = s.held[seat] * (1 / TEN)
        out.twins[offset], out.spotter[offset] = s.twins[seat], s.spotter[seat]
        seat = rules.neighbour(s, seat, LEFT)
    out.stage[s.stage] = not s.over
    out.round = s.round / MAX_ROUNDS
    out.num_players = s.num_players / MAX_PLAYERS
    out.rounds = s.rounds / MAX_ROUNDS
    out.zones = s.zones / NUM_ZONES
    out.kamikaze_threshold = s.kamikaze_threshold / TEN
    out.table_points, out.pays_margin = s.table_points, s.pays_margin


@jitable
def write_card(card: int, by_zone: Array) -> None:
    if card != NO_CARD:
        by_zone[ZONE[card]] = VALUE[card] * (1 / TEN)


@jitable
def read_card(by_zone: Array) -> int:
    for zone in range(NUM_ZONES):
        if by_zone[zone]:
            return zone * NUM_VALUES + min(max(_tens(by_zone[zone]), 1), NUM_VALUES) - 1
    return NO_CARD


@jitable
def _tens(number: float) -> int:
    return int(number * TEN + 0.5)
