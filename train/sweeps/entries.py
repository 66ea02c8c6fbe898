"""Working out which of a sweep config's settings a method gets."""

import itertools
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from zoobreak.envs.inputs.errors import InputError, quoted
from zoobreak.envs.inputs.factories import split_settings
from zoobreak.envs.inputs.names import choose, normalised
from zoobreak.train.runs.config import with_network_apart
from zoobreak.train.runs.method import Method
from zoobreak.train.runs.settings import COMMON, Settings
from zoobreak.train.sweeps.config import MethodConfig, SweepConfig, check_belong_here

Values = dict[str, Any]


class MethodEntry:
    """An entry of `methods` that has `train`."""

    def __init__(self, given: MethodConfig) -> None:
        head, after_commas = split_settings(given.train or "")
        self.method = method = Method(head)
        self._named = method.parameters.names
        self._takes_any = method.is_users and method.parameters.takes_any
        self.valid_keys = [*self._named, *method.config_keys]
        self._grid = _under_own_names(given.grid.items(), self._own_key)
        pairs = [*after_commas.items(), *given.settings.items()]
        self._settings = _under_own_names(pairs, self._own_key)
        self._by_task = {
            task: _under_own_names(settings.items(), self._own_key)
            for task, settings in given.task_settings.items()
        }
        self._own = [*self._settings, *self._grid, *itertools.chain(*self._by_task.values())]
        check_belong_here(key for key in self._own if key in method.config_keys)
        if "steps" in self._own:
            raise InputError(
                "all methods have the same budget: set `steps` for the sweep or a task"
            )

    def key_for(self, key: str, in_grid: bool = False) -> str | None:
        """Returns the method's name for a key that the sweep or a task sets, if it takes it.

        `**settings` takes a key of the grid, but none of `settings`: those may be meant for ppo.
        """
        by_spelling = {normalised(name): name for name in self.valid_keys}
        found = key if key in self.valid_keys else by_spelling.get(normalised(key))
        return found or (key if in_grid and self._takes_any else None)

    def points(
        self, task: str, shared: Sequence[Values], grid: Mapping[str, list[Any]]
    ) -> Iterator[tuple[Values, Values]]:
        """Yields each point of its grid, with all the settings that are stated for it."""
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
            if "variants" in stated and "variants" in self.method.config_keys:
                raise InputError("variants belongs in a task")
            if not self.method.is_users:
                point, stated = with_network_apart(point), with_network_apart(stated)
            yield point, stated

    def as_settings(self, stated: Values) -> Values:
        """Returns those that mean what a config's keys do, and are checked as such."""
        keys = COMMON if self.method.is_users else Settings.model_fields
        return {key: value for key, value in stated.items() if key in keys}

    def arguments(self, stated: Values, checked: Settings) -> Values:
        """Returns the keywords for its function, as JSON data."""
        values = stated | {key: checked.plain()[key] for key in self.as_settings(stated)}
        passed = {
            key: value
            for key, value in values.items()
            if key in self._named or key not in COMMON or (key in self._own and self._takes_any)
        }
        return self.method.arguments(checked, passed)

    def _own_key(self, key: str) -> str:
        return self.key_for(key, in_grid=True) or choose(key, self.valid_keys, "setting")


def check_shared_keys(config: SweepConfig, trained: Sequence[MethodEntry]) -> None:
    """Checks that each key of the shared settings, and of the grid, reaches a method."""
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


def _under_own_names(
    pairs: Iterable[tuple[str, Any]], name_for: Callable[[str], str | None]
) -> Values:
    """Renames the keys, and leaves out those that get no name."""
    named: Values = {}
    for key, value in pairs:
        if name := name_for(key):
            if name in named:
                raise InputError(f"the setting {quoted(name)} is given twice")
            named[name] = value
    return named
