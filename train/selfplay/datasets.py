"""A task's logged games: a file, or how to make them."""

import os
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator

from zoobreak.agents.loading import as_name, spelt
from zoobreak.envs.engine.rng import MAX_SEED
from zoobreak.envs.inputs.errors import InputError, quoted
from zoobreak.envs.inputs.validation import Schema, between
from zoobreak.train.selfplay.batch import Batch, Origin
from zoobreak.train.selfplay.rollouts import MAX_GAMES, Rollouts


class _Recipe(Schema):
    agent: Annotated[str, BeforeValidator(lambda name: spelt(as_name(name)))]
    epsilon: Annotated[float, between(0.0, 1.0)] = 0.0
    games: Annotated[int, between(1, MAX_GAMES)]
    seed: Annotated[int, between(0, MAX_SEED)] | None = None  # None stands for that of the run.


def read_data(given: object) -> str | dict[str, Any] | None:
    if isinstance(given, Mapping):
        return _Recipe.read(given, "data").plain()
    if not isinstance(given, str | os.PathLike | None):
        raise InputError(
            "data must be a file from Batch.save, or say how to make one, as in "
            f"{{agent: scripted, epsilon: 0.2, games: 5000}}, not {quoted(given)}"
        )
    return None if given is None else str(Path(given).absolute())  # so not an agent's name


def origin_of(given: object) -> Origin | None:
    """Returns the game and the rules of logged games, if they are in a file."""
    if not isinstance(path := read_data(given), str):
        return None
    return _origin(Path(path), Path(path).exists() and Path(path).stat().st_mtime_ns)


@cache
def _origin(path: Path, _version: int) -> Origin | None:
    return Batch.load(path).origin


def logged_games(data: Any, game: str, seed: int, variants: Any, rules: Mapping[str, Any]) -> Batch:
    if isinstance(data, str):
        return Batch.load(data)
    recipe = _Recipe.read(data)
    seed = seed if recipe.seed is None else recipe.seed
    rollouts = Rollouts(game, recipe.games, seed=seed, chain="team", variants=variants, **rules)
    return rollouts.collect(recipe.agent, epsilon=recipe.epsilon)
