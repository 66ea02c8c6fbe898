"""Which observations of Pingvasion, in either form, some game gives. The observer is seat 0."""

import numpy as np

from zoobreak.envs.engine.compiler import jitable
from zoobreak.envs.engine.game import Array, Fields, State
from zoobreak.envs.pingvasion import rules
from zoobreak.envs.pingvasion.cards import (
    CARDS_PER_ZONE,
    COPIES,
    KAMIKAZE,
    NO_CARD,
    NUM_CARDS,
    NUM_VALUES,
    NUM_ZONES,
    SPOTTER,
    TWINS,
    VALUE,
    ZONE,
)
from zoobreak.envs.pingvasion.observation import TEN, read_card
from zoobreak.envs.pingvasion.options import (
    MAX_PILE,
    MAX_PLAYERS,
    MAX_ROUNDS,
    MIN_PLAYERS,
    MIN_THRESHOLD,
)
from zoobreak.envs.pingvasion.rules import LEFT, NUM_STAGES, RIGHT, Stage

#: The fields of the observation that show nothing but an option.
RULE_FIELDS = (
    "num_players",
    "rounds",
    "zones",
    "kamikaze_threshold",
    "table_points",
    "pays_margin",
)
_NONSENSE = -2  # in place of a card


@jitable
def is_possible(seen: Fields, s: State) -> bool:
    if not _has_valid_options(s) or s.stage >= NUM_STAGES:
        return False
    s.over = not seen.stage[s.stage]
    if s.over:
        s.stage = _stage_at_the_end(s)
    elif _choice(s, int(s.stage)) != NO_CARD:
        s.seat = 1  # The observer has chosen, and waits.
    in_time = s.round < s.rounds or (s.round == s.rounds and s.over)
    return bool(
        in_time
        and _choices_fit_the_stage(s)
        and _cards_exist(s)
        and _hands_add_up(s)
        and _forces_add_up(s)
        and _powers_were_earned(s)
    )


@jitable
def _has_valid_options(s: State) -> bool:
    enough_cards = s.num_players * rules.pile_size(s) <= s.zones * CARDS_PER_ZONE
    in_range = s.num_players >= MIN_PLAYERS and s.kamikaze_threshold >= MIN_THRESHOLD
    return bool(in_range and s.rounds > 0 and enough_cards)


@jitable
def _choice(s: State, stage: int) -> int:
    """Returns the observer's card for this stage, if it lies before him."""
    return int(s.passing[0, stage] if stage <= Stage.PASS_RIGHT else s.played[0, stage % 2])


@jitable
def _stage_at_the_end(s: State) -> int:
    """Finds a stage that shows the same cards, as a forfeit can end the game at any stage."""
    for seat in range(1, s.num_players):
        if s.played[seat, 0] != NO_CARD:
            return Stage.SPOTTER_PLAY.value
    if s.played[0, 0] == NO_CARD:
        return Stage.PASS_RIGHT.value
    held = s.hand[0].sum() + 1 + (s.played[0, 1] != NO_CARD)
    return Stage.PLAY_TWIN.value if s.held[0] == held else Stage.SPOTTER_PLAY.value


@jitable
def _choices_fit_the_stage(s: State) -> bool:
    fit, anyone_acts = True, False
    for seat in range(s.num_players):
        anyone_acts |= rules.concerns(s, seat, int(s.stage))
        has_first, has_second = s.played[seat, 0] != NO_CARD, s.played[seat, 1] != NO_CARD
        fit &= not has_second or (has_first and s.twins[seat] > 0)
        if rules.is_shown(s, seat):
            fit &= has_first and has_second == s.twins[seat]
    for stage in range(NUM_STAGES):
        if rules.concerns(s, 0, stage) and stage != s.stage and not s.over:
            taken_up = stage <= Stage.PASS_RIGHT < s.stage
            fit &= (_choice(s, stage) != NO_CARD) == (stage < s.stage and not taken_up)
    return fit and (anyone_acts or s.over)


@jitable
def _face_up(s: State, card: int) -> int:
    """Counts the copies of a card that have been shown in this round."""
    count = 0
    for seat in range(s.num_players):
        if rules.is_shown(s, seat):
            count += (s.played[seat, 0] == card) + (s.played[seat, 1] == card)
    return count


@jitable
def _cards_exist(s: State) -> bool:
    exist, gifts = s.num_players > 2 or not s.given[0, RIGHT].any(), 0
    for card, copies in enumerate(COPIES):
        latest = int(s.latest_gift[0, LEFT] == card) + int(s.latest_gift[0, RIGHT] == card)
        given = s.given[0, LEFT, card] + s.given[0, RIGHT, card]
        located = s.hand[0, card] + rules.face_down(s, 0, card) + s.shown[card] + latest
        exist &= located <= copies if ZONE[card] < s.zones else located + given == 0
        exist &= latest <= given and _face_up(s, card) <= s.shown[card]
        gifts += given
    for side in range(2):
        card = s.latest_gift[0, side]
        exist &= card == NO_CARD or s.given[0, rules.gift_side(s, side), card] > 0
    passes = s.round + (s.over or s.stage > Stage.PASS_RIGHT)
    return bool(exist and gifts <= 2 * passes)


@jitable
def _hands_add_up(s: State) -> bool:
    drawn, own = rules.cards_drawn(s), 0
    for card in range(len(COPIES)):
        own += s.hand[0, card] + rules.face_down(s, 0, card)
    add_up = own == s.held[0] and s.held.sum() + s.shown.sum() == s.num_players * drawn
    for seat in range(s.num_players):
        # Each finished round took one card from the seat, or with twins two.
        shown_now = rules.is_shown(s, seat) * (1 + s.twins[seat])
        played_before = drawn - s.held[seat] - shown_now
        add_up &= s.round <= played_before <= max(2 * s.round - 1, 0)
    return bool(add_up)


@jitable
def _played_before(s: State, value: int) -> int:
    """Counts the cards of this value that finished rounds have shown."""
    count = 0
    for card in range(value - 1, len(COPIES), NUM_VALUES):
        count += s.shown[card] - _face_up(s, card)
    return count


@jitable
def _forces_add_up(s: State) -> bool:
    """Says whether the forces are the values shown in finished rounds, less those destroyed."""
    add_up, any_kamikaze = True, _played_before(s, KAMIKAZE) > 0
    for zone in range(NUM_ZONES):
        least = most = 0
        for card in range(zone * NUM_VALUES, (zone + 1) * NUM_VALUES):
            worth = VALUE[card] * (s.shown[card] - _face_up(s, card))
            most += worth
            least += 0 if any_kamikaze and VALUE[card] >= s.kamikaze_threshold else worth
        add_up &= least <= s.force[:, zone].sum() <= most
    return add_up


@jitable
def _powers_were_earned(s: State) -> bool:
    return bool(
        s.twins.sum() <= _played_before(s, TWINS) and s.spotter.sum() <= _played_before(s, SPOTTER)
    )


@jitable
def is_possible_history(seen: Fields, s: State) -> bool:
    """Says whether this history can lead to the state, which `is_possible` must have passed."""
    if s.over:  # There is nothing to decide, and a forfeit may have cut the last round anywhere.
        return True
    return _own_cards_fit(seen, s) and _plays_fit(seen, s)


@jitable
def _card(by_zone: Array) -> int:
    card = read_card(by_zone)
    for zone in range(NUM_ZONES):
        value = VALUE[card] if card != NO_CARD and zone == ZONE[card] else 0
        if abs(by_zone[zone] * TEN - value) > value / 1000:  # leaves room for float16
            return _NONSENSE
    return card


@jitable
def _count(by_zone: Array, expected: bool, s: State, counts: Array, change: int) -> bool:
    """Says whether there is a card of this game where one is expected, and else none."""
    card = _card(by_zone)
    if card < 0:
        return card == NO_CARD and not expected
    counts[card] += change
    return bool(expected and ZONE[card] < s.zones)


@jitable
def _own_cards_fit(seen: Fields, s: State) -> bool:
    hand, fit = np.zeros(NUM_CARDS, np.int8), True
    for index in range(MAX_PILE):
        fit &= _count(seen.drawn[index], index < rules.cards_drawn(s), s, hand, 1)
    for number in range(MAX_ROUNDS):
        taken_up = number < s.round + (s.stage > Stage.PASS_RIGHT)
        for slot in range(2):
            passed, played = seen.passed[number, slot], seen.plays[number, 0, slot]
            face_down = number == s.round and s.passing[0, slot] != NO_CARD
            fit &= _count(passed, taken_up or face_down, s, hand, -1)
            fit &= not face_down or _card(passed) == s.passing[0, slot]
            fit &= _count(seen.received[number, slot], taken_up, s, hand, 1)
            fit &= _count(played, played.any(), s, hand, -1)
    return fit and bool((hand == s.hand[0]).all())


@jitable
def _plays_fit(seen: Fields, s: State) -> bool:
    shown, fit = np.zeros(NUM_CARDS, np.int8), True
    for seat in range(MAX_PLAYERS):
        twins = spotter = False
        for number in range(MAX_ROUNDS):
            first, second = seen.plays[number, seat, 0], seen.plays[number, seat, 1]
            finished = number < s.round and seat < s.num_players
            if number == s.round:
                fit &= twins == (s.twins[seat] > 0) and spotter == (s.spotter[seat] > 0)
                for slot, card in enumerate((_card(first), _card(second))):
                    fit &= card == s.played[seat, slot]
                    if card >= 0 and rules.is_shown(s, seat):
                        shown[card] += 1
                continue
            fit &= _count(first, finished, s, shown, 1)
            fit &= _count(second, finished and twins, s, shown, 1)
            twins = finished and (_has_value(first, TWINS) or _has_value(second, TWINS))
            spotter = finished and (_has_value(first, SPOTTER) or _has_value(second, SPOTTER))
    return fit and bool((shown == s.shown).all())


@jitable
def _has_value(by_zone: Array, value: int) -> bool:
    return bool(round(by_zone.sum() * TEN) == value)
