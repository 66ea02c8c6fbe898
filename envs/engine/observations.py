"""Observations that a user hands in. Compiled code checks no bounds, so they are checked here."""

from collections.abc import Callable, Mapping
from enum import IntEnum
from functools import cache

import numpy as np

from zoobreak.envs.engine.agent import Batch, Observation
from zoobreak.envs.engine.batch import GameBatch
from zoobreak.envs.engine.compiler import compiled, jitable
from zoobreak.envs.engine.game import HEADER_OFFSETS, Array, Fields, Game, Options, State
from zoobreak.envs.engine.loops import as_state
from zoobreak.envs.inputs.errors import InputError

_ROUNDING = 1e-3  # relative; float16 rounds by up to half of this


class _ObservationFault(IntEnum):
    NONE = 0
    POSITION = 1
    MASK = 2


def as_batch(observation: Observation, game: Game, history: bool = False) -> tuple[Batch, bool]:
    """Arrays of one form, within bounds and with a batch axis, and whether it had to be added."""
    batch, single = _as_arrays(observation, game, history)
    if not batch["action_mask"].any(axis=1).all():
        raise InputError("the action mask is all zero: this seat is not to move")
    return batch, single


def decoded(observation: Observation, game: Game) -> tuple[Fields, State, bool]:
    """Returns one checked observation's fields, its state, and whether it has a move."""
    history = has_history(observation, game)
    batch, single = _as_arrays(observation, game, history)
    if not single:
        raise InputError("this takes the observation of one seat, not a batch")
    vectors, states = _checked(batch, game)
    s = as_state(game, states[0])
    to_move = batch["action_mask"].any() and game.rules.acts(s, 0)
    return game.layout(history).named(vectors)[0], s, bool(to_move)


def has_history(observation: Observation, game: Game) -> bool:
    """Says whether the observation has the length of one with perfect recall."""
    vector = observation.get("observation", ()) if isinstance(observation, Mapping) else ()
    return np.shape(vector)[-1:] == (game.layout(True).size,)


def _as_arrays(observation: Observation, game: Game, history: bool) -> tuple[Batch, bool]:
    if not isinstance(observation, Mapping) or {"observation", "action_mask"} - set(observation):
        raise InputError("an observation is a dict with the keys 'observation' and 'action_mask'")
    try:
        vectors = np.require(observation["observation"], np.float32, ["C", "W"])
        masks = np.require(observation["action_mask"], np.int8, ["C", "W"])
    except (TypeError, ValueError, OverflowError, RuntimeError) as error:
        raise InputError(f"an observation and its mask must be numeric arrays: {error}") from None
    single = vectors.ndim == 1
    if single:
        vectors, masks = vectors[None], masks[None]
    layout, actions = game.layout(history), game.rules.NUM_ACTIONS
    if vectors.shape[1:] == (game.layout(True).size,):
        vectors = np.ascontiguousarray(vectors[:, : layout.size])
    elif vectors.shape[1:] == (game.layout(False).size,) and history:
        raise InputError("this needs perfect recall: observe the game with observation='history'")
    if vectors.shape[1:] != (layout.size,) or masks.shape != (len(vectors), actions):
        raise InputError(
            f"{game.name} has observations of shape (N, {layout.size}) and masks of shape "
            f"(N, {actions}), not {np.shape(observation['observation'])} and "
            f"{np.shape(observation['action_mask'])}"
        )
    if not _within(vectors, layout.high):
        raise InputError(f"the observation lies outside {game.name}'s observation space")
    return {"observation": vectors, "action_mask": masks}, single


def checked_positions(batch: Batch, game: Game) -> Batch:
    """Returns the batch as the game itself writes it, free of rounding.

    Refuses what no position gives.
    """
    return {"observation": _checked(batch, game)[0], "action_mask": batch["action_mask"]}


def checked_decisions(batch: Batch, game: Game, num_players: int) -> Array:
    """Returns the exact vectors, if each is that of a seat to move in a game of so many players."""
    vectors, states = _checked(batch, game)
    players = states[:, HEADER_OFFSETS["num_players"]]
    for row in np.flatnonzero(players != num_players)[:1]:
        raise InputError(
            f"observation {row} is of a game with {players[row]} players, not with {num_players}"
        )
    for row in np.flatnonzero(~_mover_finder(game)(states))[:1]:
        raise InputError(f"observation {row} is not a decision: its seat is not to move")
    return vectors


def checked_vectors(vectors: Array, game: Game, history: bool) -> Array:
    """Does as `checked_positions` for observations that come without their masks."""
    no_masks = np.zeros((len(vectors), game.rules.NUM_ACTIONS), np.int8)
    batch, _ = _as_arrays({"observation": vectors, "action_mask": no_masks}, game, history)
    return _checked(batch, game)[0]


def _checked(batch: Batch, game: Game) -> tuple[Array, Array]:
    """Returns the exact vectors, and the states that they were decoded into."""
    vectors, masks = batch["observation"].copy(), batch["action_mask"]
    states = np.zeros((len(vectors), game.rules.STATE.itemsize), np.uint8)
    fault, row = _checker(game)(vectors, masks, states)
    if not fault and vectors.shape[1] > game.layout(False).size and game.is_possible_history:
        fault, row = _history_checker(game)(vectors, states)
    if fault:
        which = f"observation {row} of the batch" if len(vectors) > 1 else "the observation"
        if fault == _ObservationFault.MASK:
            raise InputError(f"the action mask does not belong to {which}")
        raise InputError(
            f"{which} is not one that {game.name} gives, so it is not a decision that a built-in "
            "agent can take. Pass it as it comes: not scaled, edited or cast to integers"
        )
    return vectors, states


def other_rules(vectors: Array, game: Game, *known: Options) -> list[str]:
    """Returns the fields in which some observation differs from the nearest of the known rules."""
    columns, expected = _rule_columns(game, known)
    shown = vectors[:, columns]
    shown = shown[:1] if (shown == shown[:1]).all() else np.unique(shown, axis=0)
    differs = abs(shown[:, None] - expected) > _ROUNDING * expected  # by row, rules and field
    nearest = differs[np.arange(len(shown)), differs.sum(axis=2).argmin(axis=1)].any(axis=0)
    return [field for field, other in zip(game.rule_fields, nearest, strict=True) if other]


@cache
def _rule_columns(game: Game, known: tuple[Options, ...]) -> tuple[list[int], Array]:
    columns = [game.layout(False).slices[field].start for field in game.rule_fields]
    batches = [GameBatch(game, options, 1) for options in known]
    for games in batches:
        games.deal(games.rows)
    return columns, np.array([games.observe(games.rows)[0][0, columns] for games in batches])


@compiled
def _within(vectors: Array, high: Array) -> bool:
    within = True
    for row in range(len(vectors)):
        for column in range(len(high)):
            within &= 0 <= vectors[row, column] <= high[column] * (1 + _ROUNDING)
    return within


@jitable
def _anything_is_possible(seen: Fields, s: State) -> bool:
    return True


@jitable
def _only_waits(mask: Array) -> bool:
    """Says whether the seat has nothing to decide: it is offered no action, or only action 0."""
    waits = True
    for action in range(1, len(mask)):
        waits &= mask[action] == 0
    return waits


@cache
def _checker(game: Game) -> Callable[[Array, Array, Array], tuple[int, int]]:
    rules, encoding, state_type = game.rules, game.encoding, game.rules.STATE
    fields_type, size = encoding.OBSERVATION.dtype, encoding.OBSERVATION.size
    is_possible = game.is_possible or _anything_is_possible
    movers_only = game.is_possible is None  # Decoding alone cannot tell that a seat waits.

    @compiled
    def check(vectors: Array, masks: Array, states: Array) -> tuple[int, int]:
        """Decodes each row, and observes its state again. Gives the first fault and its row."""
        echo, mask = np.zeros(size, np.float32), np.zeros(rules.NUM_ACTIONS, np.int8)
        for row in range(len(vectors)):
            seen, s = vectors[row, :size].view(fields_type)[0], states[row].view(state_type)[0]
            encoding.decode_observation(seen, s)
            if movers_only and _only_waits(masks[row]):
                continue
            if not is_possible(seen, s):
                return _ObservationFault.POSITION.value, row
            echo.fill(0)
            encoding.observe(s, 0, echo.view(fields_type)[0])
            for column in range(size):
                if abs(vectors[row, column] - echo[column]) > _ROUNDING * echo[column]:
                    return _ObservationFault.POSITION.value, row
                vectors[row, column] = echo[column]
            mask.fill(0)
            if rules.acts(s, 0):
                rules.write_mask(s, 0, mask)
            else:
                mask[0] = 1
            for action in range(len(mask)):
                if masks[row, action] != mask[action] and masks[row].any():
                    return _ObservationFault.MASK.value, row
        return _ObservationFault.NONE.value, 0

    return check


@cache
def _mover_finder(game: Game) -> Callable[[Array], Array]:
    rules, state_type = game.rules, game.rules.STATE

    @compiled
    def find_movers(states: Array) -> Array:
        games, acts = states.view(state_type), np.empty(len(states), np.bool_)
        for row in range(len(states)):
            acts[row] = rules.acts(games[row, 0], 0)
        return acts

    return find_movers


@cache
def _history_checker(game: Game) -> Callable[[Array, Array], tuple[int, int]]:
    state_type, fields_type = game.rules.STATE, game.layout(True).dtype
    is_possible_history = game.is_possible_history or _anything_is_possible

    @compiled
    def check_history(vectors: Array, states: Array) -> tuple[int, int]:
        observations, games = vectors.view(fields_type), states.view(state_type)
        for row in range(len(vectors)):
            if not is_possible_history(observations[row, 0], games[row, 0]):
                return _ObservationFault.POSITION.value, row
        return _ObservationFault.NONE.value, 0

    return check_history
