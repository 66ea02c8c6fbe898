"""The puzzles of `puzzles_v0`, chosen from real play, and their prompts. All of this is frozen."""

import hashlib
import itertools
import math
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from zoobreak.agents.exact import solving
from zoobreak.envs.engine import rng
from zoobreak.envs.engine.actions import decision_uniforms
from zoobreak.envs.engine.batch import GameBatch
from zoobreak.envs.engine.game import Array
from zoobreak.envs.inputs.validation import whole_number
from zoobreak.envs.voila_lours import GAME
from zoobreak.envs.voila_lours.options import MAX_TOKENS, VoilaOptions
from zoobreak.envs.voila_lours.rules import FLIP
from zoobreak.envs.words import Situation

Row = dict[str, Any]

KINDS = ("flip_or_stop", "tile")
#: The least chance to win by which the best move beats the next best.
DIFFICULTIES = {"easy": 0.07, "medium": 0.035, "hard": 0.0}

_RULE_SETS = [
    VoilaOptions(num_players=keepers, tokens=tokens, paws=paws, tiles=tiles)
    for tokens, paws, tiles in [
        (9, 1, (8, 6, 3, 3)),
        (8, 1, (2, 4, 4, 6)),
        (12, 2, (6, 4, 3, 5)),
        (12, 3, (3, 3, 3, 5)),
    ]
    for keepers in (1, 2, 3)
]
_TEST_SIZE, _MAX_COUNT = 1000, 10**8
_TEST, _TRAINING, _VALIDATION = range(3)  # branches of the seed
_GAMES, _GROUPS = 1024, 84  # In a round, each set of rules plays these games in so many groups.
_ROUNDS_WITHOUT_REPEATS = 20
_EXPLORATION = 0.25  # the share of random moves in otherwise perfect play

# Machines differ in a value's last bits, so all choices rest on whole millionths. The odd offset
# keeps round fractions, which values often are, away from the steps between them.
_UNITS, _OFFSET = 10**6, 1 / math.pi
_LEAST_STAKE = 25_000  # units between the best move and the worst

_ENDS = 4  # A habit takes the middle of the menu, or one of so many places from either end.
_HABITS = 2 * _ENDS + 1
_HIT = 40_000  # units for which it counts to find the best move
_FAIR_LEAD = 40_000  # units by which a habit may be ahead of random play at no harm

# What a person learns at the table, but an exact answer needs in writing.
_DETAILS = (
    "Keepers take turns in the order of their numbers, and may share a tile or pass each other. "
    "All tokens are shuffled back for each turn. The game ends at once when a shoe takes a keeper "
    "onto the bear's tile, or when the bear walks onto or past a keeper. Each hidden back is "
    "equally likely under any tile. If no tile is free, the turn ends without removing one."
)
_REQUEST = (
    "Which move gives the best chance to win, if all play perfectly afterwards? "
    'End your reply with "Move:" and the number of that move.'
)


class _Position(NamedTuple):
    id: str  # a hash of the observation, which holds all that the values depend on
    options: VoilaOptions
    vector: Array
    values: Array  # by action, with NaN where masked


def test_set() -> list[Row]:
    """Returns the 1,000 frozen puzzles of `puzzles_v0`, which are rebuilt from a seed.

    They are shuffled, so the first few are a fair sample. The first call solves twelve games.

    Returns:
        Rows that JSON and `datasets.Dataset.from_list` take. Each has `id`, `prompt`, `kind`,
        `difficulty`, and for each legal move its name in `moves`, its number in `actions` and the
        exact chance to win after it in `values`. With `rules`, `observation` and `action_mask`,
        a row is also an observation for any agent.
    """
    return list(map(_row, _held_out(_TEST)))


test_set.__test__ = False  # type: ignore[attr-defined]  # Pytest would run it where it is imported.


def validation_set() -> list[Row]:
    """Returns 1,000 frozen puzzles on which to choose settings and checkpoints.

    They are chosen like the test set, and share no position with it or with any `generate`.
    """
    return list(map(_row, _held_out(_VALIDATION)))


def generate(count: int, seed: int | None = 0) -> list[Row]:
    """Returns puzzles for training, with no position of the test set or the validation set.

    A larger count with the same seed begins with the same rows. No position comes twice in the
    first 20,000, but two seeds have many in common.

    Args:
        count: The number of rows.
        seed: The seed of the games that they come from. None takes a fresh one.
    """
    count = whole_number("count", count, 0, _MAX_COUNT)
    key = rng.branches(rng.checked_seed(seed), _TRAINING)
    positions = _positions(key, _ids(_TEST) | _ids(_VALIDATION))
    return list(map(_row, itertools.islice(positions, count)))


@cache
def _held_out(branch: int) -> list[_Position]:
    excluded = frozenset() if branch == _TEST else _ids(_TEST)
    return list(itertools.islice(_positions(rng.branches(0, branch), excluded), _TEST_SIZE))


def _ids(branch: int) -> frozenset[str]:
    return frozenset(position.id for position in _held_out(branch))


def _positions(key: Array, excluded: frozenset[str]) -> Iterator[_Position]:
    leads = {rules.tiles: np.zeros((MAX_TOKENS, 2 * _HABITS), np.int64) for rules in _RULE_SETS}
    for number in itertools.count():
        if number % _ROUNDS_WITHOUT_REPEATS == 0:
            taken = set(excluded)
        *keys, last_key = rng.branches(rng.branches(key, number), range(len(_RULE_SETS) + 1))
        chosen = [
            position
            for options, games_key in zip(_RULE_SETS, keys, strict=True)
            for position in _chosen(options, games_key, leads[options.tiles], taken)
        ]
        yield from (chosen[index] for index in _shuffled(last_key, len(chosen)))


def _chosen(
    options: VoilaOptions, key: Array, leads: Array, taken: set[str]
) -> Iterator[_Position]:
    """Yields one puzzle from each group of games: the new one that rewards habits least.

    `leads` holds how far each habit is ahead of random play, by the number of shoes.
    """
    games, vectors, values = _clear_decisions(options, key)
    shoes = vectors[:, GAME.layout(False).slices["shoes"]].argmax(axis=1)
    gains, order = _gains_of_habits(values), _shuffled(key, len(games))
    # The groups take turns at the two kinds. A choice of tile shows no shoes.
    groups = np.where((shoes == 0) == games % 2, games % _GROUPS, -1)[order]
    for rows in (order[groups == group] for group in range(_GROUPS)):
        before = leads[shoes[rows]]
        harm = _excess(before + gains[rows]) - _excess(before)
        for row in rows[np.argsort(harm, kind="stable")]:
            name = hashlib.sha256(vectors[row].astype("<f4").tobytes()).hexdigest()[:16]
            if name not in taken:
                taken.add(name)
                leads[shoes[row]] += gains[row]
                yield _Position(name, options, vectors[row].copy(), values[row].copy())
                break


def _gains_of_habits(values: Array) -> Array:
    """Returns what each habit gains on random play, first in value and then in best moves."""
    is_legal, units = ~np.isnan(values), np.nan_to_num(_in_units(values)).astype(np.int64)
    size, ends = is_legal.sum(axis=1, keepdims=True), np.arange(_ENDS)
    places = np.hstack([ends.clip(max=size - 1), size // 2, (size - 1 - ends).clip(min=0)])
    actions = np.take_along_axis(np.argsort(~is_legal, kind="stable"), places, axis=1)
    hits = _HIT * (units == units.max(axis=1, keepdims=True))
    return np.hstack(
        [
            np.take_along_axis(scores, actions, axis=1) - scores.sum(axis=1, keepdims=True) // size
            for scores in (units, hits)
        ]
    )


def _excess(leads: Array) -> Array:
    """Measures how unfair these leads are, in thousands of units so that no square overflows."""
    return np.asarray(np.square((leads - _FAIR_LEAD).clip(min=0) // 1000).sum(axis=1))


def _clear_decisions(options: VoilaOptions, key: Array) -> tuple[Array, Array, Array]:
    """Plays games, and returns the game, observation and values of each decision that matters."""
    games, found = GameBatch(GAME, options, _GAMES), []
    games.seed(int(key))
    games.deal(games.rows)
    while len(rows := np.flatnonzero(~games.field("over"))):
        vectors, masks = games.observe(rows)
        batch = {"observation": vectors, "action_mask": masks}
        values = solving.action_values(GAME, options, batch)
        units = _in_units(values)
        is_clear = np.nanmax(units, axis=1) - np.nanmin(units, axis=1) >= _LEAST_STAKE
        found.append((rows[is_clear], vectors[is_clear], values[is_clear]))
        keys, steps = games.field("key")[rows], games.field("steps")[rows]
        draws = decision_uniforms(keys, steps) / _EXPLORATION  # Below 1, it picks a random move.
        places = (draws * masks.sum(axis=1)).astype(int)
        choices = (masks.cumsum(axis=1) > places[:, None]).argmax(axis=1)
        games.step(rows, np.where(draws < 1, choices, np.nanargmax(units, axis=1)))
    rows, vectors, values = map(np.concatenate, zip(*found, strict=True))
    return rows, vectors, values


def _in_units(values: Array) -> Array:
    return np.asarray(np.floor(values * _UNITS + _OFFSET))


def _shuffled(key: Array, count: int) -> Array:
    """Returns a permutation. Those of NumPy's generators may change between its releases."""
    return np.argsort(rng.branches(key, np.arange(count)), kind="stable")


def _row(position: _Position) -> Row:
    name, options, vector, values = position
    observation = {"observation": vector, "action_mask": (~np.isnan(values)).astype(int)}
    situation = Situation(GAME, observation)
    assert situation.moves
    actions = list(situation.moves.names)
    prompt = [*GAME.commentary.guide(options), _DETAILS, situation.text(), _REQUEST]
    second, best = np.unique(_in_units(values[actions]))[-2:]
    return {
        "id": name,
        "prompt": "\n\n".join(prompt),
        "kind": KINDS[FLIP not in actions],
        "difficulty": next(d for d, gap in DIFFICULTIES.items() if best - second >= gap * _UNITS),
        "moves": list(situation.moves.names.values()),
        "values": [round(value, 12) for value in values[actions].tolist()],
        "actions": actions,
        "rules": {**options.plain(), "tiles": list(options.tiles)},
        **{key: array.tolist() for key, array in observation.items()},
    }
