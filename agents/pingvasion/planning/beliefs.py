"""The worlds that a mover may be in, drawn from his observation. In each of them he is seat 0."""

from typing import NamedTuple

import numpy as np

from zoobreak.agents.pingvasion.planning.habits import Habits
from zoobreak.agents.search.worlds import Worlds, copies, grouped, shown_to
from zoobreak.envs.engine import rng
from zoobreak.envs.engine.agent import Agent
from zoobreak.envs.engine.batch import GameBatch
from zoobreak.envs.engine.compiler import compiled, jitable
from zoobreak.envs.engine.game import Array, State
from zoobreak.envs.pingvasion import GAME, history, observation, rules
from zoobreak.envs.pingvasion.cards import NO_CARD, NUM_CARDS, VALUE
from zoobreak.envs.pingvasion.hidden import redraw_hidden
from zoobreak.envs.pingvasion.options import MAX_PLAYERS, PingvasionOptions
from zoobreak.envs.pingvasion.past import invent_past, restart
from zoobreak.envs.pingvasion.rules import LEFT, RIGHT, STATE, Stage

_CURRENT, _HISTORY = observation.OBSERVATION.dtype, history.OBSERVATION.dtype
_GIFT_BRANCH = 5  # of a world's key, after the one that `Habits` takes
_PROPOSALS = 4  # pasts that are weighed for each world that is wanted
_WINDOW = 3  # actions of each seat that are weighed, which is about one round
_SLIP = 0.01  # the chance that the model grants to a random card, so that no past is impossible
_FEWEST_WORLDS = 24  # Evidence is softened until this many effective worlds remain.


class Belief(NamedTuple):
    worlds: GameBatch
    weights: Array


def plain_belief(vector: Array, count: int, key: rng.Key, habits: Habits) -> Belief:
    """Draws worlds in which the others hold what they tend to hold in such a position."""
    worlds = _even_worlds(vector, count, key)
    habits.redeal(worlds.states)
    _invent_gifts(worlds.states)
    return Belief(worlds, np.ones(count))


def informed_belief(
    vector: Array, count: int, key: rng.Key, habits: Habits, model: Agent
) -> Belief:
    """Worlds count by how likely `model` was to play as the others were last seen to.

    `vector` is a history observation.
    """
    current = vector[: observation.OBSERVATION.size]
    has_evidence = history.OBSERVATION.named(vector)["received"].any()
    pasts = _even_worlds(current, count * _PROPOSALS if has_evidence else count, key)
    if pasts.position()["round"] > 0:  # Habits stand in for the moves that are too old to weigh.
        habits.redeal(pasts.states)
    legal = _invent_pasts(vector, pasts.states, pasts.actions, True)
    if not legal.any():  # At a large table, a gift may lie where it cannot have come to.
        legal = _invent_pasts(vector, pasts.states, pasts.actions, False)
    pasts = copies(pasts, np.flatnonzero(legal))
    chosen = _resampled(_softened(_likelihoods(pasts, model)), count)
    first, groups = grouped(chosen)
    return Belief(copies(pasts, chosen[first]), np.bincount(groups).astype(np.float64))


def take_back_face_down(worlds: GameBatch) -> None:
    """Before the mover's second card, gives the others their first back, to choose it again.

    The worlds were drawn with any card there, and their policy knows better.
    """
    s = worlds.position()
    if s.stage % 2:
        own = s.passing[0, LEFT] if s.stage == Stage.PASS_RIGHT else s.played[0, 0]
        _undo_stage(worlds.states)
        worlds.step(worlds.rows, np.full(len(worlds.rows), own, np.int64))


def _even_worlds(vector: Array, count: int, key: rng.Key) -> GameBatch:
    """Deals worlds evenly. The observation gives their rules, so the batch needs only seats."""
    (fraction,) = vector[observation.OBSERVATION.slices["num_players"]]
    worlds = Worlds(GAME, PingvasionOptions(num_players=round(fraction * MAX_PLAYERS)), count)
    _draw_worlds(vector, key, worlds.states)
    return worlds


def _likelihoods(pasts: GameBatch, model: Agent) -> Array:
    """Returns how likely the actions that the mover saw lately are, relative to a random card."""
    now, games = pasts.position(), copies(pasts, pasts.rows)
    face_down = now.stage % 2  # stages before this one whose cards nobody has seen yet
    _rewind(
        games.states, games.actions, max(now.steps - (_WINDOW + face_down) * now.num_players, 0)
    )
    likelihoods = np.ones(len(games.rows))
    # All worlds go through the same seats and stages.
    while ((s := games.position())["round"], s.stage) != (now["round"], now.stage - face_down):
        actions = pasts.actions[:, s.steps].astype(np.int64)
        is_seen = s.stage >= Stage.PLAY or rules.neighbour(s, s.seat, s.stage) == 0
        if s.seat != 0 and is_seen:
            chances = model.probabilities(shown_to(model, games, games.rows))[games.rows, actions]
            hands = games.field("hand")[:, s.seat]
            at_random = hands[games.rows, actions] / hands.sum(axis=1)
            likelihoods *= (1 - _SLIP) * chances / at_random + _SLIP
        games.step(games.rows, actions)
    return likelihoods


def _softened(weights: Array) -> Array:
    """A few lucky worlds would make the search surer than it has reason to be."""
    while weights.sum() ** 2 / (weights**2).sum() < min(_FEWEST_WORLDS, len(weights) / 2):
        weights = np.sqrt(weights)
    return weights


def _resampled(weights: Array, count: int) -> Array:
    """Draws `count` rows, each about as often as its weight says (systematic resampling)."""
    edges = np.cumsum(weights)
    points: Array = (np.arange(count) + 0.5) * edges[-1] / count
    return np.searchsorted(edges, points)


@compiled
def _draw_worlds(vector: Array, key: rng.Key, states: Array) -> None:
    games, seen = states.view(STATE), vector.view(_CURRENT)[0]
    for row in range(len(states)):
        s = games[row, 0]
        observation.decode_observation(seen, s)
        s.key = rng.branch(key, row)
        redraw_hidden(s)


@compiled
def _invent_gifts(states: Array) -> None:
    """The others remember as many gifts as seat 0 does. With none, a network plays oddly."""
    games = states.view(STATE)
    for row in range(len(states)):
        s = games[row, 0]
        key, remembered = rng.branch(s.key, _GIFT_BRANCH), s.given[0].sum()
        for giver in range(1, s.num_players):
            for side in (LEFT, RIGHT):
                for _ in range((remembered + 1) // 2):
                    key = rng.branch(key, 0)
                    _invent_gift(s, giver, side, key)


@jitable
def _invent_gift(s: State, giver: int, side: int, key: rng.Key) -> None:
    """Gifts are mostly low, so it is the lower of two cards that the receiver holds."""
    receiver, given = rules.neighbour(s, giver, side), s.given[giver, rules.gift_side(s, side)]
    others = np.repeat(np.arange(NUM_CARDS), s.hand[receiver] - given)
    if len(others):
        one, two = others[rng.below(key, 1, len(others))], others[rng.below(key, 2, len(others))]
        card = one if VALUE[one] <= VALUE[two] else two
        given[card] += 1
        s.latest_gift[giver, side] = card


@compiled
def _invent_pasts(vector: Array, states: Array, actions: Array, keep_hands: bool) -> Array:
    """Says which of them are legal."""
    games, seen = states.view(STATE), vector.view(_HISTORY)[0]
    legal = np.empty(len(states), np.bool_)
    for row in range(len(states)):
        games[row, 0].draws = games[row, 0].dealt
        legal[row] = invent_past(seen, games[row, 0], actions[row], 0, keep_hands)
    return legal


@compiled
def _rewind(states: Array, actions: Array, steps: int) -> None:
    games = states.view(STATE)
    for row in range(len(states)):
        restart(games[row, 0])
        games[row, 0].steps = steps
        for action in actions[row, :steps].astype(np.int64):
            rules.apply_action(games[row, 0], action)


@compiled
def _undo_stage(states: Array) -> None:
    games = states.view(STATE)
    for row in range(len(states)):
        s = games[row, 0]
        s.stage -= 1
        face_down = s.passing if s.stage == Stage.PASS_LEFT else s.played
        for seat in range(s.num_players):
            if rules.concerns(s, seat, int(s.stage)):
                s.hand[seat, face_down[seat, 0]] += 1
                face_down[seat, 0] = NO_CARD
                s.steps = max(s.steps - 1, 0)  # A world without a past counts from 0.
