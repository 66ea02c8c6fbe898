"""Working out which of a sweep config's settings a method gets."""

import itertools
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from zoobreak.envs.inputs.errors import InputError
from zoobreak.envs.inputs.names import choose, normalised
from zoobreak.train.runs.config import network_apart
from zoobreak.train.runs.method import Method
from zoobreak.train.runs.request import Request, read_request
from zoobreak.train.runs.settings import COMMON
from zoobreak.train.sweeps.config import MethodConfig, SweepConfig

Values = dict[str, Any]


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
