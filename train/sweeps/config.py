"""A sweep config, as users write it."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from agents.evaluation.document import DEFAULT_GAMES
from envs.engine.rng import MAX_SEED
from envs.inputs.errors import InputError, quoted
from envs.inputs.validation import Schema, between, check_format, is_list, whole_number
from train.runs.settings import Settings

FORMAT = 1
MAX_SWEEP_RUNS = 10_000
MAX_REFERENCE_GAMES = 10_000_000
_LONGEST_NAME = 200
_SET_ELSEWHERE = {
    "game": "in a task",
    "version": "in a task",
    "rules": "in a task",
    "seed": "under `seeds`",
    "format": "at the top",
}


def _mapping(value: object) -> Mapping[Any, Any]:
    if value is not None and not isinstance(value, Mapping):
        raise ValueError(f"must be lines of `key: value`, not {quoted(value)}")
    return value or {}


def _listed(value: object) -> list[Any]:
    return list(value) if is_list(value) else [] if value is None else [value]


def _settings(value: object) -> dict[str, Any]:
    settings = Settings.with_known_keys(_mapping(value))
    for key in filter(_SET_ELSEWHERE.__contains__, settings):
        raise ValueError(f"{key} belongs {_SET_ELSEWHERE[key]}")
    return settings


def _grid(value: object) -> dict[str, list[Any]]:
    grid = {key: _listed(values) for key, values in sorted(_settings(value).items())}
    for key in (key for key in grid if not grid[key]):
        raise ValueError(f"{key} needs at least one value")
    return grid


def _seeds(value: object) -> list[int]:
    if not is_list(value):
        return list(range(whole_number("their number", value, 1, MAX_SWEEP_RUNS)))
    seeds = [whole_number("each", seed, 0, MAX_SEED) for seed in value]
    if not seeds or len(set(seeds)) < len(seeds):
        raise ValueError("must be their number, or a list in which no seed comes twice")
    return sorted(seeds)


def _name(text: str) -> str:
    if not 0 < len(text.strip()) <= _LONGEST_NAME:
        raise ValueError(f"must have 1 to {_LONGEST_NAME} characters")
    return " ".join(text.split())


def _references(value: object) -> list[Any]:
    return [{"agent": entry} if isinstance(entry, str) else entry for entry in _listed(value)]


Name = Annotated[str, AfterValidator(_name)]
Games = Annotated[int, between(1, MAX_REFERENCE_GAMES)]
SomeSettings = Annotated[dict[str, Any], BeforeValidator(_settings)]


class TaskConfig(Schema):
    name: Name
    game: str
    version: Annotated[int, between(0, 999)] = 0
    rules: Annotated[dict[str, Any], BeforeValidator(_mapping)] = Field(default_factory=dict)
    settings: SomeSettings = Field(default_factory=dict)


class ReferenceConfig(Schema):
    agent: Annotated[str, AfterValidator(str.strip)]
    name: Name | None = None
    games: Games | None = None
    tasks: Annotated[tuple[str, ...], BeforeValidator(_listed)] = ()  # none stands for all


class SweepConfig(Schema):
    format: Annotated[int, between(1, FORMAT)] = FORMAT
    tasks: Annotated[list[TaskConfig], BeforeValidator(_listed)]
    settings: SomeSettings = Field(default_factory=dict)
    grid: Annotated[dict[str, list[Any]], BeforeValidator(_grid)] = Field(default_factory=dict)
    seeds: Annotated[tuple[int, ...], BeforeValidator(_seeds)] = (0, 1, 2, 3, 4)
    references: Annotated[tuple[ReferenceConfig, ...], BeforeValidator(_references)] = ()
    reference_games: Games = DEFAULT_GAMES

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if not self.tasks:
            raise ValueError("tasks must list at least one task")
        points = math.prod(map(len, self.grid.values()))
        sizes = {"runs": points * len(self.seeds), "reference scores": len(self.references)}
        for what, each in sizes.items():
            if each * len(self.tasks) > MAX_SWEEP_RUNS:
                raise ValueError(
                    f"it asks for {each * len(self.tasks):,} {what}, over the limit of "
                    f"{MAX_SWEEP_RUNS:,}; split it into several sweeps"
                )
        for fixed in (self.settings, *(task.settings for task in self.tasks)):
            for key in filter(fixed.__contains__, self.grid):
                raise ValueError(f"{key} is both in the grid and fixed under `settings`; keep one")
        return self


def read_sweep(stored: object, source: str) -> SweepConfig:
    if not isinstance(stored, Mapping):
        raise InputError(f"{source}: a sweep config is lines of `key: value`, not {quoted(stored)}")
    check_format(stored, FORMAT, source)
    return SweepConfig.read(stored, source)
