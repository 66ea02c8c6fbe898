"""A position as one seat sees it. Text and pictures take cards from here alone."""

from typing import NamedTuple

import numpy as np

from zoobreak.envs.engine.game import NOBODY, Array, State
from zoobreak.envs.pingvasion import rules
from zoobreak.envs.pingvasion.cards import NO_CARD, NUM_CARDS, ZONE
from zoobreak.envs.pingvasion.rules import LEFT, RIGHT, Stage

HIDDEN = -2  # a card of which only the back is seen


class Place(NamedTuple):
    """One seat's cards."""

    seat: int
    hand: list[int]
    table: list[int]
    forces: list[int]  # by zone, as are the next two
    leads: list[bool]
    points: list[int]  # empty until the game is scored
    passing: list[int]  # face down: to the left, then to the right
    played: list[int]  # in this round
    face_up: bool  # of `played`
    twins: bool
    spotter: bool
    gifts: list[int]  # from the viewer, who has not seen them since


def is_scored(s: State) -> bool:
    return bool(s.over and s.offender == NOBODY)


def places(s: State, viewer: int | None) -> list[Place]:
    """Returns each seat's cards as the viewer sees them. Scoring lays all hands open."""
    viewer = None if is_scored(s) else viewer
    return [_place(s, seat, viewer) for seat in range(s.num_players)]


def winners(seen: list[Place]) -> list[int]:
    best = max(sum(place.points) for place in seen)
    return [place.seat for place in seen if place.points and sum(place.points) == best]


def destroyed(s: State, seen: list[Place]) -> list[int]:
    if s.force.any() and not s.table.any():  # An observation tells forces, and no tables.
        return []
    face_up = [card for place in seen if place.face_up for card in place.played]
    in_play = s.table.sum(axis=0) + np.bincount(np.array(face_up, int), minlength=NUM_CARDS)
    return cards_of(s.shown - in_play)


def in_zone(cards: list[int], zone: int) -> list[int]:
    return [card for card in cards if card != HIDDEN and ZONE[card] == zone]


def _place(s: State, seat: int, viewer: int | None) -> Place:
    is_open, face_up = viewer in (None, seat), rules.is_shown(s, seat)
    # Who has chosen follows from the stage, so it is known where the choices are not.
    chosen = [t for t in range(s.stage + (seat < s.seat)) if rules.concerns(s, seat, t)]
    passes = len(chosen) if s.stage <= Stage.PASS_RIGHT else 0
    plays = sum(stage >= Stage.PLAY for stage in chosen)
    passing = _seen(s.passing[seat, :passes], is_open)
    played = _seen(s.played[seat, :plays], is_open or face_up)
    hand = cards_of(s.hand[seat]) if is_open else []
    hand += [HIDDEN] * (int(s.held[seat]) - passes - plays * (not face_up) - len(hand))
    forces = s.force[seat, : s.zones]
    return Place(
        seat=seat,
        hand=hand,
        table=cards_of(s.table[seat]),
        forces=forces.tolist(),
        leads=((forces > 0) & (forces == s.force.max(axis=0)[: s.zones])).tolist(),
        points=[int(rules.zone_score(s, seat, z)) for z in range(s.zones)] if is_scored(s) else [],
        passing=passing,
        played=played,
        face_up=face_up,
        twins=bool(s.twins[seat] and not s.over),
        spotter=bool(s.spotter[seat] and not s.over),
        gifts=[] if viewer is None else _gifts(s, viewer, seat),
    )


def _gifts(s: State, giver: int, receiver: int) -> list[int]:
    for side in (LEFT, RIGHT):
        if rules.neighbour(s, giver, side) == receiver:
            return cards_of(s.given[giver, side])
    return []


def _seen(cards: Array, is_open: bool) -> list[int]:
    return [card if is_open and card != NO_CARD else HIDDEN for card in cards.tolist()]


def cards_of(counts: Array) -> list[int]:
    cards: list[int] = np.repeat(np.arange(NUM_CARDS), counts).tolist()
    return cards
