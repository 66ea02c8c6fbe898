"""What the network for Pingvasion is shown. Part of the policy format: never change it."""

from enum import IntEnum

import numpy as np

from zoobreak.agents.pingvasion.heuristics import (
    holding,
    is_doomed,
    lead_chance,
    visible_force,
    zone_worth,
)
from zoobreak.envs.engine.compiler import jitable
from zoobreak.envs.engine.game import Array, State
from zoobreak.envs.engine.layout import Field, Layout
from zoobreak.envs.pingvasion import rules
from zoobreak.envs.pingvasion.cards import (
    COPIES,
    NO_CARD,
    NUM_VALUES,
    NUM_ZONES,
    SPOTTER,
    VALUE,
    ZONE,
)
from zoobreak.envs.pingvasion.options import DRAW, MAX_PLAYERS, MAX_ROUNDS
from zoobreak.envs.pingvasion.rules import LEFT, RIGHT, Stage

_TEN = 10


class Input(IntEnum):
    """The inputs of one zone."""

    HAND = 0  # a count for each value
    HAND_SUM = 9
    HAND_COUNT = 10
    LOWEST = 11
    FORCE = 12
    PRESENT = 13
    RIVAL_FORCE = 14
    SECOND_RIVAL_FORCE = 15
    RIVALS_PRESENT = 16
    MARGIN = 17
    LEADS = 18
    LEAD_CHANCE = 19
    WORTH = 20
    UNSEEN_SUM = 21
    UNSEEN_HIGH = 22
    PLAYED = 23
    FORCES = 24  # this and the next five: for the left and the right neighbour
    LEAD_CHANCES = 26
    GIVEN_SUMS = 28
    GIVEN_COUNTS = 30
    GIVEN_HIGHEST = 32
    PASSED = 34


class Choice(IntEnum):
    PASS_LEFT = 0
    PASS_RIGHT = 1
    PLAY = 2


ZONE_INPUTS = Input.PASSED.value + 2

FEATURES = Layout(
    Field("zones", (NUM_ZONES, ZONE_INPUTS)),
    Field("choice", (len(Choice),)),
    Field("rounds_left", (MAX_ROUNDS,)),
    Field("progress"),
    Field("players", (MAX_PLAYERS - 1,)),
    Field("plays_left"),
    Field("twins", (2,)),  # this and the next: for the seat, and for the others together
    Field("spotter", (2,)),
    Field("held", (2,)),
    Field("kamikaze_seen"),
    Field("specials_unseen", (SPOTTER,)),
    Field("specials_given", (SPOTTER,)),
    Field("specials_played", (SPOTTER,)),
    Field("kamikaze_threshold"),
    Field("table_points"),
)
SECRETS = Layout(
    Field("worth", (MAX_PLAYERS,)),
    Field("score", (MAX_PLAYERS,)),
    Field("hand", (MAX_PLAYERS,)),
    Field("coming", (MAX_PLAYERS,)),
    Field("worth_margin"),
    Field("score_margin"),
    Field("hope_margin"),
)
INPUTS = Layout(*FEATURES.fields, *SECRETS.fields)


@jitable
def write_features(s: State, out: State) -> None:
    for zone in range(NUM_ZONES):
        _write_standing(s, zone, out.zones[zone])
        _write_cards(s, zone, out)
    for slot in range(2):
        card = s.latest_gift[0, slot] if s.stage >= Stage.PLAY else s.passing[0, slot]
        if card != NO_CARD:
            out.zones[ZONE[card], Input.PASSED + slot] = VALUE[card] / 5
    first = s.played[0, 0]
    if first != NO_CARD:
        out.zones[ZONE[first], Input.PLAYED.value] = VALUE[first] / 5
        if VALUE[first] <= SPOTTER:
            out.specials_played[VALUE[first] - 1] = 1
    out.choice[min(s.stage, Choice.PLAY.value)] = 1
    out.rounds_left[max(s.rounds - s.round - 1, 0)] = 1
    out.progress = (s.rounds - s.round) / 4 - 1
    out.players[max(s.num_players - 2, 0)] = 1
    out.plays_left = s.twins[0] and first == NO_CARD
    for seat in range(s.num_players):
        group, weight = (1, 1 / (s.num_players - 1)) if seat else (0, 1.0)
        out.twins[group] += s.twins[seat]
        out.spotter[group] += s.spotter[seat]
        out.held[group] += weight * (s.held[seat] - s.round - 2 * DRAW) / 2
    out.kamikaze_seen = is_doomed(s, NUM_VALUES)
    out.kamikaze_threshold = (s.kamikaze_threshold - 7) / 3
    out.table_points = s.table_points


@jitable
def _write_standing(s: State, zone: int, out: Array) -> None:
    total, lowest, _ = holding(s, 0, zone)
    force, rival, second = visible_force(s, 0, zone), 0, 0
    for seat in range(1, s.num_players):
        other = visible_force(s, seat, zone)
        rival, second = max(rival, other), max(second, min(rival, other))
        out[Input.RIVALS_PRESENT.value] += (other > 0) / 2
    out[Input.HAND_SUM.value], out[Input.LOWEST.value] = total / _TEN, lowest / 5
    out[Input.FORCE.value], out[Input.PRESENT.value] = force / _TEN, force > 0
    out[Input.RIVAL_FORCE.value] = rival / _TEN
    out[Input.SECOND_RIVAL_FORCE.value] = second / _TEN
    out[Input.MARGIN.value] = min(max(force - rival, -12), 12) / 5
    out[Input.LEADS.value] = force >= max(rival, 1)
    out[Input.LEAD_CHANCE.value] = 2 * lead_chance(s, force, rival) - 1
    out[Input.WORTH.value] = zone_worth(s, force, rival, total, lowest) / _TEN
    for side in range(2):
        other = visible_force(s, rules.neighbour(s, 0, side), zone)
        its_rival = max(force, second if other == rival else rival)
        out[Input.FORCES + side] = other / _TEN
        out[Input.LEAD_CHANCES + side] = 2 * lead_chance(s, other, its_rival) - 1


@jitable
def _write_cards(s: State, zone: int, out: State) -> None:
    """Sums whole numbers and avoids branches, as this is much of the time of a rollout."""
    inputs = out.zones[zone]
    in_hand = unseen_sum = unseen_high = 0
    left = right = (0, 0, 0)  # of the gifts: their sum, their number and the highest
    for value in range(1, NUM_VALUES + 1):
        card = zone * NUM_VALUES + value - 1
        inputs[Input.HAND + value - 1] = s.hand[0, card]
        in_hand += s.hand[0, card]
        unseen = max(COPIES[card] * (zone < s.zones) - s.shown[card] - s.hand[0, card], 0)
        to_left = min(s.given[0, LEFT, card], unseen)
        to_right = min(s.given[0, RIGHT, card], unseen - to_left)
        left, right = _with_gifts(left, to_left, value), _with_gifts(right, to_right, value)
        unseen -= to_left + to_right
        unseen_sum += unseen * value
        unseen_high += unseen * (value > 6)
        if value <= SPOTTER:
            out.specials_given[value - 1] += (to_left + to_right) * 0.5
            out.specials_unseen[value - 1] += unseen * 0.2
    inputs[Input.HAND_COUNT.value] = in_hand * 0.5
    inputs[Input.UNSEEN_SUM.value] = unseen_sum * (1 / 40)
    inputs[Input.UNSEEN_HIGH.value] = unseen_high * 0.25
    for side, (total, count, highest) in ((LEFT, left), (RIGHT, right)):
        inputs[Input.GIVEN_SUMS + side] = total * (1 / _TEN)
        inputs[Input.GIVEN_COUNTS + side] = count * 0.5
        inputs[Input.GIVEN_HIGHEST + side] = highest * (1 / _TEN)


@jitable
def _with_gifts(gifts: tuple[int, int, int], copies: int, value: int) -> tuple[int, int, int]:
    total, count, highest = gifts
    return total + copies * value, count + copies, max(highest, value * (copies > 0))


@jitable
def write_secrets(s: State, out: State) -> None:
    """Writes how every seat really stands, from the mover on."""
    drawn, pile = 2 * DRAW + DRAW * s.round, rules.pile_size(s)
    tables = np.zeros((2, MAX_PLAYERS, NUM_ZONES), np.int64)
    forces, coming = tables[0], tables[1]
    for seat in range(s.num_players):
        for zone in range(NUM_ZONES):
            forces[seat, zone] = visible_force(s, seat, zone)
        for index in range(seat * pile + drawn, (seat + 1) * pile):
            coming[seat, ZONE[s.deck[index]]] += VALUE[s.deck[index]]
    seat, best_worth, best_score, best_hope = int(s.seat), 0.0, 0.0, 0.0
    for offset in range(s.num_players):
        worth, score, hand, hope = 0.0, 0, 0, 0.0
        for zone in range(NUM_ZONES):
            total, lowest, _ = holding(s, seat, zone)
            force, rival = forces[seat, zone], 0
            for other in range(MAX_PLAYERS):
                rival = max(rival, forces[other, zone] * (other != seat))
            worth += zone_worth(s, force, rival, total, lowest)
            score += total if force >= max(rival, 1) else lowest * (force > 0)
            hand += total
            hope += coming[seat, zone] * lead_chance(s, force, rival)
        out.worth[offset], out.score[offset] = worth / 20, score / 20
        out.hand[offset], out.coming[offset] = hand / 40, hope / 20
        if offset:
            best_worth = max(best_worth, out.worth[offset])
            best_score = max(best_score, out.score[offset])
            best_hope = max(best_hope, out.worth[offset] + out.coming[offset])
        seat = rules.neighbour(s, seat, LEFT)
    out.worth_margin = 2 * (out.worth[0] - best_worth)
    out.score_margin = 2 * (out.score[0] - best_score)
    out.hope_margin = 2 * (out.worth[0] + out.coming[0] - best_hope)
