"""Finding a method by its name, and working out which of a config's settings it gets."""

import inspect
import itertools
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from importlib import import_module
from typing import Any

from zoobreak.envs.inputs.errors import InputError, quoted
from zoobreak.envs.inputs.factories import import_factory, is_factory, split_settings
from zoobreak.envs.inputs.names import choose, normalised
from zoobreak.envs.inputs.parameters import Parameters
from zoobreak.train import methods
from zoobreak.train.methods import Training
from zoobreak.train.runs.config import with_network_apart
from zoobreak.train.runs.settings import Settings
from zoobreak.train.sweeps.config import MethodConfig, SweepConfig, check_belong_here

PPO = "ppo"
BUILT_IN = (PPO, "mmd", "sb3")
#: The settings that hold for every method, whether or not it takes them.
COMMON = ("steps", "eval_games", "curve_points", "curve_games", "gain_points", "threads", "device")

Values = dict[str, Any]


def find_method(function: str) -> Callable[..., Training]:
    if is_factory(function):
        return import_factory(function, "method")
    return import_module(f".{function}", methods.__name__).train  # type: ignore[no-any-return]


class Method:
    """An entry of `methods` that has `train`."""

    def __init__(self, given: MethodConfig) -> None:
        head, after_commas = split_settings(given.train or "")
        self.function = head.strip() if is_factory(head) else _built_in(head)
        self._parameters: dict[str, inspect.Parameter] = {}
        self._takes_any = False
        if self.function != PPO:
            self._read_signature()
        self._named = list(Settings.model_fields if self.function == PPO else self._parameters)
        self.valid_keys = [*self._named, *COMMON]
        self._grid = _under_own_names(given.grid.items(), self._own_key)
        pairs = [*after_commas.items(), *given.settings.items()]
        self._settings = _under_own_names(pairs, self._own_key)
        self._by_task = {
            task: _under_own_names(settings.items(), self._own_key)
            for task, settings in given.task_settings.items()
        }
        self._own = [*self._settings, *self._grid, *itertools.chain(*self._by_task.values())]
        if self.function == PPO:
            check_belong_here(self._own)
        if "steps" in self._own:
            raise InputError(
                "all methods have the same budget: set `steps` for the sweep or a task"
            )

    def key_for(self, key: str, in_grid: bool = False) -> str | None:
        """The method's name for a key that the whole sweep or a task sets, if it takes it.

        `**settings` takes a key of the grid, but none of `settings`: those may be meant for ppo.
        """
        by_spelling = {normalised(name): name for name in self.valid_keys}
        found = key if key in self.valid_keys else by_spelling.get(normalised(key))
        return found or (key if in_grid and self._takes_any else None)

    def points(
        self, task: str, shared: Sequence[Values], grid: Mapping[str, list[Any]]
    ) -> Iterator[tuple[Values, Values]]:
        """For each point of its grid: the point, and all the settings that are stated for it."""
        fixed: Values = {}
        for settings in shared:
            fixed |= _under_own_names(settings.items(), self.key_for)
        fixed |= self._by_task.get(task, {})
        varied = _under_own_names(grid.items(), lambda key: self.key_for(key, in_grid=True))
        for key in filter(varied.__contains__, self._settings | self._grid):
            raise InputError(f"{key} is both in the sweep's grid and set by this method; keep one")
        varied = dict(sorted((varied | self._grid).items()))
        for values in itertools.product(*varied.values()):
            point = dict(zip(varied, values, strict=True))
            stated = fixed | self._settings | point
            if self.function == PPO and "variants" in stated:
                raise InputError("variants belongs in a task")
            if self.function in BUILT_IN:
                point, stated = with_network_apart(point), with_network_apart(stated)
            yield point, stated

    def as_settings(self, stated: Values) -> Values:
        """Those that mean what `train.ppo`'s settings do, and are checked as such."""
        shared = Settings.model_fields if self.function in BUILT_IN else ()
        checked = {key: value for key, value in stated.items() if key in shared}
        return checked | {key: stated[key] for key in COMMON if key in stated}

    def arguments(self, stated: Values, checked: Settings) -> Values:
        """The keywords for its function, as JSON data. Those of ppo are its run's settings."""
        if self.function == PPO:
            return {}
        arguments = {
            key: checked.plain()[key] if key in self.as_settings(stated) else value
            for key, value in stated.items()
            if key in self._named or key not in COMMON or (key in self._own and self._takes_any)
        }
        usage = f"{self.function} is called as train(task, seed, **settings)"
        return Parameters(find_method(self.function)).stored(arguments, usage)

    def _read_signature(self) -> None:
        parameters = inspect.signature(find_method(self.function)).parameters.values()
        self._takes_any = any(one.kind is one.VAR_KEYWORD for one in parameters)
        self._parameters = {
            one.name: one
            for one in list(parameters)[2:]  # after the task and the seed
            if one.kind in (one.POSITIONAL_OR_KEYWORD, one.KEYWORD_ONLY)
        }

    def _own_key(self, key: str) -> str:
        return self.key_for(key, in_grid=True) or choose(key, self.valid_keys, "setting")


def check_shared_keys(config: SweepConfig, trained: Sequence[Method]) -> None:
    """Each key of the sweep's and the tasks' settings, and of the grid, must reach a method."""
    valid = [*Settings.model_fields, *(key for method in trained for key in method.valid_keys)]
    for key in config.grid:
        if not any(method.key_for(key, in_grid=True) for method in trained):
            raise InputError(f"grid: no method takes {choose(key, valid, 'setting')}")
    stated = [*config.settings, *(key for task in config.tasks for key in task.settings)]
    unused = [
        choose(key, valid, "setting")
        for key in dict.fromkeys(stated)
        if normalised(key) not in map(normalised, COMMON)
        and not any(method.key_for(key) for method in trained)
    ]
    if unused:  # They are ppo's, which may have been left out of the list for the moment.
        warnings.warn(
            f"no method has a parameter named {' or '.join(unused)}, so these settings have no "
            "effect. To pass one to a method, put it under that method's own `settings`",
            stacklevel=1,
        )


def _built_in(name: str) -> str:
    try:
        return choose(name, BUILT_IN, "method")
    except InputError as error:
        raise InputError(f"{error}, or module:function") from None


def _under_own_names(
    pairs: Iterable[tuple[str, Any]], name_for: Callable[[str], str | None]
) -> Values:
    """Leaves out what has no name."""
    named: Values = {}
    for key, value in pairs:
        if name := name_for(key):
            if name in named:
                raise InputError(f"the setting {quoted(name)} is given twice")
            named[name] = value
    return named
