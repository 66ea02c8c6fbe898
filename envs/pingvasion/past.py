"""Inventing a whole game that looks to one seat like its own.

The other players draw blank cards. A blank gets its face only when its holder is seen to part with
a card that he was not given. The seat's gifts stay with their receivers, and among themselves the
others pass blanks. With three players or more, that can take more copies of a card than there are,
or more blanks than a hand has. Then gifts were passed on, and a local search finds their routes.

Players are numbered from the seat on to the left, as in its observation.
"""

import numpy as np

from zoobreak.envs.engine import rng
from zoobreak.envs.engine.compiler import jitable, keep_alive
from zoobreak.envs.engine.game import Array, Fields, State
from zoobreak.envs.pingvasion import rules
from zoobreak.envs.pingvasion.cards import COPIES, DECK_SIZE, NO_CARD, NUM_CARDS, ZONE
from zoobreak.envs.pingvasion.observation import read_card
from zoobreak.envs.pingvasion.options import DRAW, MAX_PLAYERS, MAX_ROUNDS
from zoobreak.envs.pingvasion.rules import LEFT, RIGHT, Stage

_PAST_BRANCH = 3  # of the key, after those that `redraw_hidden` takes
_MAX_TRIES = 1_000_000  # It only ends the search for a history that no game gives.
_TRIES_FOR_HANDS = 40  # Hands that were drawn beforehand often have no past.
_FAULT_COST = 4  # in passes of a gift: one more than the longest direct route has
_CYCLE, _MAX_HEAT = 512, 1.5  # The search starts greedy, and in each cycle it grows more lenient.

_BY_ROUND = (MAX_ROUNDS, MAX_PLAYERS, 2)
_FIELDS = [
    ("key", "u8"),
    ("draws", "i8"),  # of random numbers
    ("faults", "i8"),
    ("culprit", "i8"),  # the card of one fault, drawn evenly among them
    ("exchanges", "i8"),  # rounds whose passes were taken up
    ("passed", "i1", _BY_ROUND),  # by side, with NO_CARD for a blank
    ("place", "i1", _BY_ROUND),  # in the deck, of a blank that was passed
    ("played", "i1", _BY_ROUND),
    ("kept", "i1", (MAX_PLAYERS, NUM_CARDS)),  # what each must hold in the end
    ("gifts", "i1", (MAX_PLAYERS, NUM_CARDS)),  # what each holds beside blanks
    ("blanks", "i1", (MAX_PLAYERS, DECK_SIZE)),  # as places in the deck
    ("num_blanks", "i1", MAX_PLAYERS),
    ("spare", "i1", NUM_CARDS),  # copies that have no place yet
    ("unseen", "i1", NUM_CARDS),  # copies that the seat has not drawn
]
_PAST = np.dtype((np.record, np.dtype(_FIELDS, align=True)))


@jitable
def invent_past(seen: Fields, s: State, actions: Array, seat: int, keep_hands: bool) -> bool:
    """Deals and plays `s` anew, writes its `actions`, and says whether a legal past was found.

    `seen` is the seat's history observation. With `keep_hands`, all end with the cards they have.
    """
    scratch = np.zeros(1, _PAST)
    past = scratch[0]
    past.key = rng.branch(s.key, _PAST_BRANCH)
    _read_history(seen, s, seat, past)
    for player in range(1, s.num_players if keep_hands else 0):
        other = (seat + player) % s.num_players
        for card in range(NUM_CARDS):
            past.kept[player, card] = s.hand[other, card] + rules.face_down(s, other, card)
    found = _find_routes(s, seat, past, _TRIES_FOR_HANDS if keep_hands else _MAX_TRIES)
    if found:
        _deal_spare_cards(s, past)
        found = _play_again(s, actions, seat, past)
    keep_alive(scratch)
    return found


@jitable
def _below(past: Fields, bound: int) -> int:
    past.draws += 1
    return rng.below(past.key, past.draws, bound)


@jitable
def _any_card(past: Fields, counts: Array) -> int:
    """Draws evenly among these cards. If there are none, it gives the last card of the deck."""
    pick, card = _below(past, counts.sum()), 0
    while card < NUM_CARDS - 1 and pick >= counts[card]:
        pick -= counts[card]
        card += 1
    return card


@jitable
def _read_history(seen: Fields, s: State, seat: int, past: Fields) -> None:
    past.exchanges = s.round + (s.stage > Stage.PASS_RIGHT)
    past.passed.fill(NO_CARD)
    for number in range(s.round + 1):
        # With two players, either of the cards received may have been passed first.
        swap = _below(past, 2) if s.num_players == 2 else 0
        for side in range(2):
            giver = rules.neighbour(s, 0, side)
            past.passed[number, 0, side] = read_card(seen.passed[number, side])
            past.passed[number, giver, 1 - side] = read_card(seen.received[number, side ^ swap])
        for player in range(s.num_players):
            for slot in range(2):
                past.played[number, player, slot] = read_card(seen.plays[number, player, slot])
    for card in range(NUM_CARDS):
        past.unseen[card] = COPIES[card] if ZONE[card] < s.zones else 0
    s.deck.fill(NO_CARD)
    for index in range(rules.cards_drawn(s)):
        card = s.deck[seat * rules.pile_size(s) + index] = read_card(seen.drawn[index])
        past.unseen[card] -= 1


@jitable
def _find_routes(s: State, seat: int, past: Fields, tries: int) -> bool:
    """Sends gifts on other routes until no fault is left, by the Metropolis algorithm."""
    accepted, cost = past.passed.copy(), _cost(s, seat, past)
    for number in range(tries if past.exchanges else 0):
        if not past.faults:
            break
        _reroute(s, past)
        proposed, heat = _cost(s, seat, past), _MAX_HEAT * (number % _CYCLE) / _CYCLE
        leniency = -heat * np.log1p(-rng.uniform(past.key, -number))
        if proposed <= cost + leniency or not past.faults:
            accepted, cost = past.passed.copy(), proposed
        for index in np.ndindex(_BY_ROUND):
            past.passed[index] = accepted[index]
    return bool(past.faults == 0 and past.unseen.min() >= 0)


@jitable
def _reroute(s: State, past: Fields) -> None:
    """Sends a gift, mostly one of the culprit, to some player. Any route at all may be drawn."""
    gifts, any_gift = 2 * past.exchanges, _below(past, 8) == 0
    first = gift = _below(past, gifts)
    while not any_gift and gift < first + gifts:
        if past.passed[gift % gifts // 2, 0, gift % 2] == past.culprit:
            break
        gift += 1
    given, side = divmod(gift % gifts, 2)
    card, holder = past.passed[given, 0, side], rules.neighbour(s, 0, side)
    goal, forgets = 1 + _below(past, s.num_players - 1), _below(past, 2) == 0
    for number in range(past.exchanges):
        for player in range(1, s.num_players - 1):  # His left neighbour is not the seat.
            for giver, side in ((player, LEFT), (player + 1, RIGHT)):
                if forgets and past.passed[number, giver, side] == card:
                    past.passed[number, giver, side] = NO_CARD
        if number > given and holder != goal:
            side = LEFT if goal > holder else RIGHT
            is_free = past.passed[number, holder, side] == NO_CARD
            if _below(past, 8) < (7 if is_free else 3):
                past.passed[number, holder, side] = card
                holder = rules.neighbour(s, holder, side)
        if _below(past, 16) == 0:
            goal = 1 + _below(past, s.num_players - 1)


@jitable
def _cost(s: State, seat: int, past: Fields) -> int:
    """Follows the others' cards through the game. Faults cost, and so do passes of gifts."""
    past.faults = 0
    past.gifts.fill(0)
    past.num_blanks.fill(0)
    for card in range(NUM_CARDS):
        past.spare[card] = past.unseen[card]
    for number in range(s.round + 1):
        for player in range(1, s.num_players):
            pile = (seat + player) % s.num_players * rules.pile_size(s)
            for index in range(DRAW + DRAW * number if number else 0, 2 * DRAW + DRAW * number):
                s.deck[pile + index] = NO_CARD
                _take(past, player, NO_CARD, pile + index)
        if number < past.exchanges:
            _exchange(s, past, number)
        for player in range(1, s.num_players):
            for slot in range(2):
                if past.played[number, player, slot] != NO_CARD:
                    _part_with(s, past, player, past.played[number, player, slot])
    for player in range(1, s.num_players):
        for card in range(NUM_CARDS):
            for _ in range(past.kept[player, card]):
                _part_with(s, past, player, card)
    return int(_FAULT_COST * past.faults + np.count_nonzero(past.passed != NO_CARD))


@jitable
def _exchange(s: State, past: Fields, number: int) -> None:
    for player in range(1, s.num_players):
        for side in range(2):
            card = past.passed[number, player, side]
            past.place[number, player, side] = _part_with(s, past, player, card)
    for player in range(s.num_players):
        for side in range(2):
            card, place = past.passed[number, player, side], past.place[number, player, side]
            _take(past, rules.neighbour(s, player, side), card, place)


@jitable
def _take(past: Fields, player: int, card: int, place: int) -> None:
    if card == NO_CARD:
        past.blanks[player, past.num_blanks[player]] = place
        past.num_blanks[player] += 1
    else:
        past.gifts[player, card] += 1


@jitable
def _part_with(s: State, past: Fields, player: int, card: int) -> int:
    """Gives up a gift of this face, or else any blank. Returns that blank's place in the deck."""
    if card != NO_CARD and past.gifts[player, card]:
        past.gifts[player, card] -= 1
        return 0
    if not past.num_blanks[player]:
        _blame(past, _any_card(past, past.gifts[player]))
        return 0
    pick = _below(past, past.num_blanks[player])
    place = int(past.blanks[player, pick])
    past.num_blanks[player] -= 1
    past.blanks[player, pick] = past.blanks[player, past.num_blanks[player]]
    if card != NO_CARD:
        s.deck[place] = card
        past.spare[card] -= 1
        if past.spare[card] < 0:
            _blame(past, card)
    return place


@jitable
def _blame(past: Fields, card: int) -> None:
    past.faults += 1
    if _below(past, past.faults) == 0:
        past.culprit = card


@jitable
def _deal_spare_cards(s: State, past: Fields) -> None:
    cards = np.repeat(np.arange(NUM_CARDS), past.spare)
    left = len(cards)
    for place in range(DECK_SIZE):
        if left and s.deck[place] == NO_CARD:
            pick = _below(past, left)
            left -= 1
            s.deck[place], cards[pick] = cards[pick], cards[left]


@jitable
def _play_again(s: State, actions: Array, seat: int, past: Fields) -> bool:
    """Plays up to the present. The others' face-down cards are drawn evenly from their hands."""
    present = s.round, s.stage, s.seat
    restart(s)
    while (s.round, s.stage, s.seat) != present and not s.over:
        player, slot = (s.seat - seat) % s.num_players, s.stage % 2
        is_pass = s.stage <= Stage.PASS_RIGHT
        card = int((past.passed if is_pass else past.played)[s.round, player, slot])
        if card == NO_CARD and is_pass and s.round < past.exchanges:
            card = int(s.deck[past.place[s.round, player, slot]])
        elif card == NO_CARD:
            card = _any_card(past, s.hand[s.seat])
        if not rules.is_legal(s, int(s.seat), card):
            return False
        rules.apply_action(s, card)
        actions[s.steps] = card
        s.steps += 1
    return not s.over


@jitable
def restart(s: State) -> None:
    """Takes back all actions, and keeps the deal."""
    s.round = s.stage = s.seat = s.steps = 0
    for flags in (s.twins, s.spotter, s.held):
        flags.fill(0)
    for counts in (s.hand, s.table):
        counts.fill(0)
    for cards in (s.passing, s.played, s.latest_gift):
        cards.fill(NO_CARD)
    s.force.fill(0)
    s.shown.fill(0)
    s.given.fill(0)
    rules.draw_first_hands(s)
