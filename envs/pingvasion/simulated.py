"""Pingvasion for the simulator. The functions are those of `game.Simulated`.

The rules deal whole piles at the start, so their state foretells every draw. Here each card that
is drawn after a round is an outcome of chance, among all that nobody has drawn yet. The odds are
the same, as nobody has seen those. While cards are due, `s.dealt` falls short by their number.
"""

import numpy as np

from zoobreak.envs.engine import rng
from zoobreak.envs.engine.compiler import jitable
from zoobreak.envs.engine.game import Array, State
from zoobreak.envs.pingvasion import rules
from zoobreak.envs.pingvasion.cards import CARDS_PER_ZONE, DECK_SIZE
from zoobreak.envs.pingvasion.options import DRAW

# `shown`, `hand` and `given` count below 16, so two counts share a byte. `table` is left out, as
# neither play nor an observation reads it.
_OFFSETS = {name: field[1] for name, field in (rules.STATE.fields or {}).items()}
_COUNTS, _DECK = _OFFSETS["shown"], _OFFSETS["deck"]
_PAIRS = (_OFFSETS["table"] - _COUNTS) // 2
PACKED_BYTES = _COUNTS + _PAIRS + DECK_SIZE


@jitable
def pack(state: Array, packed: Array) -> None:
    for i in range(_COUNTS):
        packed[i] = state[i]
    for i in range(_COUNTS, _COUNTS + _PAIRS):
        packed[i] = state[i] | np.uint8(state[i + _PAIRS] << 4)
    for i in range(DECK_SIZE):
        packed[_COUNTS + _PAIRS + i] = state[_DECK + i]


@jitable
def unpack(packed: Array, state: Array) -> None:
    for i in range(_COUNTS):
        state[i] = packed[i]
    for i in range(_COUNTS, _COUNTS + _PAIRS):
        state[i], state[i + _PAIRS] = packed[i] & 15, packed[i] >> 4
    for i in range(DECK_SIZE):
        state[_DECK + i] = packed[_COUNTS + _PAIRS + i]


@jitable
def apply_action(s: State, action: int) -> None:
    before = s.round
    rules.apply_action(s, action)
    if s.round > before and not s.over:  # The cards that the rules have just drawn go back.
        for seat in range(s.num_players):
            end = seat * rules.pile_size(s) + rules.cards_drawn(s)
            for place in range(end - DRAW, end):
                s.hand[seat, s.deck[place]] -= 1
            s.dealt -= DRAW


@jitable
def chance_of(s: State, outcome: int) -> float:
    first, end, copies = _next_draw(s), s.zones * CARDS_PER_ZONE, 0
    size, players = rules.pile_size(s), int(s.num_players)
    for seat in range(players):
        due = min(max(players * size - s.dealt - DRAW * (players - 1 - seat), 0), DRAW)
        for card in s.deck[seat * size + rules.cards_drawn(s) - due : (seat + 1) * size]:
            copies += card == outcome
    for card in s.deck[players * size : end]:
        copies += card == outcome
    return float(copies / (end - first))


@jitable
def draw_chance(s: State) -> int:
    draw = _next_draw(s)
    return _bring_forward(s, draw + rng.below(s.key, draw, s.zones * CARDS_PER_ZONE - draw))


@jitable
def apply_chance(s: State, outcome: int) -> None:
    first = draw = _next_draw(s)
    while s.deck[_place(s, draw)] != outcome:
        draw += 1
    if draw > first:
        _bring_forward(s, draw)
    s.hand[first // DRAW % s.num_players, outcome] += 1
    s.dealt += 1


@jitable
def _next_draw(s: State) -> int:
    """Returns the number of cards that all seats together have drawn."""
    return int(s.dealt - s.num_players * (rules.pile_size(s) - rules.cards_drawn(s)))


@jitable
def _place(s: State, draw: int) -> int:
    """Says where the card with this number in the order of drawing lies in the deck."""
    if draw >= s.num_players * rules.pile_size(s):
        return draw
    turn, seat = divmod(draw // DRAW, int(s.num_players))
    return seat * rules.pile_size(s) + turn * DRAW + draw % DRAW


@jitable
def _bring_forward(s: State, draw: int) -> int:
    """Makes the card of a later draw the next one, and gives it."""
    here, there = _place(s, _next_draw(s)), _place(s, draw)
    s.deck[here], s.deck[there] = s.deck[there], s.deck[here]
    return int(s.deck[here])
