"""A sweep config as users write it, and which of its settings each method gets."""

import itertools
import math
import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, model_validator

from zoobreak.agents.evaluation import DEFAULT_GAMES
from zoobreak.agents.loading import as_name, spelt
from zoobreak.envs.engine.rng import MAX_SEED
from zoobreak.envs.inputs.errors import InputError, quoted
from zoobreak.envs.inputs.names import choose, normalised
from zoobreak.envs.inputs.validation import Schema, between, check_format, is_list, whole_number
from zoobreak.train.runs.config import network_apart
from zoobreak.train.runs.method import Method, name_of
from zoobreak.train.runs.request import Request, read_request
from zoobreak.train.runs.settings import COMMON, as_list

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
Values = dict[str, Any]


def _mapping(value: object) -> Mapping[Any, Any]:
    if value is not None and not isinstance(value, Mapping):
        raise ValueError(f"must be lines of `key: value`, not {quoted(value)}")
    return value or {}


def _settings(value: object) -> Mapping[Any, Any]:
    """Refuses keys that belong elsewhere. Which others are valid depends on the methods."""
    for key in filter(_SET_ELSEWHERE.__contains__, map(normalised, _mapping(value))):
        raise InputError(f"{key} belongs {_SET_ELSEWHERE[key]}")
    return _mapping(value)


def _grid(value: object) -> dict[str, list[Any]]:
    grid = {key: as_list(values) for key, values in _settings(value).items()}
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
    entries = as_list(value)
    return [{"agent": one} if isinstance(one, str | os.PathLike) else one for one in entries]


def _methods(value: object) -> list[Any]:
    return [{"name": one, "train": one} if isinstance(one, str) else one for one in as_list(value)]


def function_name(value: object) -> str | None:
    """Returns the name by which a worker imports a method."""
    name = None if value is None else name_of(value)
    if name and (name.startswith("__main__:") or "<" in name.partition(",")[0]):
        raise InputError(
            f"a worker cannot import {name}. Put it at the top level of a file, and name the "
            "file, as in 'mine:train'"
        )
    return name


def _agents(value: object) -> object:
    if isinstance(value, Mapping):
        return {task: as_list(agents) for task, agents in value.items()}
    return as_list(value)


def _check_apart(grid: Mapping[str, Any], *others: Mapping[str, Any]) -> None:
    fixed = {normalised(key) for settings in others for key in settings}
    for key in (key for key in grid if normalised(key) in fixed):
        raise ValueError(f"{key} is both in the grid and fixed under `settings`; keep one")


def _points(grid: Mapping[str, list[Any]]) -> int:
    return math.prod(map(len, grid.values()))


Name = Annotated[str, AfterValidator(_name)]
AgentName = Annotated[str, BeforeValidator(as_name), AfterValidator(lambda n: spelt(n.strip()))]
TaskNames = Annotated[tuple[str, ...], BeforeValidator(as_list)]  # none stands for all
Games = Annotated[int, between(1, MAX_REFERENCE_GAMES)]
SomeSettings = Annotated[dict[str, Any], BeforeValidator(_settings)]
Grid = Annotated[dict[str, list[Any]], BeforeValidator(_grid)]


class TaskConfig(Schema):
    name: Name
    game: str
    version: Annotated[int, between(0, 999)] = 0
    rules: Annotated[dict[str, Any], BeforeValidator(_mapping)] = {}
    #: To train on, and to be scored on. Each is a list, a file or a preset's name.
    variants: Any = None
    held_out: Any = None
    data: Any = None  # logged games: a file, or how to make them
    settings: SomeSettings = {}
    against: AgentName | None = None


class MethodConfig(Schema):
    name: Name
    train: Annotated[str | None, BeforeValidator(function_name)] = None
    settings: SomeSettings = {}
    #: By the name of a task. `settings` and `grid` win over them.
    task_settings: Annotated[dict[str, SomeSettings], BeforeValidator(_mapping)] = {}
    grid: Grid = {}
    #: One for each seed, or such a list for each task.
    agents: Annotated[list[AgentName] | dict[str, list[AgentName]], BeforeValidator(_agents)] = []
    tasks: TaskNames = ()

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if bool(self.train) == bool(self.agents):
            raise ValueError(f"the method {quoted(self.name)} needs either `train` or `agents`")
        if self.agents and (self.settings or self.task_settings or self.grid):
            raise ValueError("finished `agents` take no `settings` and no `grid`")
        if isinstance(self.agents, dict) and self.tasks:
            raise ValueError("`agents` names its tasks already, so leave out `tasks`")
        _check_apart(self.grid, self.settings)
        return self


class ReferenceConfig(Schema):
    agent: AgentName
    name: Name | None = None
    games: Games | None = None
    tasks: TaskNames = ()


class SweepConfig(Schema):
    format: Annotated[int, between(1, FORMAT)] = FORMAT
    tasks: Annotated[list[TaskConfig], BeforeValidator(as_list)]
    methods: Annotated[tuple[MethodConfig, ...], BeforeValidator(_methods)] = ()
    baseline: Name | None = None
    settings: SomeSettings = {}
    grid: Grid = {}
    seeds: Annotated[tuple[int, ...], BeforeValidator(_seeds)] = (0, 1, 2, 3, 4)
    references: Annotated[tuple[ReferenceConfig, ...], BeforeValidator(_references)] = ()
    reference_games: Games = DEFAULT_GAMES

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if not self.tasks:
            raise ValueError("tasks must list at least one task")
        if "methods" in self.model_fields_set and not self.methods:
            raise ValueError("methods must list at least one; leave it out to train ppo alone")
        rows = _points(self.grid) * max(sum(_points(one.grid) for one in self.methods), 1)
        sizes = {"runs": rows * len(self.seeds), "reference scores": len(self.references)}
        for what, each in sizes.items():
            if each * len(self.tasks) > MAX_SWEEP_RUNS:
                raise ValueError(
                    f"it asks for {each * len(self.tasks):,} {what}, over the limit of "
                    f"{MAX_SWEEP_RUNS:,}; split it into several sweeps"
                )
        _check_apart(self.grid, self.settings, *(task.settings for task in self.tasks))
        return self


def read_sweep(stored: object, source: str) -> SweepConfig:
    if not isinstance(stored, Mapping):
        raise InputError(f"{source}: a sweep config is lines of `key: value`, not {quoted(stored)}")
    check_format(stored, FORMAT, source)
    return SweepConfig.read(stored, source)


class MethodEntry:
    """An entry of `methods` that has `train`."""

    def __init__(self, given: MethodConfig, by_task: Mapping[str, Values]) -> None:
        self.method = method = Method(given.train or "")
        self._grid = method.named(given.grid.items())
        self._settings = method.named([*method.settings.items(), *given.settings.items()])
        self._by_task = {task: method.named(own.items()) for task, own in by_task.items()}
        if "steps" in itertools.chain(self._settings, self._grid, *self._by_task.values()):
            raise InputError(
                "all methods have the same budget: set `steps` for the sweep or a task"
            )

    def requests(
        self, name: str, task: Values, shared: Sequence[Values], grid: Mapping[str, list[Any]]
    ) -> Iterator[tuple[Values, Values, Request]]:
        """Yields each point of its grid, as it is read and as it was given, with its request."""
        varied = self._taken(grid)
        for key in filter(varied.__contains__, self._settings | self._grid):
            raise InputError(f"{key} is both in the sweep's grid and set by this method; keep one")
        varied = dict(sorted((varied | self._grid).items()))
        fixed = {key: value for layer in shared for key, value in self._taken(layer).items()}
        for values in itertools.product(*varied.values()):
            point = dict(zip(varied, values, strict=True))
            common = {key: value for key, value in (fixed | point).items() if key in COMMON}
            own = {key: value for key, value in fixed.items() if key not in COMMON}
            own |= self._by_task.get(name, {}) | self._settings
            own |= {k: v for k, v in point.items() if k not in COMMON or k in self._grid}
            request = read_request(self.method, task | common, own)
            point = point if self.method.is_users else network_apart(point)
            read = request.plain() | request.settings
            yield {key: read[key] for key in sorted(point, key=_place_in_name)}, point, request

    def _taken(self, settings: Mapping[str, Any]) -> Values:
        return self.method.named(pair for pair in settings.items() if self.method.key_for(pair[0]))


def check_shared_keys(config: SweepConfig, methods: Sequence[Method]) -> None:
    """Checks that each key of the shared settings, and of the grid, reaches a method."""
    valid = [*COMMON, *Method("ppo").keys, *(key for method in methods for key in method.keys)]
    for key in (key for key in config.grid if not any(m.key_for(key) for m in methods)):
        raise InputError(f"grid: no method takes {choose(key, valid, 'setting')}")
    stated = [*config.settings, *(key for task in config.tasks for key in task.settings)]
    for key in {"variants", "data", "held_out"} & {*stated} - {*valid}:
        raise InputError(f"{key} belongs in a task")
    unused = [
        choose(key, valid, "setting")
        for key in dict.fromkeys(stated)
        if normalised(key) not in map(normalised, COMMON)
        and not any(m.key_for(key) for m in methods)
    ]
    if unused:  # They are ppo's, which may have been left out of the list for the moment.
        names = " or ".join(unused)
        warnings.warn(f"no method has a parameter named {names}, so it has no effect", stacklevel=1)


def _place_in_name(key: str) -> int:
    """A row's name is that of its folder too, so this order of its settings must stay."""
    own = [key for key in Method("ppo").keys if key not in COMMON]
    order = ["steps", "opponents", *own, *COMMON]
    return order.index(key) if key in order else len(order)
